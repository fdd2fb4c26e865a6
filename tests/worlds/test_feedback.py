"""No reward arrives earlier or later than `delay` and `batch` say, in any form of policy."""

import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from direct import make_scenario, play, watch
from support import board, run, tiny, write
from tournament import BatchPolicy, IndexPolicy
from tournament.entrants.playing.ways import Way
from tournament.scheduling import launch

# With delay 2 and batch 3, the rewards seen after 0, 1, 2, ... rounds. Worked out by hand.
LATE = {"arms": [1.0, 1.0], "delay": 2, "batch": 3, "horizon": 12, "episodes": 5}
COMMON = """
import numpy as np
from tournament import BatchPolicy, IndexPolicy, Policy
SEEN = [0, 0, 0, 1, 1, 1, 4, 4, 4, 7, 7, 7, 10]
"""
FORMS = {
    "plain": """
class Entry(Policy):
    def start(self):
        assert (self.rules.delay, self.rules.batch) == (2, 3)
        self.told = []
    def choose(self, view):
        assert self.told == [t % 2 for t in range(SEEN[view.t])]
        assert view.pulls.sum() == view.totals.sum() == SEEN[view.t]
        return view.t % 2
    def update(self, arm, reward):
        self.told.append(arm)
    recommend = choose
""",
    "batch": """
class Entry(BatchPolicy):
    def start(self):
        self.told = np.zeros((self.n_episodes, 2))
    def choose(self, view):
        assert (self.told == view.pulls).all() and (view.totals.sum(axis=1) == SEEN[view.t]).all()
        return np.full(len(view.episodes), view.t % 2)
    def update(self, episodes, arms, rewards):
        self.told[episodes, arms] += rewards
    recommend = choose
""",
    "index": """
class Entry(IndexPolicy):
    def index(self, view):
        assert (view.pulls.sum(axis=1) == SEEN[view.t]).all()
        return view.means + 1 / view.pulls
""",
    "course": """
class Entry:
    def __init__(self, num_arms, horizon):
        self.t = self.told = 0
    def give_pull(self):
        assert self.told == SEEN[self.t]
        self.t += 1
        return self.t % 2
    def get_reward(self, arm_index, reward):
        self.told += reward
""",
    "smpybandits": """
class Entry:
    def __init__(self, nbArms):
        self.t = self.told = 0
    def choice(self):
        assert self.told == SEEN[self.t]
        self.t += 1
        return self.t % 2
    def getReward(self, arm, reward):
        self.told += reward
""",
}


@pytest.mark.parametrize("form", FORMS)
def test_rewards_arrive_on_time_in_this_process_and_in_the_sandbox(form):
    path = write("entry.py", COMMON + FORMS[form])
    scenarios = [tiny(game="best-arm", **LATE), tiny("sooner", **LATE | {"delay": 1})]
    results = run(path, policies=[runpy.run_path(path)["Entry"]], scenarios=scenarios)
    assert board(results).status.tolist() == ["ok", "ok"], results.failures
    assert board(results, "sooner").status.tolist() == ["error", "error"]


def test_rewards_arrive_on_time_when_episodes_are_played_in_turn(monkeypatch):
    monkeypatch.setattr(launch, "WAYS", [Way.IN_TURN])
    path = write("entry.py", COMMON + FORMS["plain"])
    results = run(path, scenarios=[tiny(game="best-arm", **LATE)])
    assert board(results).status.tolist() == ["ok"], results.failures


@given(st.integers(0, 7), st.integers(1, 7))
def test_each_reward_arrives_with_the_first_batch_after_its_delay(delay, batch):
    scenario = make_scenario("classic", [0.5], 15, 2, concentration=2, delay=delay, batch=batch)
    arrivals = []

    class Diary(BatchPolicy):
        def choose(self, view):
            self.round = view.t + 1
            return [0, 0]

        def update(self, episodes, arms, rewards):
            arrivals.append((self.round, rewards.tolist()))

    play(Diary, scenario)
    expected = [
        (next(end for end in range(batch, 99, batch) if end >= t + delay), rewards.tolist())
        for t, rewards in enumerate(watch(scenario).rewards, 1)
    ]
    assert arrivals == [(t, rewards) for t, rewards in expected if t <= 15]


WHOLE_BATCHES = """
class AlgorithmBatched:
    def __init__(self, num_arms, horizon, batch_size):
        self.plan, self.asked, self.told = ([0, 1], [2, batch_size - 2]), 0, 0
    def give_pull(self):
        assert self.asked == self.told
        self.asked += 1
        return self.plan
    def get_reward(self, arm_rewards):
        assert {arm: len(rewards) for arm, rewards in arm_rewards.items()} == dict(zip(*self.plan))
        self.told += 1
        self.plan = [max(arm_rewards, key=lambda arm: arm_rewards[arm].mean())], [4]
"""


def test_a_class_that_names_whole_batches_hears_each_before_it_names_the_next():
    results = run(
        write("task2.py", WHOLE_BATCHES),
        entry="task2.py:AlgorithmBatched",
        scenarios=[tiny(arms=[0, 1], batch=4, horizon=20, episodes=6)],
    )
    assert board(results).score.tolist() == [2], results.failures  # only in the first batch


class Greedy(IndexPolicy):
    def index(self, view):
        return view.totals / view.pulls


def test_an_index_policy_takes_turns_until_every_arm_has_answered():
    scenario = make_scenario("classic", [0, 0, 1], 40, 20, delay=6)
    assert (play(Greedy, scenario)["regret"] == 6).all()  # two thirds of the first 3 + 6 rounds


def test_an_index_policy_plays_its_best_arms_in_multi_play():
    scenario = make_scenario("multi-play", [0, 0, 1, 1], 40, 20, plays=2)
    assert (play(Greedy, scenario)["regret"] == 2).all()  # each losing arm once


def test_stacked_coins_are_an_invalid_move_in_multi_play():
    class Stacker(BatchPolicy):
        def choose(self, view):
            return np.tile([0, 2, 0], (len(view.episodes), 1))

    results = run(policies=[Stacker], scenarios=[tiny(game="multi-play", plays=2)])
    (failure,) = results.failures.values()
    assert failure.status == "invalid"
    assert "2 coins on arm 1 in round 1" in failure.reason


SEES_AND_SAYS = """
from tournament import Policy

class Entry(Policy):
    def choose(self, view):
        assert not view.context.flags.writeable
        return (view.context[:, 0] * view.means.sum()).argmax()
"""


def test_a_context_is_the_same_in_the_sandbox():
    path = write("entry.py", SEES_AND_SAYS)
    keys = {"game": "contextual", "arms": {"count": 3}, "features": 2, "horizon": 20}
    results = run(path, policies=[runpy.run_path(path)["Entry"]], scenarios=[tiny(**keys)])
    first, second = board(results).score
    assert first == second > 0


@pytest.mark.parametrize("answer", ["3", "0.5", "None"])
def test_a_recommendation_must_be_an_arm(answer):
    code = f"{COMMON}class Entry(Policy): choose, recommend = lambda *_: 0, lambda *_: {answer}"
    results = run(write("entry.py", code), scenarios=[tiny(game="best-arm", horizon=3, episodes=2)])
    (failure,) = results.failures.values()
    assert (failure.status, failure.reason.split()[0]) == ("invalid", "recommended")
