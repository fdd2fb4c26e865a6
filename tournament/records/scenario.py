"""A scenario as the engine plays it."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tournament.contracts.arms import Arms
from tournament.contracts.game import Game
from tournament.contracts.policy import Rules
from tournament.contracts.table import Table
from tournament.contracts.world import Layer
from tournament.records.rules import most_waiting, public_rules

BLOCK_EPISODES = 1000
BLOCK_CELLS = 1_000_000
_MATRIX_CELLS = 2_000_000
"""On a shared context a policy keeps a square matrix for each arm. This many fit in cache."""
MAX_WAITING = 5_000_000
"""Rewards of a block that are held back at one time."""


def defines(layer: Layer, method: str) -> bool:
    return getattr(type(layer), method) is not getattr(Game, method)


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
    named_files: dict[str, str] = field(default_factory=dict)
    """The digest of each file that an outside game's or layer's keys name."""
    table: Table | None = None
    """The data of `arms.file`. In `layer_keys`, its digest stands for it."""
    formulas: tuple[str, ...] = ()
    """Those that the game's own class names."""
    token: str = ""
    """For a game that was passed as a class. It is new each time, so that no result is reused."""
    opponents: dict[str, str | dict[str, str]] = field(default_factory=dict)
    """A duel's fixed field, by name: each an installed policy or a file, as it was written."""

    @property
    def is_round_robin(self) -> bool:
        return self.rules.seats == 2 and not self.opponents

    def games_for_each(self, n_entrants: int) -> int:
        """How often an entrant plays each episode."""
        return max(n_entrants - 1 if self.is_round_robin else len(self.opponents), 1)

    @cached_property
    def rules(self) -> Rules:
        return public_rules(self.game_name, self.game, self.layers, self.arms.count, self.horizon)

    def defining(self, method: str) -> list[Layer]:
        """The layers that define a method, in order, with the game last."""
        return [layer for layer in (*self.layers, self.game) if defines(layer, method)]

    def is_built_in(self, layer: Layer) -> bool:
        return type(layer).__module__.partition(".")[0] not in self.outside_code

    def has_formula(self, method: str) -> bool:
        """A formula holds only for the class that defines it or names it again, and knows nothing
        of what a plugin's layer does."""
        return (
            method in self.formulas
            and all(map(self.is_built_in, self.layers))
            and self.game.formulas_hold(self.arms)
        )

    @cached_property
    def seed_text(self) -> str:
        """With a run's seed, it decides the luck. Any change to its form moves every result."""
        arms, described = self.arms, ("count", "low", "high", "means", "concentration")
        numbers = {name: getattr(arms, name) for name in described}
        parts: list[object] = [self.game_name, self.game_keys, numbers, self.horizon]
        numbers_say_all = arms.rewards in ("bernoulli", "beta") and arms.prior == "uniform"
        if not numbers_say_all or len(self.layers) > 1:
            parts.append(self.layer_keys)
        return json.dumps(parts, sort_keys=True)

    @cached_property
    def identity(self) -> str:
        """Everything that shapes an episode; not the name, nor how many are played."""
        digests = (self.named_files[name] for name in sorted(self.named_files))
        return "".join([self.seed_text, *digests, self.token])

    @cached_property
    def block_size(self) -> int:
        """Fixed by the scenario, so that no result depends on how the work is spread."""
        cells = self.arms.count * max(self.rules.features, 1)
        fitting = min(BLOCK_CELLS // cells, MAX_WAITING // most_waiting(self.rules))
        if self.arms.features:
            fitting = min(fitting, _MATRIX_CELLS // (cells * self.arms.features))
        return max(1, min(BLOCK_EPISODES, fitting))

    @property
    def n_blocks(self) -> int:
        return -(-self.episodes // self.block_size)

    def episodes_in(self, block: int) -> int:
        return min(self.block_size, self.episodes - block * self.block_size)
