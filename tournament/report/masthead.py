"""What a publisher says on the boards, beside the results. All of it is shown as plain text."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tournament.standings.boards import Row


@dataclass(frozen=True)
class Masthead:
    title: str = "Leaderboards"
    url: str = ""
    """Where the rules are. The settings allow only http and https."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """By label."""
    links: Mapping[str, str] = field(default_factory=dict)
    """Addresses, by the words that stand for them."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """By board."""
    reasons: Mapping[str, str] = field(default_factory=dict)
    """Why an entrant failed, by its published name."""
    about: Mapping[str, list[str]] = field(default_factory=dict)
    """Lines for an entrant's own view, by its published name."""

    @property
    def all_links(self) -> dict[str, str]:
        return ({"Rules": self.url} if self.url else {}) | dict(self.links)

    def tagged(self, board: str) -> str:
        return f"{board} ({self.tags[board]})" if board in self.tags else board

    def reason(self, row: Row) -> str:
        return self.reasons.get(row.name, "") if row.failure and not row.skipped else ""
