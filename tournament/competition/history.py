"""Every version of every entry, and the boards that were published."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tournament.catalog.contest import Contest
from tournament.competition import json_files
from tournament.competition.entries.updates import Update, named, standing
from tournament.contracts.errors import InputError, unknown


@dataclass(frozen=True)
class Version:
    owner: str
    """As git or the hand-ins call its entrant."""
    name: str
    """As the boards do, where a baseline may have that name."""
    number: int
    date: datetime
    digest: str

    @property
    def label(self) -> str:
        """Its name in the run that plays all versions."""
        return f"{self.name} (v{self.number})"


@dataclass(frozen=True)
class History:
    versions: list[Version]
    """The oldest first, without those of the disqualified."""
    now: list[Version]
    disqualified: list[str]

    @classmethod
    def of(
        cls,
        updates: list[Update],
        baselines: set[str],
        contest: Contest,
        note: Callable[[str], None],
    ) -> "History":
        owners = {owner for update in updates for owner in update.changes}
        shown = {owner: f"{owner} (entered)" if owner in baselines else owner for owner in owners}
        entered = standing(updates).keys()
        _check_owners(entered, contest)
        barred = {owner for name in contest.disqualified for owner in _meant(name, shown)}
        for new, old in _renamed(updates).items():
            if new in entered - barred and (dodged := old & barred):
                raise InputError(
                    f"disqualified: the entry {named(dodged)} has been renamed. Name {new!r}."
                )
        if gone := barred - entered:
            note(
                f"These are disqualified, but have no entry now: {named(gone)}. If one goes on "
                "under another name, disqualify that."
            )
        versions, counts, last = list[Version](), Counter[str](), dict[str, Version]()
        for update in updates:
            for owner, digest in sorted(update.changes.items()):
                last.pop(owner, None)
                if digest and owner not in barred:
                    counts[owner] += 1
                    version = Version(owner, shown[owner], counts[owner], update.date, digest)
                    versions.append(version)
                    last[owner] = version
        now = sorted(last.values(), key=lambda version: version.name)
        return cls(versions, now, sorted(shown[owner] for owner in barred))


def _check_owners(entered: Iterable[str], contest: Contest) -> None:
    """A folder under [owners] gives nobody a second entry, or a way round a disqualification."""
    barred = set(map(str.casefold, contest.disqualified))
    ranked = {name.casefold(): name for name in entered if name.casefold() not in barred}
    own = ranked.keys() - map(str.casefold, contest.owners)
    for folder, logins in contest.owners.items():
        for login in logins if folder.casefold() in ranked else ():
            if login.casefold() in barred:
                raise InputError(
                    f"{login!r} is disqualified, but by [owners] takes part as {folder!r}. "
                    f"Disqualify {folder!r} instead, or take {login!r} off its owners."
                )
            if login.casefold() in own:
                raise InputError(
                    f"{login!r} has two entries: {ranked[login.casefold()]!r} and, by [owners], "
                    f"{folder!r}. Remove one. If closed.json exists, delete it and close anew."
                )


def _renamed(updates: list[Update]) -> dict[str, set[str]]:
    """Each entry's earlier names: one update withdrew them, and entered the same files as it."""
    earlier, held = defaultdict[str, set[str]](set), dict[str, str | None]()
    for update in updates:
        left = {held.get(name): name for name, digest in update.changes.items() if not digest}
        for name, digest in update.changes.items():
            if digest and digest in left and not held.get(name):
                earlier[name] |= {left[digest], *earlier[left[digest]]}
        held |= update.changes
    return earlier


def _meant(name: str, shown: dict[str, str]) -> list[str]:
    """A slip of the pen must not leave someone in the ranking."""
    found = [o for o in shown if name.casefold() in (o.casefold(), shown[o].casefold())]
    if not found:
        raise InputError(f"disqualified: {unknown('entrant', name, shown)}")
    return found


@dataclass(frozen=True)
class PastBoard:
    """A public board as it was published."""

    date: datetime
    digests: dict[str, str]
    ranks: dict[str, int]


def board_before(board: PastBoard, record: Path) -> PastBoard | None:
    """The last one that was published and differs from this, if that is known."""
    return next((past for past in reversed(_past(record)) if not _same(past, board)), None)


def record_published(board: PastBoard, record: Path) -> None:
    last = _past(record)[-1:]
    if not (last and _same(last[0], board)):
        json_files.write(record, list[PastBoard], [*last, board])


def _past(record: Path) -> list[PastBoard]:
    return json_files.read(record, list[PastBoard]) if record.exists() else []


def _same(one: PastBoard, other: PastBoard) -> bool:
    return (one.digests, one.ranks) == (other.digests, other.ranks)
