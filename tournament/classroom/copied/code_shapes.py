"""The shape of code: what is left of it without its names, comments and layout."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from tournament.provenance.imports import parse

Shape = tuple[str, ...]
"""Of one function, or of one statement outside any function."""
_NAMING = ("id", "arg", "name", "attr")
_IGNORED = ("ctx", "annotation", "returns", "type_comment", "kind")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Code:
    """The Python files of one hand-in. Those that cannot be parsed are left out."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._statements: dict[str, list[ast.stmt]] = {}
        for name in (name for name in files if name.endswith(".py")):
            with suppress(SyntaxError):
                self._statements[name] = parse(files[name], name).body
        self._modules = {
            part for name in files for part in PurePosixPath(name).with_suffix("").parts
        }
        nodes = [
            node for body in self._statements.values() for top in body for node in ast.walk(top)
        ]
        self.libraries = dict(pair for node in nodes for pair in self._imported(node))
        """By the name under which it is used: the full name of each thing from a library."""
        self._defined = {name for node in nodes for name in _defines(node)}

    def used_by(self, file: str, name: str) -> list[ast.stmt]:
        """That definition, and all at the top level that it leads to by name."""
        defining: dict[str, dict[str, list[ast.stmt]]] = defaultdict(lambda: defaultdict(list))
        for home, body in self._statements.items():
            for statement in body:
                targets = getattr(statement, "targets", [getattr(statement, "target", statement)])
                for node in targets if statement not in targets else ():
                    for each in _mentions(node):
                        defining[each][home].append(statement)
                if isinstance(statement, _Function | ast.ClassDef):
                    defining[statement.name][home].append(statement)
        found: dict[ast.stmt, None] = {}
        wanted, seen = [(file, name)], set()
        for home, each in wanted:
            if (home, each) in seen:
                continue
            seen.add((home, each))
            homes = defining.get(each, {})
            for other in [home] if home in homes else homes:
                found |= dict.fromkeys(homes[other])
                wanted += [(other, n) for statement in homes[other] for n in _mentions(statement)]
        return list(found)

    def shapes(self, statements: Iterable[ast.stmt] | None = None) -> set[Shape]:
        """By default, of everything."""
        if statements is None:
            statements = (each for body in self._statements.values() for each in body)
        return {tuple(self._tokens(unit)) for unit in _units(statements)}

    def _imported(self, node: ast.AST) -> Iterator[tuple[str, str]]:
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            for alias in node.names:
                full = ".".join(filter(None, (getattr(node, "module", ""), alias.name)))
                if full.partition(".")[0] not in self._modules:
                    yield alias.asname or alias.name.partition(".")[0], full

    def _tokens(self, unit: ast.stmt) -> Iterator[str]:
        """In reading order, with each name of the author's own replaced by its number."""
        numbers: dict[tuple[bool, str], str] = {}
        own = {a.arg for a in unit.args.args[:1]} if isinstance(unit, _Function) else set()

        def name_of(node: ast.AST, name: str) -> str:
            if isinstance(node, ast.Attribute):
                holder = getattr(node.value, "id", "")
                if holder not in own and holder not in self._modules:
                    return name
            elif isinstance(node, ast.keyword):
                return "" if name in self._defined else name
            elif name in self.libraries or (hasattr(builtins, name) and name not in self._defined):
                return self.libraries.get(name, name)
            return numbers.setdefault((isinstance(node, ast.Attribute), name), f"#{len(numbers)}")

        pending: list[object] = [unit]
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                pending += ["]", *reversed([each for each in item if not _is_filler(each)])]
            elif isinstance(item, ast.Constant):
                yield f"{item.value:x}" if isinstance(item.value, int) else repr(item.value)
            elif isinstance(item, ast.AST):
                yield type(item).__name__.removeprefix("Ann")
                for key, value in reversed(list(ast.iter_fields(item))):
                    if key in _NAMING and isinstance(value, str):
                        yield name_of(item, value)
                    elif key not in _IGNORED and value not in (None, []):
                        pending.append(value)
            else:
                yield str(item)


def _defines(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return [node.id]
    return [node.arg] if isinstance(node, ast.arg) else []


def _mentions(tree: ast.AST) -> set[str]:
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in nodes}


def _is_filler(node: object) -> bool:
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return docstring or isinstance(node, ast.Pass | ast.Import | ast.ImportFrom)


def _units(statements: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in statements:
        if isinstance(statement, ast.ClassDef):
            yield from _units(statement.body)
        elif not _is_filler(statement):
            yield statement


def libraries_in(code: Code, statements: Iterable[ast.stmt]) -> set[str]:
    """The full names of what these statements use from libraries, `from x import *` included."""
    mentioned = {"*"}.union(*map(_mentions, statements))
    return {full for name, full in code.libraries.items() if name in mentioned}
