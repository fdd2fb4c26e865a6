"""Drive a batch policy through the round loop alone, with no sandbox or store."""

from functools import cache
from types import SimpleNamespace

import numpy as np

from tournament import BatchPolicy, BatchView
from tournament.catalog.discovery import discover
from tournament.catalog.scenarios import choose_scenarios, scenario_of
from tournament.engine.draws import Draws, policy_seed
from tournament.engine.rounds import play_rounds

MAGB = (0.45,) * 8 + (0.525, 0.55)
LADDER = (0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.55, 0.5, 0.45)


catalog = cache(discover)


def make_scenario(game, arms, horizon, episodes, concentration=None, **keys):
    """Takes the keys of a scenario file. `game` may also be a class."""
    keys |= {"arms": arms, "horizon": horizon, "episodes": episodes, "concentration": concentration}
    if isinstance(game, type):
        return scenario_of(catalog(), game, keys)
    return choose_scenarios(catalog(), [{"name": "test", "game": game, **keys}], None)[0]


def started(policy, rules, n_episodes=1, seed=0):
    policy.rules, policy.rng, policy.n_episodes = rules, np.random.default_rng(seed), n_episodes
    policy.start()
    return policy


def play(make_policy, scenario, seed=0):
    """Per-episode metrics, by name."""
    blocks = []
    for block in range(scenario.n_blocks):
        size, own_seed = scenario.episodes_in(block), policy_seed(seed, scenario, block)
        policy = started(make_policy(), scenario.rules, size, own_seed)
        blocks.append(play_rounds(scenario, Draws(seed, scenario, block), policy).metrics)
    return {name: np.concatenate([b[name] for b in blocks]) for name in blocks[0]}


def watch(scenario, arms=(0,), seed=0, block=0):
    """Play these arms in turn, for the `rewards`, `means` and `contexts`, by round and episode."""
    rewards, means, contexts = [], [], []

    class Scripted(BatchPolicy):
        def choose(self, view):
            contexts.append(view.context)
            return np.full(len(view.episodes), arms[view.t % len(arms)])

    def observe(t, episodes, played, coins, given, budget, true_means):
        rewards.append(given)
        means.append(true_means)

    policy = started(Scripted(), scenario.rules)
    play_rounds(scenario, Draws(seed, scenario, block), policy, observe)
    return SimpleNamespace(
        rewards=np.array(rewards), means=np.array(means), contexts=np.array(contexts)
    )


def view_of(pulls, totals, budget=np.inf, t=None, rows=1):
    """`rows` episodes that have all seen the same."""
    pulls, totals = np.tile(pulls, (rows, 1)), np.tile(np.array(totals, float), (rows, 1))
    t = int(pulls[0].sum()) if t is None else t
    means = totals / np.maximum(pulls, 1)
    return BatchView(t, np.arange(rows), np.full(rows, float(budget)), pulls, totals, means)
