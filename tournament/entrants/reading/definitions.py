"""The classes and functions of a submission, as its source shows them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tournament.entrants.interfaces import FOREIGN_METHODS, has_interface

Function = ast.FunctionDef
_OUR_BASES = {"Policy", "BatchPolicy", "IndexPolicy", "FormulaPolicy", "KernelPolicy"}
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
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"


class Family:
    """Inheritance among a submission's own classes, matched by name."""

    def __init__(self, classes: list[Definition]) -> None:
        self._called: dict[str, list[Definition]] = {}
        for cls in classes:
            self._called.setdefault(cls.name, []).append(cls)

    def _parent(self, cls: Definition, base: str) -> Definition | None:
        """The last of that name above it, since a notebook may extend a class by `class A(A)`."""
        namesakes = self._called.get(base, [])[::-1]
        above = (c for c in namesakes if c.file == cls.file and c.line < cls.line)
        return next(above, None) or next((c for c in namesakes if c.file != cls.file), None)

    def _lineage(self, cls: Definition) -> list[Definition]:
        lineage = [cls]
        for member in lineage:
            for base in member.bases:
                parent = self._parent(member, base)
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
        asks = {"computeIndex", *(ask for ask, _ in FOREIGN_METHODS)} & self.methods(cls).keys()
        return cls.extends_product or bool(asks and self.outside_bases(cls))

    def outside_bases(self, cls: Definition) -> set[str]:
        bases = {b for c in self._lineage(cls) for b in c.bases if not self._parent(c, b)}
        return bases - {"object", "ABC"}


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Those that run on import."""
    for node in body:
        yield node
        if isinstance(node, ast.Try) or (
            isinstance(node, ast.If) and "__name__" not in map(last_name, ast.walk(node.test))
        ):
            yield from statements(node.body + node.orelse)


def last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def definitions(file: str, tree: ast.Module) -> list[Definition]:
    ours, found, last = set(_OUR_BASES), list[Definition](), dict[str, Definition]()
    for node in statements(tree.body):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tournament"):
            ours |= {a.asname or a.name for a in node.names if a.name not in _NOT_POLICIES}
        if isinstance(node, ast.ClassDef):
            bases = tuple(map(last_name, node.bases))
            methods = {item.name: item for item in node.body if isinstance(item, Function)}
            extends = not ours.isdisjoint(bases)
            found.append(Definition(file, node.name, bases, methods, extends, line=node.lineno))
        elif isinstance(node, Function):
            found.append(Definition(file, node.name, (), {}, function=node))
        elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Attribute):
            # A later cell may add a method, as in Mine.choose = choose.
            cls, value = last.get(last_name(target.value)), last.get(last_name(node.value))
            if cls and value and value.function:
                cls.methods[target.attr] = value.function
        last |= {each.name: each for each in found[-1:]}
    return found


def has_body(function: Function) -> bool:
    """False for a stub: only a docstring, `pass`, `...` or `raise NotImplementedError`."""

    def is_filler(node: ast.stmt) -> bool:
        if isinstance(node, ast.Raise):
            return "NotImplementedError" in map(last_name, ast.walk(node))
        return isinstance(node, ast.Pass) or (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        )

    return not all(map(is_filler, function.body))
