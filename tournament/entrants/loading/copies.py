"""One import of an entrant's code, and where further ones come from."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType
from typing import Any

from tournament.contracts.adapter import Adapter
from tournament.entrants.interfaces import adapter_for


@dataclass
class Copy:
    entry: Any
    """The entrant's own class or function."""
    cls: Any
    """The Policy or BatchPolicy that plays: the entry itself, or its adapter."""
    build: Callable[[], Any]
    modules: dict[str, ModuleType] = field(default_factory=dict)

    @classmethod
    def of(
        cls, entry: Any, parameters: dict[str, Any], adapter: type[Adapter] | None = None
    ) -> "Copy":
        if not (adapter := adapter or adapter_for(entry)):
            return cls(entry, entry, partial(entry, **parameters))

        def build() -> Adapter:
            if parameters:  # a wrong one would else show only as a signature that cannot be read
                inspect.signature(entry).bind_partial(**parameters)
            policy = adapter()
            policy.entry = partial(entry, **parameters) if parameters else entry
            return policy

        return cls(entry, adapter, build)


class Copier:
    """Makes copies of an entrant, and switches between them."""

    costly = False
    """Whether a copy for each episode would cost too much time or memory."""

    def fresh(self) -> Copy:
        """A new copy, which is entered."""
        raise NotImplementedError

    def enter(self, copy: Copy) -> None:
        """Called before any of that copy's code runs."""

    def clean_up(self) -> None:
        """Called between episodes that are played in turn."""

    def shares_files(self) -> bool:
        """Whether the entrant has read something that it wrote."""
        return False
