"""Put scenarios on one scale, so that they can be averaged. No scale depends on who entered."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tournament.contracts.arrays import Floats
from tournament.records.results import UNIFORM_PLAY, Numbers, RunData, ScenarioSummary
from tournament.standings.disasters import disasters
from tournament.standings.scores import Z_95, Scores

LOWEST, HIGHEST = -1.0, 2.0
"""A scaled score stays within one whole scale of either end."""
_SURELY = 6
"""With so many times the episodes that it takes to count, a measured gap is 4.8 errors wide."""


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


def joined(scenarios: list[ScenarioSummary]) -> list[ScenarioSummary]:
    """Those that the overall board speaks for.

    A round robin's scores depend on who else has entered, so it joins only others of its kind.
    """
    return [summary for summary in scenarios if not summary.is_round_robin] or scenarios


def counting(scenarios: list[ScenarioSummary]) -> list[ScenarioSummary]:
    return [s for s in joined(scenarios) if s.episodes >= episodes_to_count(s)]


def scaled_score(summary: ScenarioSummary, values: Numbers) -> float:
    """From the first metric: 0 is uniform play, and 1 the best possible."""
    uniform, best = summary.scale
    mean = _within_bounds(values, uniform, best).astype(np.float64).mean()
    return float((mean - uniform) / (best - uniform))


def overall_scores(scenarios: list[tuple[ScenarioSummary, list[Numbers]]]) -> Scores:
    """Each scenario's first metric is scaled, averaged within its game, and then across games."""
    weighted, offset = [], 0.0
    for weight, summary, values in _with_weights(scenarios):
        uniform, best = summary.scale
        bounded = [_within_bounds(row, uniform, best) for row in values]
        weighted.append((weight, Scores.of(bounded, disasters=disasters(summary))))
        offset -= weight * uniform
    return Scores.combined(weighted, offset)


def _with_weights(
    scenarios: list[tuple[ScenarioSummary, list[Numbers]]],
) -> Iterator[tuple[float, ScenarioSummary, list[Numbers]]]:
    games = Counter(summary.game for summary, _ in scenarios)
    for summary, values in sorted(scenarios, key=lambda scenario: scenario[0].name):
        uniform, best = summary.scale
        yield 1 / (len(games) * games[summary.game] * (best - uniform)), summary, values


def with_doubt_of_counting(
    run: RunData, scenarios: list[tuple[ScenarioSummary, list[Numbers]]], scores: Scores
) -> Scores:
    """A measured scale that only just counts does so by luck, so no lead may rest on it."""
    sure = [
        (s, values)
        for s, values in scenarios
        if not _measured_ends(run, s) or s.episodes >= _SURELY * episodes_to_count(s)
    ]
    is_mixed = 0 < len(sure) < len(scenarios)
    return replace(scores, otherwise=overall_scores(sure).means) if is_mixed else scores


def overall_interval(
    run: RunData, scenarios: list[tuple[ScenarioSummary, list[Numbers]]], scores: Scores
) -> tuple[Floats, Floats]:
    """That of `scores`, but with the luck of any scale that was measured by playing.

    A rate adds what Wilson's interval has beyond the usual one, which at 0 or 1 has no width.
    """
    low, high = scores.interval()
    ends = {s.name: found for s, _ in scenarios if (found := _measured_ends(run, s))}
    for i in range(len(low) if ends else 0):  # one at a time, so that memory stays flat
        own = [
            (s, [_with_luck_of_scale(s, rows[i], *ends[s.name]) if s.name in ends else rows[i]])
            for s, rows in scenarios
        ]
        (low[i],), (high[i],) = overall_scores(own).interval()
    for weight, summary, values in _with_weights(scenarios):
        if summary.metrics[0].unit == "rate" and len(low):
            wilson, usual = (Scores.of(values, rate).interval() for rate in (True, False))
            below, above = np.subtract(wilson, usual)
            moves = weight * below.clip(max=0), weight * above.clip(min=0)
            low, high = low + np.minimum(*moves), high + np.maximum(*moves)
    return low, high


def _measured_ends(run: RunData, summary: ScenarioSummary) -> tuple[Floats, Floats] | None:
    """The episodes of uniform play and of the oracle, if the scale is made of their means."""
    if summary.name not in run.oracle:
        return None
    metrics = run.oracle[summary.name].metrics
    if UNIFORM_PLAY not in metrics or metrics[UNIFORM_PLAY].mean() != summary.scale[0]:
        return None
    return metrics[UNIFORM_PLAY], metrics[summary.metrics[0].name]


def _with_luck_of_scale(
    summary: ScenarioSummary, values: Numbers, uniform: Floats, best: Floats
) -> Floats:
    """Values with the same mean, which vary as the scaled score does (the delta method).

    s = (x - u) / (b - u) moves, to first order, as x - (1 - s) u - s b does.
    """
    s = scaled_score(summary, values)
    luck = (1 - s) * (uniform - uniform.mean()) + s * (best - best.mean())
    varied: Floats = _within_bounds(values, *summary.scale).astype(np.float64) - luck
    return varied


def _within_bounds(values: Numbers, uniform: float, best: float) -> Numbers:
    """Shrunk towards uniform play where need be, so that the noise shrinks with the mean."""
    scaled = (values.mean(dtype=np.float64) - uniform) / (best - uniform)
    if LOWEST <= scaled <= HIGHEST:
        return values
    factor = np.clip(scaled, LOWEST, HIGHEST) / scaled
    shrunk: Numbers = uniform + (values.astype(np.float64) - uniform) * factor
    return shrunk
