"""Each built-in against a hand calculation, and all of them at the edges."""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from direct import LADDER, MAGB, catalog, make_scenario, play, started, view_of
from tournament import Rules
from tournament.catalog.scenarios import choose_scenarios
from tournament.engine.draws import Draws
from tournament.engine.rounds import play_rounds
from tournament.workflows.reproduce.betting import theorem_1
from tournament_policies import tournament_policies


def survival(arms, horizon, budget):
    return Rules("survival", arms, horizon, budget=budget, payoffs=(-1.0, 1.0))


POLICIES = tournament_policies()
SURVIVAL = survival(2, 100, 10)
CLASSIC = Rules("classic", 2, 100)
ROWS = 4000
FOUR_ERRORS = 4 * 0.5 / math.sqrt(ROWS)


def shipped(name):
    return choose_scenarios(catalog(), [name], None)[0]


def index(name, view, rules=CLASSIC, **parameters):
    return started(POLICIES[name](**parameters), rules).index(view)[0]


def shares(name, pulls, totals, rules=CLASSIC, budget=np.inf, **parameters):
    policy = started(POLICIES[name](**parameters), rules, ROWS)
    arms = policy.choose(view_of(pulls, totals, budget, rows=ROWS))
    return np.bincount(arms, minlength=rules.n_arms) / ROWS


def test_ucb1_adds_its_bonus_to_the_mean_payoff():
    view = view_of([2, 8], [1, 6])
    assert index("ucb1", view) == pytest.approx([0.5 + 1.51743, 0.75 + 0.75871], abs=1e-5)
    assert index("ucb1", view, SURVIVAL) == pytest.approx([0 + 1.51743, 0.5 + 0.75871], abs=1e-5)


def test_gambler_ucb_takes_the_budget_for_time_and_time_where_there_is_none():
    rich = view_of([2, 8], [1, 6], budget=math.e**4)
    assert index("gambler-ucb", rich, SURVIVAL) == pytest.approx([0 + 1, 0.5 + 0.5])
    view = view_of([2, 8], [1, 6])
    assert index("gambler-ucb", view) == pytest.approx(index("ucb1", view, alpha=0.5))


def test_last_coin_buys_no_exploration():
    assert index("gambler-ucb", view_of([2, 8], [1, 6], budget=1), SURVIVAL).tolist() == [0, 0.5]


def test_bayes_ucb_is_the_posterior_quantile():
    # Beta(2, 1) has distribution x^2, and Beta(1, 4) has 1 - (1 - x)^4.
    view = view_of([1, 3], [1, 0], budget=16)
    assert index("bayes-ucb", view) == pytest.approx([0.75**0.5, 1 - 0.25**0.25])
    assert index("gambler-bayes-ucb", view, SURVIVAL) == pytest.approx([(15 / 16) ** 0.5, 0.5])


def test_gambler_bayes_ucb_picks_at_random_on_its_last_coin():
    picked = shares("gambler-bayes-ucb", [5, 5], [5, 0], SURVIVAL, budget=1)
    assert picked == pytest.approx([0.5, 0.5], abs=FOUR_ERRORS)


def test_epsilon_greedy_explores_with_probability_epsilon():
    picked = shares("epsilon-greedy", [5, 5], [4, 1], epsilon=0.4)
    assert picked == pytest.approx([0.8, 0.2], abs=FOUR_ERRORS)


def test_thompson_counts_a_fractional_reward_as_a_success_by_chance():
    policy, rows = started(POLICIES["thompson"](), CLASSIC, ROWS), np.arange(ROWS)
    policy.update(rows, np.zeros(ROWS, int), np.full(ROWS, 0.75))
    policy.update(rows, np.ones(ROWS, int), np.zeros(ROWS))
    arms = policy.choose(view_of([1, 1], [0.75, 0], rows=ROWS))
    # Beta(2, 1) beats Beta(1, 2) five times in six; two Beta(1, 2) are even.
    assert np.mean(arms == 0) == pytest.approx(0.75 * 5 / 6 + 0.25 / 2, abs=FOUR_ERRORS)


def bets(coins, pulls, totals, t):
    policy = started(POLICIES["betting-ucb"](), Rules("betting", len(pulls), 999, coins), 200)
    return {tuple(row) for row in policy.choose(view_of(pulls, totals, t=t, rows=200)).tolist()}


def test_algorithm_1_in_round_one_covers_every_arm_and_puts_the_rest_anywhere():
    assert bets(5, [0, 0, 0], [0, 0, 0], 0) == {(3, 1, 1), (1, 3, 1), (1, 1, 3)}
    assert bets(2, [0, 0, 0], [0, 0, 0], 0) == {(0, 1, 1), (1, 0, 1), (1, 1, 0)}


