"""Notebooks, and scripts exported from them, as plain Python whose lines can be traced back."""

import ast
import re
import warnings
from collections.abc import Mapping
from pathlib import PurePosixPath

from tournament.provenance.imports import parse

_MARK = "# Cell {} of the notebook {}\n"
_MARKED = re.compile(r"# Cell (\d+) of the notebook (.*)")
_PLACE = re.compile(r'\(([^()]+\.py), line (\d+)\)|File "([^"]+\.py)", line (\d+)')
_MAGIC = re.compile(rb"(\s*)([!%?]|[\w, ]+=\s*[!%]|[\w.]+\?{1,2}\s*$|(pip3?|conda) install\b)")
_TIMED = re.compile(rb"(\s*)%time\s+(?=\w)")
_WRITEFILE = re.compile(r"%%(?:writefile|file)\s+(-a\s+|--append\s+)?[\"']?([^\"']+?)[\"']?\s*")
_PYTHON_CELLS = ("%%time", "%%capture", "%%prun")
_MAX_MAGICS = 500


class BadNotebook(Exception):
    """The rest of a sentence that begins with the hand-in's name."""


def as_python(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Each notebook as a script and the files that it writes. Real files are never replaced."""
    plain = {name: text for name, text in files.items() if not is_notebook(name)}
    for name in sorted(files.keys() - plain.keys()):
        plain = _from_notebook(PurePosixPath(name), files[name]) | plain
    return {
        name: without_magics(text) if name.lower().endswith(".py") else text
        for name, text in plain.items()
    }


def is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def without_magics(source: bytes) -> bytes:
    """A line is skipped only where Python cannot read it, so `% 3` on a line of its own stays."""
    lines = source.splitlines(keepends=True)
    for _ in range(_MAX_MAGICS if any(map(_MAGIC.match, lines)) else 0):
        try:
            parse(b"".join(lines), "")
            break
        except SyntaxError as error:
            if not _skip_magic(lines, (error.lineno or 1) - 1):
                break
    return _without_ipython_calls(lines) if b"get_ipython()" in source else b"".join(lines)


def _skip_magic(lines: list[bytes], at: int) -> bool:
    """Python may stumble only on a later line, as when a shell line has an open quote."""
    at = next((i for i in range(min(at, len(lines) - 1), -1, -1) if _MAGIC.match(lines[i])), -1)
    if at < 0 or not (magic := _MAGIC.match(lines[at])):
        return False
    if timed := _TIMED.match(lines[at]):
        lines[at] = timed[1] + lines[at][timed.end() :]
        return True
    indent, continued = magic[1], True
    while continued and at < len(lines):
        continued, lines[at] = lines[at].rstrip().endswith(b"\\"), indent + b"pass\n"
        at += 1
    return True


def _without_ipython_calls(lines: list[bytes]) -> bytes:
    """Jupyter exports a magic as a call of get_ipython(), and a timed cell as text inside one."""
    try:
        tree = parse(b"".join(lines), "")
    except SyntaxError:
        return b"".join(lines)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr | ast.Assign) and isinstance(call := node.value, ast.Call):
            if not ast.unparse(call.func).startswith("get_ipython()."):
                continue
            words = [str(a.value) for a in call.args if isinstance(a, ast.Constant)]
            runs = len(words) > 1 and f"%%{words[0]}" in (*_PYTHON_CELLS, "%%writefile")
            kept = f"exec({without_magics(words[-1].encode()).decode()!r})" if runs else "pass"
            first, last = node.lineno - 1, node.end_lineno or node.lineno
            indent = lines[first][: node.col_offset]
            lines[first:last] = [indent + f"{kept}\n".encode(), *[b"\n"] * (last - first - 1)]
    return b"".join(lines)


def _from_notebook(path: PurePosixPath, content: bytes) -> dict[str, bytes]:
    import nbformat  # slow to load

    try:
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.convert(nbformat.reader.reads(content.decode("utf-8-sig")), 4)
        cells = [str(cell.source) for cell in notebook.cells if cell.cell_type == "code"]
    except Exception as error:  # nbformat lets many kinds through
        why = str(error)[:100]
        raise BadNotebook(
            f"has a notebook that cannot be read ({path}: {why}). Save it again."
        ) from None
    script, written = "", dict[str, str]()
    for number, cell in enumerate(cells, 1):
        first, _, rest = cell.lstrip().partition("\n")
        mark = _MARK.format(number, path.name)
        if writes := _WRITEFILE.fullmatch(first):
            target = PurePosixPath(writes[2])
            outside = target.is_absolute() or ".." in target.parts
            name = str(path.parent / (target.name if outside else target))
            text = f"{mark}\n{rest}\n" if name.endswith(".py") else rest
            written[name] = (written.get(name, "") if writes[1] else "") + text
        elif first.startswith("%%"):
            script += f"{mark}\n{rest}\n" * (first.split()[0] in _PYTHON_CELLS)
        else:
            script += f"{mark}{cell}\n"
    texts = {str(path.with_suffix(".py")): script} | written
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def in_cells(text: str, files: Mapping[str, bytes]) -> str:
    """Name places by notebook, code cell and line, where the script was made from a notebook."""

    def place(found: re.Match[str]) -> str:
        file, line = found[1] or found[3], int(found[2] or found[4])
        source = next((files[n] for n in files if n == file or n.endswith(f"/{file}")), b"")
        before = source.decode(errors="replace").split("\n")[:line]
        for distance, earlier in enumerate(reversed(before)):
            if mark := _MARKED.fullmatch(earlier):
                rest = f"code cell {mark[1]}, line {distance}"
                return f"({mark[2]}, {rest})" if found[1] else f'File "{mark[2]}", {rest}'
        return found[0]

    return _PLACE.sub(place, text)
