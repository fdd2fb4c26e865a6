"""Code for another interface gets the values that it means, or a message that asks for them."""

import re

import pytest

from support import board, run, tiny, write
from tournament import InputError, Rules
from tournament.entrants.arguments import construct, takes_batches, teller
from tournament.records.failure import MatchFailed

RULES = Rules("classic", 3, 99)
SMALL = [tiny(horizon=30, episodes=4)]


def taking(parameters):
    return eval(f"lambda {parameters}: tuple(locals().values())")


@pytest.mark.parametrize(
    ("parameters", "given"),
    [
        ("num_arms, horizon", (3, 99)),
        ("horizon, num_arms", (99, 3)),
        ("T, K", (99, 3)),
        ("n, h", (3, 99)),
        ("arms, _horizon", (3, 99)),
        ("k, _", (3, None)),
        ("k", (3,)),
        ("num_arms, *rest", (3, (99,))),
        ("num_arms, c=2, *rest", (3, 2, ())),
        ("*sizes, c=2, **more", (2, (3, 99), {})),
        ("c=0.5, **sizes", (0.5, {"num_arms": 3, "horizon": 99})),
        ("num_arms, **more", (3, {})),
        ("n_options, iterations", (3, 99)),
        ("nA, T_max", (3, 99)),
        ("n=2, game_horizon=1000", (3, 99)),
        ("K, T, max_steps=30, n_slots=4", (3, 99, 30, 4)),
        ("num_arms, rounds=5", (3, 5)),
        ("*sizes", ((3, 99),)),
        ("**sizes", ({"num_arms": 3, "horizon": 99},)),
        ("num_arms, T=2.0", (3, 2.0)),
        ("num_arms, T=1000", (3, 99)),
        ("num_arms, horizon, k=2", (3, 99, 2)),
        ("num_arms, window_horizon=100, batch_size=32", (3, 100, 32)),
        ("n_arms, c=2, horizon=10", (3, 2, 99)),
        ("epsilon=0.1, slots=10", (0.1, 3)),
        ("d=3", (3,)),
        ("num_arms, /, *, horizon", (3, 99)),
        ("", ()),
    ],
)
def test_a_constructor_gets_the_sizes_that_it_names(parameters, given):
    assert construct(taking(parameters), RULES) == given


@pytest.mark.parametrize(
    "parameters",
    [
        "num_arms, epsilon",
        "epsilon",
        "num_arms, k",
        "k, n",
        "num_arms, horizon, c",
        "k, m",
        "k, T, b",
    ],
)
def test_a_tuning_parameter_is_never_filled_by_position(parameters):
    with pytest.raises(MatchFailed, match=f"needs a value for `{parameters.split()[-1]}`"):
        construct(taking(parameters), RULES)


def test_a_default_never_stands_in_for_the_number_of_arms():
    with pytest.raises(MatchFailed, match="If `d` is, call it num_arms"):
        construct(taking("d=2, horizon=100"), RULES)


def test_only_the_courses_call_has_a_horizon_to_pass_on():
    assert construct(taking("nbArms, *rest"), RULES, course=False) == (3, ())


def test_a_batch_size_is_told_from_a_tuning_parameter():
    assert construct(taking("k, T, b"), RULES, batched=True) == (3, 99, 1)
    assert takes_batches(taking("k, T, batch_size"), taking("self, reward"))
    assert not takes_batches(taking("k, T, batch_size=32"), taking("self, reward"))


def test_the_value_that_the_message_asks_for_makes_it_play():
    write(
        "a.py",
        """
        class Fixed:
            def __init__(self, num_arms, share): self.arm = int(share * num_arms)
            def give_pull(self): return self.arm
            def get_reward(self, arm_index, reward): pass
        """,
    )
    value = re.search(r"PATH(:\S+)\.", run("a.py").failures["tiny", "a"].reason)[1]
    assert run(f"a.py{value}", scenarios=SMALL).failures == {}


@pytest.mark.parametrize(
    "parameters",
    ["arm, reward", "reward, arm", "r, a", "x, r", "i, x", "i, arm_reward", "x, bandit_output"],
)
def test_get_reward_gets_its_arm_and_reward_whatever_it_calls_them(parameters):
    arm = min(parameters.split(", "), key=lambda name: ["arm", "a", "i", "x", name].index(name))
    assert teller(eval(f"lambda {parameters}: {arm}"))(2, 1) == 2
    assert teller(taking("reward, window=5"))(2, 1) == (1, 5)


