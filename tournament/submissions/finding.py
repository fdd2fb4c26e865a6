"""Find the policy in a submission by reading its source. Nothing is imported."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from tournament.provenance.imports import parse
from tournament.records.entrant import Submitted, Unplayable
from tournament.records.failure import Failure

_RESUBMITTED = re.compile(r"(-[1-9]\d*| ?\(\d+\))(?=\.py$)")
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_DOWNLOADED = re.compile(r"_assignsubmission_|_\d+_\d+_")
_NOT_POLICIES = {"Game", "Scenario", "Metric"}


@dataclass(frozen=True)
class Choice:
    """FILE:Class, of which either part may be empty."""

    file: str = ""
    class_name: str = ""

    def __str__(self) -> str:
        return ":".join(filter(None, (self.file, self.class_name)))

    @classmethod
    def parse(cls, text: str) -> "Choice":
        file, colon, class_name = text.replace("\\", "/").removeprefix("./").rpartition(":")
        return (
            cls(class_name) if not colon and class_name.endswith(".py") else cls(file, class_name)
        )


@dataclass(frozen=True)
class _Class:
    file: str
    name: str
    bases: tuple[str, ...]
    methods: dict[str, bool]
    """Whether each method has a real body."""
    extends_product: bool

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"


def find_policy(files: dict[str, bytes], choice: Choice) -> Submitted | Unplayable:
    sources = [name for name in sorted(files) if name.lower().endswith(".py")]
    wanted = _matching(sources, choice.file) if choice.file else sources
    if not wanted:
        return _refusal(_nothing_to_run(files, sources, choice))
    classes: list[_Class] = []
    broken = {}
    for name in sources:
        try:
            classes += _classes(name, parse(files[name], name))
        except SyntaxError as error:
            broken[name] = error
    found = _candidates(classes, wanted, choice, files)
    # A file that cannot be read may be the real hand-in, beside an older copy that can.
    suspects = [n for n in broken if n in wanted and (not found or mentions_policy(files[n]))]
    if suspects:
        fault = broken[suspects[0]]
        return _refusal(
            f"has a syntax error ({suspects[0]}, line {fault.lineno or 1}): {fault.msg}. "
            "Fix that line."
        )
    if len(found) == 1:
        return Submitted(files, found[0].file, found[0].name)
    if len({c.file.partition("/")[0] for c in found if _DOWNLOADED.search(c.file)}) > 1:
        return _refusal("looks like a whole class's download. Enter that with --submissions.")
    if found:
        return _refusal(
            f"has several policies: {_some(list(map(str, found)))}. Keep one, or pick it with "
            "PATH:Class or --entry FILE:Class."
        )
    if choice.class_name:
        if len(wanted) == 1 and choice.class_name.encode() in files[wanted[0]]:
            return Submitted(files, wanted[0], choice.class_name)  # imported, or made at run time
        others = _some([str(c) for c in classes]) or "none"
        return _refusal(f"has no class {choice}. Its classes: {others}.")
    if baseless := [c for c in classes if c.file in wanted and "choose" in c.methods]:
        return _refusal(
            f"has no policy: {baseless[0]} needs a base class. After `from tournament import "
            f"Policy`, write `class {baseless[0].name}(Policy):`."
        )
    return _refusal(
        f"has no policy in {_some(wanted)}. Write a class that derives from tournament.Policy "
        "and has a choose() method, or one with give_pull() and get_reward()."
    )


def restored(name: str) -> str:
    """A second helper.py becomes helper-1.py on Canvas, and helper (1).py in a browser."""
    return _RESUBMITTED.sub("", name)


def _matching(sources: list[str], file: str) -> list[str]:
    """The files of that name; the one at exactly that path wins over copies in subfolders."""
    if file in sources:
        return [file]
    ending = "/" + restored(file).casefold()
    matches = [name for name in sources if ("/" + restored(name).casefold()).endswith(ending)]
    return [name for name in matches if name.count("/") == file.count("/")] or matches


def _refusal(reason: str) -> Unplayable:
    return Unplayable(Failure("error", reason))


def _some(names: list[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def _nothing_to_run(files: Mapping[str, bytes], sources: list[str], choice: Choice) -> str:
    if sources:
        return f"has no file {choice.file}. Its Python files: {_some(sources)}."
    if notebooks := [name for name in files if name.endswith(".ipynb")]:
        return f"is a notebook ({notebooks[0]}). Export it as a .py file, and hand that in."
    held = f", only {_some(sorted(files))}" if files else ""
    return f"has no Python file{held}. Hand in a .py file, a .zip or a .tar.gz."


def mentions_policy(source: bytes) -> bool:
    return bool(re.search(rb"def\s+(choose|index|give_pull|getReward)\b", source))


def _candidates(
    classes: list[_Class], wanted: list[str], choice: Choice, files: Mapping[str, bytes]
) -> list[_Class]:
    family = _Family(classes)
    # Of two definitions in one file, Python keeps the later.
    considered = list({(c.file, c.name): c for c in classes if c.file in wanted}.values())
    if choice.class_name:
        found = [c for c in considered if c.name == choice.class_name]
    else:
        found = [c for c in considered if family.plays(c)] or [
            c for c in considered if c.extends_product
        ]
    found = [c for c in found if not _TEST_FILE.search(c.file)] or found
    # Identical copies of a folder are one hand-in; the shallowest stands for them.
    distinct: dict[object, _Class] = {}
    for c in sorted(found, key=lambda c: (c.file.count("/"), len(c.file), c.file)):
        distinct.setdefault((c.name, _lines(files[c.file]), _siblings(c.file, files)), c)
    return sorted(distinct.values(), key=str)


def _lines(source: bytes) -> bytes:
    return b"\n".join(source.strip().splitlines())


def _siblings(file: str, files: Mapping[str, bytes]) -> frozenset[bytes]:
    """The helper modules beside a file that it names."""
    paths = [PurePosixPath(name) for name in files if name.endswith(".py") and name != file]
    beside = [path for path in paths if path.parent == PurePosixPath(file).parent]
    return frozenset(_lines(files[str(p)]) for p in beside if p.stem.encode() in files[file])


class _Family:
    """Inheritance among a submission's own classes, matched by name."""

    def __init__(self, classes: list[_Class]) -> None:
        self._anywhere = {c.name: c for c in classes}
        self._in_file = {(c.file, c.name): c for c in classes}

    def plays(self, cls: _Class) -> bool:
        lineage = [cls]
        for member in lineage:
            for base in member.bases:
                parent = self._in_file.get((member.file, base)) or self._anywhere.get(base)
                if parent and parent not in lineage and len(lineage) < 50:
                    lineage.append(parent)
        methods = {name: real for c in reversed(lineage) for name, real in c.methods.items()}
        ours = any(c.extends_product for c in lineage)
        return bool(
            (ours and (methods.get("choose") or methods.get("index")))
            or (methods.get("give_pull") and "get_reward" in methods)
            or (methods.get("choice") and "getReward" in methods)
        )


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Those that run on import."""
    for node in body:
        yield node
        if isinstance(node, ast.Try) or (
            isinstance(node, ast.If) and "__name__" not in map(_last_name, ast.walk(node.test))
        ):
            yield from _statements(node.body + node.orelse)


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _classes(file: str, tree: ast.Module) -> Iterator[_Class]:
    ours = {"Policy", "BatchPolicy", "IndexPolicy"}
    for node in _statements(tree.body):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tournament"):
            ours |= {a.asname or a.name for a in node.names if a.name not in _NOT_POLICIES}
        if isinstance(node, ast.ClassDef):
            bases = tuple(map(_last_name, node.bases))
            functions = [item for item in node.body if isinstance(item, ast.FunctionDef)]
            methods = {function.name: _has_body(function) for function in functions}
            yield _Class(file, node.name, bases, methods, not ours.isdisjoint(bases))


def _has_body(function: ast.FunctionDef) -> bool:
    """False for a stub: only a docstring, `pass`, `...` or `raise NotImplementedError`."""

    def is_filler(node: ast.stmt) -> bool:
        if isinstance(node, ast.Raise):
            return "NotImplementedError" in map(_last_name, ast.walk(node))
        return isinstance(node, ast.Pass) or (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        )

    return not all(map(is_filler, function.body))
