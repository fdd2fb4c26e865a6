"""Mean curves over time, with pointwise 95% bands."""

from dataclasses import dataclass

import numpy as np

from tournament.contracts.arrays import Floats
from tournament.contracts.game import Metric
from tournament.records.results import EpisodeResults, ScenarioSummary, checkpoints
from tournament.standings.scores import Z_95


@dataclass(frozen=True)
class Curve:
    mean: Floats
    half_width: Floats


def curve(played: EpisodeResults, metric: Metric) -> Curve:
    n = len(played.metrics[metric.name])
    mean, mean_square = played.curves[metric.name] / n
    return Curve(mean, Z_95 * np.sqrt((mean_square - mean**2).clip(0) / max(n - 1, 1)))


def lai_robbins_line(summary: ScenarioSummary, metric: Metric) -> Floats | None:
    """C ln t at the checkpoints, where the game gives a C for this metric."""
    if not summary.lai_robbins or metric != summary.metrics[0]:
        return None
    return summary.lai_robbins * np.log(checkpoints(summary.horizon))
