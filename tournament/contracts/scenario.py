"""A scenario as its author writes it."""

from collections.abc import Mapping, Sequence
from typing import Any


class Scenario:
    """A game with numbers. Takes the keys of a scenario file, and is checked when it is used."""

    def __init__(
        self,
        name: str,
        *,
        game: str,
        arms: Sequence[float | Mapping[str, Any]] | Mapping[str, Any],
        horizon: int | Sequence[int],
        **keys: Any,
    ) -> None:
        self.name = name
        self.keys = {"game": game, "arms": arms, "horizon": horizon, **keys}

    def __repr__(self) -> str:
        return f"Scenario({self.name!r}, {', '.join(f'{k}={v!r}' for k, v in self.keys.items())})"