def test_algorithm_1_tries_an_unplayed_arm_first():
    assert bets(2, [1, 1, 0], [1, 0, 0], 1) == {(1, 0, 1)}


def test_algorithm_1_drops_a_dominated_arm_and_exploits_the_best_mean():
    # Round 101: the radius is sqrt(2 ln 101 / 100) = 0.304, so the bounds are
    # 0.596 to 1.204, 0.296 to 0.904 and -0.104 to 0.504. The third is below 0.596.
    assert bets(5, [100, 100, 100], [90, 60, 20], 100) == {(4, 1, 0)}


def test_algorithm_1_short_of_coins_goes_by_upper_bound_not_by_mean():
    # Upper bounds in round 101: 0.9 + 0.304, 0.5 + 0.961 and 0.25 + 1.519.
    assert bets(2, [100, 10, 4], [90, 5, 1], 100) == {(0, 1, 1)}


def test_kl_ucb_at_mean_zero_has_a_closed_form():
    assert index("kl-ucb", view_of([2, 2], [0, 2])) == pytest.approx([1 - 4 ** (-1 / 2), 1])
    wider = 1 - (4 * np.log(4) ** 3) ** (-1 / 2)
    assert index("kl-ucb", view_of([2, 2], [0, 2]), c=3) == pytest.approx([wider, 1])


def test_moss_gives_no_bonus_past_an_arms_share():
    # horizon / arms = 50: sqrt(ln(50 / 5) / 5) = 0.67861.
    assert index("moss", view_of([5, 60], [2, 30])) == pytest.approx([0.4 + 0.67861, 0.5], abs=1e-5)


def test_imed_weighs_evidence_and_pulls():
    # kl(0.25, 0.5) = 0.130812
    expected = [-(4 * 0.130812 + math.log(4)), -math.log(10)]
    assert index("imed", view_of([4, 10], [1, 5])) == pytest.approx(expected, abs=1e-5)


def test_ucb_tuned_uses_the_variance_of_fractional_rewards():
    policy = started(POLICIES["ucb-tuned"](), CLASSIC)
    for arm, reward in [(0, 0.5)] * 1000 + [(1, 0.0), (1, 1.0)] * 2:
        policy.update(np.array([0]), np.array([arm]), np.array([reward]))
    # ln 1004 = 6.91175. Arm 0 has variance 0, so V = sqrt(2 x 0.00691175) = 0.117573.
    expected = [0.5 + math.sqrt(0.00691175 * 0.117573), 0.5 + math.sqrt(6.91175 / 4 / 4)]
    assert policy.index(view_of([1000, 4], [500, 2]))[0] == pytest.approx(expected, abs=1e-5)


def test_gwa_ucb1_is_a_power_mean_of_rewards_in_every_game():
    # The bonuses are 1.51743 and 0.75871. 0.79 x 0.5^1.3 + 0.21 x 1.51743^1.3 = 0.68197.
    expected = [0.68197, 0.79 * 0.75**1.3 + 0.21 * 0.75871**1.3]
    assert index("gwa-ucb1", view_of([2, 8], [1, 6]), SURVIVAL) == pytest.approx(expected, abs=1e-4)


def test_softmax_odds_are_exponential_in_the_means():
    picked = shares("softmax", [10, 10], [6, 5])
    assert picked[0] == pytest.approx(math.e / (math.e + 1), abs=FOUR_ERRORS)


def test_exp3_weighs_a_reward_by_its_chance():
    policy = started(POLICIES["exp3"](gamma=0.5), CLASSIC, ROWS)
    policy.choose(view_of([0, 0], [0, 0], rows=ROWS))
    policy.update(np.arange(ROWS), np.zeros(ROWS, int), np.ones(ROWS))
    # The estimate is 1 / 0.5, so the weight is exp(0.5 x 2 / 2) = 1.6487 against 1.
    arms = policy.choose(view_of([1, 0], [1, 0], rows=ROWS))
    assert np.mean(arms == 0) == pytest.approx(0.5 * 1.6487 / 2.6487 + 0.25, abs=FOUR_ERRORS)


def test_explore_then_commit_never_looks_back():
    policy = started(POLICIES["explore-then-commit"](pulls=2), CLASSIC)
    seen = [([0, 0], [0, 0]), ([1, 0], [0, 0]), ([1, 1], [0, 1]), ([2, 1], [1, 1])]
    seen += [([2, 2], [1, 2]), ([2, 9], [1, 2])]
    assert [policy.choose(view_of(*state))[0] for state in seen] == [0, 1, 0, 1, 1, 1]


