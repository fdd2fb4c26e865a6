"""Follow a file's imports to its neighbours, without running anything."""

import ast
import warnings
from collections.abc import Callable, Iterator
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


def _imported_names(path: Path) -> Iterator[str]:
    try:
        tree = parse(path.read_bytes(), path.name)
    except (SyntaxError, OSError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from (alias.name.partition(".")[0] for alias in node.names)


def neighbours(start: Path, allowed: Callable[[Path], bool]) -> list[Path]:
    """The modules and packages beside `start` that it imports, directly or not."""
    found: list[Path] = []
    pending = [start]
    while pending:
        current = pending.pop()
        for file in sorted(current.rglob("*.py")) if current.is_dir() else [current]:
            for name in _imported_names(file):
                module, package = start.parent / f"{name}.py", start.parent / name
                path = module if module.is_file() else package
                if path in (start, *found) or name == "tournament" or not allowed(path):
                    continue
                if path == module or any(package.glob("*.py")):
                    found.append(path)
                    pending.append(path)
    return found
