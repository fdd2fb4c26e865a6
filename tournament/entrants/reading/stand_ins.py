"""Imports that only a notebook has, such as google.colab, give way to something harmless."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from tournament.provenance.imports import parse

NAME = "notebook_only"
"""The built-in name under which an entrant's code finds a StandIn."""
_MODULES = re.compile(r"(google\.colab|IPython|ipywidgets|import_ipynb)(\.|$)")
_MENTIONED = re.compile(rb"colab|IPython|ipywidgets|import_ipynb")
_ALL = "display clear_output HTML Markdown Latex Math Image SVG Video Audio JSON interact"


class StandIn:
    """It can be called, indexed, entered and looped over, and nothing comes of it."""

    def __getattr__(self, name: str) -> "StandIn":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> "StandIn":
        return self

    __getitem__ = __enter__ = __call__

    def __setattr__(self, name: str, value: object) -> None:
        """All episodes share it, so it keeps nothing."""

    def __exit__(self, *_: object) -> None:
        """An exception goes on."""

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __len__(self) -> int:
        return 0


def with_stand_ins(source: bytes) -> bytes:
    """Every line keeps its number.

    This is done in the text, and not among Python's modules, so that no library takes the match
    for a notebook. An import under `try` stays, since code uses that to ask whether it is in one.
    """
    try:
        nodes = list(_imports(parse(source, ""))) if _MENTIONED.search(source) else []
    except SyntaxError:
        return source
    lines = source.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        if text := _replacement(node, "\n" * (last - first)):
            whole = lines[first][: node.col_offset] + text + lines[last][node.end_col_offset :]
            lines[first : last + 1] = whole.splitlines(keepends=True)
    return b"".join(lines) if nodes else source


def _imports(tree: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    tried = (node for node in ast.walk(tree) if isinstance(node, ast.Try) and node.handlers)
    asked = {inner for node in tried for top in node.body for inner in ast.walk(top)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom) and node not in asked:
            yield node


def _replacement(node: ast.Import | ast.ImportFrom, padding: str) -> bytes:
    """Empty for an import that needs none."""
    start = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
    lacking = [alias for alias in node.names if _MODULES.match(start + alias.name)]
    if not lacking:
        return b""
    names = [alias.asname or alias.name.partition(".")[0] for alias in lacking]
    text = f"{' = '.join(_ALL.split() if names == ['*'] else names)} = ({NAME}{padding})"
    node.names = [alias for alias in node.names if alias not in lacking]
    return (f"{text}; {ast.unparse(node)}" if node.names else text).encode()
