"""The site's reference is made from docs/reference.md and the docstrings, so neither has a gap."""

import ast
import inspect
import re
from itertools import pairwise

import pytest

import tournament
import tournament.testing
from support import ROOT

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (tournament, tournament.testing)
    for name in module.__all__
}
DEFINED = {
    name: value
    for name, value in PUBLIC.items()
    if type(value) is not type(tournament.Floats) and value is not tournament.hookimpl
}


def test_the_reference_lists_each_public_name_once():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    items = "".join(re.findall(r"^- .*", page, re.MULTILINE))
    assert sorted(re.findall(r"`(.*?)`", items)) == sorted(PUBLIC)


def test_the_docs_import_only_public_names():
    text = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    imports = re.findall(r"from (tournament[\w.]*) import ([\w, ]+)", text)
    names = {f"{module}.{name}" for module, some in imports for name in some.split(", ")}
    assert "tournament.Policy" in names
    assert names <= set(PUBLIC)


@pytest.mark.parametrize("name", DEFINED)
def test_a_public_name_and_its_members_have_docstrings(name):
    value = DEFINED[name]
    (node,) = ast.parse(inspect.getsource(value)).body
    assert ast.get_docstring(node)
    if not isinstance(node, ast.ClassDef):
        return
    bare = []
    for member, after in pairwise([*node.body, None]):
        if isinstance(member, ast.FunctionDef) and not member.name.startswith("_"):
            bare += [] if inspect.getdoc(getattr(value, member.name)) else [member.name]
        if isinstance(member, ast.AnnAssign) and not isinstance(after, ast.Expr):
            bare.append(member.target.id)
    assert [member for member in bare if not member.startswith("_")] == []
