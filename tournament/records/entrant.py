"""An entrant, and the ways in which its code reaches a referee."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeGuard

from tournament.records.failure import Failure
from tournament.records.scenario import Sweep


@dataclass(frozen=True)
class Installed:
    """A policy that a plugin offers."""

    plugin: str
    """The entry point's value: a module, or module:object."""
    policy: str
    code: dict[str, str]
    """The digest of each top-level package that the policy comes from."""
    built_in: bool = False
    parameters: dict[str, Any] = field(default_factory=dict)
    requires: dict[str, str] = field(default_factory=dict)
    """The installed version of each distribution that the plugin depends on."""
    kind: Literal["installed"] = "installed"


@dataclass(frozen=True)
class Submitted:
    """Files that somebody handed in. They are never imported outside a child process."""

    files: dict[str, bytes]
    """By relative path, with forward slashes."""
    file: str
    class_name: str
    """Of the class that plays or, through an adapter, of a class or a function."""
    adapter: bytes | None = None
    """The source of the organiser's adapter, if one is used."""
    parameters: dict[str, Any] = field(default_factory=dict)
    singly: bool = False
    """Whether it never sees two episodes at once, as for somebody else's work under test."""
    kind: Literal["submitted"] = "submitted"


@dataclass(frozen=True)
class InMemory:
    """A class or an instance passed to `tournament.run()`."""

    token: str
    """New in every run: what a live class depends on cannot be hashed, so nothing is reused."""
    pickled: bytes = b""
    """As it was when the run began."""
    kind: Literal["in-memory"] = "in-memory"


@dataclass(frozen=True)
class Unplayable:
    """Files in which no policy could be found. They stay on the boards, as failed."""

    failure: Failure
    kind: Literal["unplayable"] = "unplayable"


Source = Installed | Submitted | InMemory | Unplayable


def plays_in_child(source: Source | None) -> TypeGuard[Installed | Submitted]:
    """Whether its code runs in a child process, under the limits. The rest run in the referee's."""
    return isinstance(source, Submitted) or (isinstance(source, Installed) and not source.built_in)


@dataclass(frozen=True)
class Entrant:
    name: str
    source: Source
    origin: str = ""
    """The package and version of an installed policy."""
    sweep: Sweep | None = None
    selective: bool = False
    """Whether it is entered for only some scenarios, and so is not listed on the other boards."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Plain data from whoever entered it. It is stored with the run, and not read down here."""
    unlisted: bool = False
    """Whether it only sets a standard. It is played and stored, but is on none of the boards."""

    @property
    def baseline(self) -> bool:
        return isinstance(self.source, Installed) and self.source.built_in
