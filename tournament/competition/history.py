"""Every version of every entry, and the boards that were published."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tournament.competition import json_files
from tournament.competition.entries.updates import Update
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
    def of(cls, updates: list[Update], baselines: set[str], disqualified: list[str]) -> "History":
        owners = {owner for update in updates for owner in update.changes}
        shown = {owner: f"{owner} (entered)" if owner in baselines else owner for owner in owners}
        barred = {owner for name in disqualified for owner in _meant(name, shown)}
        versions, counts, standing = list[Version](), Counter[str](), dict[str, Version]()
        for update in updates:
            for owner, digest in sorted(update.changes.items()):
                standing.pop(owner, None)
                if digest and owner not in barred:
                    counts[owner] += 1
                    version = Version(owner, shown[owner], counts[owner], update.date, digest)
                    versions.append(version)
                    standing[owner] = version
        now = sorted(standing.values(), key=lambda version: version.name)
        return cls(versions, now, sorted(shown[owner] for owner in barred))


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
