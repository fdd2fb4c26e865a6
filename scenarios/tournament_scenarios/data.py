"""Layers that supply the arms from a table: `arms = { file = ... }` in its four forms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tournament import Arms, Floats, InputError, Ints, Layer, Pulls, Rules, Table, World
from tournament_scenarios.arm_limits import MAX_ARMS, MAX_MEAN, only_keys

MAX_FEATURES = 1000
_KEYS = ("file", "order", "arm", "reward", "label")
_WITHOUT_CONTEXT = ("classic", "betting", "survival", "multi-play", "best-arm")


@dataclass(frozen=True)
class _FromTable(Layer, ABC):
    """The table's arms are dealt like listed ones: `world.listed_as` counts from the worst."""

    arms: Any
    form: ClassVar[tuple[str, ...]]
    """The keys that go with `file`."""

    @classmethod
    def reads_arms(cls, written: Any) -> bool:
        if not (isinstance(written, dict) and "file" in written):
            return False
        only_keys(written, _KEYS)
        if set(written) - {"file"} not in (set(), {"order"}, {"arm", "reward"}, {"label"}):
            raise ValueError(
                "in arms, file goes alone, or with order, or with both arm and reward, or with "
                f"label; not with {' and '.join(key for key in written if key != 'file')}."
            )
        return set(written) == {"file", *cls.form}

    @property
    def table(self) -> Table:
        table: Table = self.arms["file"]
        return table

    @property
    def names(self) -> list[str]:
        return self.table.columns

    @abstractmethod
    def averages(self) -> Floats:
        """Of each of `names`."""

    @cached_property
    def _means(self) -> Floats:
        return _rounded(self.averages())

    @cached_property
    def _ranked(self) -> Ints:
        """The places in `names`, from the worst arm up."""
        return self._means.argsort(kind="stable")

    def _played(self, world: World) -> Ints:
        """Each arm's place in `names`: (episodes, arms)."""
        return self._ranked[world.listed_as]

    def describe_arms(self) -> Arms:
        if len(self.names) > MAX_ARMS:
            raise ValueError(f"the data has {len(self.names):,} arms; the limit is {MAX_ARMS:,}.")
        means = tuple(self._means[self._ranked].tolist())
        names = tuple(self.names[place] for place in self._ranked)
        return Arms(len(means), means[0], means[-1], means, rewards="values", names=names)


def _rounded(means: Floats) -> Floats:
    """So that two arms with the same values in another order tie for the best."""
    return np.array([float(f"{mean:.13g}") for mean in means])


@dataclass(frozen=True)
class _Rewards(_FromTable):
    """The table holds the rewards themselves."""

    @property
    def _reward_columns(self) -> list[str]:
        return self.table.columns

    @cached_property
    def _range(self) -> tuple[float, float]:
        low, high = 0.0, 1.0
        for column in self._reward_columns:
            values = self.table.column(column)
            low, high = min(low, float(values.min())), max(high, float(values.max()))
            if max(-low, high) > MAX_MEAN:
                raise ValueError(
                    f"the column '{column}' has a reward of {max(low, high, key=abs):,.10g}; the "
                    f"limit is {MAX_MEAN:,} either way. Give the rewards in a larger unit."
                )
        return low, high

    def averages(self) -> Floats:
        return np.array([self.table.column(column).mean() for column in self.names])

    def describe_arms(self) -> Arms:
        return replace(super().describe_arms(), reward_range=self._range)

    def tell_policy(self, rules: Rules) -> Rules:
        return replace(rules, reward_range=self._range)

    def _pulled(self, world: World, pulls: Pulls, means: Floats) -> Ints:
        """Each pull's place in `names`."""
        listed_as: Any = world.listed_as
        places: Ints = self._ranked[listed_as[pulls.episodes, pulls.arms]]
        if (pulls.means != means[places]).any():
            raise InputError(
                "the means of arms from a file cannot move. List the means instead, or play the "
                "file in a world that leaves the means alone."
            )
        return places


def _one_of(count: int | Ints, uniform: Floats) -> Ints:
    return np.minimum((uniform * count).astype(np.int64), count - 1)


@dataclass(frozen=True)
class Columns(_Rewards):
    """A column for each arm. Each pull draws one of its values."""

    form = ()

    def draw_rewards(self, world: World, pulls: Pulls) -> Floats:
        rows = _one_of(len(self.table.values), pulls.uniform)
        return self.table.values[rows, self._pulled(world, pulls, self._means)]


