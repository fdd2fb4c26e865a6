"""One import of an entrant's code, and where further ones come from."""

import inspect
import sys
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from tournament.contracts.adapter import Adapter
from tournament.entrants.interfaces import adapter_for
from tournament.entrants.loading.state import Libraries, Snapshot


@dataclass
class Copy:
    entry: Any
    """The entrant's own class or function."""
    cls: Any
    """The Policy or BatchPolicy that plays: the entry itself, or its adapter."""
    build: Callable[[], Any]
    modules: dict[str, Any] = field(default_factory=dict)
    drew: bool = False
    """Whether its import drew random numbers, so that it suits only its own episode."""

    @classmethod
    def of(
        cls, entry: Any, parameters: dict[str, Any], adapter: type[Adapter] | None = None
    ) -> "Copy":
        if not (adapter := adapter or adapter_for(entry)):
            return cls(entry, entry, lambda: entry(**deepcopy(parameters)))

        def build() -> Adapter:
            if parameters:  # a wrong one would else show only as a signature that cannot be read
                inspect.signature(entry).bind_partial(**parameters)
            policy = adapter()
            policy.entry = partial(entry, **deepcopy(parameters)) if parameters else entry
            return policy

        return cls(entry, adapter, build)


class Copier:
    """Makes copies of an entrant, and switches between them."""

    @property
    def writes(self) -> int:
        """How often Python has been asked to change the entrant's files."""
        return 0

    def fresh(self) -> Copy:
        """A new copy, which is entered, and finds the files as they were handed in."""
        raise NotImplementedError

    def enter(self, copy: Copy) -> None:
        """Called before any of that copy's code runs."""
        sys.modules.update(copy.modules)

    def files(self) -> bytes:
        """A digest of the entrant's files as they now are."""
        return b""

    def snapshot(self, copy: Copy) -> Snapshot:
        def modules() -> dict[str, Any]:
            self.enter(copy)  # which adds those that its last call imported
            return copy.modules

        return Snapshot(modules, (copy.build, copy.cls), self._libraries)

    def clean_up(self) -> None:
        """Called once every copy has been let go."""

    @cached_property
    def _libraries(self) -> Libraries:
        return Libraries()
