"""Agreement with closed forms and with an independent scalar implementation."""

import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from direct import LADDER, MAGB, make_scenario, play
from support import board, run, tiny
from tournament import Arms, Scenario
from tournament.engine.draws import Draws
from tournament.engine.references import Oracle
from tournament.engine.rounds import play_rounds
from tournament_policies import tournament_policies
from tournament_scenarios.ceiling import oracle_survival, survival_ceiling, uniform_survival, walk

POLICIES = tournament_policies()
POLICIES["thompson"] = partial(POLICIES["thompson"], warm_up=True)


def agrees(values, mean, sd, episodes):
    error = math.hypot(sd / math.sqrt(episodes), values.std(ddof=1) / math.sqrt(len(values)))
    return abs(values.mean() - mean) <= 4 * error


@pytest.mark.parametrize(
    ("name", "alpha", "survival", "budget"),
    [
        ("empirical-means", None, (0.25964, 0.43844, 400000), (35.69819, 64.85196, 400000)),
        ("epsilon-greedy", None, (0.23538, 0.42424, 400000), (26.5674, 52.05197, 400000)),
        ("ucb1", 0.1, (0.24467, 0.42989, 400000), (32.17848, 60.90567, 400000)),
        ("ucb1", 0.5, (0.14451, 0.35161, 400000), (14.22428, 37.90903, 400000)),
        ("ucb1", None, (0.04059, 0.19735, 400000), (2.10093, 11.67995, 400000)),
        ("bayes-ucb", None, (0.065, 0.24653, 20000), (4.1647, 18.01181, 20000)),
        ("thompson", None, (0.07766, 0.26764, 100000), (5.33852, 20.62486, 100000)),
        ("gambler-ucb", 0.1, (0.25812, 0.4376, 400000), (34.30958, 62.88294, 400000)),
        ("gambler-ucb", None, (0.23472, 0.42383, 400000), (25.9135, 51.05295, 400000)),
        ("gambler-ucb", 2.0, (0.13783, 0.34472, 400000), (8.5088, 23.96291, 400000)),
        ("gambler-bayes-ucb", None, (0.20085, 0.40065, 20000), (16.1142, 35.6839, 20000)),
    ],
)
def test_the_gambler_papers_policies_match_the_reference(name, alpha, survival, budget):
    policy = partial(POLICIES[name], alpha=alpha) if alpha else POLICIES[name]
    metrics = play(policy, make_scenario("survival", MAGB, 1500, 4000, budget=10))
    assert agrees(metrics["survival"], *survival)
    assert agrees(metrics["final_budget"], *budget)


@pytest.mark.parametrize(
    ("coins", "regret"),
    [
        (1, (351.42769, 23.80023, 4000)),
        (3, (1077.55054, 28.89868, 4000)),
        (10, (2200.88161, 144.74804, 4000)),
        (100, (2572.82639, 434.29218, 4000)),
        (1000, (6426.59005, 4374.05408, 4000)),
    ],
)
def test_algorithm_1s_regret_matches_the_reference(coins, regret):
    metrics = play(
        POLICIES["betting-ucb"], make_scenario("betting", LADDER, 5000, 200, coins=coins)
    )
    assert agrees(metrics["regret"], *regret)


ALL_IN_REGRETS = {
    "ucb1": {
        1: (351.3859, 23.02416, 4000),
        3: (1055.38961, 71.41849, 4000),
        10: (3515.25988, 233.23053, 4000),
        100: (35157.13875, 2361.5268, 4000),
        1000: (350692.8, 23392.63956, 4000),
    },
    "thompson": {
        1: (57.739, 26.73881, 1000),
        3: (167.4915, 79.27005, 1000),
        10: (573.7035, 258.9003, 1000),
        100: (5620.72, 1988.16558, 1000),
        1000: (55307.7, 22202.54634, 1000),
    },
}


@pytest.mark.parametrize(("name", "played"), [("ucb1", 100), ("thompson", 3)])
def test_the_regret_of_going_all_in_matches_the_reference(name, played):
    """It is proportional to the coins, so one match serves for every number of them."""
    metrics = play(POLICIES[name], make_scenario("betting", LADDER, 5000, 200, coins=played))
    for coins, regret in ALL_IN_REGRETS[name].items():
        assert agrees(metrics["regret"] * coins / played, *regret), coins


def test_one_arm_survives_as_the_gamblers_ruin_formula_says():
    scenario = make_scenario("survival", [0.6], 600, 10000, budget=3)
    expected = 1 - (0.4 / 0.6) ** 3
    assert agrees(play(POLICIES["random"], scenario)["survival"], expected, 0, 1)
    assert walk(np.array([0.6]), 3, 600)[0] == pytest.approx(expected, abs=1e-6)


def test_a_losing_walk_lasts_budget_over_its_drift():
    assert walk(np.array([0.4]), 5, 20000)[1] == pytest.approx(5 / (1 - 2 * 0.4))


@given(st.floats(0, 1), st.integers(1, 6), st.integers(1, 30))
def test_the_hitting_time_formula_matches_stepping_through_every_round(p, budget, horizon):
    alive, rounds = np.zeros(budget + horizon + 2), 0.0
    alive[budget] = 1
    for _ in range(horizon):
        rounds += alive.sum()
        alive = p * np.roll(alive, 1) + (1 - p) * np.roll(alive, -1)
        alive[0] = 0
    assert np.ravel(walk(np.array([p]), budget, horizon)) == pytest.approx(
        [alive.sum(), rounds], abs=1e-9
    )


@pytest.mark.parametrize(
    ("budget", "ceiling"), [(5, 0.1448), (10, 0.2686), (20, 0.4655), (50, 0.7948)]
)
def test_the_ceiling_on_the_papers_arms(budget, ceiling):
    arms = Arms(10, 0.45, 0.55, MAGB)
    assert survival_ceiling(arms, budget, 1500) == pytest.approx(ceiling, abs=1e-4)


def test_the_oracle_survives_as_the_best_arm_does():
    scenario = make_scenario("survival", MAGB, 1500, 1000, budget=10)
    draws = Draws(0, scenario, 0)
    never_ruined = 1 - (0.45 / 0.55) ** 10  # ruin after round 1500 is too rare to show
    assert oracle_survival(scenario.arms, 10, 1500) == pytest.approx(never_ruined, abs=1e-5)
    survived = play_rounds(scenario, draws, Oracle(draws)).metrics["survival"]
    assert agrees(survived, never_ruined, 0, 1)


def test_uniform_play_on_drawn_means_survives_as_computed():
    scenario = make_scenario(
        "survival", {"count": 3, "low": 0.3, "high": 0.75}, 200, 20000, budget=4
    )
    assert agrees(
        play(POLICIES["random"], scenario)["survival"],
        uniform_survival(scenario.arms, 4, 200),
        0,
        1,
    )


def test_uniform_play_scores_zero_overall_in_every_game():
    drawn = {"count": 4, "low": 0.3, "high": 0.8}
    scenarios = [
        tiny("a", episodes=3000, arms=drawn, concentration=5),
        tiny("b", episodes=3000, game="betting", coins=7),
        Scenario("c", game="survival", arms=drawn, budget=3, horizon=100, episodes=3000),
    ]
    row = board(run(policies=["random"], scenarios=scenarios), "overall").loc["random"]
    assert abs(row.score) < 2 * (row.score_high - row.score)
