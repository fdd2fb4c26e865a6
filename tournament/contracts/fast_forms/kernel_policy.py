"""An index policy whose index is a kernel for a whole block, with memory of its own."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

from tournament.contracts.arrays import Bools, Floats, Ints, read_only
from tournament.contracts.compiling.recipes import depends_on_arguments_alone
from tournament.contracts.kernels import Kernel, call_at, compiled
from tournament.contracts.policy import BatchView, IndexPolicy
from tournament.contracts.selection import any_outside, pick_best

_MOST_TABLES = 4
_fixed = np.ascontiguousarray
"""Kernels are called unchecked, so every array must be laid out as in the example below."""


class Block(NamedTuple):
    """What a `KernelPolicy`'s kernels work on. The last axis is the episode, which the processor
    does several at a time. An episode must not depend on another, and may have ended already."""

    episodes: Ints
    """Their numbers. Read-only, like `budget`, `pulls`, `totals` and `means`."""
    budget: Floats
    """Each episode's budget now."""
    pulls: Ints
    """How many rewards have arrived: (arms, episodes)."""
    totals: Floats
    """The sum of those rewards: (arms, episodes)."""
    means: Floats
    """Their mean: (arms, episodes)."""
    scores: Floats
    """For the kernel to fill: (arms, episodes)."""
    streams: Ints
    """Each episode's next position for `random_word`. Move it past those that you use."""
    per_arm: Floats
    """Memory that starts as zeros: (slots, arms, episodes)."""
    per_episode: Floats
    """Likewise: (slots, episodes)."""
    arms: Ints
    """The arms that were last picked."""
    has_picked: Bools
    """Set its one entry to have `arms` played as the kernel leaves them, whatever the scores."""
    numbers: Floats
    """The plan's `numbers`."""
    tables: tuple[Floats, ...]
    """The plan's `tables`."""
    is_refused: Bools
    """The engine's note that the last move was not legal. A kernel leaves it alone."""


class KernelPlan(NamedTuple):
    """A `KernelPolicy`'s `compiled` functions, and what their `Block` is to hold."""

    score: Callable[[int, Block], None]
    """Given the rounds completed, it fills `block.scores`."""
    numbers: Sequence[float] = ()
    """Such as the policy's parameters."""
    per_arm: int = 0
    """How many slots of memory each arm of an episode has."""
    per_episode: int = 0
    """How many slots of memory each episode has."""
    tables: Sequence[Floats] = ()
    """Up to four arrays, each of floats on three axes."""
    learn: Callable[[Block, Ints, Ints, Floats], None] | None = None
    """Given the places, the arms and the values of some rewards. Of the view it may read only
    `block.episodes`."""
    split: Callable[[Block], Ints] | None = None
    """A Python function that makes bets from a scored block, in place of the best arm."""


class Kernels(NamedTuple):
    """All that the engine's compiled loop needs of a policy."""

    score: int
    learn: int
    """Addresses. This one is 0 if there is nothing to learn."""
    opening: int
    """The rounds in which the arms are played in turn."""
    block: Block


class KernelPolicy(IndexPolicy):
    """An index policy that needs no Python between rounds, and may keep state."""

    __memory: Block | None = None
    __unattended = False

    @abstractmethod
    def kernel_plan(self) -> KernelPlan:
        """Called often, so make the tables in `start`."""

    def index(self, view: BatchView) -> Floats:
        return self.__scored(view, self.kernel_plan()).scores.T.copy("F")

    def _choose_by_index(self, view: BatchView) -> Ints:
        if self.rules.plays > 1 or not self._inherits("index"):
            return super()._choose_by_index(view)
        plan = self.kernel_plan()
        if plan.split:
            return plan.split(self.__scored(view, plan))
        block = self.__block(view, plan)
        if _call_score(plan, view.t, block, np.empty((3, len(block.arms)))) or block.has_picked[0]:
            return block.arms.copy()
        return super()._choose_by_index(view)  # which says what is wrong

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        plan = self.kernel_plan()
        if plan.learn:
            block = self.__memory = self.__memory or self.__blank(plan, self.n_episodes)
            everyone = len(block.episodes) == self.n_episodes
            rows = episodes if everyone else block.episodes.searchsorted(episodes)
            news = _fixed(rows, np.int64), _fixed(arms, np.int64), _fixed(rewards, np.float64)
            _learner()(_address(plan.learn, _to_learn), block, *news)

    def _for_compiled_loop(self, view: BatchView) -> Kernels | None:
        self.__unattended = self.__unattended or self._needs_no_python()
        if not self.__unattended:
            return None
        plan = self.kernel_plan()
        learn = _address(plan.learn, _to_learn) if plan.learn else 0
        opening = self.rules.n_arms if self.warm_up else 0
        return Kernels(_address(plan.score, _to_score), learn, opening, self.__block(view, plan))

    def _needs_no_python(self) -> bool:
        if self.rules.plays > 1 or not all(map(self._inherits, ("choose", "index", "update"))):
            return False
        plan = self.kernel_plan()
        kernels = [cast(Kernel, kernel) for kernel in (plan.score, plan.learn) if kernel]
        return not plan.split and all(map(depends_on_arguments_alone, kernels))

    def _inherits(self, method: str, owner: type | None = None) -> bool:
        ours = getattr(owner or KernelPolicy, method)
        return getattr(getattr(self, method), "__func__", None) is ours

    def __scored(self, view: BatchView, plan: KernelPlan) -> Block:
        block = self.__block(view, plan)
        _call_score(plan, view.t, block, _NO_NOTES)
        return block

    def __blank(self, plan: KernelPlan, n_rows: int) -> Block:
        shape, streams = (self.rules.n_arms, n_rows), self.rng.integers(2**62, size=n_rows)
        memory = np.zeros((plan.per_arm, *shape)), np.zeros((plan.per_episode, n_rows))
        view = np.arange(n_rows), *_EXAMPLE[1:5]
        picks = np.zeros(n_rows, np.int64), np.zeros(1, np.bool_)
        rest = *picks, *_settings(plan), np.zeros(1, np.bool_)
        return Block._make((*view, np.zeros(shape), streams, *memory, *rest))

    def __block(self, view: BatchView, plan: KernelPlan) -> Block:
        last = self.__memory or self.__blank(plan, max(self.n_episodes, len(view.episodes)))
        episodes, memory = last.episodes, last[5:10]
        if len(view.episodes) < len(episodes):
            rows = episodes.searchsorted(view.episodes)
            episodes = episodes[rows]
            memory = tuple(array.take(rows, axis=-1) for array in memory)  # type: ignore[assignment]
        budget, pulls = _fixed(view.budget, np.float64), _fixed(view.pulls.T, np.int64)
        totals, means = _fixed(view.totals.T, np.float64), _fixed(view.means.T, np.float64)
        shape = memory[0].shape
        if not (pulls.shape == totals.shape == means.shape == shape and len(budget) == shape[1]):
            raise ValueError(f"the view must be of shape {shape[::-1]}, not {view.pulls.shape}")
        fields = episodes, budget, pulls, totals, means, *memory, last.has_picked, *_settings(plan)
        self.__memory = block = tuple.__new__(Block, (*fields, last.is_refused))
        return block


