"""The classes and functions of a submission, as its source shows them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tournament.entrants.interfaces import FOREIGN_METHODS, has_interface

Function = ast.FunctionDef
_OUR_BASES = {"Policy", "BatchPolicy", "IndexPolicy", "FormulaPolicy"}
_NOT_POLICIES = {"Game", "Scenario", "Metric", "Adapter"}
_MAX_LINEAGE = 50


@dataclass(frozen=True, eq=False)
class Definition:
    """A class, or a function if `function` is set."""

    file: str
    name: str
    bases: tuple[str, ...]
    methods: dict[str, Function]
    extends_product: bool = False
    function: Function | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"


class Family:
    """Inheritance among a submission's own classes, matched by name."""

    def __init__(self, classes: list[Definition]) -> None:
        self._anywhere = {c.name: c for c in classes}
        self._in_file = {(c.file, c.name): c for c in classes}

    def _lineage(self, cls: Definition) -> list[Definition]:
        lineage = [cls]
        for member in lineage:
            for base in member.bases:
                parent = self._in_file.get((member.file, base)) or self._anywhere.get(base)
                if parent and parent not in lineage and len(lineage) < _MAX_LINEAGE:
                    lineage.append(parent)
        return lineage

    def methods(self, cls: Definition) -> dict[str, Function]:
        """Its own and those that it inherits."""
        return {n: m for c in reversed(self._lineage(cls)) for n, m in c.methods.items()}

    def plays(self, cls: Definition) -> bool:
        methods, ours = self.methods(cls), any(c.extends_product for c in self._lineage(cls))
        return has_interface(ours, methods, [n for n, m in methods.items() if not has_body(m)])

    def may_play(self, cls: Definition) -> bool:
        """Whether a base class from a library could supply what it lacks."""
        bases = {base for c in self._lineage(cls) for base in c.bases} - {"object", "ABC"}
        asks = {"computeIndex", *(ask for ask, _ in FOREIGN_METHODS)} & self.methods(cls).keys()
        return cls.extends_product or bool(asks and bases - self._anywhere.keys())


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


def definitions(file: str, tree: ast.Module) -> Iterator[Definition]:
    ours = set(_OUR_BASES)
    for node in _statements(tree.body):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tournament"):
            ours |= {a.asname or a.name for a in node.names if a.name not in _NOT_POLICIES}
        if isinstance(node, ast.ClassDef):
            bases = tuple(map(_last_name, node.bases))
            methods = {item.name: item for item in node.body if isinstance(item, Function)}
            yield Definition(file, node.name, bases, methods, not ours.isdisjoint(bases))
        elif isinstance(node, Function):
            yield Definition(file, node.name, (), {}, function=node)


def has_body(function: Function) -> bool:
    """False for a stub: only a docstring, `pass`, `...` or `raise NotImplementedError`."""

    def is_filler(node: ast.stmt) -> bool:
        if isinstance(node, ast.Raise):
            return "NotImplementedError" in map(_last_name, ast.walk(node))
        return isinstance(node, ast.Pass) or (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        )

    return not all(map(is_filler, function.body))
