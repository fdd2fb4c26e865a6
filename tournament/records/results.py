"""What play yields: for a block, for a match and for a whole run."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.game import Metric
from tournament.records.entrant import Entrant
from tournament.records.failure import Failure
from tournament.records.scenario import Sweep

CURVE_POINTS = 60  # stored curves are read by these checkpoints, so they are part of the format


def checkpoints(horizon: int) -> Ints:
    """The rounds after which curves are sampled: closer together early, where they bend."""
    spread = np.linspace(0, 1, CURVE_POINTS + 1)[1:] ** 2
    return np.unique(np.ceil(spread * horizon).astype(np.int64))


@dataclass(frozen=True)
class EpisodeResults:
    """The result of some episodes: a block, or all the blocks of a match."""

    metrics: dict[str, Floats]
    """One value per episode."""
    curves: dict[str, Floats]
    """(2, checkpoints): the sum over episodes, and the sum of squares."""


@dataclass(frozen=True)
class ScenarioSummary:
    """What reading a scenario's results takes, with or without its game installed."""

    name: str
    description: str
    game: str
    horizon: int
    episodes: int
    metrics: tuple[Metric, ...]
    ranking: tuple[str, ...]
    """The metric that ranks, then those that break ties."""
    scale: tuple[float, float]
    ceiling: float | None
    sweep: Sweep | None
    definition: dict[str, Any]
    """The keys of its scenario file. Secret, because they hold the means."""

    def metric(self, name: str | None = None) -> Metric:
        """A metric by name; by default the one that ranks."""
        return next(m for m in self.metrics if m.name == (name or self.ranking[0]))


@dataclass(frozen=True)
class RunData:
    """A finished tournament."""

    seed: int
    scenarios: list[ScenarioSummary]
    entrants: list[Entrant]
    matches: dict[tuple[str, str], EpisodeResults | Failure]
    """By scenario and entrant name."""
    oracle: dict[str, EpisodeResults] = field(default_factory=dict)
    """Always playing the best arm, by scenario."""
