"""Drive a batch policy through the round loop alone, with no catalog, sandbox or store."""

import numpy as np

from tournament import Arms, BatchView
from tournament.engine.draws import Draws, policy_seed
from tournament.engine.rounds import play_rounds
from tournament.records.scenario import ResolvedScenario
from tournament_scenarios import tournament_games

MAGB = (0.45,) * 8 + (0.525, 0.55)
LADDER = (0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.55, 0.5, 0.45)


def make_scenario(game, arms, horizon, episodes, concentration=None, **keys):
    """`arms` is a sequence of means, or a dict with count, low and high."""
    if isinstance(arms, dict):
        arms = Arms(**arms, concentration=concentration)
    else:
        arms = Arms(len(arms), min(arms), max(arms), tuple(sorted(arms)), concentration)
    return ResolvedScenario(
        "test", game, tournament_games()[game](**keys), arms, horizon, episodes, keys
    )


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


def view_of(pulls, totals, budget=np.inf, t=None, rows=1):
    """`rows` episodes that have all seen the same."""
    pulls, totals = np.tile(pulls, (rows, 1)), np.tile(np.array(totals, float), (rows, 1))
    t = int(pulls[0].sum()) if t is None else t
    means = totals / np.maximum(pulls, 1)
    return BatchView(t, np.arange(rows), np.full(rows, float(budget)), pulls, totals, means)
