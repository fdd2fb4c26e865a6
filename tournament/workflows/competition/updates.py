"""What was entered when: from git's commits or, for a folder of hand-ins, from our own record.

Neither is in the store, so every earlier score can be played again.
"""

import tempfile
import tomllib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from tournament.catalog.lineup import Lineup, line_up
from tournament.catalog.settings import Settings
from tournament.contracts.errors import InputError
from tournament.records.entrant import Submitted, Unplayable
from tournament.submissions.archives import is_clutter
from tournament.submissions.hand_ins import HandIn
from tournament.workflows.competition.git import Repository
from tournament.workflows.competition.layout import ENTRIES, Layout

Entry = Submitted | Unplayable


@dataclass(frozen=True)
class Update:
    """One change of the entries, and so one board. Its JSON form is kept in history/."""

    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    date: datetime
    changes: dict[str, Entry | None]
    """By entrant. None for one that has withdrawn."""


def read_updates(settings: Settings, layout: Layout, closed: bool) -> tuple[Lineup, list[Update]]:
    """With a line-up for its scenarios and baselines. When `closed`, nothing new is recorded."""
    updates = _recorded(layout.history)
    if layout.in_git and not settings.hand_ins and not updates:
        return _from_git(settings, layout)
    folders = settings.submissions if settings.hand_ins else [*layout.root.glob(ENTRIES)]
    settings = replace(settings, submissions=[path for path in folders if not _is_empty(path)])
    if updates and not settings.hand_ins:
        raise InputError(
            f"there are no hand-ins, but {layout.history} records some. Pass the same "
            "--submissions as before."
        )
    lineup = line_up(settings)
    standing: dict[str, Entry | None] = {}
    for update in updates:
        standing |= update.changes
    if not closed and (changes := _changes(standing, _entries(lineup))):
        updates.append(Update(datetime.now(UTC).replace(microsecond=0), changes))
        _record(layout.history, len(updates), updates[-1])
    return lineup, updates


def _is_empty(path: Path) -> bool:
    return path.is_dir() and all(is_clutter(each.name) for each in path.iterdir())


def _entries(lineup: Lineup) -> dict[str, Entry]:
    return {e.name: e.source for e in lineup.entrants if e.student and isinstance(e.source, Entry)}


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


def _from_git(settings: Settings, layout: Layout) -> tuple[Lineup, list[Update]]:
    git = Repository(layout.root)
    if not git.ask("rev-list", "--all", "--max-count=1"):
        raise InputError("this repository has no commit yet. Commit the competition first.")
    if git.ask("rev-parse", "--is-shallow-repository").strip() == "true":
        raise InputError("this clone lacks its earlier commits. Run `git fetch --unshallow`.")
    commits = git.commits(_last_commit(git, layout), ENTRIES)
    states = [(date, git.folders(commit, ENTRIES)) for commit, date in commits]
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
    loose = [p.name for p in layout.entries.glob("[!.]*") if p.is_file() and p.suffix != ".md"]
    if loose or git.paths("status", "--porcelain", "--", ENTRIES):
        note = (
            f"Only committed folders in {layout.entries} are entries, and it holds something else. "
            f"To play it as it lies, pass --submissions {layout.entries} every time."
        )
        lineup = replace(lineup, replaced=[*lineup.replaced, note])
    return lineup, updates


def _last_commit(git: Repository, layout: Layout) -> str:
    """Entries close with the commit that reveals, because later ones could know the draws."""
    head, config = git.commit("HEAD"), layout.config.name
    if git.paths("ls-tree", head, config):
        committed = tomllib.loads(git.ask("show", f"{head}:{config}").removeprefix("\ufeff"))
        if committed.get("reveal") and (found := git.commits(head, config, "-G^ *reveal *= *true")):
            return found[-1][0]
    return head