def test_knowledge_gradient_adds_what_one_more_pull_may_change():
    # The means are 3/5 and 1/2. A win takes the second to 2/3, and a loss the first to 1/2.
    expected = [0.6, 0.5 + 96 * 0.5 * (2 / 3 - 0.6)]
    assert index("knowledge-gradient", view_of([3, 0], [2, 0])) == pytest.approx(expected)
    # Here a loss takes the leader from 2/3 to 1/2, below 0.6, which a win raises only to 7/11.
    expected = [2 / 3 + 90 * (0.6 - 0.5) / 3, 0.6]
    assert index("knowledge-gradient", view_of([1, 8], [1, 5])) == pytest.approx(expected)


@pytest.mark.parametrize(("warm_up", "share"), [(False, 0.5), (True, 1)])
def test_thompson_opens_with_every_arm_only_if_asked(warm_up, share):
    picked = shares("thompson", [0, 0], [0, 0], warm_up=warm_up)
    assert picked[0] == pytest.approx(share, abs=FOUR_ERRORS)


def test_thompson_and_gittins_earn_what_is_published_for_fifty_arms():
    # Duan et al. (2016) give 64.5 for Thompson sampling.
    scenario = make_scenario("classic", {"count": 50, "low": 0, "high": 1}, 100, 3000)
    assert play(POLICIES["thompson"], scenario)["payoff"].mean() == pytest.approx(64.5, abs=0.5)
    assert play(POLICIES["gittins"], scenario)["payoff"].mean() >= 84.5


def test_gittins_has_less_regret_than_thompson_on_classic():
    ours, theirs = (
        play(POLICIES[n], shipped("classic"))["regret"] for n in ("gittins", "thompson")
    )
    assert ours.mean() <= 18
    assert (theirs - ours).mean() > 4 * (theirs - ours).std() / math.sqrt(len(ours))


def test_gaussian_thompson_draws_with_the_standard_error():
    picked = shares("gaussian-thompson", [4, 4], [6, 2], sd=2)
    assert picked[0] == pytest.approx(stats.norm.cdf(1 / math.sqrt(2)), abs=FOUR_ERRORS)


def test_sliding_window_ucb_forgets_what_is_older_than_its_window():
    policy = started(POLICIES["sliding-window-ucb"](window=3, alpha=2), CLASSIC)
    for arm, reward in [(1, 9.0), (0, 5.0), (0, 1.0), (0, 0.0), (0, 0.5)]:
        policy.update(np.array([0]), np.array([arm]), np.array([reward]))
    expected = [0.5 + math.sqrt(2 * math.log(3) / 3), math.inf]
    assert policy.index(view_of([4, 1], [6.5, 9]))[0] == pytest.approx(expected)


def test_sequential_halving_drops_the_worse_half_after_each_phase():
    policy = started(POLICIES["sequential-halving"](), Rules("best-arm", 5, 30, recommends=True))
    view = view_of([2] * 5, [0.2, 1.8, 0.4, 1.6, 1.0])
    played = [policy.choose(view._replace(t=t))[0] for t in range(30)]
    assert [set(played[t : t + 10]) for t in (0, 10, 20)] == [{0, 1, 2, 3, 4}, {1, 3, 4}, {1, 3}]
    assert policy.recommend(view_of([2] * 5, [2, 0, 2, 1, 2]))[0] == 3


def test_linucb_follows_the_normal_equations_when_rewards_come_late():
    rng, only = np.random.default_rng(0), np.array([0])
    policy = started(POLICIES["linucb"](), Rules("contextual", 2, 99, features=3))
    contexts, rewards = rng.normal(size=(20, 1, 2, 3)), rng.normal(size=20)
    arms = [policy.choose(view_of([0, 0], [0, 0])._replace(context=c)) for c in contexts]
    for arm, reward in zip(arms, rewards, strict=True):
        policy.update(only, arm, np.array([reward]))
    x = contexts[np.arange(20), 0, np.concatenate(arms)]
    inverse = np.linalg.inv(np.eye(3) + x.T @ x)
    for context in rng.normal(size=(200, 2, 3)):
        bounds = context @ inverse @ x.T @ rewards + np.sqrt((context @ inverse * context).sum(1))
        view = view_of([0, 0], [0, 0])._replace(context=context[None])
        assert policy.choose(view) == bounds.argmax()


