"""Each setting against a closed form, or a scalar simulator that shares no code with the engine."""

import math
import random

import numpy as np
import pytest
from scipy import stats

from direct import make_scenario, play, watch
from tournament import BatchPolicy
from tournament.engine.draws import Draws
from tournament.engine.references import UNIFORM_PLAY, play_references
from tournament.scheduling.summary import summarise

HORIZON, ARMS = 24, [0.2, 0.5, 0.7]
TABLE = {"values": [0, 0.5, 1], "chances": [0.2, 0.5, 0.3]}


class Leader(BatchPolicy):
    """Two turns round the arms, and then the highest means; the first on a tie."""

    def choose(self, view):
        n_arms, plays = self.rules.n_arms, self.rules.plays
        scores = view.means if view.context is None else view.context[:, :, 0]
        if view.t < 2 * n_arms:
            scores = np.tile(-((np.arange(n_arms) - view.t) % n_arms), (len(scores), 1))
        return ((-scores).argsort(kind="stable").argsort() < plays).astype(int)

    def recommend(self, view):
        return view.means.argmax(axis=1)


def shuffled(rng):
    return rng.sample(ARMS, 3)


def bernoulli(rng, mean):
    return float(rng.random() < mean)


def beta(rng, mean):
    return rng.betavariate(2 * mean, 2 - 2 * mean)


def poisson(rng, mean):
    count, clock = 0, rng.expovariate(1)
    while clock < mean:
        count, clock = count + 1, clock + rng.expovariate(1)
    return count


def reflected(mean):
    return mean if 0 <= mean <= 1 else reflected(-mean if mean < 0 else 2 - mean)


def simulate(rng, deal=shuffled, reward=bernoulli, look=None, **keys):
    """One episode of Leader."""
    base, pulls, totals, history = deal(rng), [0] * 3, [0.0] * 3, []
    regret = payoff = seen = 0
    plays, budget = keys.get("plays", 1), keys.get("budget", math.inf)
    for t in range(1, HORIZON + 1):
        scores = [total / max(count, 1) for total, count in zip(totals, pulls, strict=True)]
        means, scores = look(rng, base) if look else (base, scores)
        ranked = sorted(range(3), key=lambda arm: -scores[arm] if t > 6 else (arm - t + 1) % 3)
        for arm in ranked[:plays]:
            history.append((t, arm, reward(rng, means[arm])))
            payoff += history[-1][2]
            budget += 2 * history[-1][2] - 1
        regret += sum(sorted(means)[-plays:]) - sum(means[arm] for arm in ranked[:plays])
        if t % keys.get("batch", 1) == 0:
            while seen < len(history) and history[seen][0] + keys.get("delay", 0) <= t:
                _, arm, value = history[seen]
                pulls[arm], totals[arm], seen = pulls[arm] + 1, totals[arm] + value, seen + 1
        if budget <= 0:
            return {"survival": 0, "final_budget": 0, "lifetime": t}
        if "drift" in keys:
            base = [reflected(mean + rng.gauss(0, keys["drift"])) for mean in base]
        if t % keys.get("switch_every", math.inf) == 0:
            base = deal(rng)
    gap = max(means) - means[max(range(3), key=lambda arm: totals[arm] / max(pulls[arm], 1))]
    results = {"regret": regret, "payoff": payoff, "simple_regret": gap, "error_rate": gap > 0}
    return results | {"survival": 1, "final_budget": budget, "lifetime": t}


def contexts(draw, size):
    def look(rng, weights):
        raw = [[draw(rng) for _ in weights] for _ in range(3)]
        vectors = [[x / size(vector) for x in vector] for vector in raw]
        means = [sum(x * w for x, w in zip(v, weights, strict=True)) for v in vectors]
        return means, [vector[0] for vector in vectors]

    return look


def drawn(one, count=3):
    return lambda rng: [one(rng) for _ in range(count)]


