"""A game that brings its own randomness is refused, however late or rarely it draws."""

import random

import numpy as np
import pytest

from direct import make_scenario, play
from support import ROOT, board, contents, run, tiny
from tournament import BatchPolicy, InputError
from tournament.catalog.discovery import discover

NOISY = """
import os, random, secrets, tempfile
from dataclasses import dataclass
from random import random as imported

import numba
import numpy as np
from numpy.random import default_rng

KEPT, OLD_STYLE = np.random.default_rng(), random.Random(1)
NESTED = {"deep": [np.random.RandomState(0)]}

from tournament import compiled

@compiled
def doubled(x):
    return 2 * x

def counter(rng=default_rng(1)):
    return lambda: rng.random()

SOURCES = {
    "none": lambda: 0 * doubled(len(tempfile.mktemp())),
    "numpy": lambda: np.random.normal(),
    "reseeded": lambda: np.random.seed(0) or np.random.random(),
    "python": lambda: random.gauss(0, 1),
    "imported": lambda: imported(),
    "kept": lambda: KEPT.random(),
    "old-style": lambda: OLD_STYLE.random(),
    "nested": lambda: NESTED["deep"][0].rand(),
    "closure": counter(),
    "unseeded": lambda: default_rng().random(),
    "seeded": lambda: default_rng(0).random(),
    "fresh": lambda: random.Random().random(),
    "system": lambda: secrets.randbelow(2) + os.urandom(1)[0],
    "numba": numba.njit(lambda: np.random.random()),
}

@dataclass(frozen=True)
class Noisy(Game):
    source: str
    when: int = 1
    budget = 100.0
    metrics = (Metric("wealth", "higher"),)

    def __post_init__(self):
        tip = default_rng().random() + np.random.RandomState(1).rand() + random.Random().random()
        object.__setattr__(self, "tip", tip + (0 if self.when else SOURCES[self.source]()))

    def settle(self, budget, money, t):
        return budget + self.tip + (SOURCES[self.source]() if t == self.when else 0)

    def measure(self, outcome):
        return {"wealth": outcome.budget}

@hookimpl
def tournament_games():
    return {"noisy": Noisy}
"""
SOURCES = """numpy reseeded python imported kept old-style nested closure unseeded seeded fresh
system numba"""


class Gambler(BatchPolicy):
    def choose(self, view):
        np.random.seed(random.randrange(9) + np.random.default_rng().integers(9))
        return np.random.randint(3, size=len(view.episodes))


def test_one_draw_in_the_last_round_is_caught_whatever_its_source(install):
    install("acme-noisy", NOISY)
    game = discover().games.find("noisy").value
    for source in SOURCES.split() * 2:  # the second time, the generators have been used
        scenario = make_scenario(game, [0.1, 0.2, 0.3], 30, 2, source=source, when=30)
        with pytest.raises(InputError, match=r"draws from .* world\.luck"):
            play(Gambler, scenario)


def test_a_late_draw_stops_the_run_and_stores_nothing(install):
    install("acme-noisy", NOISY)
    scenario = tiny(game="noisy", source="kept", when=30, horizon=30, episodes=2)
    for _ in range(2):  # a stored block would be reused without a word
        with pytest.raises(InputError, match="draws from a generator that it keeps"):
            run(policies=["random"], scenarios=[scenario])


@pytest.mark.parametrize("when", [0, 1])
def test_an_early_draw_is_refused_before_anyone_plays(install, when, tmp_path):
    install("acme-noisy", NOISY)
    scenario = tiny(game="noisy", source="numpy", when=when)
    with pytest.raises(InputError, match=r"draws from np\.random"):
        run(policies=["ucb1"], scenarios=[scenario], store=tmp_path / "untouched")
    assert not (tmp_path / "untouched").exists()


def test_a_game_that_draws_nothing_repeats_and_is_not_blamed_for_a_policy(install):
    install("acme-noisy", NOISY)
    scenarios = [tiny(game="noisy", source="none", horizon=5, episodes=4)]
    first = board(run(policies=[Gambler, "ucb1"], scenarios=scenarios, store="first"))
    second = board(run(policies=["thompson"], scenarios=scenarios, store="second"))
    assert len({*first.score, *second.score}) == 1


def test_a_refused_game_leaves_the_callers_generators_alone(install):
    install("acme-noisy", NOISY)
    np.random.seed(3)
    random.seed(3)
    for source in ("numpy", "python"):
        with pytest.raises(InputError):
            run(policies=["ucb1"], scenarios=[tiny(game="noisy", source=source)])
    assert np.random.random() == np.random.RandomState(3).random()
    assert random.random() == random.Random(3).random()


def test_rotting_arms_give_identical_boards_in_two_fresh_stores(install, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "plugins" / "example")
    install("acme-example", "from tournament_example import tournament_games, tournament_scenarios")
    for name in "ab":
        run(
            policies=["ucb1", "thompson"],
            scenarios=["rotting"],
            episodes=9,
            store=name,
            out=name * 2,
        )
    assert contents("aa", "*.csv") == contents("bb", "*.csv") != {}
    one_arm = tiny(game="rotting", arms=[1.0], decay=0.5, horizon=3, episodes=4000)
    row = board(run(policies=["ucb1"], scenarios=[one_arm])).iloc[0]
    assert row.score == pytest.approx(1 + 0.5 + 0.25, abs=4 * np.sqrt((1 / 4 + 3 / 16) / 4000))
