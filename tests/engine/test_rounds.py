"""The round loop gives the same numbers in step and in turn."""

import numpy as np
import pytest

from direct import LADDER, MAGB, make_scenario, started
from tournament import BatchPolicy
from tournament.engine.draws import Draws
from tournament.engine.rounds import play_rounds


class Wanderer(BatchPolicy):
    """Its moves depend on all that it is shown of an episode, and on nothing else."""

    def start(self):
        self.calls = []

    def choose(self, view):
        self.calls.append((view.episodes.tolist(), view.t))
        mixed = 7 * view.episodes + view.t + (1000 * view.totals.max(axis=1)).astype(int)
        if self.rules.coins == 1:
            return mixed % self.rules.n_arms
        bets, rows = np.zeros_like(view.pulls), np.arange(len(mixed))
        for coin in range(self.rules.coins):
            bets[rows, (mixed + coin) % self.rules.n_arms] += 1
        return bets


def both_ways(scenario):
    for in_turn in (False, True):
        policy = started(Wanderer(), scenario.rules, scenario.episodes)
        yield policy, play_rounds(scenario, Draws(0, scenario, 0), policy, in_turn=in_turn)


@pytest.mark.parametrize(
    "scenario",
    [
        make_scenario("classic", {"count": 12, "low": 0.0, "high": 1.0}, 40, 9),
        make_scenario("survival", MAGB, 40, 9, budget=3),
        make_scenario("betting", LADDER, 40, 9, concentration=2.0, coins=3),
    ],
)
def test_playing_in_turn_gives_the_same_numbers_to_the_last_digit(scenario):
    (_, in_step), (_, in_turn) = both_ways(scenario)
    np.testing.assert_equal(vars(in_turn), vars(in_step))


def test_in_turn_a_policy_sees_one_episode_at_a_time():
    _, (policy, _) = both_ways(make_scenario("classic", LADDER, 2, 2))
    assert policy.calls == [([0], 0), ([0], 1), ([1], 0), ([1], 1)]
