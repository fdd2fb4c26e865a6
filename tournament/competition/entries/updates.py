"""What git and a folder of hand-ins have in common. The store holds none of it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from tournament.contracts.errors import InputError
from tournament.records.entrant import Submitted, Unplayable

Entry = Submitted | Unplayable


@dataclass(frozen=True)
class Update:
    date: datetime
    changes: dict[str, str | None]
    """By entrant, the digest of its new version, or None if it has withdrawn."""


class Entries(Protocol):
    """Where the versions are kept. They are loaded one at a time, since each may be large."""

    how_to_enter: str
    lost: str
    """What to do about a version that is not there."""

    def updates(self) -> list[Update]:
        """Of a competition that has not been closed, oldest first."""

    def late(self, counting: Mapping[str, str]) -> set[str]:
        """Whose entries are no longer those that count."""

    def load(self, name: str, digest: str) -> Entry | None:
        """None if it is not there."""


def standing(updates: Iterable[Update]) -> dict[str, str]:
    """Each entrant's last version, unless it has withdrawn."""
    last = {name: digest for update in updates for name, digest in update.changes.items()}
    return {name: digest for name, digest in sorted(last.items()) if digest}


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str | None]:
    differing = {name for name, _ in before.items() ^ after.items()}
    return {name: after.get(name) for name in sorted(differing)}


def refuse_namesakes(names: Iterable[str], where: object) -> None:
    """One entrant would have two places, and nobody could say which is meant."""
    spellings = defaultdict(list)
    for name in sorted(names):
        spellings[name.casefold()].append(name)
    for first, *others in spellings.values():
        if not others:
            continue
        fault = (
            f"two entries are called {first!r}, such as a file and a folder"
            if first == others[0]
            else f"the entries {first!r} and {others[0]!r} differ only in case"
        )
        raise InputError(f"{where}: {fault}. Remove or rename one of them.")


def named(names: Iterable[str]) -> str:
    return ", ".join(map(repr, sorted(names)))
