"""The round loop gives the same numbers in step and in turn."""

from dataclasses import dataclass

import numpy as np
import pytest

from direct import LADDER, MAGB, make_scenario, started
from tournament import BatchPolicy, Game, Metric
from tournament.engine.draws import Draws
from tournament.engine.episodes import Episodes
from tournament.engine.rounds import play_rounds


class Wanderer(BatchPolicy):
    """Its moves depend on all that it is shown of an episode, and on nothing else."""

    def start(self):
        self.calls = []

    def choose(self, view):
        self.calls.append((view.episodes.tolist(), view.t))
        mixed = 7 * view.episodes + view.t + (1000 * view.totals.max(axis=1)).astype(int)
        if view.context is not None:
            mixed += (1000 * view.context.reshape(len(mixed), -1)[:, -1]).astype(int)
        if self.rules.coins == 1:
            return mixed % self.rules.n_arms
        bets, rows = np.zeros_like(view.pulls), np.arange(len(mixed))
        for coin in range(self.rules.coins):
            bets[rows, (mixed + coin) % self.rules.n_arms] += 1
        return bets

    def recommend(self, view):
        return view.means.argmax(axis=1)


def both_ways(scenario):
    for in_turn in (False, True):
        policy = started(Wanderer(), scenario.rules, scenario.episodes)
        yield policy, play_rounds(scenario, Draws(0, scenario, 0), policy, in_turn=in_turn)


@dataclass(frozen=True)
class Stormy(Game):
    """Uses every hook, and its episodes end while the world moves and rewards are on their way."""

    budget = 4.0
    payoffs = (-0.5, 0.5)
    metrics = (
        Metric("days", "higher", curve=True),
        Metric("gap", "lower", curve=True),
        Metric("regret", "lower"),
    )

    def before_round(self, world):
        world.context = world.luck.normal(2)
        world.means = world.base * world.luck.uniform(1)

    def seen_after(self, world, pulls, due):
        return due + (4 * pulls.uniform).astype(int)

    def after_pulls(self, world, pulls):
        world.base[pulls.episodes, pulls.arms] *= 0.9

    def measure(self, outcome):
        return {"days": outcome.rounds, "gap": outcome.gaps.sum(axis=1), "regret": outcome.regret}


MIXED = [0.3, {"values": [0, 0.4, 1], "chances": [0.2, 0.5, 0.3]}, 0.6]
NORMAL = {"count": 12, "normal": [0, 1]}


@pytest.mark.parametrize(
    ("game", "arms", "keys"),
    [
        ("classic", {"count": 12}, {}),
        ("classic", NORMAL, {"rewards": "gaussian", "drift": 0.1, "delay": 3}),
        ("classic", {"count": 9, "beta": [1, 8]}, {"switch_every": 7, "batch": 4}),
        ("classic", [1, 3, 200], {"rewards": "poisson", "drift": 0.5}),
        ("survival", MAGB, {"budget": 3}),
        ("survival", MIXED, {"budget": 2, "switch_every": 5}),
        ("betting", LADDER, {"concentration": 2.0, "coins": 3, "delay": 1, "batch": 3}),
        ("multi-play", LADDER, {"plays": 3, "drift": 0.05}),
        ("best-arm", NORMAL, {"rewards": "gaussian", "delay": 2}),
        ("contextual", NORMAL, {"rewards": "gaussian", "features": 9, "switch_every": 9}),
        (Stormy, LADDER, {}),
    ],
)
def test_playing_in_turn_gives_the_same_numbers_to_the_last_digit(game, arms, keys):
    scenario = make_scenario(game, arms, 40, 9, **keys)
    (_, in_step), (_, in_turn) = both_ways(scenario)
    np.testing.assert_equal(vars(in_turn), vars(in_step))


def test_in_turn_a_policy_sees_one_episode_at_a_time():
    _, (policy, _) = both_ways(make_scenario("classic", LADDER, 2, 2))
    assert policy.calls == [([0], 0), ([0], 1), ([1], 0), ([1], 1)]


@pytest.mark.parametrize(
    ("game", "keys"),
    [
        ("classic", {}),
        ("survival", {"budget": 3}),
        ("betting", {"coins": 3}),
        ("classic", {"rewards": "gaussian", "sd": 2}),
        ("classic", {"rewards": "poisson"}),
    ],
)
def test_a_round_in_one_call_gives_the_same_numbers_as_its_steps(game, keys):
    scenario = make_scenario(game, MAGB, 40, 9, **keys)
    assert Episodes(scenario, Draws(0, scenario, 0), 0, True).uninterrupted
    at_once, watched = (
        play_rounds(scenario, Draws(0, scenario, 0), started(Wanderer(), scenario.rules, 9), each)
        for each in (None, lambda *_: None)
    )
    np.testing.assert_equal(vars(at_once), vars(watched))
