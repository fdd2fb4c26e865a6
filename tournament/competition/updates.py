"""What was entered when: from git's commits or, for a folder of hand-ins, from our own record.

Neither is in the store, so every earlier score can be played again.
"""

import re
import tempfile
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from tournament.catalog.lineup import Lineup, line_up
from tournament.catalog.settings import Settings
from tournament.competition.git import Commit, Repository
from tournament.competition.layout import ENTRIES, Layout
from tournament.contracts.errors import InputError
from tournament.downloads.archives import is_clutter
from tournament.downloads.hand_ins import HandIn
from tournament.downloads.students import student_of
from tournament.records.entrant import Submitted, Unplayable

Entry = Submitted | Unplayable


@dataclass(frozen=True)
class Update:
    """One change of the entries, and so one board. Its JSON form is kept in history/."""

    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    date: datetime
    changes: dict[str, Entry | None]
    """By entrant. None for one that has withdrawn."""


def read_updates(
    settings: Settings, layout: Layout, counted: int | None
) -> tuple[Lineup, list[Update]]:
    """With a line-up for its scenarios and baselines. After a reveal, only the first `counted`."""
    updates = _recorded(layout.history)
    if layout.in_git and not settings.hand_ins and not updates:
        lineup, updates, late = _from_git(settings, layout)
    else:
        lineup, changes = _from_folder(settings, layout, updates)
        late = set() if counted is None else set(changes)
        if changes and counted is None:
            updates.append(Update(datetime.now(UTC).replace(microsecond=0), changes))
            _record(layout.history, len(updates), updates[-1])
    if counted is not None:
        late.update(*(update.changes for update in updates[counted:]))
    lineup = _noting(lineup, "These entries changed after the reveal, too late to count", late)
    return lineup, updates[:counted]


def _noting(lineup: Lineup, what: str, names: set[str]) -> Lineup:
    note = f"{what}: {', '.join(map(repr, sorted(names)))}."
    return replace(lineup, replaced=[*lineup.replaced, note]) if names else lineup


def _from_folder(
    settings: Settings, layout: Layout, updates: list[Update]
) -> tuple[Lineup, dict[str, Entry | None]]:
    """With what has changed since the last of the updates."""
    folders = settings.submissions if settings.hand_ins else [*layout.root.glob(ENTRIES)]
    settings = replace(settings, submissions=[path for path in folders if not _is_empty(path)])
    if updates and not settings.hand_ins:
        raise InputError(
            f"there are no hand-ins, but {layout.history} records some. Pass the same "
            "--submissions as before, and check that the hand-ins are still there."
        )
    lineup = line_up(settings)
    standing: dict[str, Entry | None] = {}
    for update in updates:
        standing |= update.changes
    return lineup, _changes(standing, _entries(lineup))


def _is_empty(path: Path) -> bool:
    return path.is_dir() and all(is_clutter(each.name) for each in path.iterdir())


def _entries(lineup: Lineup) -> dict[str, Entry]:
    return {
        e.name: e.source for e in lineup.entrants if student_of(e) and isinstance(e.source, Entry)
    }


def _changes(before: dict[str, Entry | None], now: dict[str, Entry]) -> dict[str, Entry | None]:
    return {
        name: now.get(name) for name in sorted(before | now) if now.get(name) != before.get(name)
    }


def _recorded(folder: Path) -> list[Update]:
    updates, adapter = [], TypeAdapter(Update)
    for number in range(1, len(list(folder.glob("[0-9]*.json"))) + 1):
        path = folder / f"{number:06}.json"
        try:
            updates.append(adapter.validate_json(path.read_bytes()))
        except (OSError, ValidationError):
            raise InputError(f"{path} is missing or damaged. Restore it from a backup.") from None
    return updates


def _record(folder: Path, number: int, update: Update) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    draft = folder / "draft"
    draft.write_bytes(TypeAdapter(Update).dump_json(update))
    draft.replace(folder / f"{number:06}.json")


def _from_git(settings: Settings, layout: Layout) -> tuple[Lineup, list[Update], set[str]]:
    """Also returns whose entries changed after the commit that reveals."""
    git = Repository(layout.root)
    if not git.ask("rev-list", "--all", "--max-count=1"):
        raise InputError("this repository has no commit yet. Commit the competition first.")
    if git.ask("rev-parse", "--is-shallow-repository").strip() == "true":
        raise InputError("this clone lacks its earlier commits. Run `git fetch --unshallow`.")
    head = git.commit("HEAD")
    line = git.main_line(head)
    held = {commit: git.folders(commit, ENTRIES) for commit in line}
    too_late = _after_the_reveal(git, line, head, layout.config.name)
    states, folders = [], dict[str, str]()
    for commit, about in line.items():
        if commit not in too_late:
            # A pull joins two lines, so a commit speaks only for the folders that it changed.
            earlier = [held[parent] for parent in about.parents] or [{}]
            changed = set[str]().union(*(_differing(each, held[commit]) for each in earlier))
            folders = {name: tree for name, tree in folders.items() if name not in changed}
            folders |= {name: tree for name, tree in held[commit].items() if name in changed}
            states.append((about.date, folders))
    late = _differing(folders, held[head])
    distinct = dict.fromkeys(pair for _, folders in states for pair in folders.items())
    labels = {pair: f"entry {number}" for number, pair in enumerate(distinct)}
    with tempfile.TemporaryDirectory() as scratch:
        paths = [
            HandIn(git.pack(tree, name, Path(scratch)), name=label)
            for (name, tree), label in labels.items()
        ]
        lineup = line_up(replace(settings, paths=paths))
    entries, updates, standing = _entries(lineup), [], dict[str, Entry | None]()
    for date, folders in states:
        now = {name: entries[labels[name, tree]] for name, tree in folders.items()}
        if changes := _changes(standing, now):
            updates.append(Update(date, changes))
            standing |= changes
    loose = {
        f"{ENTRIES}/{path.name}"
        for path in layout.entries.glob("[!.]*")
        if path.is_file() and path.suffix != ".md"
    }
    loose.update(row[3:] for row in git.paths("status", "--porcelain", "--no-renames", ENTRIES))
    what = f"An entry is a committed folder, {ENTRIES}/NAME/, so these are left out"
    return _noting(lineup, what, loose), updates, late


def _differing(one: dict[str, str], other: dict[str, str]) -> set[str]:
    return {name for name, _ in one.items() ^ other.items()}


def _after_the_reveal(git: Repository, line: dict[str, Commit], head: str, config: str) -> set[str]:
    """The commits that follow the one that reveals. They could know the draws."""
    revealing, wanted = set[str](), {head}
    for commit in reversed(line):
        if commit in wanted and re.search(r"(?m)^\s*reveal\s*=\s*true", git.text(commit, config)):
            revealing.add(commit)
            wanted.update(line[commit].parents)
    return {commit for commit in revealing if revealing.intersection(line[commit].parents)}