@pytest.mark.parametrize(("name", "share"), [("linucb", 0), ("linear-thompson", 0.6585)])
def test_linear_policies_weigh_a_known_direction_against_an_unknown_one(name, share):
    # After a reward of 1 along x, its weight is 1/2 with variance 1/2; along y, 0 with variance 1.
    # Bounds with alpha = 2: 1.91 against 2. Draws: Phi(0.5 / sqrt(1.5)).
    keys = {"alpha": 2} if name == "linucb" else {}
    policy = started(POLICIES[name](**keys), Rules("contextual", 2, 9, features=2), ROWS)
    view = view_of([0, 0], [0, 0], rows=ROWS)
    arms = policy.choose(view._replace(context=np.tile([1.0, 0], (ROWS, 2, 1))))
    policy.update(view.episodes, arms, np.ones(ROWS))
    arms = policy.choose(view._replace(context=np.tile(np.eye(2), (ROWS, 1, 1))))
    assert np.mean(arms == 0) == pytest.approx(share, abs=FOUR_ERRORS)


def test_built_ins_decline_what_they_are_not_made_for():
    def players(**keys):
        rules = Rules("any", 5, 100, **keys)
        return {name for name, policy in POLICIES.items() if policy.accepts(rules)}

    plain = players()
    assert players(coins=3) - plain == {"coin-thompson"}
    assert players(features=2) - plain == {"linucb", "linear-thompson"}
    assert players(recommends=True) - plain == {
        "sequential-halving",
        "successive-rejects",
        "top-two-thompson",
        "ucb-e",
    }
    assert players(delay=1) - plain == players(batch=2) - plain == {"pending-ucb"}
    unbounded = players(reward_range=(0, math.inf))
    assert unbounded - plain == {"gaussian-thompson"}
    assert not unbounded & {"thompson", "kl-ucb", "bayes-ucb", "exp3", "gittins", "scout"}


@cache
def edges():
    late = [{"delay": 3, "batch": 4}, {"delay": 30}]
    games = [
        ("survival", {"budget": 1}),
        ("survival", {"budget": 200}),
        ("survival", {"budget": 3, "concentration": 1}),
        ("betting", {"coins": 2, **late[1]}),
        ("betting", {"coins": 50, "concentration": 0.01}),
        ("classic", {}),
        ("classic", late[0]),
        ("classic", {"rewards": "gaussian", **late[0]}),
        ("best-arm", late[0]),
    ]
    problems = [
        ([0.3, 0.6], 1),
        ([0.0, 1.0], 40),
        ([0.0, 0.0], 40),
        ([1.0, 1.0, 1.0], 40),
        ([0.5] * 3, 40),
        ([0.7], 10),
        ([0.2, 0.9] * 15, 7),
    ]
    return [
        *(
            make_scenario(game, arms, horizon, 5, **keys)
            for game, keys in games
            for arms, horizon in problems
            if horizon > keys.get("delay", 0) + keys.get("batch", 0)
        ),
        *(make_scenario("multi-play", LADDER, 40, 5, plays=3, **keys) for keys in [{}, *late]),
        *(make_scenario("contextual", {"count": 3}, 40, 5, features=2, **keys) for keys in late),
    ]


@pytest.mark.parametrize("name", [n for n in POLICIES if n not in ("decay-ucb", "rival-reader")])
def test_no_built_in_warns_or_yields_nan_at_the_edges(name):
    suitable = [scenario for scenario in edges() if POLICIES[name].accepts(scenario.rules)]
    assert suitable
    for scenario in suitable:
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            metrics = play(POLICIES[name], scenario)
        assert np.isfinite(list(metrics.values())).all()


@settings(max_examples=5, deadline=None)
@given(st.lists(st.floats(0.3, 0.7), min_size=2, max_size=8), st.integers(1, 8))
def test_no_built_in_exceeds_the_ceiling(means, budget):
    scenario = make_scenario("survival", means, 150, 1000, budget=budget)
    ceiling = scenario.game.ceiling(scenario.arms, 150)
    for policy in (policy for policy in POLICIES.values() if policy.accepts(scenario.rules)):
        survivors = int(play(policy, scenario)["survival"].sum())
        assert stats.binom.sf(survivors - 1, 1000, ceiling) > 1e-6


@settings(max_examples=10)
@given(st.sets(st.integers(0, 20), min_size=2, max_size=6), st.sampled_from([1, 3, 50, 1000]))
def test_algorithm_1_stays_under_theorem_1(twentieths, coins):
    means = [n / 20 for n in twentieths]
    scenario = make_scenario("betting", means, 1500, 50, coins=coins)
    assert play(POLICIES["betting-ucb"], scenario)["regret"].mean() < theorem_1(means, coins, 1500)


