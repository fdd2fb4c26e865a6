"""Which of a file's names is its Kaggle agent, as its source shows."""

import ast
from collections.abc import Iterator

from tournament.entrants.kaggle import is_agent
from tournament.entrants.reading.definitions import last_name, statements


def agents(tree: ast.Module) -> list[str]:
    """The last that no other agent uses, as Kaggle calls the last thing that a file defines.

    A name that is defined again keeps its first place there, so then there may be two answers.
    """
    bound: dict[str, ast.AST] = {}
    found: dict[str, int] = {}
    for place, (name, value) in enumerate(_bindings(tree)):
        if _is_agent(value, bound, found):
            found[name] = place
        else:
            found.pop(name, None)
        bound[name] = value
    defined = [n for n in statements(tree.body) if isinstance(n, ast.FunctionDef | ast.ClassDef)]
    if sure := {name: at for name, at in found.items() if not _may_be_a_helper(bound[name])}:
        found = sure
    else:
        found = {name: at for name, at in found.items() if bound[name] is defined[-1]}
    mentions = {name: _names_in(value) & bound.keys() - {name} for name, value in bound.items()}
    used, waiting = set[str](), list(found)
    while waiting:
        waiting += (new := mentions[waiting.pop()] - used)
        used |= new
    free = [name for name in bound if name in found and name not in used] or list(found)
    return sorted({free[-1], max(free, key=found.__getitem__)}) if free else []


def _may_be_a_helper(node: ast.AST) -> bool:
    """Its only sign is a first parameter such as `observations`."""
    if not isinstance(node, ast.FunctionDef):
        return False
    return not is_agent(["", *(each.arg for each in node.args.args[1:])], node.name, _words(node))


def _words(node: ast.AST) -> Iterator[object]:
    return (getattr(n, "attr", None) or getattr(n, "value", None) for n in ast.walk(node))


def _bindings(tree: ast.Module) -> Iterator[tuple[str, ast.AST]]:
    for node in statements(tree.body):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                yield target.id, node.value


def _names_in(node: ast.AST) -> set[str]:
    """Less those of its own parameters."""
    parts = list(ast.walk(node))
    own = {each.arg for each in parts if isinstance(each, ast.arg)}
    return {each.id for each in parts if isinstance(each, ast.Name)} - own


def _is_agent(value: ast.AST, bound: dict[str, ast.AST], found: dict[str, int]) -> bool:
    """A function, another name for one, an object's method, or what a call makes of any of them."""
    if isinstance(value, ast.Name):
        return value.id in found
    if isinstance(value, ast.Attribute):
        made = bound.get(last_name(value.value), value.value)
        return _has_method(bound.get(last_name(getattr(made, "func", made))), value.attr)
    if not isinstance(value, ast.Call):
        return reads_as_agent(value)
    maker = bound.get(last_name(value.func))
    if isinstance(maker, ast.FunctionDef):
        inner = {n.name: n for n in maker.body if isinstance(n, ast.FunctionDef)}
        returned = (n.value for n in maker.body if isinstance(n, ast.Return) and n.value)
        return any(reads_as_agent(inner.get(last_name(each), each)) for each in returned)
    is_partial = last_name(value.func) == "partial" and bool(value.args)
    return last_name(value.args[0]) in found if is_partial else _has_method(maker, "__call__")


def _has_method(cls: ast.AST | None, name: str) -> bool:
    body = cls.body if isinstance(cls, ast.ClassDef) else []
    return any(reads_as_agent(each, 1) for each in body if getattr(each, "name", "") == name)


def reads_as_agent(node: ast.AST, skip: int = 0) -> bool:
    """`skip` is 1 for a method."""
    if not isinstance(node, ast.FunctionDef | ast.Lambda):
        return False
    parameters = [each.arg for each in node.args.posonlyargs + node.args.args][skip:]
    if len(parameters) - len(node.args.defaults) > 2:
        return False
    return is_agent(parameters, getattr(node, "name", ""), _words(node))
