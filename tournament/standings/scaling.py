"""Put scenarios on one scale, so that they can be averaged. Nothing depends on who entered."""

import math
from collections import Counter

import numpy as np

from tournament.records.results import Numbers, ScenarioSummary
from tournament.standings.scores import Z_95, Scores

LOWEST, HIGHEST = -1.0, 2.0
"""A scaled score stays within one whole scale of either end."""


def width(summary: ScenarioSummary) -> float:
    """How much better the scale's best end is than uniform play.

    It is negative where that end is the oracle's, and it does not pay to play the best mean.
    """
    uniform, best = summary.scale
    gap = summary.metrics[0].sign * (best - uniform)
    return gap if abs(gap) > 1e-9 * max(abs(best), abs(uniform), 1) else 0.0


def episodes_to_count(summary: ScenarioSummary) -> float:
    """The fewest episodes that tell uniform play from the best possible; inf if none do.

    That takes a gap between the two that is wider than a score's 95% margin of error.
    """
    if (gap := width(summary)) <= 0:
        return math.inf
    # An entrant's rate can lie anywhere, and varies most at one half.
    spread = 0.5 if summary.metrics[0].unit == "rate" else summary.spread
    return math.ceil((Z_95 * spread / gap) ** 2)


def counts(summary: ScenarioSummary) -> bool:
    return summary.episodes >= episodes_to_count(summary)


def overall_scores(
    scenarios: list[tuple[ScenarioSummary, list[Numbers]]],
) -> tuple[Scores, dict[str, list[float]]]:
    """From each scenario's first metric: the overall scores, and the scaled ones by scenario.

    Each is scaled from uniform play (0) to the best possible (1), averaged within its game, and
    then across games.
    """
    games = Counter(summary.game for summary, _ in scenarios)
    weighted, offset, scaled = [], 0.0, {}
    for summary, values in sorted(scenarios, key=lambda scenario: scenario[0].name):
        uniform, best = summary.scale
        scores = Scores.of([_within_bounds(row, uniform, best) for row in values])
        weight = 1 / (len(games) * games[summary.game] * (best - uniform))
        weighted.append((weight, scores))
        offset -= weight * uniform
        scaled[summary.name] = ((scores.means - uniform) / (best - uniform)).tolist()
    return Scores.combined(weighted, offset), scaled


def _within_bounds(values: Numbers, uniform: float, best: float) -> Numbers:
    """Shrunk towards uniform play where need be, so that the noise shrinks with the mean."""
    scaled = (values.mean(dtype=np.float64) - uniform) / (best - uniform)
    if LOWEST <= scaled <= HIGHEST:
        return values
    factor = np.clip(scaled, LOWEST, HIGHEST) / scaled
    shrunk: Numbers = uniform + (values.astype(np.float64) - uniform) * factor
    return shrunk
