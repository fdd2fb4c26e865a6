"""A game that brings its own randomness still repeats, whoever plays it and wherever."""

import random

import numpy as np
import pytest

from direct import make_scenario, started
from support import ROOT, board, contents, run, tiny
from tournament import BatchPolicy, Policy
from tournament.engine.draws import Draws
from tournament.engine.rounds import play_rounds
from tournament_policies.bayesian import CoinThompson, Thompson

NOISY = """
import random
from dataclasses import dataclass
from random import random as imported

import numpy as np

KEPT, OLD_STYLE = np.random.default_rng(), random.Random(1)
SOURCES = {
    "numpy": lambda: np.random.normal(),
    "python": lambda: random.gauss(0, 1) + random.random(),
    "imported": lambda: imported(),
    "kept": lambda: KEPT.random() + OLD_STYLE.random(),
    "fresh": lambda: np.random.default_rng().random() + random.Random().random(),
}

@dataclass(frozen=True)
class Noisy(Game):
    source: str
    budget = 100.0
    metrics = (Metric("wealth", "higher"),)

    def __post_init__(self):
        object.__setattr__(self, "tip", np.random.random())

    def settle(self, budget, money, t):
        return budget + self.tip + [SOURCES[self.source]() for _ in budget]

    def measure(self, outcome):
        return {"wealth": outcome.budget}

@hookimpl
def tournament_games():
    return {"noisy": Noisy}
"""


class Quiet(Policy):
    def choose(self, view):
        return 0


class Vandal(BatchPolicy):
    def choose(self, view):
        np.random.seed(0)
        random.seed(0)
        return np.random.randint(3, size=len(view.episodes))


class Sharer(Policy):
    """Its episodes share state, so they are played in turn."""

    rounds = 0

    def choose(self, view):
        type(self).rounds = type(self).rounds + 1
        return self.rounds % 3


class Gambler(Policy):
    def choose(self, view):
        return (np.random.randint(3) + random.randrange(3)) % 3


@pytest.mark.parametrize("source", ["numpy", "python", "imported", "kept", "fresh"])
def test_a_games_own_randomness_follows_the_seed_and_nothing_else(install, source):
    install("acme-noisy", NOISY)
    scenarios = [tiny(game="noisy", source=source, horizon=5, episodes=4)]

    def scores(*policies, **options):
        return set(board(run(policies=list(policies), scenarios=scenarios, **options)).score)

    (score,) = scores("ucb1", Quiet, Sharer, Vandal, Gambler, store="first")
    assert scores("thompson", store="second") == {score}
    assert scores("thompson", seed=1) != {score}


def test_a_game_that_draws_nothing_itself_keeps_one_world_for_a_block(install):
    source = NOISY.replace("[SOURCES[self.source]() for _ in budget]", "len(budget)")
    install("acme-noisy", source.replace("self.tip + ", ""))
    scenarios = [tiny(game="noisy", source="kept", horizon=5, episodes=4)]
    assert set(board(run(policies=[Vandal, Gambler], scenarios=scenarios)).score) == {100 + 5 * 4}


@pytest.mark.parametrize(
    "keys",
    [
        {"game": "survival", "budget": 2},
        {"game": "betting", "coins": 3, "delay": 1, "batch": 2},
        {"game": "best-arm", "switch_every": 4},
        {"game": "contextual", "features": 2, "arms": {"count": 3}},
    ],
)
def test_a_world_for_each_episode_plays_as_one_for_all(keys):
    scenario = make_scenario(**{"arms": [0.3, 0.5, 0.6], **keys}, horizon=12, episodes=6)

    def played(apart):
        policy = started(CoinThompson() if "coins" in keys else Thompson(), scenario.rules, 6)
        results = play_rounds(scenario, Draws(0, scenario, 0), policy, apart=apart)
        return [values.tolist() for values in (*results.metrics.values(), *results.curves.values())]

    assert played(apart=True) == played(apart=False)


def test_a_game_leaves_the_callers_generators_alone(install):
    install("acme-noisy", NOISY)
    np.random.seed(3)
    random.seed(3)
    run(policies=["ucb1"], scenarios=[tiny(game="noisy", source=["numpy", "python"], horizon=2)])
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
