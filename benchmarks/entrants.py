"""Plain policies that do very little, so that the sandbox's cost shows."""

_CAUTIOUS = """
import math
from types import SimpleNamespace

from tournament import Policy

memory = SimpleNamespace()


class Cautious(Policy):
    def start(self):
        {holder}.gains = [0.0] * self.rules.n_arms

    def choose(self, view):
        if self.rng.random() < 0.05:
            return self.rng.integers(self.rules.n_arms)
        return {holder}.gains.index(max({holder}.gains))

    def update(self, arm, reward):
        {holder}.gains[arm] += 2 * reward - 1
"""
_BUSY = """
import time

began = time.process_time()
while time.process_time() < began + {seconds}:
    pass
"""


def cautious(state: str) -> str:
    """Its state is on `self`, in globals or on a library."""
    holder = {"self": "self", "globals": "memory", "library": "math"}[state]
    return _CAUTIOUS.format(holder=holder)


def slow_import(seconds: float) -> str:
    """Too costly to import for every episode, so it is played in turn."""
    return _BUSY.format(seconds=seconds) + cautious("self")
