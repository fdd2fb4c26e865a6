"""Entries from a folder of hand-ins. history/ keeps each version that a run has seen."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from pydantic import ConfigDict

from tournament.catalog.lineup import line_up
from tournament.catalog.settings import Settings
from tournament.competition import clock, json_files
from tournament.competition.entries.updates import (
    Entry,
    Update,
    changes,
    named,
    refuse_namesakes,
    standing,
)
from tournament.competition.layout import ENTRIES, Layout
from tournament.contracts.errors import InputError, unknown
from tournament.downloads.archives import is_clutter
from tournament.downloads.students import student_of
from tournament.provenance.digests import digest_files
from tournament.records.entrant import Submitted


@dataclass(frozen=True)
class _Recorded:
    """An update with its files. Its JSON form is kept in history/."""

    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    date: datetime
    changes: dict[str, Entry | None]


class HandedIn:
    how_to_enter = "handing a policy, in Python, in to the organiser"
    lost = "Restore the folder history from a backup."

    def __init__(
        self,
        settings: Settings,
        layout: Layout,
        note: Callable[[str], None],
        accepted: Collection[str] = (),
    ) -> None:
        """The hand-ins of `accepted` count even after the deadline."""
        self._settings, self._layout, self._note = settings, layout, note
        self._accepted = accepted
        self._read = lru_cache(maxsize=1)(lambda path: json_files.read(path, _Recorded))
        self._updates, self._kept_in = list[Update](), dict[tuple[str, str], Path]()
        for _ in layout.history.glob("[0-9]*.json"):
            self._remember(self._read(self._next_file()))

    def updates(self) -> list[Update]:
        date, counting = clock.now(), standing(self._updates)
        past = self._settings.contest.is_past(date)
        found, in_doubt = self._hand_ins()
        new = list(changes(counting, _digests(found)))
        if stray := [name for name in self._accepted if name not in {*found, *counting}]:
            raise InputError(f"--accept: {unknown('hand-in', stray[0], found)}")
        if past and (late := set(new) - set(self._accepted)):
            new = [name for name in new if name not in late]
            self._note(
                f"No run saw these before the deadline, so they do not count: {named(late)}."
                " For one that came in time, add `--accept NAME` to `tournament competition close`."
            )
        taken = (own for name, own in in_doubt.items() if not past or name in new)
        refuse_namesakes(taken, "the hand-ins")
        if new:
            recorded = _Recorded(date, {name: found.get(name) for name in new})
            json_files.write(self._next_file(), _Recorded, recorded)
            self._remember(recorded)
        return self._updates

    def late(self, counting: Mapping[str, str]) -> set[str]:
        """The hand-ins are not needed once entries have closed."""
        try:
            return set(changes(counting, _digests(self._hand_ins()[0])))
        except InputError:
            return set()

    def load(self, name: str, digest: str) -> Entry | None:
        path = self._kept_in.get((name, digest))
        return self._read(path).changes[name] if path else None

    def _next_file(self) -> Path:
        return self._layout.history / f"{len(self._updates) + 1:06}.json"

    def _remember(self, recorded: _Recorded) -> None:
        digests = _digests({name: entry for name, entry in recorded.changes.items() if entry})
        self._kept_in |= dict.fromkeys(digests.items(), self._next_file())
        self._updates.append(Update(recorded.date, {n: digests.get(n) for n in recorded.changes}))

    def _hand_ins(self) -> tuple[dict[str, Entry], dict[str, str]]:
        """By entrant: what plays and, unless a platform gave it an id, the name it came under."""
        settings = self._settings
        if self._layout.in_git and not settings.hand_ins:
            raise InputError(
                f"{self._layout.history} records hand-ins from outside git. Pass the same "
                "--submissions as before or, if they were trials from before `git init`, delete "
                "that folder."
            )
        folders = settings.submissions if settings.hand_ins else [*self._layout.root.glob(ENTRIES)]
        settings = replace(settings, submissions=[path for path in folders if not _is_empty(path)])
        if self._updates and not settings.hand_ins:
            raise InputError(
                f"there are no hand-ins, but {self._layout.history} records some. Pass the same "
                "--submissions as before, and check that the hand-ins are still there."
            )
        lineup, found, in_doubt = line_up(settings), {}, dict[str, str]()
        for text in lineup.replaced:
            self._note(text)
        for entrant in lineup.entrants:
            if (student := student_of(entrant)) and isinstance(entrant.source, Entry):
                found[entrant.name] = entrant.source
                in_doubt |= {} if student.id else {entrant.name: student.name}
        return found, in_doubt


def _is_empty(path: Path) -> bool:
    return path.is_dir() and all(is_clutter(each.name) for each in path.iterdir())


def _digests(entries: Mapping[str, Entry]) -> dict[str, str]:
    return {name: _digest(entry) for name, entry in entries.items()}


def _digest(entry: Entry) -> str:
    """closed.json holds these, so they must stay the same in every later release."""
    if not isinstance(entry, Submitted):
        return digest_files({"": entry.failure.reason.encode()})
    plays = f"{entry.file}:{entry.class_name}:{entry.parameters}\n".encode()
    return digest_files(entry.files | {"": plays + (entry.adapter or b"")})
