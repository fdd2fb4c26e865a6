"""Mean curves over time, with pointwise 95% bands."""

from dataclasses import dataclass

import numpy as np

from tournament.contracts.arrays import Floats
from tournament.contracts.game import Metric
from tournament.records.results import EpisodeResults, ScenarioSummary, checkpoints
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
    mean, mean_square = played.curves[metric.name] / n
    half_width = Z_95 * np.sqrt((mean_square - mean**2).clip(0) / max(n - 1, 1))
    return Curve(mean, half_width, floor_of(metric, played.numbers(metric.name)))


def lai_robbins_line(summary: ScenarioSummary, metric: Metric) -> Floats | None:
    """C ln t at the checkpoints, where the game gives a C for this metric."""
    if not summary.lai_robbins or metric != summary.metrics[0]:
        return None
    return summary.lai_robbins * np.log(checkpoints(summary.horizon))
