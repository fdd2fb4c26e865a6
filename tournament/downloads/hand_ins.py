"""Read hand-ins from files, folders and archives. A bad one fails alone, and none is dropped."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from tournament.contracts.errors import InputError, unknown
from tournament.downloads import archives
from tournament.downloads.archives import Bounds, Entry, UnreadableHandIn
from tournament.downloads.splitting import Pile, split_class
from tournament.downloads.students import Student
from tournament.entrants.reading.finding import Choice, find_policy, restored
from tournament.entrants.reading.notebooks import BadNotebook, as_python, is_notebook
from tournament.provenance.imports import enclosing_package, neighbours
from tournament.records.entrant import Submitted, Unplayable
from tournament.records.failure import Failure
from tournament.records.parameters import parse_parameters, unswept
from tournament.records.scenario import Sweep

KEPT = Bounds(megabytes=20, entries=1000)
"""One entrant's code and data, once clutter and reports are left out."""
ONE_ARCHIVE = Bounds(megabytes=500, entries=50_000)
"""All that one entrant's archives unpack to, virtual environments included."""
DOWNLOAD = Bounds(megabytes=20_000, entries=1_000_000)
MAX_ARCHIVES = 20
MAX_PATH_BYTES = 240

_REPORT = re.compile(r"\.(pdf|docx?|pptx?|odt|html?|png|jpe?g|gif|mp4|mov|rar|7z|pyc)$", re.I)


@dataclass(frozen=True)
class HandIn:
    """One entrant's file, folder or archive. As a table in `paths`, it can say more."""

    path: Path
    entry: str = ""
    name: str = ""
    id: str | int = ""
    part: str = ""
    late: bool | None = None
    singly: bool | None = None
    """Whether it never sees two episodes at once. By default, if it has an id or is late."""
    parameters: dict[str, Any] = field(default_factory=dict, hash=False)
    """For the constructor. A list gives one entrant for each of its values."""
    unreadable: str = ""
    """Why it did not play, in an export, which has no files of such a hand-in."""

    @classmethod
    def parse(cls, text: str | Path) -> "HandIn":
        """PATH[:Class][:key=value,...]."""
        if (split := re.fullmatch(r"(.+?):(\s*\w+\s*=.*)", str(text))) and not Path(text).exists():
            return replace(cls.parse(split[1]), parameters=unswept(parse_parameters(split[2])))
        path, colon, class_name = str(text).rpartition(":")
        if colon and class_name.isidentifier() and not Path(text).exists():
            return cls(Path(path), class_name)
        return cls(Path(text))


@dataclass(frozen=True)
class Pick:
    """What plays in a hand-in, and through which adapter."""

    choice: Choice
    adapter: bytes | None = None


Picks = Mapping[str, Pick]
"""By the part's name, which is empty where the assignment has no parts."""


@dataclass(frozen=True)
class Work:
    """One student's hand-in, with what plays in each part."""

    student: Student
    sources: dict[str, Submitted | Unplayable]
    hints: list[str]
    """Words that may tell it from a namesake."""
    left_out: list[str] = field(default_factory=list)
    sweep: Sweep | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    """All of its code and data, whether or not anything in it can play."""
    paths: list[Path] = field(default_factory=list)
    """Those of its files in a download that is a folder."""


def read_path(hand_in: HandIn, picks: Picks, whole: Pick, off_limits: set[Path]) -> Work:
    """With an entry of its own and no part, it is played as a `whole`."""
    path = hand_in.path
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    if hand_in.part and hand_in.part not in picks:
        raise InputError(f"{path}: {unknown('part', hand_in.part, filter(None, picks))}")
    if hand_in.part or hand_in.entry:
        pick = picks[hand_in.part] if hand_in.part else whole
        choice = Choice.parse(hand_in.entry) if hand_in.entry else pick.choice
        picks = {hand_in.part: replace(pick, choice=choice)}
    file = archives.clean(path.name)
    picks = _for_lone_file(picks, file) if path.is_file() else picks
    name = archives.clean(path.resolve().name if path.is_dir() else archives.stem(path.name))
    is_handed_in = bool(hand_in.id or hand_in.late)
    singly = is_handed_in if hand_in.singly is None else hand_in.singly
    sources, _ = _sources(partial(_list_path, path, off_limits), picks, singly)
    if hand_in.unreadable:
        sources = dict.fromkeys(picks, Unplayable(Failure("error", hand_in.unreadable)))
    class_name = next(iter(picks.values())).choice.class_name
    hints = [class_name, archives.clean(path.resolve().parent.name), file]
    return Work(Student(hand_in.name or name, str(hand_in.id)), sources, hints)


def _for_lone_file(picks: Picks, file: str) -> Picks:
    """A file that is named for its entrant stands for the one that `entry` names."""
    if len(picks) > 1 or not file.lower().endswith((".py", ".ipynb")):
        return picks
    file = _portable(file)
    return {k: replace(p, choice=Choice(file, p.choice.class_name)) for k, p in picks.items()}


