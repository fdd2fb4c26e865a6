"""Measure the built-in policies against each other, and print Markdown.

    python benchmarks/own_policies.py [baselines] [papers] [scout] [surplus]

No constant was chosen on the random scenarios that are played here.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator

import pandas as pd

import tournament
from instances import betting_instances, survival_instances
from task import MEANS
from tournament import Results, Scenario
from tournament_policies import tournament_policies

FRESH_SEED = 2027
MAGB = {"game": "survival", "arms": [0.45] * 8 + [0.525, 0.55], "budget": 10}
FOR_CHANGE = ["cusum-restart", "glr-klucb", "discounted-ucb", "sliding-window-ucb"]
MADE_FOR = {
    "switching": FOR_CHANGE,
    "contextual": ["linucb", "linear-thompson"],
    "best-arm": ["top-two-thompson", "sequential-halving", "successive-rejects", "ucb-e"],
    "general-survival": ["surplus", "gambler-ucb", "gambler-bayes-ucb"],
    "rare-wins": ["kl-ucb", "imed", "thompson:b=8", "gittins:b=8"],
    "delayed": ["pending-ucb", "thompson"],
    "batched": ["pending-ucb", "thompson", "explore-then-commit"],
    "multi-play": ["coin-thompson"],
    "counts": ["gaussian-thompson"],
    "testbed-drifting": [*FOR_CHANGE, "epsilon-greedy:step=0.1"],
}
"""Every board of the suite `wide`, and the one with drift."""


def play(policies: list[str], scenarios: list, seed: int = 0, **options: object) -> Results:
    with tempfile.TemporaryDirectory() as store:
        options |= {"store": store, "out": False, "config": False}
        return tournament.run(policies=policies, scenarios=scenarios, seed=seed, **options)


def ranked(results: Results, scenario: str) -> pd.Series:
    """Best first."""
    assert not results.failures, results.failures
    return results[scenario].set_index("policy").score.dropna()


def scores(policies: list[str], scenario: Scenario, seed: int = 0, **options: object) -> pd.Series:
    results = play(list(dict.fromkeys(policies)), [scenario], seed, jobs=1, **options)
    return ranked(results, scenario.name)


def baselines() -> None:
    """Each board's best policy that is made for it, beside the best of the others."""
    rows = []
    for scenario, made_for in MADE_FOR.items():
        results = play(list(dict.fromkeys([*tournament_policies(), *made_for])), [scenario], jobs=1)
        found = ranked(results, scenario)
        ours, rival = (found.index[found.index.isin(made_for) == is_][0] for is_ in (True, False))
        gap = results.compare(ours, rival).set_index("scenario").loc[scenario]
        level = gap.difference_low <= 0 <= gap.difference_high
        rows.append(
            {
                "scenario": f"`{scenario}`",
                "best made for it": f"`{ours}` {found[ours]:.3g}",
                "best other": f"`{rival}` {found[rival]:.3g}",
                "difference": f"{gap.difference_low:.3g} to {gap.difference_high:.3g}",
                "standing": "level" if level else "leads" if found.index[0] == ours else "behind",
            }
        )
        print(scenario, found.round(4).to_dict(), file=sys.stderr, flush=True)
    print(pd.DataFrame(rows).to_markdown(index=False), end="\n\n")


def papers() -> None:
    sizes = {1500: 100_000, 50_000: 5000}
    long = [
        Scenario(str(horizon), horizon=horizon, episodes=n, **MAGB) for horizon, n in sizes.items()
    ]
    results = play(["surplus", "empirical-means"], long, jobs=1)
    for board in results.boards.scenarios:
        table = results[board.name].set_index("policy")
        table["of the ceiling"] = table.score / board.ceiling
        table["survivors' budget"] = table.final_budget / table.score
        table["survivors on the best arm"] = table.survived_on_best / table.score
        print(f"horizon {board.name}, {table.episodes.iloc[0]:,} episodes\n")
        print(table[["score", "final_budget", *table.columns[-3:]]].to_markdown(), end="\n\n")
    keys = {"game": "betting", "arms": MEANS, "horizon": 5000, "episodes": 500}
    field = ["scout", "coin-thompson", "betting-ucb", "gittins"]
    table = {c: scores(field, Scenario("ladder", coins=c, **keys)) for c in (1, 3, 10, 100)}
    print(pd.DataFrame(table).T[field].to_markdown(floatfmt=",.0f"), end="\n\n")


def duels(
    ours: str, twin: str, scenarios: list[Scenario], episodes: tuple[int, int, int]
) -> Iterator[dict[str, object]]:
    """Our score beside the best other built-in's, with and without our other policy among those.

    A heat and a final pick the rival. The duel has draws of its own, so that luck does not.
    """
    field = [name for name in tournament_policies() if name not in (ours, twin)]
    for scenario in scenarios:
        finalists = scores(field, scenario, seed=1, episodes=episodes[0]).index[:4]
        final = scores([*finalists, twin], scenario, seed=2, episodes=episodes[1])
        best, outsider = final.index[0], final.drop(twin).index[0]
        duel = scores([ours, best, outsider], scenario, seed=3, episodes=episodes[2])
        row = {"ours": duel[ours], "best": duel[best], "outsider": duel[outsider], "who": outsider}
        print(*row.values(), scenario, file=sys.stderr, flush=True)
        yield row | {"scenario": scenario}


def scout() -> None:
    scenarios = betting_instances(FRESH_SEED, 100, 1)
    table = pd.DataFrame(duels("scout", "surplus", scenarios, (100, 200, 400)))
    several = pd.Series([scenario.keys["coins"] > 1 for scenario in scenarios])
    ratios = (table.ours / table.best).groupby(several.map({False: "one", True: "several"}))
    print("scout's regret over the best other built-in's, by the number of coins\n")
    print(ratios.describe(percentiles=[0.1, 0.5, 0.9]).to_markdown(floatfmt=".3f"), end="\n\n")


def surplus() -> None:
    scenarios = survival_instances(FRESH_SEED, 200, 1)
    table = pd.DataFrame(duels("surplus", "scout", scenarios, (300, 1000, 2000)))
    for rival, words in {"best": "any other built-in", "outsider": "any but scout"}.items():
        lead = 100 * (table.ours - table[rival])
        print(
            f"Lead in points over the best of {words}: mean {lead.mean():.2f}, within 3 on "
            f"{(lead >= -3).sum()} of {len(lead)}, and within 10 on {(lead >= -10).sum()}"
        )
    for row in lead[lead < -3].sort_values().index:
        print(f"{lead[row]:.1f} against {table.who[row]} on {table.scenario[row]!r}")


PARTS: dict[str, Callable[[], None]] = {
    "baselines": baselines,
    "papers": papers,
    "scout": scout,
    "surplus": surplus,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
