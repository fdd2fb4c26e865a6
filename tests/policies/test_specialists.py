"""The baselines for changing arms, listed rewards and the best arm, against plain versions."""

import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, stats
from scipy.special import rel_entr

from direct import catalog, make_scenario, play, started, view_of
from tournament import Rules
from tournament.catalog.scenarios import choose_scenarios
from tournament_policies import tournament_policies
from tournament_policies.numerics.change_points import has_changed, new_hulls

POLICIES = tournament_policies()
CLASSIC = Rules("classic", 2, 100)
GAUSSIAN = Rules("classic", 2, 100, reward_range=(-math.inf, math.inf))
ROWS = 4000
FOUR_ERRORS = 4 * 0.5 / math.sqrt(ROWS)


def kl(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def taught(name, history, rules=CLASSIC, rows=1, **parameters):
    """A policy that has been told these arms and rewards, and the view that goes with them."""
    policy = started(POLICIES[name](**parameters), rules, rows)
    pulls, totals = np.zeros(rules.n_arms, int), np.zeros(rules.n_arms)
    for arm, reward in history:
        policy.update(np.arange(rows), np.full(rows, arm), np.full(rows, float(reward)))
        pulls[arm] += 1
        totals[arm] += reward
    return policy, view_of(pulls, totals, rows=rows)


def index(*given, **parameters):
    policy, view = taught(*given, **parameters)
    return policy.index(view)[0]


def share_of_first(name, history, rules=CLASSIC, **parameters):
    policy, view = taught(name, history, rules, ROWS, **parameters)
    return np.mean(policy.choose(view) == 0)


def shipped(name, episodes):
    return choose_scenarios(catalog(), [name], episodes)[0]


def best_split(rewards):
    n, sums = len(rewards), np.cumsum(rewards)
    s, mean = np.arange(1, n), sums[-1] / n
    after = ((sums[-1] - sums[:-1]) / (n - s)).clip(0, 1)
    return max(s * kl(sums[:-1] / s, mean) + (n - s) * kl(after, mean), default=0)


@settings(max_examples=40, deadline=None)
@given(st.lists(st.sampled_from([0.0, 0.25, 0.5, 1.0]), max_size=60))
def test_the_hull_holds_the_best_of_all_splits(rewards):
    below, above = new_hulls(2, 1)[:, 0]
    for n in range(1, len(rewards) + 1):
        ratio, total = best_split(rewards[:n]), sum(rewards[:n])
        assert has_changed(below, total, float(n), max(ratio - 1e-6, 1e-7)) == (ratio > 1e-7)
        assert not has_changed(above, total, float(n), ratio + 1e-6)


def test_a_hull_with_too_many_corners_stays_in_its_place():
    hulls, rewards = new_hulls(1, 3), np.linspace(0, 1, 200)
    found = [has_changed(hulls[0, 1], s, n + 1.0, 10.0) for n, s in enumerate(rewards.cumsum())]
    assert found[-1]
    assert not hulls[0, [0, 2]].any()


@pytest.mark.parametrize("local", [True, False])
def test_glr_klucb_plays_as_a_plain_version_would(local):
    def bound(rewards, level):
        mean, n = np.mean(rewards or 0), len(rewards)
        if not n or n * kl(mean, 1 - 1e-12) <= level:
            return 1 if n else math.inf
        return optimize.brentq(lambda q: n * kl(mean, q) - level, mean, 1 - 1e-12)

    policy, _ = taught("glr-klucb", [], Rules("classic", 3, 400), explore=0, local=local)
    rng, seen, restarts = np.random.default_rng(0), [[], [], []], [0, 0, 0]
    for t in range(400):
        arm = policy.choose(view_of([1, 1, 1], [0, 0, 0], t=t))[0]
        bounds = [bound(seen[a], math.log(max(t - restarts[a], 1)) + 1e-9) for a in range(3)]
        assert bounds[arm] == pytest.approx(max(bounds), abs=1e-5)
        reward = float(rng.random() < np.roll([0.9, 0.4, 0.1], t // 130)[arm])
        policy.update(np.array([0]), np.array([arm]), np.array([reward]))
        seen[arm].append(reward)
        if best_split(seen[arm]) > math.log(3 * len(seen[arm]) ** 1.5 * math.sqrt(400)):
            for each in [arm] if local else range(3):
                seen[each], restarts[each] = [], t + 1
    assert max(restarts) > 260


def test_glr_klucb_explores_with_the_given_chance():
    share = share_of_first("glr-klucb", [(0, 0), (1, 1)], explore=0.4)
    assert share == pytest.approx(0.2, abs=FOUR_ERRORS)


def test_glr_klucb_has_at_most_its_published_regret_on_bessons_problem():
    later = [[0.3, 0.2, 0.9], [0.3, 0.2, 0.1], [0.7, 0.2, 0.1], [0.7, 0.5, 0.1]]
    changes = [{"after": 1000 * number, "arms": means} for number, means in enumerate(later, 1)]
    scenario = make_scenario("classic", [0.3, 0.5, 0.9], 5000, 30, changes=changes)
    assert play(POLICIES["glr-klucb"], scenario)["regret"].mean() <= 74


def test_cusum_restart_forgets_every_arm_once_the_shortfalls_pass_the_threshold():
    # The shortfalls are 1 - 0.1, and then 10/11 - 0.1 more: 1.709.
    history = [(1, 0)] + [(0, 1)] * 10 + [(0, 0)] * 2
    kept = [b.mean() + 1.5 * b.std() for b in (stats.beta(11, 3), stats.beta(1, 2))]
    assert index("cusum-restart", history, threshold=1.71) == pytest.approx(kept)
    fresh = [0.5 + 1.5 / math.sqrt(12)] * 2
    assert index("cusum-restart", history, threshold=1.70) == pytest.approx(fresh)


def test_cusum_restart_has_a_regret_of_at_most_130_on_switching():
    assert play(POLICIES["cusum-restart"], shipped("switching", 200))["regret"].mean() <= 130


def test_discounted_ucb_weighs_a_reward_by_its_age():
    # The weights are 1/4, 1/2 and 1.
    level = 2 * math.log(1.75)
    expected = [(8 / 4 + 3) / 1.25 + math.sqrt(level / 1.25), 6 + math.sqrt(level / 0.5)]
    found = index("discounted-ucb", [(0, 8), (1, 6), (0, 3)], gamma=0.5, alpha=2)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(("baseline", "advantage"), [(True, 3 - 2), (False, 3 - 1)])
def test_gradient_bandit_climbs_by_the_reward_above_the_baseline(baseline, advantage):
    # Both rewards meet chances of 1/2. With a baseline the first moves nothing.
    policy, view = taught("gradient-bandit", [], rows=ROWS, step=0.5, baseline=baseline)
    policy.choose(view)
    for arm, reward in [(1, 1.0), (0, 3.0)]:
        policy.update(view.episodes, np.full(ROWS, arm), np.full(ROWS, reward))
    expected = 1 / (1 + math.exp(-0.5 * advantage))
    assert np.mean(policy.choose(view) == 0) == pytest.approx(expected, abs=FOUR_ERRORS)


def test_tsallis_inf_has_the_regret_of_a_plain_version():
    means, rng, regrets = np.array([0.2, 0.5, 0.9]), np.random.default_rng(0), np.zeros(ROWS)
    losses, rows = np.zeros((ROWS, 3)), np.arange(ROWS)
    for t in range(1, 31):
        rate, high = 2 / math.sqrt(t), losses.min(axis=1, keepdims=True)
        low = high - 100
        for _ in range(30):
            chances = 4 / (rate * (losses - (x := (low + high) / 2))) ** 2
            too_much = chances.sum(axis=1, keepdims=True) > 1
            low, high = np.where(too_much, low, x), np.where(too_much, x, high)
        arms = (rng.random((ROWS, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
        losses[rows, arms] += (rng.random(ROWS) > means[arms]) / chances[rows, arms]
        regrets += 0.9 - means[arms]
    ours = play(POLICIES["tsallis-inf"], make_scenario("classic", list(means), 30, ROWS))["regret"]
    assert ours.mean() == pytest.approx(regrets.mean(), abs=4 * regrets.std() * math.sqrt(2 / ROWS))


def test_top_two_thompson_challenges_with_the_arm_that_is_least_ruled_out():
    # The first arm leads. The evidence is about 63 against the second and 23 against the third.
    rules, view = Rules("best-arm", 3, 9999, recommends=True), [[1000, 1000, 25], [900, 700, 7]]
    policy = started(POLICIES["top-two-thompson"](beta=0.7), rules, ROWS)
    shares = np.bincount(policy.choose(view_of(*view, rows=ROWS))) / ROWS
    assert shares == pytest.approx([0.7, 0, 0.3], abs=FOUR_ERRORS)
    assert (policy.recommend(view_of([1, 50, 9], [1, 45, 1], rows=ROWS)) == 1).all()


def test_ucb_e_has_a_bonus_that_ignores_the_time():
    history = [(0, 1), (0, 0), (0, 1), (0, 0), (1, 0)]
    assert index("ucb-e", history, a=4) == pytest.approx([0.5 + 1, 0 + 2])


def test_gittins_takes_its_prior_for_earlier_rewards():
    history = [(0, 1), (0, 0), (1, 0)]
    earlier = [(arm, reward) for arm in (0, 1) for reward in (1, 0, 0, 0)]
    as_rewards = index("gittins", earlier + history, Rules("classic", 2, 100 + len(earlier)))
    assert index("gittins", history, a=2, b=4) == pytest.approx(as_rewards, abs=0.003)


def test_pending_ucb_leaves_an_arm_once_enough_of_its_rewards_are_on_their_way():
    # Both means are 1/2 at first, and then 2/3 and 1/3. The first arm's index falls below the
    # second's when (3 + its pulls) exceeds 2 / (sqrt(1/3) - 1/3)^2 = 33.6.
    policy = started(POLICIES["pending-ucb"](alpha=3), Rules("classic", 2, 100, delay=50))
    unseen = [policy.choose(view_of([0, 0], [0, 0]))[0] for _ in range(6)]
    assert np.bincount(unseen).tolist() == [3, 3]
    seen = [policy.choose(view_of([1, 1], [1, 0]))[0] for _ in range(30)]
    assert seen[:29] == [0] * 28 + [1]


def moves(name, rules, totals):
    policy, view = started(POLICIES[name](), rules), view_of([9] * len(totals), totals)
    return policy, [policy.choose(view._replace(t=t))[0] for t in range(rules.horizon)]


def test_successive_rejects_gives_each_arm_the_pulls_of_its_paper():
    # c = 19/12, so 96 / (4c) = 15.2 and 96 / (3c) = 20.2. The last two share the other 63.
    _, played = moves(
        "successive-rejects", Rules("best-arm", 4, 100, recommends=True), [3, 1, 4, 2]
    )
    assert np.bincount(played).tolist() == [31, 16, 32, 21]


@pytest.mark.parametrize(
    ("late", "drop_at"), [({"batch": 30}, 60), ({"delay": 20}, 60), ({"delay": 60}, 100)]
)
def test_sequential_halving_waits_for_the_rewards_of_a_phase(late, drop_at):
    # The rewards of 90, 80 and 40 rounds arrive in time, and the first phase is half of those.
    rules = Rules("best-arm", 4, 100, recommends=True, **late)
    policy, played = moves("sequential-halving", rules, [3, 1, 4, 2])
    assert played[:drop_at] == [t % 4 for t in range(drop_at)]
    assert set(played[drop_at:]) <= {0, 2}
    assert policy.recommend(view_of([9] * 4, [3, 9, 4, 2]))[0] == (1 if "delay" in late else 2)


@pytest.mark.parametrize("name", ["empirical-means", "epsilon-greedy"])
def test_a_greedy_estimate_starts_at_initial_and_moves_by_step(name):
    history, keys = [(0, 1), (0, 0)], {"epsilon": 0} if name == "epsilon-greedy" else {}
    assert index(name, history, initial=5, **keys) == pytest.approx([0.5, 5])
    assert index(name, history, initial=5, step=0.5, **keys) == pytest.approx([1.5, 5])


@pytest.mark.parametrize(
    ("rules", "keys", "opens"),
    [
        (CLASSIC, {}, True),
        (CLASSIC, {"warm_up": False}, False),
        (CLASSIC, {"initial": 0}, False),
        (GAUSSIAN, {}, False),
        (GAUSSIAN, {"warm_up": True, "initial": 0}, True),
    ],
)
def test_greedy_opens_unless_it_has_a_first_estimate(rules, keys, opens):
    assert share_of_first("empirical-means", [(0, 1)], rules, **keys) == (not opens)


def test_on_the_testbed_greedy_earns_1_a_step_and_exploring_earns_more():
    greedy = POLICIES["epsilon-greedy"]
    policies = POLICIES["empirical-means"], partial(greedy, 0.01), greedy
    earned = [play(each, shipped("testbed", 2000))["payoff"].mean() / 1000 for each in policies]
    assert earned[0] == pytest.approx(1.0, abs=0.05)
    assert earned == sorted(earned)


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (0.05, 3), (8, 1)])
def test_thompson_draws_from_the_posterior_of_its_prior(a, b):
    first, second = stats.beta(a + 1, b + 2), stats.beta(a, b)
    expected = integrate.quad(lambda x: first.pdf(x) * second.cdf(x), 0, 1)[0]
    share = share_of_first("thompson", [(0, 1), (0, 0), (0, 0)], a=a, b=b)
    assert share == pytest.approx(expected, abs=FOUR_ERRORS)


@pytest.mark.parametrize(("unit", "zero"), [(1, 0), (1e-3, 1e6), (1e4, 0)])
def test_gaussian_thompson_estimates_the_noise_in_any_unit(unit, zero):
    # Means 3 and 1, and squared deviations 8 and 0: pooled = (8 + 1) / 2.
    history = [(arm, zero + unit * reward) for arm, reward in [(0, 1), (1, 1), (0, 5)]]
    expected = stats.norm.cdf(2 / math.sqrt((8 + 4.5) / 4 + 4.5))
    share = share_of_first("gaussian-thompson", history, GAUSSIAN)
    assert share == pytest.approx(expected, abs=FOUR_ERRORS)