def _list_path(path: Path, off_limits: set[Path], bounds: Bounds = ONE_ARCHIVE) -> list[Entry]:
    """A folder's files, or a file and the modules beside it that it imports."""

    def allowed(other: Path) -> bool:
        return other.resolve() not in off_limits - {path.resolve()}

    def package(folder: Path) -> list[Entry]:
        entries = archives.list_folder(folder, bounds, allowed)
        return [
            entry.moved(archives.clean(folder.resolve().name), *entry.parts) for entry in entries
        ]

    if (path / "__init__.py").exists():
        return package(path)
    if path.is_dir():
        return archives.list_folder(path, bounds, allowed)
    if top := enclosing_package(path.resolve()):
        return package(top)
    entries = [archives.file_entry(path.resolve(), path.name)]
    for helper in neighbours(path, allowed, _code) if path.suffix in (".py", ".ipynb") else ():
        entries += (
            package(helper) if helper.is_dir() else [archives.file_entry(helper, helper.name)]
        )
    return entries


def _code(path: Path) -> bytes:
    try:
        return b"\n".join(as_python({path.name: path.read_bytes()}).values())
    except (BadNotebook, OSError):  # it fails when it is read in earnest
        return b""


def digest_of(path: Path, off_limits: set[Path]) -> str:
    """Of all that may play from a download or a hand-in. A report counts only by its name."""
    digest = hashlib.sha256()
    try:
        with archives.reading():
            if path.is_file() and archives.is_archive(path.name):
                with path.open("rb") as file:
                    return hashlib.file_digest(file, "sha256").hexdigest()
            for entry in sorted(_list_path(path, off_limits, DOWNLOAD), key=lambda e: e.parts):
                digest.update(repr((entry.parts, _content_digest(entry))).encode())
    except UnreadableHandIn as error:  # reading it in earnest says so
        return str(error)
    return digest.hexdigest()


def _content_digest(entry: Entry) -> bytes:
    too_large = entry.size > ONE_ARCHIVE.megabytes << 20
    if too_large or not entry.regular or _REPORT.search(entry.parts[-1]):
        return b""
    try:
        return hashlib.sha256(entry.read()).digest()
    except OSError:
        return b""


def code_in(path: Path) -> dict[str, bytes]:
    """The Python of a file, a folder or an archive that is not a hand-in, such as a starter."""
    try:
        with ExitStack() as stack, archives.reading():
            entries = _unpacked(_list_path(path, set()), stack)
            code = [entry for entry in entries if entry.parts[-1].endswith((".py", ".ipynb"))]
            return as_python(_read(code)[1])
    except (UnreadableHandIn, BadNotebook) as error:
        raise InputError(f"{path} {error}") from None


