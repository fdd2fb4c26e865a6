"""What an entrant may use, and what it may not see."""

from dataclasses import dataclass, field

from tournament.records.entrant import Source, Submitted

DECISIONS_PER_START = 10
"""Starting an episode may take as long as so many decisions."""


@dataclass(frozen=True)
class Limits:
    """The limits on each entrant's process. `tournament.toml` sets them under [limits]."""

    load_seconds: float = 10.0
    decision_ms: float = 5.0
    memory_mb: int = 2048
    output_kb: int = 64
    reserve_seconds: float = 5.0

    def allows(self, other: "Limits") -> bool:
        """Whether anything that finished within `other` is within these limits too."""
        return (
            self.load_seconds >= other.load_seconds
            and self.decision_ms >= other.decision_ms
            and self.reserve_seconds >= other.reserve_seconds
            and self.memory_mb >= other.memory_mb
        )


@dataclass(frozen=True)
class FileAccess:
    """Exceptions to a confined entrant's rule of 'the installed libraries, and nothing else'."""

    packages: tuple[str, ...] = ()
    """Packages that it may import wherever they are installed."""
    hidden: tuple[str, ...] = ()
    """Absolute paths that it may not read, even among the libraries."""
    hidden_in_packages: tuple[tuple[str, str], ...] = ()
    """The same as (package, relative path), which holds on every machine of a cluster."""


@dataclass(frozen=True)
class SandboxConfig:
    """The conditions under which entrants play."""

    limits: Limits = field(default_factory=Limits)
    trust: bool = False
    """Whether submitted files run unconfined."""
    access: FileAccess = field(default_factory=FileAccess)

    def confines(self, source: Source) -> bool:
        return isinstance(source, Submitted) and not self.trust
