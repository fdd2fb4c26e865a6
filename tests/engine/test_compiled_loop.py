"""The compiled loop gives the numbers of the Python loop, and leaves to it whatever is unusual."""

import math
from dataclasses import dataclass
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from direct import LADDER, MAGB, make_scenario, started
from support import board, run, tiny, write
from tournament import FormulaPolicy, KernelPlan, KernelPolicy, Rules, compiled, formula
from tournament.engine import at_once
from tournament.engine.draws import Draws
from tournament.engine.episodes import Episodes
from tournament.engine.rounds import play_rounds
from tournament.records.failure import MatchFailed
from tournament_policies import tournament_policies

POLICIES = tournament_policies()
IN_THE_LOOP = [name for name, cls in POLICIES.items() if issubclass(cls, KernelPolicy)]
SURVIVAL = Rules("survival", 2, 100, budget=5)
WORLDS = [
    ("classic", LADDER, {}),
    ("classic", [0.2, {"mean": 0.5, "sd": 3}, 0.6], {"rewards": "gaussian"}),
    ("classic", [1, 2, 3], {"rewards": "poisson"}),
    ("survival", MAGB, {"budget": 4}),
    ("survival", [0.4, 0.5, 0.7], {"budget": 15}),
    ("betting", [0.0, 0.5, 0.5, 1.0], {"coins": 3}),
    ("best-arm", LADDER, {}),
]


@pytest.fixture
def python_rounds(monkeypatch):
    """Grows by one for each round that the Python loop plays in one call."""
    rounds, play = [], Episodes.play_at_once
    monkeypatch.setattr(Episodes, "play_at_once", lambda *given: rounds.append(1) or play(*given))
    return rounds


def played(cls, scenario, observer=None, seed=0):
    policy = started(cls(), scenario.rules, scenario.episodes, seed)
    return vars(play_rounds(scenario, Draws(seed, scenario, 0), policy, observer))


def assert_both_loops_agree(cls, scenario, seed=0):
    unhindered = played(cls, scenario, seed=seed)
    with step_by_step():
        np.testing.assert_equal(unhindered, played(cls, scenario, seed=seed))


def step_by_step():
    """Makes the Python loop take each step by itself, as it does in a world with hooks."""
    never = property(lambda _: False, lambda *_: None)
    return mock.patch.object(Episodes, "uninterrupted", never, create=True)


@pytest.mark.parametrize("name", ["ucb1", "betting-ucb"])
def test_an_observer_sees_the_same_rounds_however_they_are_played(name):
    def seen(scenario):
        rounds = []
        results = played(POLICIES[name], scenario, lambda *shown: rounds.append(shown))
        return rounds, results

    for game, arms, keys in WORLDS:
        scenario = make_scenario(game, arms, 60, 21, **keys)
        in_one_call = seen(scenario)
        with step_by_step():
            np.testing.assert_equal(in_one_call, seen(scenario))
        assert in_one_call[0]


@pytest.mark.parametrize("name", IN_THE_LOOP)
def test_a_built_in_has_the_same_numbers_in_both_loops(name, python_rounds):
    for game, arms, keys in WORLDS:
        scenario = make_scenario(game, arms, 200, 21, **keys)
        if POLICIES[name].accepts(scenario.rules):
            python_rounds.clear()
            assert_both_loops_agree(POLICIES[name], scenario)
            splits = game == "betting" and name in ("betting-ucb", "scout")
            assert len(python_rounds) == 200 * splits


@settings(max_examples=25)
@given(
    st.sampled_from([name for name in IN_THE_LOOP if POLICIES[name].accepts(SURVIVAL)]),
    st.lists(st.floats(0.3, 0.8), min_size=1, max_size=12),
    st.tuples(st.integers(1, 250), st.integers(1, 70)),
    st.integers(1, 9),
)
def test_both_loops_agree_whenever_episodes_end(name, means, size, budget):
    scenario = make_scenario("survival", means, *size, budget=budget)
    assert_both_loops_agree(POLICIES[name], scenario, seed=budget)


class Wary(FormulaPolicy):
    @formula
    def score(mean, pulls, budget, t, fails_at):
        if t == fails_at:
            raise ValueError("too late")
        return mean + math.sqrt(math.log(budget) / pulls) if t != -fails_at else math.nan

    fails_at = 0


