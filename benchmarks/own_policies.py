"""Measure `surplus` and `scout` on the papers' scenarios and on random ones. Prints Markdown.

    python benchmarks/own_policies.py [surplus] [scout]

No constant was chosen on the instances here: seed 5 for survival, and seed 3 for betting.
"""

import sys
import tempfile

import pandas as pd

import tournament
from instances import betting_instances, survival_instances
from task import MEANS
from tournament import Results, Scenario

PAPER = ["empirical-means", "epsilon-greedy", "bayes-ucb", "thompson", "gambler-bayes-ucb"]
PAPER += [f"{name}:alpha={a}" for name in ("ucb1", "gambler-ucb") for a in (0.1, 0.5, 2)]
MAGB = {"game": "survival", "arms": [0.45] * 8 + [0.525, 0.55], "budget": 10}
PAIR = ["surplus", "empirical-means"]


def play(policies: list[str] | None, scenarios: list[Scenario], seed: int = 0) -> Results:
    with tempfile.TemporaryDirectory() as store:
        return tournament.run(
            policies=policies, scenarios=scenarios, seed=seed, store=store, out=False, config=False
        )


def scores(results: Results) -> pd.DataFrame:
    """One row per scenario, and one column per entrant."""
    return pd.DataFrame({s: results[s].set_index("policy").score for s in list(results)[1:]}).T


def surplus() -> None:
    sizes = {1500: 200_000, 50_000: 20_000}
    results = play(
        PAIR, [Scenario(str(h), horizon=h, episodes=n, **MAGB) for h, n in sizes.items()]
    )
    for board in results.boards.scenarios:
        table = results[board.name].set_index("policy")
        table["of the ceiling"] = table.score / board.ceiling
        table["survivors' budget"] = table.final_budget / table.score
        table["survivors on the best arm"] = table.survived_on_best / table.score
        print(f"horizon {board.name}, {table.episodes.iloc[0]:,} episodes\n")
        print(table[["score", "final_budget", *table.columns[-3:]]].to_markdown(), end="\n\n")
    # The best rival is picked on one seed and measured on another, so that luck does not pick it.
    rivals = scores(play(PAPER, survival_instances(5, 200, 1000), seed=1)).idxmax(axis=1)
    gaps = {}
    for scenario in survival_instances(5, 200, 5000):
        row = scores(play(["surplus", rivals[scenario.name]], [scenario])).iloc[0]
        gaps[repr(scenario)] = 100 * (row["surplus"] - row[rivals[scenario.name]])
    lead = pd.Series(gaps).sort_values()
    print(f"Lead over the paper's best, in points: mean {lead.mean():.2f}, worst {lead.min():.2f}")
    print(f"Within 3 points on {(lead >= -3).sum()} of {len(lead)}")
    print(*(f"{gap:.2f} {name}" for name, gap in lead[lead < -3].items()), sep="\n", end="\n\n")


def scout() -> None:
    keys = {"game": "betting", "arms": MEANS, "horizon": 5000, "episodes": 1000}
    table = scores(play(None, [Scenario("ladder", coins=[1, 3, 10, 100, 1000], **keys)]))
    others = table.drop(columns="scout")
    shown = table[["scout", "betting-ucb", "thompson"]].assign(
        best_other=others.min(axis=1), which=others.idxmin(axis=1)
    )
    print(shown.to_markdown(floatfmt=",.0f"), end="\n\n")
    instances = betting_instances(3, 60, 400)
    table = scores(play(None, instances))
    coins = pd.Series({scenario.name: scenario.keys["coins"] for scenario in instances})
    to_best = (table.scout / table.drop(columns="scout").min(axis=1))[coins > 1].dropna()
    to_thompson = (table.scout / table.thompson)[coins == 1].dropna()
    for what, ratios in (
        ("the best other, several coins", to_best),
        ("thompson, one coin", to_thompson),
    ):
        print(
            f"Regret over that of {what}: median {ratios.median():.2f}, worst {ratios.max():.2f}, "
            f"below 1 on {(ratios < 1).sum()} of {len(ratios)}"
        )
        print(*(scenario for scenario in instances if ratios.get(scenario.name, 0) > 1), sep="\n")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["surplus", "scout"]:
        {"surplus": surplus, "scout": scout}[part]()