NORMAL = {"deal": drawn(lambda r: r.gauss(1, 2)), "reward": lambda r, mean: r.gauss(mean, 3)}
GAUSSIAN = {"arms": {"count": 3, "normal": [1, 2]}, "rewards": "gaussian", "sd": 3}
SETTINGS = {
    "gaussian": ("classic", GAUSSIAN, NORMAL),
    "own-sd": (
        "classic",
        {"arms": [{"mean": 0.7, "sd": 2}, {"mean": 0.2, "sd": 0.1}, 0.5]},
        {"reward": lambda r, mean: r.gauss(mean, {0.2: 0.1, 0.5: 1, 0.7: 2}[mean])},
    ),
    "poisson": ("classic", {"rewards": "poisson"}, {"reward": poisson}),
    "beta-prior": (
        "classic",
        {"arms": {"count": 3, "beta": [1, 8]}},
        {"deal": drawn(lambda r: r.betavariate(1, 8))},
    ),
    "values": (
        "classic",
        {"arms": [0.2, {"values": [0, 0.5, 2], "chances": [0.2, 0.6, 0.2]}, 0.5]},
        {"reward": lambda r, m: r.choice([0, 0.5, 0.5, 0.5, 2]) if m == 0.7 else bernoulli(r, m)},
    ),
    "drift": ("classic", {"drift": 0.15}, {}),
    "reshuffled": ("classic", {"switch_every": 10}, {}),
    "redrawn": ("classic", GAUSSIAN | {"switch_every": 10}, NORMAL),
    "delay": ("classic", {"delay": 8}, {}),
    "batch": ("classic", {"batch": 10}, {}),
    "all-at-once": ("multi-play", {"plays": 2, "delay": 2, "batch": 3, "drift": 0.1}, {}),
    "multi-play": ("multi-play", {"plays": 2}, {}),
    "best-arm": ("best-arm", {}, {}),
    "survival": ("survival", {"budget": 2, "concentration": 2}, {"reward": beta}),
    "sphere": (
        "contextual",
        GAUSSIAN | {"features": 3},
        NORMAL | {"look": contexts(lambda r: r.gauss(0, 1), lambda v: math.hypot(*v))},
    ),
    "simplex": (
        "contextual",
        {"arms": {"count": 3}, "features": 2},
        {"deal": drawn(lambda r: r.random(), 2), "look": contexts(lambda r: r.expovariate(1), sum)},
    ),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_agrees_with_a_scalar_simulator(name):
    game, keys, parts = SETTINGS[name]
    keys, rng = {"arms": ARMS} | keys, random.Random(0)
    ours = play(Leader, make_scenario(game, horizon=HORIZON, episodes=6000, **keys))
    theirs = [simulate(rng, **parts, **keys) for _ in range(1500)]
    compared = ours.keys() & theirs[0].keys()
    assert len(compared) >= 2
    for metric in compared:
        a, b = ours[metric], np.array([episode[metric] for episode in theirs], float)
        assert abs(a.mean() - b.mean()) < 4 * math.hypot(stats.sem(a), stats.sem(b)), metric


def test_uniform_play_on_the_testbed_loses_the_expected_maximum_of_ten_normals():
    class Rotate(BatchPolicy):
        def choose(self, view):
            return self.rng.integers(10, size=len(view.episodes))

    testbed = make_scenario(
        "classic", {"count": 10, "normal": [0, 1]}, 20, 20000, rewards="gaussian"
    )
    per_round = play(Rotate, testbed)["regret"] / 20
    assert abs(per_round.mean() - 1.5388) < 4 * stats.sem(per_round)
    assert summarise(testbed).scale == pytest.approx((20 * 1.5388, 0), rel=1e-4)


@pytest.mark.parametrize(
    ("keys", "law"),
    [
        ({"arms": [0.001]}, stats.bernoulli(0.001)),
        ({"arms": [-2], "rewards": "gaussian", "sd": 3}, stats.norm(-2, 3)),
        ({"arms": [0.3], "rewards": "beta"}, stats.beta(3, 7)),
        ({"arms": [2.5], "rewards": "poisson"}, stats.poisson(2.5)),
        ({"arms": [5000], "rewards": "poisson"}, stats.poisson(5000)),
        ({"arms": [TABLE]}, stats.rv_discrete(values=(TABLE["values"], TABLE["chances"]))),
    ],
)
def test_rewards_follow_their_distribution_into_the_tails(keys, law):
    rewards = watch(make_scenario("classic", horizon=100, episodes=1000, **keys)).rewards
    for cut in law.ppf([1e-4, 0.01, 0.3, 0.5, 0.99, 1 - 1e-4]):
        count = int((rewards <= cut).sum())
        assert stats.binomtest(count, rewards.size, min(law.cdf(cut), 1)).pvalue > 1e-4, cut


def test_drift_takes_independent_steps_of_the_stated_size_from_the_second_round():
    means = watch(make_scenario("classic", [0, 0], 30, 500, rewards="gaussian", drift=0.1)).means
    steps = np.diff(means, axis=0)
    assert not means[0].any()
    assert stats.kstest(steps.ravel(), stats.norm(0, 0.1).cdf).pvalue > 1e-4
    for along in (steps.swapaxes(0, axis) for axis in range(3)):
        pairs = along[1:].ravel(), along[:-1].ravel()
        assert abs(np.corrcoef(*pairs)[0, 1]) < 4 / math.sqrt(len(pairs[0]))


def test_means_switch_exactly_when_they_are_due():
    means = watch(make_scenario("classic", {"count": 3}, 10, 5, switch_every=4)).means
    assert np.flatnonzero(np.diff(means, axis=0).any(axis=(1, 2))).tolist() == [3, 7]


@pytest.mark.parametrize(
    ("game", "keys", "per_round"),
    [
        ("classic", {"switch_every": 3}, 0.7 - 1.4 / 3),
        ("multi-play", {"plays": 2, "switch_every": 3}, 1.2 - 2 * 1.4 / 3),
    ],
)
def test_a_scale_is_measured_by_the_oracle_and_by_uniform_play(game, keys, per_round):
    scenario = make_scenario(game, ARMS, 20, 500, **keys)
    metrics = play_references(scenario, Draws(0, scenario, 0), 0).metrics
    assert not metrics["regret"].any()
    assert (metrics["best_arm_share"] == 1).all()
    assert abs(metrics[UNIFORM_PLAY].mean() - 20 * per_round) < 4 * stats.sem(metrics[UNIFORM_PLAY])


def test_five_losses_of_two_fifths_use_up_a_budget_of_two():
    scenario = make_scenario("survival", [{"values": [0.3], "chances": [1]}] * 3, 9, 1, budget=2)
    assert play(Leader, scenario)["lifetime"] == [5]


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ({}, True),
        ({"arms": {"count": 3, "low": 0.4, "high": 0.6}}, True),
        ({"rewards": "beta"}, False),
        ({"arms": [TABLE, 0.4]}, False),
        ({"arms": {"count": 3, "beta": [5, 5]}}, False),
        ({"drift": 0.01}, False),
        ({"switch_every": 5}, False),
    ],
)
def test_the_ceiling_is_given_only_where_it_is_proved(keys, shown):
    scenario = make_scenario("survival", horizon=20, episodes=1, budget=3, **{"arms": ARMS} | keys)
    assert (summarise(scenario).ceiling is not None) == shown


