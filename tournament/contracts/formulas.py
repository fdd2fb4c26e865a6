"""Write an index for one arm of one episode, and have it compiled for a whole block."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache, lru_cache, update_wrapper
from typing import Any, ClassVar, cast

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.kernels import Kernel, compiled, compiled_around
from tournament.contracts.policy import BatchView, IndexPolicy
from tournament.contracts.selection import TIE, challenge, list_tied

# Episodes are innermost, as in memory, so that the processor does several at a time.
_EVERY_ARM = """
def outer(scores, {arguments}):
    for arm in range(scores.shape[1]):
        for row in range(scores.shape[0]):
            scores[row, arm] = inner({entries})
"""
_BEST_ARM = """
def outer(arms, scores, key, {arguments}):
    n_nan, n_arms = 0, len(scores) - 2
    for row in range(len(arms)):
        scores[n_arms, row], arms[row] = -np.inf, -TIE
    for arm in range(n_arms):
        for row in range(len(arms)):
            scores[arm, row] = score = inner({entries})
            scores[n_arms, row], arms[row] = challenge(scores[n_arms, row], arms[row], score, arm)
            n_nan += score != score
    draw_lots(scores, arms, key)
    return n_nan
"""
_SUBSCRIPTS = "", "[row]", "[row, arm]"


@compiled
def _lot_of(position: int) -> int:
    """43 random bits, above 20 zeros: the two products of SplitMix64's scramble."""
    word = np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(word >> np.uint64(21) << np.uint64(20)))


@compiled
def _draw_lots(scores: Floats, arms: Ints, key: int) -> None:
    """Of the arms that have the top score, the highest lot wins.

    After a row for each arm, `scores` has one with the top scores and a spare one.
    """
    n_arms, tied = len(scores) - 2, scores[-1]
    for place in range(list_tied(arms, tied)):
        row, held = int(tied[place]), -1
        for arm in range(n_arms):
            lot = _lot_of(key + arm * len(arms) + row) + arm
            lot &= -int(scores[arm, np.uint64(row)] == scores[n_arms, np.uint64(row)])
            held = lot if lot > held else held
        arms[row] = held & 0xFFFFF


class formula:
    """Compile a function of numbers into one that gives an (episodes, arms) array.

    Each argument may then be a number, an array with one entry per episode, or an (episodes, arms)
    array, of which there must be at least one.
    """

    def __init__(self, function: Callable[..., float]) -> None:
        self._function, self._of_one_arm = function, cast(Kernel, compiled(function))
        self._loop, self._plan = cache(self._make_loop), lru_cache(2048)(self._make_plan)
        update_wrapper(self, function)

    def __reduce__(self) -> tuple[Any, ...]:
        return formula, (self._function,)

    def __call__(self, *arguments: Any) -> Floats:
        loop, shape = self._plan(_EVERY_ARM, *[getattr(x, "shape", ()) for x in arguments])
        scores = np.empty(shape, order="F")
        loop(scores, *arguments)
        return scores

    def best_arms(self, arguments: tuple[Any, ...], rng: np.random.Generator) -> Ints | None:
        """Like `best_arms` of the scores, in one pass. None if a score is NaN."""
        loop, (n_rows, n_arms) = self._plan(
            _BEST_ARM, *[getattr(x, "shape", ()) for x in arguments]
        )
        arms, key = np.empty(n_rows, np.int64), rng.bit_generator.random_raw() >> 2
        return None if loop(arms, np.empty((n_arms + 2, n_rows)), key, *arguments) else arms

    def _make_plan(self, template: str, *shapes: tuple[int, ...]) -> tuple[Any, tuple[int, int]]:
        full = max(shapes, key=len, default=())
        if len(full) != 2 or any(shape != full[: len(shape)] for shape in shapes):
            raise ValueError(
                f"{self._function.__name__}() takes numbers, and arrays of shape (episodes,) or "
                f"(episodes, arms) with at least one of the latter, but got the shapes {shapes}"
            )
        return self._loop(template, *map(len, shapes)), full

    def _make_loop(self, template: str, *dimensions: int) -> Any:
        arguments = [f"x{number}" for number in range(len(dimensions))]
        entries = [name + _SUBSCRIPTS[n] for name, n in zip(arguments, dimensions, strict=True)]
        source = template.format(arguments=", ".join(arguments), entries=", ".join(entries))
        names = {"np": np, "TIE": TIE, "challenge": challenge, "draw_lots": _draw_lots}
        return compiled_around(self._of_one_arm, source, **names)


class FormulaPolicy(IndexPolicy):
    """An index policy whose index is one `formula`. The fastest form."""

    score: ClassVar[formula]

    @abstractmethod
    def arguments(self, view: BatchView) -> tuple[Any, ...]:
        """What `score` is called with in this round."""

    def index(self, view: BatchView) -> Floats:
        return self.score(*self.arguments(view))

    def _choose_by_index(self, view: BatchView) -> Ints:
        if self.rules.plays == 1 and type(self).index is FormulaPolicy.index:
            arguments = self.arguments(view)
            fits = any(getattr(each, "shape", ()) == view.pulls.shape for each in arguments)
            arms = self.score.best_arms(arguments, self.rng) if fits else None
            if arms is not None:
                return arms
        return super()._choose_by_index(view)  # which also says what is wrong
