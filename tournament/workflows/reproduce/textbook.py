"""Sutton and Barto (2018), chapter 2: how much does exploring earn on the ten-armed testbed?"""

import math
from fractions import Fraction
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tournament.contracts.arrays import Floats
from tournament.records.results import EpisodeResults, checkpoints
from tournament.report.pictures import Plot
from tournament.report.plots import style
from tournament.results import Results
from tournament.standings.curves import Curve, curve_per_round
from tournament.standings.scores import Scores
from tournament.workflows.reproduce.study import Claim, Study, verdict

GREEDY, RARELY, OFTEN = "greedy", "ε = 0.01", "ε = 0.1"
OPTIMISTIC, REALISTIC = "optimistic greedy, Q₁ = 5", "realistic, Q₁ = 0, ε = 0.1"
ENTRANTS = {
    GREEDY: "empirical-means",
    RARELY: "epsilon-greedy:epsilon=0.01",
    OFTEN: "epsilon-greedy:epsilon=0.1",
    OPTIMISTIC: "empirical-means:initial=5,step=0.1",
    REALISTIC: "epsilon-greedy:epsilon=0.1,step=0.1",
}
UCB = "UCB, c"
METHODS = {
    "epsilon": "ε-greedy, ε",
    "step": "gradient bandit, step size",
    "alpha": UCB,
    "initial": "optimistic greedy, Q₁",
}
"""The lines of the parameter study, by the key that is swept."""
AXES = {"payoff": "average reward", "best_arm_share": "optimal action"}


def _played(results: Results, name: str) -> EpisodeResults:
    match = results.run.matches[results.boards.scenarios[0].name, name]
    assert isinstance(match, EpisodeResults)
    return match


def _horizon(results: Results) -> int:
    return results.run.scenarios[0].horizon


def _curve(results: Results, label: str, metric: str) -> Curve:
    measure = results.run.scenarios[0].metric(metric)
    return curve_per_round(_played(results, ENTRANTS[label]), measure, _horizon(results))


def _rewards(results: Results, name: str) -> Floats:
    """Each episode's average reward."""
    return _played(results, name).metrics["payoff"] / _horizon(results)


def _parameter_study(results: Results) -> dict[str, dict[float, Floats]]:
    """By method and by the book's parameter, in ascending order."""
    lines: dict[str, dict[float, Floats]] = {label: {} for label in METHODS.values()}
    for row in results.boards.scenarios[0].finishers:
        for key, value in row.entrant.sweep.values.items() if row.entrant.sweep else ():
            setting = math.sqrt(value) if METHODS[key] == UCB else value
            lines[METHODS[key]][setting] = _rewards(results, row.name)
    return {label: dict(sorted(line.items())) for label, line in lines.items()}


def _above(first: Floats, second: Floats) -> tuple[bool, bool]:
    (low,), (high,) = Scores.of((first - second)[None]).interval()
    return low > 0, high < 0


def _ends_near(shown: Curve, claimed: float, room: float) -> tuple[bool, bool]:
    gap, error = abs(shown.mean[-1] - claimed), shown.half_width[-1]
    return gap + error <= room, gap - error > room


def _ahead(first: Curve, second: Curve, at: int) -> tuple[bool, bool]:
    """By a margin that holds at any correlation."""
    lead, error = first.mean[at] - second.mean[at], first.half_width[at] + second.half_width[at]
    return lead > error, lead < -error


