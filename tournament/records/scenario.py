"""A scenario as the engine plays it."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tournament.contracts.game import Arms, Game
from tournament.contracts.policy import Rules

BLOCK_EPISODES = 1000
BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Sweep:
    """The place of a scenario or an entrant in a family that differs in a few values."""

    family: str
    values: dict[str, Any]


@dataclass(frozen=True)
class ResolvedScenario:
    """A checked scenario, with its game built and one value for every key."""

    name: str
    game_name: str
    game: Game
    arms: Arms
    horizon: int
    episodes: int
    game_keys: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    rank_by: str | None = None
    sweep: Sweep | None = None
    code: dict[str, str] = field(default_factory=dict)
    """The digest of each package that the game comes from."""

    @cached_property
    def rules(self) -> Rules:
        coins, budget = getattr(self.game, "coins", 1), getattr(self.game, "budget", np.inf)
        return Rules(
            self.game_name, self.arms.count, self.horizon, coins, budget, self.game.payoffs
        )

    @cached_property
    def identity(self) -> str:
        """Everything that shapes an episode; not the name, nor how many are played."""
        parts = [self.game_name, self.game_keys, asdict(self.arms), self.horizon]
        return json.dumps(parts, sort_keys=True)

    @property
    def block_size(self) -> int:
        """Fixed by the scenario, so that no result depends on how the work is spread."""
        return min(BLOCK_EPISODES, BLOCK_CELLS // self.arms.count)

    @property
    def n_blocks(self) -> int:
        return -(-self.episodes // self.block_size)

    def episodes_in(self, block: int) -> int:
        return min(self.block_size, self.episodes - block * self.block_size)
