"""A student's curve beside a baseline's, as the coordinates of a small picture."""

import math
from dataclasses import dataclass

import numpy as np

from tournament.classroom.rules.assessments import PartResult
from tournament.contracts.arrays import Floats
from tournament.records.results import EpisodeResults, checkpoints
from tournament.report import wording
from tournament.standings.boards import Board, Row
from tournament.standings.curves import curve

LEFT, RIGHT, TOP, BOTTOM = 48, 350, 10, 160
"""The plot's edges, in a picture of 360 by 180."""


@dataclass(frozen=True)
class Chart:
    title: str
    baseline: str
    yours: str
    theirs: str
    """Both as the points of an SVG polyline."""
    levels: list[tuple[float, str]]
    """The height and the label of each grid line."""
    horizon: int


def worth_drawing(boards: list[Board]) -> list[Board]:
    """The public ones with a curve. Of a sweep over horizons alone, the longest shows all."""
    longest: dict[str, tuple[int, Board]] = {}
    for board in boards:
        if (summary := board.scenario) and not summary.private and board.metric.curve:
            sweep = summary.sweep
            key = sweep.family if sweep and sweep.values.keys() == {"horizon"} else board.name
            if key not in longest or summary.horizon > longest[key][0]:
                longest[key] = summary.horizon, board
    return [board for _, board in longest.values()]


def chart(part: PartResult, board: Board, baseline: Row, label: str) -> Chart | None:
    """None where either has no score."""
    matches = [part.run.matches[board.name, name] for name in (part.entrant.name, baseline.name)]
    means = [curve(m, board.metric).mean for m in matches if isinstance(m, EpisodeResults)]
    if len(means) < 2 or not board.scenario:
        return None
    horizon, ticks = board.scenario.horizon, _ticks(min(np.min(means), 0), np.max(means))
    scale, unit = wording.unit(board.metric)

    def heights(values: Floats) -> Floats:
        return np.interp(values, ticks[[0, -1]], (BOTTOM, TOP))

    across = LEFT + (RIGHT - LEFT) * checkpoints(horizon) / horizon
    yours, theirs = (
        " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, heights(mean), strict=True))
        for mean in means
    )
    labels = (f"{scale * tick:z,.10g}{unit}" for tick in ticks)
    levels = list(zip(heights(ticks).round(1).tolist(), labels, strict=True))
    return Chart(wording.curve_title(board, board.metric), label, yours, theirs, levels, horizon)


def _ticks(low: float, high: float) -> Floats:
    """A few round numbers that enclose the range."""
    rough = (high - low or 1) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1, dtype=np.float64)
