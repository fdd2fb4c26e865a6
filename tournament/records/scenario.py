"""A scenario as the engine plays it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tournament.contracts.arms import Arms
from tournament.contracts.game import Game
from tournament.contracts.policy import Rules
from tournament.contracts.world import Layer

BLOCK_EPISODES = 1000
BLOCK_CELLS = 1_000_000
MAX_WAITING = 5_000_000
"""Rewards of a block that are held back at one time."""
WORLD_CHANGES = ("set_up_world", "before_round", "draw_rewards", "after_pulls")


def defines(layer: Layer, method: str) -> bool:
    return getattr(type(layer), method) is not getattr(Game, method)


def public_rules(
    name: str, game: Game, layers: Sequence[Layer], n_arms: int, horizon: int
) -> Rules:
    coins, budget = getattr(game, "coins", 1), getattr(game, "budget", np.inf)
    rules = Rules(name, n_arms, horizon, coins, budget, game.payoffs)
    for layer in (*layers, game):
        rules = layer.tell_policy(rules)
    return rules


def most_waiting(rules: Rules) -> int:
    """The most rewards that one episode waits for at a time."""
    return min(rules.delay + rules.batch, rules.horizon) * min(rules.coins, rules.n_arms)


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
    layers: tuple[Layer, ...]
    """Those that come before the game."""
    game_keys: dict[str, Any] = field(default_factory=dict)
    layer_keys: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    rank_by: str | None = None
    sweep: Sweep | None = None
    suite: str = ""
    private: bool = False
    code: dict[str, str] = field(default_factory=dict)
    """The digest of each package that the game or a layer comes from."""
    outside_code: tuple[str, ...] = ()
    """Those packages that are not built in, and so may bring randomness of their own."""
    game_choice: str = ""
    """What a scenario file must call the game, where several have its name."""

    @cached_property
    def rules(self) -> Rules:
        return public_rules(self.game_name, self.game, self.layers, self.arms.count, self.horizon)

    def defining(self, method: str) -> list[Layer]:
        """The layers that define a method, in order, with the game last."""
        return [layer for layer in (*self.layers, self.game) if defines(layer, method)]

    def has_formula(self, method: str) -> bool:
        """A game that changes the world does not inherit formulas that were made for another."""
        classes = type(self.game).__mro__
        for cls in classes[: classes.index(Game)]:
            if method in vars(cls):
                return self.game.formulas_hold(self.arms)
            if any(change in vars(cls) for change in WORLD_CHANGES):
                break
        return False

    @cached_property
    def identity(self) -> str:
        """Everything that shapes an episode; not the name, nor how many are played."""
        described = ("count", "low", "high", "means", "concentration")
        arms = {name: getattr(self.arms, name) for name in described}
        parts: list[object] = [self.game_name, self.game_keys, arms, self.horizon]
        if not self.arms.plain or len(self.layers) > 1:
            parts.append(self.layer_keys)
        return json.dumps(parts, sort_keys=True)

    @cached_property
    def block_size(self) -> int:
        """Fixed by the scenario, so that no result depends on how the work is spread."""
        cells = self.arms.count * max(self.rules.features, 1)
        fitting = min(BLOCK_CELLS // cells, MAX_WAITING // most_waiting(self.rules))
        return max(1, min(BLOCK_EPISODES, fitting))

    @property
    def n_blocks(self) -> int:
        return -(-self.episodes // self.block_size)

    def episodes_in(self, block: int) -> int:
        return min(self.block_size, self.episodes - block * self.block_size)
