"""Entries as folders in git. A version's digest is the id of its tree."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from tournament.catalog.lineup import read_adapter
from tournament.catalog.settings import Settings
from tournament.competition import clock
from tournament.competition.entries.git import Repository
from tournament.competition.entries.updates import (
    Entry,
    Update,
    changes,
    named,
    refuse_namesakes,
    standing,
)
from tournament.competition.layout import ENTRIES, Layout
from tournament.contracts.errors import InputError
from tournament.downloads.archives import is_archive, stem
from tournament.downloads.hand_ins import HandIn, Pick, read_path
from tournament.entrants.reading.finding import Choice


class Committed:
    how_to_enter = f"a pull request that adds a policy, in Python, as {ENTRIES}/LOGIN/"
    lost = (
        "A squash or a force-push may have dropped it. Push the commit at which entries closed, "
        "as a branch, from a clone that still has it."
    )

    def __init__(self, settings: Settings, layout: Layout, note: Callable[[str], None]) -> None:
        self._git, self._layout, self._note = Repository(layout.root), layout, note
        self._contest = settings.contest
        self._pick = Pick(Choice.parse(settings.entry), read_adapter(settings.adapter))
        if not self._git.ask("rev-list", "--all", "--max-count=1"):
            raise InputError("this repository has no commit yet. Commit the competition first.")
        if self._git.ask("rev-parse", "--is-shallow-repository").strip() == "true":
            raise InputError("this clone lacks its earlier commits. Run `git fetch --unshallow`.")

    def updates(self) -> list[Update]:
        head = self._git.commit("HEAD")
        line = self._git.main_line(head)
        held = {commit: self._git.folders(commit, ENTRIES) for commit in line}
        self._check_names(head, held[head])
        updates, folders = [], dict[str, str]()
        for commit, about in line.items():
            # A pull joins two lines, so a commit speaks only for the folders that it changed.
            earlier = [held[parent] for parent in about.parents] or [{}]
            changed = {name for each in earlier for name in changes(each, held[commit])}
            now = {name: tree for name, tree in folders.items() if name not in changed}
            now |= {name: tree for name, tree in held[commit].items() if name in changed}
            if now != folders:
                updates.append(Update(about.date, changes(folders, now)))
            folders = now
        self._note_merged_late(updates)
        return updates

    def require_up_to_date(self) -> None:
        """An old clone lacks entries that came in time, and a branch has some that never did."""
        main = self._git.fetch_main()
        if main and (differing := self.late(self._git.folders(main, ENTRIES))):
            raise InputError(
                f"these entries are not the same here as on origin: {named(differing)}. Switch to "
                "main, run `git pull`, push any change of your own, and then close."
            )

    def late(self, counting: Mapping[str, str]) -> set[str]:
        return set(changes(counting, self._git.folders("HEAD", ENTRIES)))

    def load(self, name: str, digest: str) -> Entry | None:
        if not self._git.has_tree(digest):
            return None
        with tempfile.TemporaryDirectory() as scratch:
            archive = HandIn(self._git.pack(digest, name, Path(scratch)), singly=True)
            return read_path(archive, {"": self._pick}, self._pick, set()).sources[""]

    def _check_names(self, head: str, folders: dict[str, str]) -> None:
        inside = self._git.paths("ls-tree", "--name-only", head, f"{ENTRIES}/")
        files = {path.partition("/")[2] for path in inside} - folders.keys()
        code = {stem(f) for f in files if f.lower().endswith((".py", ".ipynb")) or is_archive(f)}
        taken = set(map(str.casefold, folders))
        refuse_namesakes([*folders, *(name for name in code if name.casefold() in taken)], ENTRIES)
        loose = {f"{ENTRIES}/{f}" for f in files if f[0] != "." and not f.endswith(".md")}
        status = self._git.paths("status", "--porcelain", "--no-renames", ENTRIES)
        if loose := loose | {row[3:] for row in status}:
            self._note(
                f"An entry is a committed folder, {ENTRIES}/NAME/, so these are left out: "
                f"{named(loose)}."
            )

    def _note_merged_late(self, updates: list[Update]) -> None:
        """Anyone can set a commit's date, so it decides nothing."""
        in_time = standing(each for each in updates if not self._contest.is_past(each.date))
        if self._contest.closes and (late := changes(in_time, standing(updates))):
            self._note(
                f"These were merged after {clock.spelled(self._contest.closes)}, and count: "
                f"{named(late)}. If one did not come in time, revert it. If you have closed, "
                f"delete {self._layout.closing} and close anew."
            )
