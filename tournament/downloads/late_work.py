"""Lay late work over a student's earlier hand-in, as one would by hand.

Which files a policy needs is never guessed. Whatever stays in doubt is told to the instructor.
"""

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from tournament.downloads.hand_ins import Work
from tournament.entrants.reading.finding import base_name
from tournament.entrants.reading.notebooks import BadNotebook, as_python
from tournament.records.entrant import Submitted, Unplayable

Files = dict[str, bytes]


def laid_over(late: Work, earlier: Work) -> Work:
    """A part in which nothing is new keeps the earlier source itself."""
    unread = [part for part, new in late.sources.items() if isinstance(new, Unplayable)]
    kept = {part: old for part in unread if isinstance(old := earlier.sources.get(part), Submitted)}
    kept_files, sent = (
        {base_name(old.file) for old in kept.values()},
        set(map(base_name, late.files)),
    )
    sources, doubts = dict(late.sources) | kept, [earlier.student.doubt]
    for part, new in late.sources.items():
        if isinstance(new, Submitted):
            own = {
                n: t
                for n, t in new.files.items()
                if n == new.file or base_name(n) not in kept_files
            }
            sources[part], doubt = _merged(replace(new, files=own), earlier, part)
            doubts.append(doubt)
        elif part in kept and (len(unread) == len(sources) or base_name(kept[part].file) in sent):
            what = f"part {part}" if part else "hand-in"
            doubts.append(f"keeps the earlier {what}, because the late work {new.failure.reason}")
    student = replace(late.student, doubt=" ".join(dict.fromkeys(filter(None, doubts))))
    return replace(late, student=student, sources=sources)


def _merged(new: Submitted, earlier: Work, part: str) -> tuple[Submitted, str]:
    """What plays, and a word on late work that may not deserve its penalty."""
    old, before = earlier.sources.get(part), _scripts(earlier, part)
    namesake = next((name for name in before if base_name(name) == base_name(new.file)), "")
    policy = old.file if isinstance(old, Submitted) else namesake
    down, old_down = _lacking(new.file, policy), _lacking(policy, new.file)
    files = {down + name: text for name, text in new.files.items()}
    before = {old_down + name: text for name, text in before.items()}
    merged = replace(new, files=_not_displaced(before, files) | files, file=down + new.file)
    if not (isinstance(old, Submitted) and _has_same_policy(new, old)):
        return merged, ""
    del files[merged.file]
    changed = [n for n in files if n not in before or _plain(before[n]) != _plain(files[n])]
    doubt = f"sent the same policy late, with a new {', '.join(changed[:5])}."
    return (merged, doubt) if changed else (old, "")


def _scripts(work: Work, part: str) -> Files:
    if isinstance(source := work.sources.get(part), Submitted):
        return source.files
    with suppress(BadNotebook):
        return as_python(work.files)
    return {}


def _lacking(file: str, other: str) -> str:
    """The folders to put in front of `file`, so that it lies beside `other`, if there are such."""
    own, theirs = PurePosixPath(file).parent.parts, PurePosixPath(other).parent.parts
    extra = len(theirs) - len(own)
    return "".join(f"{name}/" for name in theirs[:extra]) * (extra > 0 and theirs[extra:] == own)


def _not_displaced(before: Files, sent: Files) -> Files:
    """A file gives way to any file, folder or module of its name, Python's own included."""
    files = {_place(name) for name in sent}
    folders = {folder for place in files for folder in place.parents}

    def stays(name: str) -> bool:
        place = _place(name)
        is_shadow = name.endswith(".py") and place.name in sys.stdlib_module_names
        return not is_shadow and place not in folders and files.isdisjoint([place, *place.parents])

    return {name: text for name, text in before.items() if stays(name)}


def _has_same_policy(one: Submitted, other: Submitted) -> bool:
    texts = (_plain(source.files[source.file]) for source in (one, other))
    return one.class_name == other.class_name and len(set(texts)) == 1


def _place(name: str) -> PurePosixPath:
    return PurePosixPath(name.casefold().removesuffix(".py"))


def _plain(text: bytes) -> bytes:
    """Mail and editors change the ends of lines."""
    return text if b"\0" in text else b"\n".join(text.rstrip().splitlines())