def read_class(
    path: Path, picks: Picks, layout: str | None, off_limits: set[Path], late_for: set[str] | None
) -> list[Work]:
    """One for each student in a folder or an archive.

    If it is late work, `late_for` has the names and ids of the earlier hand-ins.
    """
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    if not path.is_dir() and not archives.is_archive(path.name):
        raise InputError(f"{path}: a class is a folder, a .zip or a .tar.gz.")
    name = path.resolve().name if path.is_dir() else archives.stem(path.name)
    with ExitStack() as stack:
        try:
            with archives.reading():
                if path.is_dir():
                    entries = archives.list_folder(path, DOWNLOAD, lambda p: p not in off_limits)
                else:
                    file = stack.enter_context(path.open("rb"))
                    entries = archives.list_archive(path.name, file, DOWNLOAD, stack)
            choices = [pick.choice for pick in picks.values()]
            piles = split_class(entries, name, layout, choices, late_for)
        except UnreadableHandIn as error:
            raise InputError(f"{path} {error}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return [_work_of(pile, picks) for pile in piles]


def _work_of(pile: Pile, picks: Picks) -> Work:
    sources, files = _sources(pile.entries.copy, _for_lone_file(picks, pile.lone_file))
    paths = [entry.path for entry in pile.entries if entry.path]
    return Work(pile.student, sources, [pile.student.id], pile.left_out, files=files, paths=paths)


def _sources(
    listing: Callable[[], list[Entry]], picks: Picks, singly: bool = True
) -> tuple[dict[str, Submitted | Unplayable], dict[str, bytes]]:
    """What plays in each part, and the files."""
    try:
        with ExitStack() as stack, archives.reading():
            entries = _unpacked(listing(), stack)
            kept = [entry for entry in entries if not _REPORT.search(entry.parts[-1])]
            if sum(entry.size for entry in kept) > KEPT.megabytes << 20:  # as with many pictures
                kept = [entry for entry in kept if not is_notebook(entry.parts[-1])] or kept
            largest = max(kept, key=lambda entry: entry.size, default=None)
            with _naming("Its largest file is", largest):
                KEPT.check(sum(entry.size for entry in kept), len(kept))
            wrapper, files = _read(kept)
    except UnreadableHandIn as error:
        return dict.fromkeys(picks, Unplayable(Failure("error", str(error)))), {}
    picks = {part: replace(p, choice=_inside(wrapper, p.choice)) for part, p in picks.items()}
    has_code = any(name.lower().endswith((".py", ".ipynb")) for name in files)
    shown = files if has_code else {"/".join(entry.parts): b"" for entry in entries}
    named = frozenset(pick.choice.base_name for pick in picks.values())
    sources = {}
    for part, pick in picks.items():
        source = find_policy(shown, replace(pick.choice, spoken_for=named), pick.adapter)
        sources[part] = replace(source, singly=singly) if isinstance(source, Submitted) else source
    return sources, files


@contextmanager
def _naming(words: str, entry: Entry | None) -> Iterator[None]:
    try:
        yield
    except UnreadableHandIn as error:
        raise UnreadableHandIn(f"{error} {words} {entry and entry.parts[-1]}.") from None


def _unpacked(entries: list[Entry], stack: ExitStack) -> list[Entry]:
    """Replace each archive by its contents, in the folder where it lies."""
    pending, done = _safe(entries), []
    opened = size = count = 0
    while pending:
        entry = pending.pop()
        if not archives.is_archive(entry.parts[-1]):
            done.append(entry)
            continue
        if (opened := opened + 1) > MAX_ARCHIVES:
            raise UnreadableHandIn(f"holds more than the limit of {MAX_ARCHIVES} archives.")
        with _naming("The archive is", entry), archives.reading():
            inside = archives.open_nested(entry, ONE_ARCHIVE, stack)
            size, count = size + sum(e.size for e in inside), count + len(inside)
            ONE_ARCHIVE.check(size, count)
        # Beside other code it gets a folder of its own, so that neither overwrites the other.
        crowded = any(
            e.parts[-1].endswith(".py") or archives.is_archive(e.parts[-1]) for e in done + pending
        )
        home = (
            (*entry.parts[:-1], archives.stem(entry.parts[-1]) or "_")
            if crowded
            else entry.parts[:-1]
        )
        pending += [e.moved(*home, *e.parts) for e in _safe(inside)]
    return done


def _safe(entries: list[Entry]) -> list[Entry]:
    entries = archives.without_clutter(entries)
    for entry in entries:
        name = "/".join(entry.parts)
        if entry.escapes or any(":" in part for part in entry.parts[:-1]):
            raise UnreadableHandIn(f"holds the path {name[:80]}, which leads out of its folder.")
        if not entry.regular:
            raise UnreadableHandIn(
                f"holds {name[:80]}, which is a link or a device. Use real files."
            )
    return entries


def _portable(name: str) -> str:
    return name.replace(":", "_")


def _read(entries: list[Entry]) -> tuple[list[str], dict[str, bytes]]:
    """The folders that were around everything, and the files without them."""
    folders = {entry.parts[:depth] for entry in entries for depth in range(len(entry.parts))}
    files: dict[str, bytes] = {}
    for entry in entries:
        name, content = _portable("/".join(entry.parts)), entry.read()
        if entry.parts in folders or files.setdefault(name, content) != content:
            raise UnreadableHandIn(f"holds two different things called {name}.")
    wrapper, files = _unwrapped(files)
    for name in list(files):
        if len(name.encode()) > MAX_PATH_BYTES or "\0" in name or "\n" in name:
            raise UnreadableHandIn(
                f"holds a path that is longer than {MAX_PATH_BYTES} bytes, or unusable."
            )
        if name.endswith(").py") and sum(restored(n) == restored(name) for n in files) == 1:
            files[restored(name)] = files.pop(name)
    return wrapper, files


def _unwrapped(files: dict[str, bytes]) -> tuple[list[str], dict[str, bytes]]:
    """Less the folders that hold everything, unless the code imports or opens them by name."""
    wrapper = []
    while len(tops := {name.partition("/")[:2] for name in files}) == 1:
        folder, slash = tops.pop()
        name = re.escape(folder.encode())
        imported = re.compile(rb"(from|import)\s+%b[\s.]|[\"'](\./)?%b[/\"']" % (name, name))
        code = (content for name, content in files.items() if name.endswith(".py"))
        if not slash or f"{folder}/__init__.py" in files or any(map(imported.search, code)):
            break
        files = {name.partition("/")[2]: content for name, content in files.items()}
        wrapper.append(folder)
    return wrapper, files


def _inside(wrapper: list[str], choice: Choice) -> Choice:
    """The entry's path, less those of the folders around everything that it names."""
    folders, steps = [name.casefold() for name in wrapper], choice.file.split("/")
    for count in range(min(len(folders), len(steps) - 1), 0, -1):
        if folders[-count:] == [step.casefold() for step in steps[:count]]:
            return replace(choice, file="/".join(steps[count:]))
    return choice