@dataclass(frozen=True)
class Rounds(_Rewards):
    """A column for each arm, and row t is round t. Regret is against the best fixed arm.

    An arm's mean is its average up to the horizon. Auer, Cesa-Bianchi, Freund and Schapire (2002).
    """

    form = ("order",)

    def __post_init__(self) -> None:
        if self.arms["order"] != "listed":
            raise ValueError('in arms, order can only be "listed". Without it, rows are drawn.')

    def describe_arms(self) -> Arms:
        return replace(super().describe_arms(), rewards="listed", steady=False)

    def check(self, arms: Arms, horizon: int) -> None:
        if horizon > (n_rows := len(self.table.values)):
            raise ValueError(
                f"the horizon is {horizon:,}, but the listed rewards end after {n_rows:,} rows. "
                "Lower the horizon, or remove order to draw rows at random."
            )

    @cached_property
    def _by_horizon(self) -> dict[int, Floats]:
        return {}

    def _means_until(self, horizon: int) -> Floats:
        if horizon not in self._by_horizon:
            columns = self.table.values[:horizon].T
            self._by_horizon[horizon] = _rounded(np.array([column.mean() for column in columns]))
        return self._by_horizon[horizon]

    def set_up_world(self, world: World) -> None:
        world.base[:] = self._means_until(world.rules.horizon)[self._played(world)]
        world.regret_of_fixed_rewards = np.zeros(len(world.base))

    def draw_rewards(self, world: World, pulls: Pulls) -> Floats:
        row, means = self.table.values[world.t], self._means_until(world.rules.horizon)
        rewards: Floats = row[self._pulled(world, pulls, means)]
        best = row[means.argsort(kind="stable")[-world.rules.plays :]].mean()
        assert world.regret_of_fixed_rewards is not None
        np.add.at(world.regret_of_fixed_rewards, pulls.episodes, pulls.coins * (best - rewards))
        return rewards


@dataclass(frozen=True)
class Log(_Rewards):
    """A row for each pull that was logged. Each pull draws one of that arm's rewards."""

    form = ("arm", "reward")

    def __post_init__(self) -> None:
        if len(self.table.columns) < 2:
            raise ValueError("in arms, arm and reward must be two different columns.")

    @property
    def names(self) -> list[str]:
        return self.table.names[self.table.columns[0]]

    @property
    def _reward_columns(self) -> list[str]:
        return self.table.columns[1:]

    @cached_property
    def _grouped(self) -> tuple[Floats, Ints, Ints]:
        """The rewards arm by arm, and where each arm's begin and how many they are."""
        arms, rewards = self.table.values[:, 0].astype(np.int64), self.table.values[:, 1]
        counts = np.bincount(arms)
        return rewards[arms.argsort(kind="stable")], counts.cumsum() - counts, counts

    def averages(self) -> Floats:
        rewards, starts, _ = self._grouped
        return np.array([own.mean() for own in np.split(rewards, starts[1:])])

    def draw_rewards(self, world: World, pulls: Pulls) -> Floats:
        (rewards, starts, counts), places = self._grouped, self._pulled(world, pulls, self._means)
        drawn: Floats = rewards[starts[places] + _one_of(counts[places], pulls.uniform)]
        return drawn


@dataclass(frozen=True)
class Labelled(_FromTable):
    """Each round draws a row and shows its other columns. The arm of its label has the mean 1,
    and the others 0."""

    form = ("label",)

    def __post_init__(self) -> None:
        if not 1 <= (count := len(self.table.columns) - 1) <= MAX_FEATURES:
            raise ValueError(
                f"beside the label there must be 1 to {MAX_FEATURES:,} columns of features, not "
                f"{count:,}."
            )

    @property
    def names(self) -> list[str]:
        (labels,) = self.table.names.values()
        return labels

    @cached_property
    def _is_label(self) -> Any:
        return np.array([column in self.table.names for column in self.table.columns])

    def averages(self) -> Floats:
        labels = self.table.values[:, self._is_label.argmax()].astype(np.int64)
        return np.bincount(labels) / len(labels)

    def describe_arms(self) -> Arms:
        return replace(super().describe_arms(), features=len(self.table.columns) - 1)

    def tell_policy(self, rules: Rules) -> Rules:
        if rules.game in _WITHOUT_CONTEXT:
            raise ValueError(
                f"label goes with the game contextual, and this game is {rules.game}. Change the "
                "game, or remove label."
            )
        return replace(rules, features=len(self.table.columns) - 1)

    def before_round(self, world: World) -> None:
        rows = self.table.values[_one_of(len(self.table.values), world.luck.uniform())]
        world.context = rows.compress(~self._is_label, axis=1)
        world.means = (self._played(world) == rows[:, self._is_label]).astype(np.float64)
