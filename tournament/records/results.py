"""What play yields: for a block, for a match and for a whole run."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.game import Metric
from tournament.records.duels import Pair
from tournament.records.entrant import Entrant
from tournament.records.failure import Failure
from tournament.records.scenario import Sweep

Numbers = NDArray[np.number[Any]]
"""In any type that holds them exactly. Widen them to float64 before any arithmetic."""

CURVE_POINTS = 60  # stored curves are read by these checkpoints, so they are part of the format

UNIFORM_PLAY, UNIFORM_RANKING = "uniform play", "uniform play, as ranked"
"""Among the oracle's metrics, where uniform play was measured: its first metric, and the one that
`rank_by` names. No game's metric can have these names."""


def checkpoints(horizon: int) -> Ints:
    """The rounds after which curves are sampled: closer together early, where they bend."""
    spread = np.linspace(0, 1, CURVE_POINTS + 1)[1:] ** 2
    return np.unique(np.ceil(spread * horizon).astype(np.int64))


def has_per_round(metric: Metric) -> bool:
    """Whether it has a curve that starts at 0 and builds up round by round."""
    return metric.curve and metric.name in ("regret", "payoff", "best_arm_share")


def per_round(metric: Metric, values: Floats, rounds: Ints) -> Floats:
    """From values so far, (checkpoints, episodes), to a round's since the checkpoint before."""
    totals = values * rounds[:, None] if metric.name == "best_arm_share" else values
    each = totals.astype(np.float64)
    each[1:] -= totals[:-1]
    each /= np.diff(rounds, prepend=0)[:, None]
    return each


class _Narrowed(Mapping[str, Floats]):
    """Arrays that read as float64, kept in less memory where that changes no value."""

    def __init__(self, arrays: Iterable[tuple[str, Floats]]) -> None:
        self.arrays = {name: self._narrow(values) for name, values in arrays}

    @staticmethod
    def _narrow(values: Floats) -> Numbers:
        with np.errstate(invalid="ignore", over="ignore"):
            for kind in (np.int8, np.int16, np.float32):
                narrow: Numbers = values.astype(kind)
                if np.array_equal(narrow, values):
                    return narrow
        return values

    def __getitem__(self, name: str) -> Floats:
        return self.arrays[name].astype(np.float64, copy=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)


@dataclass(frozen=True)
class EpisodeResults:
    """The result of some episodes: a block, or all the blocks of a match."""

    metrics: Mapping[str, Floats]
    """One value per episode."""
    curves: dict[str, Floats]
    """(2, checkpoints): the sum over episodes, and the sum of squares. From store format 3, a
    metric that `has_per_round` has a third row, the sum of the squares of its `per_round`."""
    read: dict[str, str] = field(default_factory=dict)
    """For a block: the digest of each file that an unconfined entrant read beside its own."""

    @classmethod
    def joined(cls, blocks: list["EpisodeResults"]) -> "EpisodeResults":
        """A whole match, in as little memory as holds it exactly."""
        metrics, curves = blocks[0].metrics, blocks[0].curves
        return cls(
            _Narrowed(
                (name, np.concatenate([b.metrics[name] for b in blocks])) for name in metrics
            ),
            {name: np.sum([b.curves[name] for b in blocks], axis=0) for name in curves},
        )

    def numbers(self, metric: str) -> Numbers:
        """A metric's values as they are kept, for holding on to without a copy."""
        return (self.metrics.arrays if isinstance(self.metrics, _Narrowed) else self.metrics)[
            metric
        ]


@dataclass(frozen=True)
class Settling:
    """A run's plan to double its episodes until the first `top` ranks are settled."""

    top: int
    max_episodes: int
    looks: int
    """The most times that the boards are looked at. They share the risk of a wrong range."""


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
    spread: float = 0.0
    """The first metric's standard deviation over episodes at the noisier end of the scale, if
    that was measured."""
    lai_robbins: float | None = None
    """The C of Lai and Robbins's bound, C ln t, on the first metric's growth, where it applies."""
    settling: Settling | None = None
    """With it, `episodes` may have grown past the number in `definition`."""
    arm_count: int | None = None
    """None in a run from before store format 3."""
    named_files: dict[str, str] = field(default_factory=dict)
    """The digest of each file that a plugin's keys named."""

    @property
    def private(self) -> bool:
        return bool(self.definition.get("private"))

    @property
    def is_duel(self) -> bool:
        return "opponents" in self.definition

    @property
    def is_round_robin(self) -> bool:
        """Its scores then depend on who else has entered."""
        return self.definition.get("opponents") == "all"

    @property
    def n_arms(self) -> int | None:
        arms = self.definition.get("arms")
        written = len(arms) if isinstance(arms, list | tuple) else (arms or {}).get("count")
        return self.arm_count or written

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
    pairs: dict[str, list[Pair]] = field(default_factory=dict)
    """For each scenario with two seats, how each entrant did against each opponent."""

    def renamed(self, names: Mapping[str, str]) -> "RunData":
        """With other names for some entrants. A fixed opponent keeps its own."""
        new = {entrant.name: names.get(entrant.name, entrant.name) for entrant in self.entrants}
        robins = {summary.name for summary in self.scenarios if summary.is_round_robin}

        def rename(pair: Pair, scenario: str) -> Pair:
            opponent = new[pair.opponent] if scenario in robins else pair.opponent
            return replace(pair, policy=new[pair.policy], opponent=opponent)

        return replace(
            self,
            entrants=[replace(entrant, name=new[entrant.name]) for entrant in self.entrants],
            matches={(s, new[name]): match for (s, name), match in self.matches.items()},
            pairs={s: [rename(pair, s) for pair in own] for s, own in self.pairs.items()},
        )

    def public(self) -> "RunData":
        """The run as it would be had its private scenarios not been played."""
        kept = {summary.name: summary for summary in self.scenarios if not summary.private}
        return replace(
            self,
            scenarios=list(kept.values()),
            matches={key: match for key, match in self.matches.items() if key[0] in kept},
            oracle={name: played for name, played in self.oracle.items() if name in kept},
            pairs={name: pairs for name, pairs in self.pairs.items() if name in kept},
        )
