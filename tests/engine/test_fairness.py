"""A score depends on the seed, the scenario and the entrant's own code, and on nothing else."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from direct import make_scenario, watch
from support import GREEDY, TINY_TOML, board, cli, contents, run, tiny, write
from tournament import BatchPolicy, Policy, best_arms
from tournament.engine.draws import policy_seed

SURVIVAL = tiny(
    "survival", game="survival", budget=3, arms=[0.4, 0.5, 0.6], episodes=1200, horizon=25
)


class First(BatchPolicy):
    def choose(self, view):
        return np.zeros(len(view.episodes), int)


class Plain(Policy):
    def start(self):
        self.net = np.zeros(self.rules.n_arms)

    def choose(self, view):
        bets = np.zeros(self.rules.n_arms, int)
        bets[view.t % self.rules.n_arms] += self.rules.coins // 2
        bets[(self.net + view.means - (view.budget < 2) * view.pulls).argmax()] += (
            self.rules.coins - bets.sum()
        )
        return bets

    def update(self, arm, reward):
        self.net[arm] += 2 * reward - 1


class Twin(BatchPolicy):
    def start(self):
        self.net = np.zeros((self.n_episodes, self.rules.n_arms))

    def choose(self, view):
        bets = np.zeros(view.pulls.shape, int)
        bets[:, view.t % self.rules.n_arms] += self.rules.coins // 2
        scores = self.net[view.episodes] + view.means - (view.budget < 2)[:, None] * view.pulls
        bets[np.arange(len(bets)), scores.argmax(axis=1)] += self.rules.coins - bets.sum(axis=1)
        return bets

    def update(self, episodes, arms, rewards):
        self.net[episodes, arms] += 2 * rewards - 1


class Vandal(Plain):
    def choose(self, view):
        np.random.seed(view.t)
        np.random.random(view.t % 7)
        return super().choose(view)


def test_csvs_are_byte_identical_for_one_and_two_jobs():
    write("tiny.toml", TINY_TOML.replace("40", "1100").replace("120", "12"))
    write("mine.py", GREEDY)
    for jobs in (1, 2):
        options = "--scenario tiny.toml --policy thompson --policy random --seed 5"
        cli(
            "run", "mine.py", *options.split(), "--jobs", jobs, "--out", jobs, "--store", f"s{jobs}"
        )
    assert len(contents("1", "*.csv")) == 2
    assert contents("1") == contents("2")


def test_the_roster_and_its_order_change_nobodys_score():
    fields = [["thompson"], ["random", "thompson", "ucb1"], ["ucb1", "exp3", "thompson"]]
    runs = [
        run(policies=f, scenarios=[tiny(), SURVIVAL], store=f"s{i}") for i, f in enumerate(fields)
    ]
    for name in ("tiny", "survival", "overall"):
        rows = [board(r, name).loc["thompson", ["score", "score_low"]].tolist() for r in runs]
        assert rows[0] == rows[1] == rows[2]


def test_a_name_changes_nothing_and_exact_ties_share_a_rank():
    table = run(policies=["epsilon-greedy", "epsilon-greedy:epsilon=0.1", "random"])["tiny"]
    assert table["rank"].tolist() == [1, 1, 3]


def test_always_arm_zero_scores_as_a_random_arm_would():
    regrets = run(policies=[First], scenarios=[tiny(episodes=3000)]).episodes()["regret"]
    counts = regrets.round().value_counts()
    assert sorted(counts.index) == [0, 36, 72]
    assert stats.chisquare(counts).pvalue > 1e-4


def test_twins_agree_and_the_global_generator_changes_no_reward():
    scenarios = [tiny(game="betting", coins=5, concentration=3, horizon=40), SURVIVAL]
    episodes = run(policies=[Plain, Twin, Vandal], scenarios=scenarios).episodes()
    plain, twin, vandal = (
        episodes[episodes.policy == name].drop(columns="policy").reset_index(drop=True)
        for name in ("Plain", "Twin", "Vandal")
    )
    assert set(plain.status) == {"ok"}
    assert plain.equals(twin)
    assert plain.equals(vandal)


def test_a_run_leaves_the_callers_global_generators_alone():
    np.random.seed(3)
    random.seed(3)
    run(policies=[Vandal])
    assert np.random.random() == np.random.RandomState(3).random()
    assert random.random() == random.Random(3).random()


@given(st.permutations([0, 0, 0, 1, 1, 2, 2, 2]), st.sampled_from([None, 2.0]))
def test_the_nth_pull_of_an_arm_is_the_same_in_any_order(order, concentration):
    scenario = make_scenario("classic", [0.3, 0.5, 0.7], 8, 30, concentration)

    def rewards(arms):
        seen = {0: [], 1: [], 2: []}
        for arm, drawn in zip(arms, watch(scenario, arms, seed=1).rewards, strict=True):
            seen[arm].append(drawn.tolist())
        return seen

    assert rewards(order) == rewards(sorted(order))


def test_beta_rewards_have_the_stated_distribution_and_no_serial_correlation():
    rewards = watch(make_scenario("classic", [0.3], 20, 1000, concentration=10)).rewards
    assert stats.kstest(rewards.ravel(), stats.beta(3, 7).cdf).pvalue > 1e-4
    assert abs(np.corrcoef(rewards[1:].ravel(), rewards[:-1].ravel())[0, 1]) < 4 / np.sqrt(19000)


def test_blocks_and_seeds_get_different_draws_and_a_short_block_is_a_prefix():
    drawn = {"count": 3, "low": 0.0, "high": 1.0}
    full, short = (make_scenario("classic", drawn, 5, n) for n in (2000, 10))
    means = watch(full).means[0]
    assert (means[:10] == watch(short).means[0]).all()
    assert not np.isin(means, [watch(full, block=1).means, watch(full, seed=1).means]).any()
    assert len({policy_seed(seed, full, block) for seed in (0, 1) for block in (0, 1)}) == 4


def test_the_default_seed_is_secret_and_is_kept_by_its_store():
    first, again, other = (run(policies=["ucb1"], seed=None, store=s).run.seed for s in "aab")
    assert first == again != other
    assert max(first, other).bit_length() > 110


@given(st.lists(st.sampled_from([-np.inf, 0.0, 1.0, np.inf]), min_size=1, max_size=6))
def test_ties_are_broken_uniformly(scores):
    picks = best_arms(np.tile(scores, (3000, 1)), np.random.default_rng(0))
    tied = np.flatnonzero(np.array(scores) == max(scores))
    assert set(picks) == set(tied)
    assert np.bincount(picks)[tied] == pytest.approx(3000 / len(tied), abs=4 * np.sqrt(3000 / 4))
