"""Notebooks, and scripts exported from them, as plain Python whose lines can be traced back."""

import ast
import re
import sys
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from tournament.entrants.reading.stand_ins import with_stand_ins
from tournament.provenance.imports import parse

_MARK = "# Cell {} of the notebook {}\n"
_MARKED = re.compile(r"# Cell (\d+) of the notebook (.*)")
_PLACE = re.compile(r'\(([^()]+\.py), line (\d+)\)|File "([^"]+\.py)", line (\d+)')
_MAGIC = re.compile(rb"(\s*)([!%?]|[\w, ]+=\s*[!%]|[\w.]+\?{1,2}\s*$|(pip3?|conda) install\b)")
_TIMED = re.compile(rb"(\s*)%time\s+(?=\w)")
_RUN = re.compile(rb"()%run\s+(?:-i\s+)?(?:\./)?([\w/]+)(\.py|\.ipynb)?\s*$")
_BARE_MAGIC = re.compile(r"(ls|pwd|cd|cat|mkdir|cp|mv|rm|pip|conda|history)( +[^\s=(].*)?\s*")
_FUTURE = re.compile(r"^from __future__ import [\w, ]+$", re.MULTILINE)
_WRITEFILE = re.compile(r"%%(?:writefile|file)\s+(-a\s+|--append\s+)?[\"']?([^\"']+?)[\"']?\s*")
_PYTHON_CELLS = ("%%time", "%%capture", "%%prun")
_MAX_MAGICS = 500


class BadNotebook(Exception):
    """The rest of a sentence that begins with the hand-in's name."""


def as_python(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Each notebook as a script and the files that it writes. Real files are never replaced."""
    plain = {name: text for name, text in files.items() if not is_notebook(name)}
    for name in sorted(files.keys() - plain.keys()):
        plain = _from_notebook(PurePosixPath(name), files[name], plain) | plain
    for name, text in list(plain.items()):
        if name.lower().endswith(".py") and b"'writefile'" in text:
            plain = _written(PurePosixPath(name), _exported_cells(text)) | plain
    return {
        name: with_stand_ins(without_magics(text)) if name.lower().endswith(".py") else text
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
    if run := _RUN.match(lines[at]):
        lines[at] = b"%bfrom %b import *\n" % (run[1], run[2].replace(b"/", b"."))
        return True
    if timed := _TIMED.match(lines[at]):
        lines[at] = timed[1] + lines[at][timed.end() :]
        return True
    indent, continued = magic[1], True
    while continued and at < len(lines):
        continued, lines[at] = lines[at].rstrip().endswith(b"\\"), indent + b"pass\n"
        at += 1
    return True


def _ipython_calls(source: bytes) -> Iterator[tuple[ast.stmt, list[str]]]:
    """Jupyter exports a magic as a call of get_ipython(), with the cell's text as an argument."""
    try:
        nodes = list(ast.walk(parse(source, "")))
    except SyntaxError:
        return
    for node in nodes:
        call = node.value if isinstance(node, ast.Expr | ast.Assign) else None
        if isinstance(call, ast.Call) and ast.unparse(call.func).startswith("get_ipython()."):
            assert isinstance(node, ast.stmt)
            yield node, [str(a.value) for a in call.args if isinstance(a, ast.Constant)]


def _exported_cells(source: bytes) -> list[tuple[str, str]]:
    cells = (words for _, words in _ipython_calls(source) if len(words) == 3)
    return [(f"%%{magic} {line}", text) for magic, line, text in cells]


def _without_ipython_calls(lines: list[bytes]) -> bytes:
    calls = _ipython_calls(b"".join(lines))
    for node, words in sorted(calls, key=lambda call: -call[0].lineno):
        kept = "pass"
        if len(words) > 1 and f"%%{words[0]}" in _PYTHON_CELLS:
            code = without_magics(words[-1].encode()).decode()
            # On one line, later lines keep their numbers. But a policy must be seen to be found.
            kept = code if "class " in code and not node.col_offset else f"exec({code!r})"
        first, last = node.lineno - 1, node.end_lineno or node.lineno
        indent = lines[first][: node.col_offset]
        lines[first:last] = [indent + f"{kept}\n".encode(), *[b"\n"] * (last - first - 1)]
    return b"".join(lines)


def _written(path: PurePosixPath, cells: list[tuple[str, str]]) -> dict[str, bytes]:
    """The files that %%writefile makes, from each cell's first line and the rest."""
    files: dict[str, bytes] = {}
    for first, rest in cells:
        if writes := _WRITEFILE.fullmatch(first):
            target = PurePosixPath(writes[2])
            outside = target.is_absolute() or ".." in target.parts
            name = str(path.parent / (target.name if outside else target))
            text = rest if name.endswith(".py") else _MARKED.sub("", rest, 1).removeprefix("\n\n")
            files[name] = files.get(name, b"") * bool(writes[1]) + text.encode(errors="replace")
    return files


def _from_notebook(
    path: PurePosixPath, content: bytes, others: Mapping[str, bytes]
) -> dict[str, bytes]:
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
    script, magics = "", []
    for number, cell in enumerate(map(textwrap.dedent, cells), 1):
        first, _, rest = cell.lstrip().partition("\n")
        mark = _MARK.format(number, path.name)
        if first.startswith("%%"):
            magics.append((first, f"{mark}\n{rest}\n"))
            script += magics[-1][1] * (first.split()[0] in _PYTHON_CELLS)
        elif not _BARE_MAGIC.fullmatch(cell):
            script += f"{mark}{cell}\n"
    script = "\n".join([*_FUTURE.findall(script), _FUTURE.sub("", script)])
    written, usual = _written(path, magics), str(path.with_suffix(".py"))
    # In Jupyter, `import statistics` never means statistics.ipynb, so the script must not either.
    imported = re.search(rf"\b(from|import) [\w ,]{{0,200}}?\b{re.escape(path.stem)}\b", script)
    clashes = usual in others or usual in written or path.stem in sys.stdlib_module_names
    name = f"{path}.py" if clashes or imported else usual
    return {name: script.encode(errors="replace")} | written


def scripts_of(notebook: str, scripts: Mapping[str, bytes]) -> list[str]:
    """The names of what came from its cells: its own script, and then the files that it writes."""
    path = PurePosixPath(notebook)
    mark = re.compile(re.escape(_MARK.format("@", path.name)).replace("@", r"\d+", 1).encode())
    own = f"{path}.py" if f"{path}.py" in scripts else str(path.with_suffix(".py"))
    beside = (name for name in scripts if PurePosixPath(name).is_relative_to(path.parent))
    return [own, *(name for name in beside if name != own and mark.search(scripts[name]))]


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
