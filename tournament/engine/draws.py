"""The secret side of a block: its means, their order and every reward."""

import copy
import hashlib

import numpy as np
from numpy.typing import NDArray

from tournament.contracts.arrays import Floats, Ints
from tournament.records.scenario import ResolvedScenario

Words = NDArray[np.uint64]

# SplitMix64 (Steele, Lea and Flood, 2014), with Stafford's constants.
_STEP = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_SHIFTS = np.uint64(30), np.uint64(27), np.uint64(31)
_SPARE_BITS = np.uint64(11)
_UNIT = 2.0**53


def _secret(purpose: str, seed: int, scenario: ResolvedScenario, block: int, size: int) -> bytes:
    return hashlib.shake_256(f"{purpose}|{seed}|{block}|{scenario.identity}".encode()).digest(size)


def policy_seed(seed: int, scenario: ResolvedScenario, block: int) -> int:
    """The seed of a policy's own randomness. A one-way hash: a generator exposes its seed."""
    return int.from_bytes(_secret("policy", seed, scenario, block, 16))


def _scramble(counters: Words) -> Words:
    """53 random bits from each counter."""
    words = counters ^ (counters >> _SHIFTS[0])
    words *= _MULTIPLIERS[0]
    words ^= words >> _SHIFTS[1]
    words *= _MULTIPLIERS[1]
    words ^= words >> _SHIFTS[2]
    words >>= _SPARE_BITS
    return words


class Draws:
    """The n-th pull of an arm in an episode gives the same reward, whoever pulls it and when.

    Each arm of each episode (a cell, numbered arm * episodes + episode) has a counter that starts
    at a secret value, so memory does not grow with the horizon.
    """

    def __init__(self, seed: int, scenario: ResolvedScenario, block: int) -> None:
        arms, n_episodes = scenario.arms, scenario.episodes_in(block)
        # Episode by episode, so that a short block is the beginning of the full one.
        stream = _secret("draws", seed, scenario, block, n_episodes * arms.count * 3 * 8)
        words = np.frombuffer(stream, "<u8").reshape(n_episodes, arms.count, 3)
        luck, counters, masks = (np.array(w, np.uint64, order="C") for w in words.T)
        if arms.means is None:
            by_arm = arms.low + (arms.high - arms.low) * ((luck >> _SPARE_BITS) / _UNIT)
        else:
            by_arm = np.array(arms.means)[luck.argsort(axis=0)]
        self._means: Floats = by_arm.ravel()
        self.means: Floats = self._means.reshape(by_arm.shape).T
        self._concentration = arms.concentration
        self._counters, self._masks = counters.ravel(), masks.ravel()
        self._thresholds = (self._means * _UNIT).astype(np.uint64)

    def of_episode(self, episode: int) -> "Draws":
        """The draws of one episode, as a block of its own."""
        part, cells = copy.copy(self), slice(episode, None, len(self.means))
        part.means = self.means[episode : episode + 1]
        part._means, part._thresholds = self._means[cells], self._thresholds[cells]
        part._counters, part._masks = self._counters[cells].copy(), self._masks[cells]
        return part

    def pull(self, cells: Ints) -> Floats:
        """The next reward of each cell."""
        self._counters[cells] = counters = self._counters[cells] + _STEP
        bits = _scramble(counters)
        if self._concentration is None:
            return (bits < self._thresholds[cells]).astype(np.float64)
        # A Beta reward shows nearly all its bits and the scramble can be undone, so mix in a
        # second stream: past rewards then do not give the counter away.
        bits ^= _scramble(counters + self._masks[cells])
        return _beta(self._means[cells], self._concentration, bits / _UNIT)


def _beta(means: Floats, concentration: float, uniform: Floats) -> Floats:
    from scipy.special import betaincinv  # slow to load, and most scenarios never need it

    rewards = betaincinv(means * concentration, (1 - means) * concentration, uniform)
    return np.where(np.isnan(rewards) | (means == 0) | (means == 1), means, rewards)