@pytest.mark.parametrize(
    ("keys", "constant"),
    [
        ({"arms": [0.25, 0.5]}, 0.25 / (0.25 * math.log(0.5) + 0.75 * math.log(1.5))),
        ({"arms": [0, 0.5, 1], "rewards": "gaussian", "sd": 2}, 8 / 1 + 8 / 0.5),
        ({"arms": [0.25, 1]}, None),
        ({"arms": [0.25, 0.5], "drift": 0.1}, None),
        ({"arms": {"count": 2}}, None),
    ],
)
def test_lai_and_robbins_constant(keys, constant):
    summary = summarise(make_scenario("classic", horizon=5, episodes=1, **keys))
    assert summary.lai_robbins == pytest.approx(constant)


@pytest.mark.parametrize("budget", [1, 10, 300, 5000])
def test_a_long_walk_is_summed_as_accurately_as_term_by_term(budget):
    from tournament_scenarios.ceiling import walk

    horizon, p = 60_000, np.array([0.2, 0.31, 0.46, 0.497, 0.5, 0.51])
    wins = np.arange((horizon - budget) // 2 + 1)
    n = budget + 2 * wins
    ruin = budget / n * stats.binom.pmf(wins, n, p[:, None])
    survival, rounds = walk(p, budget, horizon)
    assert survival == pytest.approx(1 - ruin.sum(axis=1), abs=1e-8)
    assert rounds == pytest.approx(ruin @ n + horizon * (1 - ruin.sum(axis=1)), abs=1e-3)