def test_theorem_1_by_hand():
    # One gap of 0.5: 80 ln T + (2 + 6.5797) / 2 + (K - 1)(32 + 1.0823).
    assert theorem_1([0.25, 0.75], 3, math.e) == pytest.approx(80 + 4.28987 + 2 * 33.08232)


def test_a_bet_is_one_sample_paid_once_per_coin():
    class Split(POLICIES["random"]):
        def choose(self, view):
            self.last = view
            return np.tile([3, 1], (len(view.episodes), 1))

    scenario = make_scenario("betting", [0.0, 1.0], 10, 50, coins=4)
    policy, draws = started(Split(), scenario.rules, 50), Draws(0, scenario, 0)
    metrics = play_rounds(scenario, draws, policy).metrics
    assert (policy.last.pulls == 10).all()
    assert (metrics["payoff"] == np.where(draws.world.means[:, 0] == 1, 30, 10)).all()
    assert (metrics["regret"] == 40 - metrics["payoff"]).all()


def test_ruin_in_the_last_round_is_not_survival():
    for horizon, survival in ((2, 1), (3, 0), (9, 0)):
        metrics = play(POLICIES["random"], make_scenario("survival", [0.0], horizon, 1, budget=3))
        assert (metrics["survival"], metrics["lifetime"]) == (survival, min(horizon, 3))
        assert metrics["final_budget"] == survival


@pytest.mark.parametrize("name", ["surplus", "scout"])
def test_a_slow_loser_is_sat_out_only_when_the_budget_may_outlast_the_horizon(name):
    # The first arm loses 0.04 a round. The second has lost its first three pulls.
    pulls, totals = [1000, 3], [480, 0]
    assert shares(name, pulls, totals, survival(2, 10**5, 50), budget=7).tolist() == [0, 1]
    assert shares(name, pulls, totals, survival(2, 1050, 50), budget=7).tolist() == [1, 0]


def test_surplus_tests_a_rival_only_with_money_and_time_to_profit():
    long, short = survival(2, 10_000, 1), survival(2, 510, 1)
    assert shares("surplus", [400, 3], [260, 0], long, budget=100).tolist() == [0, 1]
    assert shares("surplus", [400, 3], [260, 0], long, budget=30).tolist() == [1, 0]
    assert shares("surplus", [400, 3], [260, 0], short, budget=100).tolist() == [1, 0]


def test_scout_with_one_coin_is_gittins():
    scenario = make_scenario("classic", LADDER, 200, 50)
    ours, theirs = (play(POLICIES[name], scenario)["regret"] for name in ("scout", "gittins"))
    assert (ours == theirs).all()


def test_surplus_keeps_up_with_greedy_among_many_hopeless_arms():
    scenario = make_scenario("survival", np.linspace(0.09, 0.508, 40), 600, 3000, budget=100)
    ours, greedy = (play(POLICIES[name], scenario) for name in ("surplus", "empirical-means"))
    assert ours["survival"].mean() >= greedy["survival"].mean() - 0.03


def test_scout_puts_one_coin_on_an_open_rival_and_none_on_one_ruled_out():
    view = view_of([50, 5, 40], [45, 4, 4])
    policy = started(POLICIES["scout"](), Rules("betting", 3, 5000, coins=10))
    assert policy.choose(view).tolist() == [[9, 1, 0]]
    assert policy.choose(view._replace(t=4999)).tolist() == [[10, 0, 0]]


def test_surplus_keeps_94_percent_of_the_ceiling_and_is_within_a_point_of_greedy_on_magb():
    """As docs/papers.md says."""
    scenario = make_scenario("survival", MAGB, 1500, 100_000, budget=10)
    ours, greedy = (play(POLICIES[name], scenario) for name in ("surplus", "empirical-means"))
    assert ours["survival"].mean() >= 0.94 * scenario.game.ceiling(scenario.arms, 1500)
    assert ours["survival"].mean() >= greedy["survival"].mean() - 0.01
    assert ours["final_budget"].mean() >= 0.98 * greedy["final_budget"].mean()


@pytest.mark.parametrize("coins", [3, 10, 100])
def test_scout_has_at_most_a_quarter_of_algorithm_1s_regret(coins):
    scenario = make_scenario("betting", LADDER, 5000, 300, coins=coins)
    ours, theirs = (play(POLICIES[name], scenario)["regret"] for name in ("scout", "betting-ucb"))
    assert ours.mean() <= theirs.mean() / 4