def test_a_users_formula_is_played_without_python(python_rounds):
    assert_both_loops_agree(Wary, make_scenario("survival", MAGB, 200, 50, budget=5))
    assert not python_rounds
    assert not run(policies=[Wary, "ucb1"], scenarios=[tiny(game="survival", budget=5)]).failures
    assert not python_rounds


@pytest.mark.parametrize(("round_", "says"), [(70, "too late"), (-70, "NaN")])
def test_a_fault_in_a_stretch_is_reported_with_its_round(round_, says):
    faulty = type("Faulty", (Wary,), {"fails_at": round_})
    results = run(policies=[faulty], scenarios=[tiny(game="survival", budget=5)])
    (failure,) = results.failures.values()
    assert says in failure.reason
    assert "round 71" in failure.reason


@pytest.mark.parametrize("method", ["choose", "index", "update"])
def test_a_method_of_ones_own_is_still_called(method, python_rounds):
    def own(self, *given):
        return getattr(POLICIES["thompson"], method)(self, *given)

    played(
        type("Mine", (POLICIES["thompson"],), {method: own}), make_scenario("classic", MAGB, 30, 3)
    )
    assert len(python_rounds) == 30


def test_a_field_may_change_between_rounds():
    @dataclass
    class Cooling(POLICIES["epsilon-greedy"]):
        epsilon: float = 1.0

        def update(self, episodes, arms, rewards):
            self.epsilon *= 0.5

    assert played(Cooling, make_scenario("classic", [0, 1], 500, 20))["metrics"]["regret"].max() < 9


def test_a_kernel_that_fails_while_learning_is_not_passed_over():
    @compiled
    def score(t, block):
        pass

    @compiled
    def learn(block, rows, arms, rewards):
        raise ValueError("cannot learn")

    class Slow(KernelPolicy):
        def kernel_plan(self):
            return KernelPlan(score, learn=learn)

    with pytest.raises(MatchFailed) as failed:
        played(Slow, make_scenario("classic", LADDER, 30, 3))
    assert "cannot learn" in failed.value.failure.reason


def test_a_kernel_that_picks_an_arm_that_is_not_there_makes_an_invalid_move():
    @compiled
    def pick(t, block):
        block.has_picked[0], block.arms[-1] = True, t

    class Stray(KernelPolicy):
        warm_up = False

        def kernel_plan(self):
            return KernelPlan(pick)

    with pytest.raises(MatchFailed) as failed:
        played(Stray, make_scenario("classic", LADDER, 30, 3))
    assert failed.value.failure.status == "invalid"
    assert "round 11" in failed.value.failure.reason


def test_python_gets_a_turn_for_ctrl_c_after_a_bounded_amount_of_work(monkeypatch):
    rounds, call = [], at_once.play_stretch

    def interrupt(*given):
        rounds.append(given[-1] - given[-2])
        if len(rounds) == 30:
            raise KeyboardInterrupt
        return call(*given)

    monkeypatch.setattr(at_once, "play_stretch", interrupt)
    with pytest.raises(KeyboardInterrupt):
        played(POLICIES["ucb1"], make_scenario("classic", LADDER, 10**6, 1000))
    assert max(rounds) * 1000 * len(LADDER) < 5_000_000


OPTIMIST = """
import math
from dataclasses import dataclass
from tournament import FormulaPolicy, formula

@dataclass
class Optimist(FormulaPolicy):
    alpha: float = 2.0

    @formula
    def score(mean, pulls, t, alpha):
        return mean + math.sqrt(alpha * math.log(t) / pulls)
"""


def test_a_formula_scores_the_same_as_a_file_as_a_class_and_built_in():
    exec(OPTIMIST, names := {"__name__": __name__})
    scenarios = [tiny(), tiny("ruin", game="survival", budget=2)]
    results = run(
        write("mine.py", OPTIMIST), policies=[names["Optimist"], "ucb1"], scenarios=scenarios
    )
    assert board(results).score.nunique(dropna=False) == 1
    assert len(board(results)) == 3
    assert (
        len(board(results, "ruin").drop("ucb1")[["score", "final_budget"]].drop_duplicates()) == 1
    )