def _settings(plan: KernelPlan) -> tuple[Floats, tuple[Floats, ...]]:
    for table in plan.tables:
        if not (table.ndim == 3 and table.dtype == np.float64 and table.flags.carray):
            raise TypeError("a plan's tables must be writable C arrays of floats on three axes")
    if len(plan.tables) > _MOST_TABLES:
        raise TypeError(f"a plan may have {_MOST_TABLES} tables, not {len(plan.tables)}")
    return np.fromiter(plan.numbers, np.float64), (*plan.tables, *_NO_TABLES[len(plan.tables) :])


_NO_ARMS, _NO_NOTES = np.empty(0, np.int64), np.empty((0, 0))
_NO_TABLES = (np.empty((0, 0, 0)),) * _MOST_TABLES
_EXAMPLE = Block(
    episodes=read_only(_NO_ARMS),
    budget=read_only(np.empty(0)),
    pulls=read_only(np.empty((0, 0), np.int64)),
    totals=read_only(_NO_NOTES),
    means=read_only(_NO_NOTES),
    scores=_NO_NOTES,
    streams=_NO_ARMS,
    per_arm=_NO_TABLES[0],
    per_episode=_NO_NOTES,
    arms=_NO_ARMS,
    has_picked=np.zeros(1, np.bool_),
    numbers=np.empty(0),
    tables=_NO_TABLES,
    is_refused=np.zeros(1, np.bool_),
)
NO_KERNELS = Kernels(0, 0, 0, _EXAMPLE)
"""For a round whose move has been made in Python."""


def _to_score() -> tuple[Any, ...]:
    return 0, _EXAMPLE


def _to_learn() -> tuple[Any, ...]:
    return _EXAMPLE, _EXAMPLE.episodes, _EXAMPLE.episodes, _EXAMPLE.budget


def _address(kernel: object, example: Callable[[], tuple[Any, ...]]) -> int:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"{kernel!r} must be decorated with @compiled")
    kernel.require_same_constants()
    return kernel.address(example)


def _call_score(plan: KernelPlan, t: int, block: Block, notes: Floats) -> bool:
    return bool(_scorer()(_address(plan.score, _to_score), t, block, notes))


@cache
def _scorer() -> Any:
    return cast(Kernel, score_and_pick).unchecked(lambda: (0, *_to_score(), _NO_NOTES))


@cache
def _learner() -> Any:
    return cast(Kernel, _learn).unchecked(lambda: (0, *_to_learn()))


def compile_callers() -> None:
    """The two kernels through which Python calls any policy's."""
    _scorer(), _learner()


@compiled
def score_and_pick(score: int, t: int, block: Block, notes: Floats) -> bool:
    """Returns whether `block.arms` is a legal move. Without `notes` to work in, it only scores."""
    if not block.is_refused[0]:  # a second try could draw again, and hide the fault
        block.has_picked[0] = False
        call_at(score, (t, block))
    if block.has_picked[0]:
        is_legal = not any_outside(block.arms, len(block.scores))
    else:
        is_legal = len(notes) > 0 and pick_best(block.scores, block.streams, block.arms, notes)
    block.is_refused[0] = len(notes) > 0 and not is_legal
    return is_legal


@compiled
def _learn(learn: int, block: Block, rows: Ints, arms: Ints, rewards: Floats) -> None:
    call_at(learn, (block, rows, arms, rewards))
