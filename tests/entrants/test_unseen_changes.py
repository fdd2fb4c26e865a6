"""An import serves the next episode only if nothing has changed, however quietly."""

import sys
import types

import pytest

from support import run, tiny, write
from tournament.entrants.loading.copies import Copier, Copy
from tournament.entrants.playing.ways import Way
from tournament.scheduling import launch

LAST_WORD = """
from tournament import Policy

class Entry(Policy):
    def start(self):
        if self.rng.random() < 0.5:
            import helper
            assert not helper.SEEN

    def choose(self, view):
        return 0

    def update(self, arm, reward):
        import helper
        helper.SEEN.append(reward)
"""


def test_a_helper_first_imported_with_the_last_reward_is_not_passed_on(monkeypatch):
    write("helper.py", "SEEN = []")
    monkeypatch.setattr(launch, "WAYS", [Way.IN_TURN])
    results = run(write("a.py", LAST_WORD), scenarios=[tiny(horizon=1, episodes=12)])
    assert results.failures == {}


@pytest.mark.parametrize(
    ("made", "used"),
    [
        ("collections.Counter()", "A[0]"),
        ("numba.njit(lambda: 1)", "A()"),
        ("numba.vectorize(lambda x: x)", "A(1.0)"),
    ],
)
def test_an_attribute_counts_where_its_owner_would_not_declare_it(made, used, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", module := types.ModuleType("mine"))
    exec(f"import collections, numba\nA = {made}\nA.calls = 0", vars(module))
    snapshot = Copier().snapshot(Copy(None, None, print, {"mine": module}))
    exec(used, vars(module))
    assert snapshot.still_holds()
    module.A.calls += 1
    assert not snapshot.still_holds()
