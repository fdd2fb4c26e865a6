"""A scenario as its author writes it."""

from collections.abc import Mapping, Sequence
from typing import Any

from tournament.contracts.game import Game


class Scenario:
    """A game with numbers. Takes the keys of a scenario file, and is checked when it is used.

    `game` may also be a class, and `file` in `arms` a DataFrame.
    """

    def __init__(
        self,
        name: str,
        *,
        game: str | type[Game],
        arms: Sequence[float | Mapping[str, Any]] | Mapping[str, Any] | None = None,
        horizon: int | Sequence[int],
        **keys: Any,
    ) -> None:
        self.name = name
        self.keys = {"game": game, "arms": arms, "horizon": horizon, **keys}
        if arms is None:  # the game or a layer supplies them
            del self.keys["arms"]

    def __repr__(self) -> str:
        return f"Scenario({self.name!r}, {', '.join(f'{k}={v!r}' for k, v in self.keys.items())})"
