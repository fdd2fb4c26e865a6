"""Follow a file's imports to its neighbours, without running anything."""

import ast
import warnings
from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

MAX_SOURCE_BYTES = 1 << 20


def parse(source: bytes, name: str) -> ast.Module:
    """Raises SyntaxError for anything that cannot be parsed."""
    if len(source) > MAX_SOURCE_BYTES:
        raise SyntaxError("the file is larger than the limit of 1 MB", (name, 1, 0, ""))
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, name)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "nested too deeply", (name, 1, 0, "")) from None


@lru_cache(maxsize=4096)
def imported_names(source: bytes) -> frozenset[str]:
    """The top-level names that it imports anywhere."""
    try:
        tree = parse(source, "")
    except SyntaxError:
        return frozenset()
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names.update(alias.name for alias in node.names)
    return frozenset(name.partition(".")[0] for name in names)


def neighbours(
    start: Path, allowed: Callable[[Path], bool], read: Callable[[Path], bytes] = Path.read_bytes
) -> list[Path]:
    """The modules and packages beside `start` that it imports, directly or not."""
    found: list[Path] = []
    pending = [start]
    while pending:
        current = pending.pop()
        for file in sorted(current.rglob("*.py")) if current.is_dir() else [current]:
            for name in sorted(imported_names(read(file))):
                module, package = start.parent / f"{name}.py", start.parent / name
                path = module if module.is_file() else package
                if path in (start, *found) or name == "tournament" or not allowed(path):
                    continue
                if path == module or any(package.glob("*.py")):
                    found.append(path)
                    pending.append(path)
    return found


def levels_up(node: ast.AST) -> int:
    """The dots of a relative import: 1 for `from . import x`, and 0 for anything else."""
    return node.level if isinstance(node, ast.ImportFrom) else 0


def enclosing_package(file: Path) -> Path | None:
    """The outermost package around a file that has relative imports."""
    try:
        nodes = ast.walk(parse(file.read_bytes(), "")) if file.suffix == ".py" else ()
    except SyntaxError:
        return None
    packages = takewhile(lambda folder: (folder / "__init__.py").exists(), file.parents)
    return [None, *packages][-1] if any(map(levels_up, nodes)) else None
