"""Lay late work over a student's earlier hand-in. It takes nothing away that is still needed."""

import sys
from dataclasses import replace
from pathlib import PurePosixPath

from tournament.downloads.hand_ins import Work
from tournament.entrants.reading.notebooks import as_python, is_notebook
from tournament.provenance.imports import parse
from tournament.records.entrant import Submitted, Unplayable

_WRITTEN = (".py", ".txt", ".md", ".tex", ".rtf")
"""Such a file has a part in play only if code names it. Any other may be data."""


def laid_over(late: Work, earlier: Work, part: str) -> Submitted | Unplayable:
    """What plays in a part. It is the earlier source itself if nothing new would play."""
    new, old = late.sources[part], earlier.sources[part]
    if isinstance(new, Submitted):
        both = replace(new, files=_scripts(earlier) | new.files)
        new = replace(new, files=_in_play(both) | new.files)
    elif isinstance(old, Submitted):
        helpers = _scripts(late)
        if old.file in helpers:  # its policy cannot be read, and these may go with that one
            return old
        new = replace(old, files=old.files | {n: t for n, t in helpers.items() if _is_sound(n, t)})
    is_same = isinstance(new, Submitted) and isinstance(old, Submitted) and _plays_alike(new, old)
    return old if is_same else new


def _scripts(work: Work) -> dict[str, bytes]:
    """Less any that has the name of one of Python's own modules, and so would hide it."""
    files = as_python({name: text for name, text in work.files.items() if not is_notebook(name)})
    return {
        n: text for n, text in files.items() if n.removesuffix(".py") not in sys.stdlib_module_names
    }


def _is_sound(name: str, text: bytes) -> bool:
    try:
        return not name.endswith(".py") or bool(parse(text, name))
    except SyntaxError:
        return False


def _in_play(source: Submitted) -> dict[str, bytes]:
    """The policy's file, the data, and all that those name, directly or not."""
    stems = {name: PurePosixPath(name).stem for name in source.files}
    unnamed = {n for n in stems if n.endswith(_WRITTEN) and stems[n] != "__init__"} - {source.file}
    used = [name for name in stems if name not in unnamed]
    for name in used:  # which grows
        text = source.files[name] + (source.adapter or b"") if name.endswith(".py") else b""
        used += (named := sorted(other for other in unnamed if stems[other].encode() in text))
        unnamed.difference_update(named)
    return {name: source.files[name] for name in used}


def _plays_alike(one: Submitted, other: Submitted) -> bool:
    """Whatever the line ends, and whatever the policy's own file is called."""

    def played(source: Submitted) -> tuple[str, bytes, set[bytes]]:
        texts = {
            name: b"\n".join(text.splitlines()) if name.endswith(_WRITTEN) else text
            for name, text in _in_play(source).items()
        }
        return source.class_name, texts[source.file], set(texts.values())

    return played(one) == played(other)
