"""Split a class's download into one hand-in per student. Nothing is merged or dropped unsaid."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import PurePosixPath

from tournament.contracts.errors import InputError
from tournament.downloads import platforms
from tournament.downloads.archives import (
    Bounds,
    Entry,
    UnreadableHandIn,
    is_archive,
    is_clutter,
    open_nested,
    reading,
    stem,
    without_clutter,
)
from tournament.downloads.platforms import Claim, Tops
from tournament.downloads.students import Student
from tournament.entrants.reading.finding import Choice, mentions_policy, restored

_MOST_READ = Bounds(megabytes=20, entries=1000)
"""To see whether a file or an archive holds a policy. A larger one is taken to hold one."""
_EIGHTH_UPLOAD = re.compile(r"-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")


@dataclass
class Pile:
    """One student's files, with paths as the student had them."""

    student: Student
    entries: list[Entry] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each file or attempt that gave way to a later one."""
    lone_file: str = ""
    """Its name, if the hand-in is one file that is named for its student."""


def split_class(
    entries: list[Entry],
    folder: str,
    layout: str | None = None,
    choices: Sequence[Choice] = (),
    late_for: Collection[str] | None = None,
) -> list[Pile]:
    """Every student, also one whose folder is empty.

    `folder` is the download's own name, and `choices` name what is to play in each hand-in.
    Late work is often named by hand, whatever the layout of the class's download. For that,
    `late_for` has the names and ids of the earlier hand-ins.
    """
    tops, claims = _find_class(entries, folder, layout, choices, late_for)
    if layout not in (None, "plain") and tops and not claims and late_for is None:
        raise InputError(f"nothing in it is named as --layout {layout} expects.")
    by_owner: dict[tuple[str, str], dict[str, Claim]] = defaultdict(dict)
    for top, claim in sorted(claims.items(), key=lambda item: (item[1].order, item[0])):
        by_owner[claim.student.id, claim.student.name][top] = claim
    piles = [_claimed(own, tops, choices) for _, own in sorted(by_owner.items())]
    return piles + _unclaimed({top: tops[top] for top in sorted(tops) if top not in claims}, piles)


def _find_class(
    entries: list[Entry],
    folder: str,
    layout: str | None,
    choices: Sequence[Choice],
    late_for: Collection[str] | None,
) -> tuple[Tops, dict[str, Claim]]:
    """Step into a lone folder if it holds a class, and not if it is a class of one's hand-in."""
    outermost = tops = _by_top(entries)
    while not (claims := _claims(tops, folder, layout)):
        if len(tops) > 1 and (tops is outermost or _is_class(tops, choices, layout)):
            break
        inside = [entry for group in tops.values() for entry in group]
        if len(tops) != 1 or any(len(e.parts) == 1 or e.moved(e.parts[0]).escapes for e in inside):
            return outermost, {}
        around, folder = tops, next(iter(tops))
        tops = _by_top([entry.moved(*entry.parts[1:]) for entry in inside])
        if late_for is not None and _is_one_students(folder, tops, late_for, layout):
            return around, {}
    return tops, claims


def _is_one_students(folder: str, inside: Tops, known: Collection[str], layout: str | None) -> bool:
    """Whether a lone folder of late work has a student's name or number, and nothing in it has."""
    named = [name in known or name.isdecimal() for name in (folder, *map(stem, inside))]
    return named[0] and not any(named[1:]) and not _claims(inside, folder, layout)


def _is_class(tops: Tops, choices: Sequence[Choice], layout: str | None) -> bool:
    """Whether these are several students' hand-ins, and not the files of one."""
    named = [PurePosixPath(choice.file.casefold()) for choice in choices if choice.file]
    paths = {top: [PurePosixPath("/".join(e.parts).casefold()) for e in tops[top]] for top in tops}
    if any(path in named for own in paths.values() for path in own):
        return False
    files = {path.name for path in named}
    hand_ins = (top for top in tops if files & {p.name for p in paths[top]} or _plays(tops[top]))
    found = len(list(islice(hand_ins, 2)))
    with_code = [top for top in tops if any(map(_is_code, tops[top]))]
    if found == 1 and len(with_code) > 1 and all(len(tops[top][0].parts) > 1 for top in with_code):
        if not layout:
            raise InputError(
                f"{with_code[0]} and {with_code[1]} may be two students' folders, or one "
                "student's. For two, pass --layout plain. For one, name its file with --entry "
                "FOLDER/FILE, or give the hand-in as a PATH."
            )
        return True
    # Where no interface is known, keeping them apart is the reading that merges nobody.
    return (found or len(with_code)) > 1


def _by_top(entries: list[Entry]) -> Tops:
    tops: Tops = defaultdict(list)
    for entry in entries:
        if not is_clutter(entry.parts[0]):
            tops[entry.parts[0]].append(entry)
    return dict(tops)


def _claims(tops: Tops, folder: str, layout: str | None) -> dict[str, Claim]:
    """By the first platform whose naming fits."""
    wrapped = len(tops) == 1  # a lone folder is not one student's merely because of --layout
    readers: dict[str, Callable[[], dict[str, Claim]]] = {
        "moodle": lambda: platforms.moodle(tops),
        "blackboard": lambda: platforms.blackboard(tops, layout),
        "github": lambda: platforms.github(tops, folder, None if wrapped else layout),
        "canvas": lambda: platforms.canvas_claims(
            tops, layout, lambda top: any(map(_is_code, tops[top])), lambda top: _plays(tops[top])
        ),
    }
    wanted = (layout or "").removesuffix("-groups")
    found = (read() for name, read in readers.items() if wanted in ("", name))
    return next(filter(None, found), {})