def claims(results: Results) -> list[Claim]:
    earned = {label: _rewards(results, ENTRANTS[label]) for label in (OFTEN, RARELY, GREEDY)}
    reward = _curve(results, GREEDY, "payoff")
    found, hopeful, sober = (
        _curve(results, label, "best_arm_share") for label in (GREEDY, OPTIMISTIC, REALISTIC)
    )
    rounds, study = checkpoints(_horizon(results)), _parameter_study(results)
    early = int(rounds.searchsorted(50))
    peaks = {label: max(line.values(), key=np.mean) for label, line in study.items()}
    ends = [(label, line[end(line)]) for label, line in study.items() for end in (min, max)]
    return [
        Claim(
            "Greedy play levels off at a reward of about 1 a step",
            f"{reward.mean[-1]:.2f} at the end",
            verdict(_ends_near(reward, 1, 0.1)),
        ),
        Claim(
            "It finds the optimal action in about a third of the tasks",
            f"{found.mean[-1]:.1%} at the end",
            verdict(_ends_near(found, 1 / 3, 0.07)),
        ),
        Claim(
            "Over 1,000 steps ε = 0.1 earns more than ε = 0.01, and that more than greedy play",
            "; ".join(f"{label}: {each.mean():.2f} a step" for label, each in earned.items()),
            verdict(_above(earned[OFTEN], earned[RARELY]), _above(earned[RARELY], earned[GREEDY])),
        ),
        Claim(
            "Optimistic initial values do worse than ε-greedy at first, and better in the end",
            f"the optimal action {hopeful.mean[early]:.0%} against {sober.mean[early]:.0%} of the "
            f"time near step {rounds[early]}, and {hopeful.mean[-1]:.0%} against "
            f"{sober.mean[-1]:.0%} at the end",
            verdict(_ahead(sober, hopeful, early), _ahead(hopeful, sober, -1)),
        ),
        Claim(
            "Each method does best at an intermediate value of its parameter",
            "; ".join(
                f"{label} = {Fraction(max(line, key=lambda x: line[x].mean()))}"
                for label, line in study.items()
            ),
            verdict(*(_above(peaks[label], end) for label, end in ends)),
        ),
        Claim(
            "UCB does best overall",
            "; ".join(f"{label.split(',')[0]} {peak.mean():.3f}" for label, peak in peaks.items()),
            verdict(*(_above(peaks[UCB], peak) for label, peak in peaks.items() if label != UCB)),
        ),
    ]


def _panels(title: str, count: int) -> tuple[Figure, list[Axes]]:
    drawn = style.NotebookFigure((8.4, 0.9 + 2.8 * count), layout="constrained")
    drawn.set_label(title)
    panels = list(drawn.subplots(count, squeeze=False)[:, 0])
    panels[0].set_title(title)
    for axes in panels:
        axes.grid()
    return drawn, panels


@style.style()
def _learning_curves(results: Results, title: str, labels: list[str], *metrics: str) -> Figure:
    drawn, panels = _panels(title, len(metrics))
    rounds = checkpoints(_horizon(results))
    for axes, metric in zip(panels, metrics, strict=True):
        entries = []
        for label, look in zip(labels, style.styles(), strict=False):
            shown = _curve(results, label, metric)
            axes.fill_between(rounds, *shown.band, color=look["color"], alpha=0.15, linewidth=0)
            entries.append((axes.plot(rounds, shown.mean, **look)[0], label))
        is_share = metric == "best_arm_share"
        axes.set(xlabel="step", ylabel=AXES[metric], xlim=(0, rounds[-1]))
        axes.set_ylim(0, 1 if is_share else None)
        style.plain_ticks(axes.yaxis, percent=is_share)
        style.side_legend(axes, entries)
    return drawn


@style.style()
def _parameter_figure(results: Results) -> Figure:
    drawn, (axes,) = _panels("Figure 2.6: a parameter study", 1)
    study, entries = _parameter_study(results), []
    for (label, line), look in zip(study.items(), style.styles(), strict=False):
        scores = Scores.of(np.array(list(line.values())))
        axes.vlines(list(line), *scores.interval(), color=look["color"])
        entries.append((axes.plot(list(line), scores.means, marker="o", ms=3.5, **look)[0], label))
    ticks = sorted({setting for line in study.values() for setting in line})
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [str(Fraction(tick)) for tick in ticks])
    axes.set(xlabel="the method's parameter", ylabel="average reward over the first 1,000 steps")
    style.side_legend(axes, entries)
    return drawn


def figures(results: Results) -> list[Plot]:
    greedy = "Figure 2.2: greedy and ε-greedy play, on sample averages"
    optimism = "Figure 2.3: optimistic initial values, with a step size of 0.1"
    drawn = {
        "2.2": _learning_curves(results, greedy, [OFTEN, RARELY, GREEDY], *AXES),
        "2.3": _learning_curves(results, optimism, [OPTIMISTIC, REALISTIC], "best_arm_share"),
        "2.6": _parameter_figure(results),
    }
    return [style.saved(figure, f"figure-{number}.svg") for number, figure in drawn.items()]


STUDY = Study(
    title="The ten-armed testbed, reproduced",
    introduction=(
        'R. S. Sutton and A. G. Barto, "Reinforcement Learning: An Introduction", second edition, '
        '2018, chapter 2. Each verdict is computed from 95% intervals. "About" allows 0.1 of '
        "reward, or 7 points. A point of a curve is the mean of the steps since the point before, "
        "so the curves are smoother than the book's. `tournament reproduce textbook --show` prints "
        "the tournament file."
    ),
    file=Path(__file__).with_suffix(".toml"),
    claims=claims,
    figures=figures,
)
