"""Mean curves over time, with pointwise 95% bands."""

from dataclasses import dataclass

import numpy as np

from tournament.contracts.arrays import Floats
from tournament.contracts.game import Metric
from tournament.records.results import EpisodeResults, ScenarioSummary, checkpoints, per_round
from tournament.standings.scores import Z_95, floor_of


@dataclass(frozen=True)
class Curve:
    mean: Floats
    half_width: Floats
    floor: float

    @property
    def band(self) -> tuple[Floats, Floats]:
        low = np.maximum(self.mean - self.half_width, np.minimum(self.mean, self.floor))
        return low, self.mean + self.half_width


def curve(played: EpisodeResults, metric: Metric) -> Curve:
    n = len(played.metrics[metric.name])
    mean, mean_square = played.curves[metric.name][:2] / n
    floor = floor_of(metric, played.numbers(metric.name))
    return Curve(mean, _half_width(mean, mean_square, n), floor)


def curve_per_round(played: EpisodeResults, metric: Metric, horizon: int) -> Curve:
    """A run from before store format 3 has no band."""
    n = len(played.metrics[metric.name])
    so_far, _, *squares = played.curves[metric.name] / n
    mean = per_round(metric, so_far[:, None], checkpoints(horizon))[:, 0]
    half_width = _half_width(mean, squares[0], n) if squares else np.full(len(mean), np.nan)
    return Curve(mean, half_width, 0.0 if metric.unit == "share" else -np.inf)


def _half_width(mean: Floats, mean_square: Floats, n: int) -> Floats:
    variance: Floats = (mean_square - mean**2).clip(0)
    return Z_95 * np.sqrt(variance / max(n - 1, 1))


def lai_robbins_line(summary: ScenarioSummary, metric: Metric) -> Floats | None:
    """C ln t at the checkpoints, where the game gives a C for this metric."""
    if not summary.lai_robbins or metric != summary.metrics[0]:
        return None
    return summary.lai_robbins * np.log(checkpoints(summary.horizon))
