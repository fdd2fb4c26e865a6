"""The secret side of a block: every random number that its world is made from."""

import copy
import hashlib
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tournament.contracts.arrays import Floats, Ints, read_only
from tournament.contracts.kernels import compiled
from tournament.contracts.splitmix import SPARE_BITS, STEP, UNIT, as_uniform, scramble
from tournament.contracts.world import Pulls, World
from tournament.records.scenario import ResolvedScenario

Words = NDArray[np.uint64]

_LUCK_PER_ROUND = 2**38


def _secret(purpose: str, seed: int, scenario: ResolvedScenario, block: int, size: int) -> bytes:
    return hashlib.shake_256(f"{purpose}|{seed}|{block}|{scenario.seed_text}".encode()).digest(size)


def policy_seed(seed: int, scenario: ResolvedScenario, block: int, seat: int = 0) -> int:
    """The seed of a policy's own randomness. A one-way hash: a generator exposes its seed."""
    return int.from_bytes(_secret("rival" if seat else "policy", seed, scenario, block, 16))


class Counters(NamedTuple):
    counters: Words
    """(episodes, arms), like the masks. In a duel, each seat has a row of its own."""
    masks: Words
    words: Words
    """Room for a round's pulls."""
    mixed: bool
    """Whether the masks are used. A 0 or a 1 reveals too little of its draw to need them."""


class Draws:
    """The n-th pull of an arm in an episode gets the same number, whoever pulls it and when.

    Each arm of each episode has a counter that starts at a secret value, so memory does not grow
    with the horizon. The draws, and their `world`, serve one play; `afresh` gives them again.
    """

    def __init__(self, seed: int, scenario: ResolvedScenario, block: int) -> None:
        def words(purpose: str, *shape: int) -> Words:
            # Episode by episode, so that a short block is the beginning of the full one.
            stream = _secret(purpose, seed, scenario, block, 8 * math.prod(shape))
            return np.frombuffer(stream, "<u8").reshape(shape)

        n_episodes, self.scenario = scenario.episodes_in(block), scenario
        self._of_arms = words(
            "draws", n_episodes, scenario.arms.count, 1 + 2 * scenario.rules.seats
        )
        self._of_episodes = words("luck", n_episodes, 3)
        self._begin()

    def afresh(self, episodes: slice = slice(None)) -> "Draws":
        """The unused draws of some of the episodes, as a block of their own."""
        part = copy.copy(self)
        part._of_arms, part._of_episodes = self._of_arms[episodes], self._of_episodes[episodes]
        part._begin()
        return part

    def singly(self) -> Iterator["Draws"]:
        return (self.afresh(slice(i, i + 1)) for i in range(self.n_episodes))

    def _begin(self) -> None:
        self.n_episodes = len(self._of_arms)
        self.n_rows, lots = self.n_episodes * self.scenario.rules.seats, self._of_arms[..., 0]
        by_seat = (self._of_arms[..., i::2].transpose(0, 2, 1) for i in (1, 2))
        counters, masks = (each.copy().reshape(self.n_rows, -1) for each in by_seat)
        most = self.n_rows * min(self.scenario.rules.coins, self.scenario.rules.n_arms)
        self.counters = Counters(counters, masks, np.empty(most, np.uint64), mixed=True)
        self._luck = _Luck(self._of_episodes.copy())
        lots = read_only(np.maximum(lots >> SPARE_BITS, 1) * UNIT)
        self.world = World(self.scenario.rules, self._luck, lots)

    def seating(self) -> Ints:
        """A duel's rows, with each episode's two swapped or not by lot."""
        return np.arange(self.n_rows) ^ (self._of_episodes[:, 2] & 1).astype(np.int64).repeat(2)

    def move_to(self, t: int) -> None:
        """`t` rounds have been played."""
        vars(self.world)["t"] = self._luck.t = t

    def pull(self, episodes: Ints, arms: Ints, coins: Ints, means: Floats) -> Pulls:
        """The next draw of each of these arms. `means` is (episodes, arms)."""
        pulled, uniform = np.empty(len(arms)), np.empty(len(arms))
        draw(self.counters, episodes, arms, means, pulled, uniform)
        return tuple.__new__(Pulls, (episodes, arms, coins, pulled, uniform))


class _Luck:
    """A number depends on its episode, its round and how many that round has used before it."""

    def __init__(self, secrets: Words) -> None:
        self.t, self._secrets, self._used = 0, secrets, 0

    def uniform(self, *shape: int) -> Floats:
        numbers = np.empty((len(self._secrets), math.prod(shape)))
        first = max(self._used, self.t * _LUCK_PER_ROUND)
        _fill(self._secrets, first, numbers)
        self._used = first + numbers.shape[1]
        return numbers.reshape(len(numbers), *shape)

    def normal(self, *shape: int) -> Floats:
        from scipy.special import ndtri  # slow to load, and most scenarios never need it

        return ndtri(self.uniform(*shape))


@compiled
def _mixed(counter: np.uint64, mask: np.uint64) -> np.uint64:
    """A real number shows nearly all its bits, and a scramble can be undone. With a second stream
    mixed in, past numbers do not give the counter away."""
    return scramble(counter) ^ scramble(counter + mask)


@compiled
def draw(
    luck: Counters, episodes: Ints, arms: Ints, means: Floats, pulled: Floats, uniform: Floats
) -> None:
    """Fill in the mean and the next uniform number of each of these arms."""
    words = luck.words
    for i in range(len(arms)):
        cell = np.uint64(episodes[i]), np.uint64(arms[i])  # unsigned indexes need no test of sign
        luck.counters[cell] = words[i] = luck.counters[cell] + STEP
        pulled[i] = means[cell]
    if luck.mixed:
        for i in range(len(arms)):
            mask = luck.masks[np.uint64(episodes[i]), np.uint64(arms[i])]
            uniform[i] = as_uniform(_mixed(words[i], mask))
    else:  # in a loop of its own, the processor scrambles several at a time
        for i in range(len(arms)):
            uniform[i] = as_uniform(scramble(words[i]))


@compiled
def _fill(secrets: Words, first: int, numbers: Floats) -> None:
    for episode in range(len(numbers)):
        start, mask = secrets[episode, 0], secrets[episode, 1]
        for i in range(numbers.shape[1]):
            numbers[episode, i] = as_uniform(_mixed(start + np.uint64(first + i) * STEP, mask))
