"""Where a competition keeps what, and which settings it can have."""

from dataclasses import dataclass
from pathlib import Path

from tournament.catalog.settings import Settings
from tournament.contracts.errors import InputError

ENTRIES = "entries"


@dataclass(frozen=True)
class Layout:
    config: Path

    @classmethod
    def of(cls, settings: Settings) -> "Layout":
        if settings.config is None:
            raise InputError(
                "there is no tournament.toml here. Run this in the folder that "
                "`tournament new NAME --competition` wrote."
            )
        if stray := [key for key in ("parts", "pseudonyms") if getattr(settings, key)]:
            raise InputError(
                f"{settings.config}: a competition ranks one entry for each entrant, by name. "
                f"Remove the key '{stray[0]}'."
            )
        return cls(settings.config)

    @property
    def root(self) -> Path:
        return self.config.parent

    @property
    def entries(self) -> Path:
        return self.root / ENTRIES

    @property
    def private(self) -> Path:
        return self.root / "private"

    @property
    def commitment(self) -> Path:
        return self.root / "commitment.txt"

    @property
    def sealed_data(self) -> Path:
        """The private scenarios' tables and opponents, encrypted."""
        return self.root / "sealed-data"

    @property
    def seals(self) -> Path:
        return self.root / "seals.json"

    @property
    def closing(self) -> Path:
        return self.root / "closed.json"

    @property
    def published(self) -> Path:
        return self.history / "published.json"

    @property
    def revealed(self) -> Path:
        """It holds the signature of the closing whose final ranking was published."""
        return self.history / "revealed"

    @property
    def history(self) -> Path:
        """For what git does not hold."""
        return self.root / "history"

    @property
    def in_git(self) -> bool:
        return (self.root / ".git").exists()
