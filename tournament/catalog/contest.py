"""What the settings say about a competition: its deadline, and who may take part."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from tournament.contracts.errors import InputError


@dataclass(frozen=True)
class Contest:
    """The keys of a settings file that only `tournament competition` reads."""

    closes: datetime | None = None
    disqualified: list[str] = field(default_factory=list)
    owners: dict[str, list[str]] = field(default_factory=dict)
    """By folder, the logins that may change it."""

    def is_past(self, moment: datetime) -> bool:
        return self.closes is not None and moment > self.closes


def deadline(value: Any) -> datetime:
    """A day alone, or a time without a zone, is another moment for each entrant."""
    if not isinstance(value, datetime) or value.tzinfo is None:
        raise InputError(
            "closes must be a date and a time with its zone, without quotes, such as "
            f"2030-03-01T23:59:00Z or 2030-03-01T23:59:00+01:00, not {value}."
        )
    return value
