"""Note what a few episodes of a block saw and did, so that each can be played again alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tournament.contracts.policy import Rules, View

MOST_SAMPLES = 16
_FEWEST, _ONE_IN = 3, 40
_ROOM = 64 << 20
_BYTES_PER_CALL = 700

Rewards = Sequence[tuple[int, float]]


class Call(NamedTuple):
    rewards: Rewards
    """The arms and rewards that were handed to update() first."""
    method: str
    view: View
    answer: Any


def comparable(answer: Any) -> Any:
    return np.asarray(answer).tolist()


class Samples:
    """Spread over the block, the last episode first. Memory does not grow with the horizon."""

    def __init__(self, episodes: range, rules: Rules, thorough: bool) -> None:
        fitting = _ROOM // (rules.horizon * (_BYTES_PER_CALL + 24 * rules.n_arms))
        count = max(_FEWEST, min(len(episodes) // _ONE_IN, fitting, MOST_SAMPLES))
        count = MOST_SAMPLES if thorough else count
        # Not the first episode: the libraries were imported on its random streams.
        numbers = [episodes[round(i)] for i in np.linspace(len(episodes) - 1, 1, count)]
        self.calls: dict[int, list[Call]] = {number: [] for number in numbers}
        self._room = dict.fromkeys(numbers, _ROOM // count)

    def note(self, episode: int, rewards: Rewards, method: str, view: View, answer: Any) -> None:
        if self._room[episode] > 0:
            # A view is a slice, which would keep the arrays of the whole block alive.
            arrays = [None if array is None else _frozen(array) for array in view[2:]]
            self._room[episode] -= _BYTES_PER_CALL + sum(a.nbytes for a in arrays if a is not None)
            kept = View._make([view.t, view.budget, *arrays])
            self.calls[episode].append(Call(rewards, method, kept, comparable(answer)))


def _frozen(array: Any) -> Any:
    copy = array.copy()
    if copy.ndim:
        copy.flags.writeable = False
    return copy
