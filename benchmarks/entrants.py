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
_A_BUSY_SECOND = """
import time

began = time.process_time()
while time.process_time() < began + 1:
    pass
"""


def cautious(state: str) -> str:
    """All episodes share a library's module, so state that is kept there is played in turn."""
    holder = {"self": "self", "globals": "memory", "library": "math"}[state]
    return _CAUTIOUS.format(holder=holder)


SLOW_IMPORT = _A_BUSY_SECOND + cautious("self")