BATCHED = """
import numpy as np
class Batched:
    def __init__(self, num_arms, horizon, batch_size):
        self.size, self.seen = batch_size, np.ones((num_arms, 2))
    def give_pull(self):
        best = (self.seen[:, 1] / self.seen.sum(1)).argmax()
        return {answer}
    def get_reward(self, arm_rewards):
        assert sum(map(len, arm_rewards.values())) == self.size
        for arm in {arms}:
            np.add.at(self.seen[arm], arm_rewards[arm], 1)
"""
TWIN = """
from tournament import Policy
class Twin(Policy):
    def choose(self, view):
        return ((view.totals + 1) / (view.pulls + 2)).argmax()
"""


@pytest.mark.parametrize("delay", [0, 7])
def test_the_courses_batches_play_like_their_native_twin(delay):
    write("twin.py", TWIN)
    write("one.py", BATCHED.format(answer="[best], [self.size]", arms="arm_rewards"))
    every = "range(3), (np.arange(3) == best) * self.size"
    write("zeros.py", BATCHED.format(answer=every, arms="range(3)"))
    scenario = tiny(batch=5, delay=delay, horizon=43, episodes=6)
    results = run("one.py", "zeros.py", *["twin.py"] * (not delay), scenarios=[scenario])
    assert results.failures == {}
    assert board(results).score.nunique() == 1


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("[0, 1], [self.size, 1]", "wrong size: its counts add up to 6, and batch_size is 5"),
        ("[0], [self.size - 1]", "wrong size: its counts add up to 4"),
        ("[0, 1], [self.size + 1, -1]", "Return two lists"),
        ("best", "Return two lists"),
        ("[0, 3], [self.size, 0]", "chose arm 3"),
    ],
)
def test_a_wrong_batch_is_an_invalid_move(answer, words):
    write("a.py", BATCHED.format(answer=answer, arms="[]"))
    failure = run("a.py", scenarios=[tiny("b", batch=5)]).failures["b", "a"]
    assert (failure.status, words in failure.reason) == ("invalid", True), failure.reason


AGENT = """
from base import Base
class Agent(Base):
    def {ask}(self):
        return max(range(3), key=lambda a: self.seen[a][1] / sum(self.seen[a]))
    def count_of(self, arm):
        return sum(self.seen[arm])
"""
BASE = """
class Base:
    def __init__(self, n_arms):
        self.seen = [[1, 1] for _ in range(n_arms)]
    def fit(self, {told}):
        self.seen[{0}][{1}] += 1
"""


@pytest.mark.parametrize(
    ("ask", "told", "blank"),
    [
        ("get_action", "action, reward", None),
        ("get_action", "x, y", "fit(arm, reward)"),
        ("best", "action, reward", "best()"),
    ],
)
def test_a_suggested_adapter_learns_from_whole_rewards_or_cannot_run(ask, told, blank):
    write("work/agent.py", AGENT.format(ask=ask))
    write("work/base.py", BASE.format(*told.split(", "), told=told))
    options = {"entry": "agent.py:Agent", "scenarios": SMALL}
    adapter = run("work", **options).failures["tiny", "work"].reason.partition("\n\n")[2]
    assert ("<fill in" in adapter) == bool(blank)
    if blank:
        with pytest.raises(InputError, match="still has a blank"):
            run("work", adapter=write("adapter.py", adapter), **options)
    write("adapter.py", re.sub("<fill in.*>", blank or "", adapter))
    twin = board(run(write("twin.py", TWIN), scenarios=SMALL)).score["twin"]
    assert board(run("work", adapter="adapter.py", **options)).score["work"] == twin


def test_an_adapter_that_would_fail_legal_batches_is_refused_before_play():
    write("a.py", BATCHED.format(answer="[0, 1], [self.size, 0]", arms="[0, 1]"))
    adapter = """
        class Batches(Adapter):
            def choose(self, view):
                self.plan = np.repeat(*self.agent.give_pull())
            def update(self, arm, reward):
                self.agent.get_reward({a: self.seen[self.plan == a] for a in self.plan})
        """
    with pytest.raises(InputError, match=r"with no pulls.*without an adapter"):
        run("a.py", adapter=write("adapter.py", adapter))
