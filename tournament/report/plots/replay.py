"""One episode as a picture: the arms played, and where that led."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from tournament.contracts.arrays import Floats
from tournament.report.plots import style as plot_style

_MAX_MARKS = 20_000


def replay_plot(
    title: str, pulls: pd.DataFrame, means: Floats | None, names: Sequence[str] | None = None
) -> bytes:
    """`pulls` has the columns round, arm, coins, reward, regret and, with a budget, budget.

    Where the means moved, they are None, and it has the column best_arm. A duel has rival_arm and
    margin in place of coins and regret.
    """
    marks = pulls.iloc[:: len(pulls) // _MAX_MARKS + 1]
    running = next(column for column in ("margin", "budget", "regret") if column in pulls)
    split = 0.5 if pulls["reward"].between(0, 1).all() else float(f"{pulls['reward'].mean():.2g}")
    n_arms = int(pulls.filter(regex="arm$").to_numpy().max()) + 1 if means is None else len(means)
    labels = list(map(plot_style.short, names)) if names else [f"arm {i}" for i in range(n_arms)]
    n_arms = len(labels)
    with plot_style.figure(8, 5.5) as drawn:
        top, bottom = drawn.subplots(2, sharex=True, height_ratios=(3, 2))
        entries = []
        for won, colour, shift in (
            (True, plot_style.COLOURS[0], 0.17),
            (False, plot_style.COLOURS[1], -0.17),
        ):
            some = marks[(marks["reward"] >= split) == won]
            sizes = 12 + 40 * some["coins"] / pulls["coins"].max() if "coins" in pulls else 20
            dots = top.scatter(
                some["round"], some["arm"] + shift, sizes, colour, marker="|", linewidths=0.8
            )
            entries.append(
                (dots, f"reward ≥ {split:g} (above)" if won else f"reward < {split:g} (below)")
            )
        if means is None:
            other = "rival_arm" if "rival_arm" in pulls else "best_arm"
            dots = top.scatter(marks["round"], marks[other], 3, "black", linewidths=0)
            label = "the opponent's arm" if other == "rival_arm" else "best arm of the round"
            entries.append((dots, label))
            top.set_ylabel("arm")
            top.yaxis.set_major_locator(MaxNLocator(integer=True))
            if names and n_arms <= 30:
                top.set_yticks(np.arange(n_arms), labels)
        elif n_arms <= 30:
            ticks = [f"{labels[arm]}, mean {mean:.3f}" for arm, mean in enumerate(means)]
            top.set_yticks(np.arange(len(means)), ticks)
            for tick, mean in zip(top.get_yticklabels(), means, strict=True):
                tick.set_fontweight("bold" if mean == means.max() else "normal")
        top.set(title=title, ylim=(-0.6, n_arms - 0.4))
        plot_style.side_legend(top, entries)
        last = pulls.groupby("round")[running].last()
        bottom.plot(last.index, last, color="black", linewidth=1, marker="." * (len(last) < 50))
        bottom.set(xlabel="round", ylabel=running)
        bottom.set_ylim(bottom=min(0, last.min()))
        bottom.xaxis.set_major_locator(MaxNLocator(integer=True))
        top.grid(axis="y")
        bottom.grid()
        return plot_style.svg(drawn)