def _claimed(claims: dict[str, Claim], tops: Tops, choices: Sequence[Choice]) -> Pile:
    """The last upload says whether it was late, and the last attempt with a policy counts."""
    pile = Pile([*claims.values()][-1].student)
    attempts = {claim.attempt for claim in claims.values()}

    def those_with(test: Callable[[Entry], bool]) -> set[str]:
        return {claim.attempt for top, claim in claims.items() if any(map(test, tops[top]))}

    is_policy = partial(_may_be_policy, choices=choices)
    counting = len(attempts) > 1 and (those_with(is_policy) or those_with(_holds_code))
    last = max(counting or attempts)
    pile.left_out += [
        f"The attempt of {time} gives way to that of {last}, the last that may play."
        for time in sorted(attempts - {last})
    ]
    for top, claim in claims.items():
        if claim.attempt == last and claim.place is not None:
            pile.entries += [entry.moved(*claim.place, *entry.parts[1:]) for entry in tops[top]]
    if pile.student.platform.startswith("canvas"):
        _restore_names(pile, {choice.base_name for choice in choices})
    return pile


def _unclaimed(tops: Tops, others: list[Pile]) -> list[Pile]:
    """Each folder and each file is one student's."""
    piles, reports = list[Pile](), list[Pile]()
    for top, entries in tops.items():
        if entries[0].moved(top).escapes:
            piles += [Pile(Student(stem(entry.parts[-1]) or "?"), [entry]) for entry in entries]
            continue
        if inside := [entry.moved(*entry.parts[1:]) for entry in entries if len(entry.parts) > 1]:
            piles.append(Pile(Student(top), inside))
        if files := [entry for entry in entries if len(entry.parts) == 1]:
            (piles if _is_code(files[0]) else reports).append(
                Pile(Student(stem(top)), files, lone_file=top)
            )
    # report.pdf beside report.py belongs to that hand-in, and is not a second one.
    with_code = {p.student.name for p in (*piles, *others) if any(map(_is_code, p.entries))}
    lone = {pile.student.name: pile for pile in piles if pile.lone_file.endswith((".py", ".ipynb"))}
    for report in (report for report in reports if report.student.name in lone):
        lone[report.student.name].entries += report.entries  # which may be its data
    return piles + [pile for pile in reports if pile.student.name not in with_code]


def _is_code(entry: Entry) -> bool:
    return entry.parts[-1].lower().endswith((".py", ".ipynb")) or is_archive(entry.parts[-1])


def _plays(entries: list[Entry]) -> bool:
    return any(map(_may_be_policy, entries))


def _may_be_policy(entry: Entry, choices: Sequence[Choice] = ()) -> bool:
    chosen = [
        f"{word} {c.class_name}" for c in choices if c.class_name for word in ("class", "def")
    ]
    endings = tuple(f"_{choice.base_name}" for choice in choices if choice.file)

    def is_policy(file: Entry) -> bool:
        is_text = _is_code(file) and not is_archive(file.parts[-1])
        can_read = is_text and file.regular and file.size <= _MOST_READ.megabytes << 20
        if not can_read or f"_{file.parts[-1]}".casefold().endswith(endings):
            return _is_code(file)
        return mentions_policy(text := file.read()) or any(each.encode() in text for each in chosen)

    return _holds(is_policy, entry)


def _holds_code(entry: Entry) -> bool:
    return _holds(_is_code, entry)


def _holds(test: Callable[[Entry], bool], entry: Entry) -> bool:
    """Whether a file passes or, for an archive, one in it."""
    try:
        with ExitStack() as stack, reading():
            is_packed = is_archive(entry.parts[-1]) and entry.regular
            files = open_nested(entry, _MOST_READ, stack) if is_packed else [entry]
            return any(map(test, without_clutter(files)))
    except UnreadableHandIn:  # it fails, or is read in full, when its own turn comes
        return True


def _restore_names(pile: Pile, asked_for: set[str]) -> None:
    """Undo the -1 that Canvas adds on a second upload, which then replaces the first."""

    def original(entry: Entry) -> tuple[str, ...]:
        name = PurePosixPath(entry.parts[0])
        if name.name.casefold() in asked_for:
            return entry.parts
        plain = restored(_EIGHTH_UPLOAD.sub("-8", name.stem) + ".py").removesuffix(".py")
        return plain + name.suffix, *entry.parts[1:]

    numbered = Counter(original(entry) for entry in pile.entries if original(entry) != entry.parts)
    by_name: dict[tuple[str, ...], Entry] = {}
    for entry in pile.entries:
        # task-1.py and task-2.py, or a data file, may have had their numbers all along.
        renamed = numbered[original(entry)] == 1 and not is_archive(entry.parts[0])
        if not (renamed and _is_code(entry)):
            by_name[entry.parts] = entry
        if renamed:
            if (older := by_name.get(original(entry), entry)) is not entry:
                pile.left_out.append(f"{older.parts[0]} gives way to the later {entry.parts[0]}.")
            by_name[original(entry)] = entry
    pile.entries = [entry.moved(*parts) for parts, entry in by_name.items()]
