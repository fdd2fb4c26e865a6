"""A block's metrics at each checkpoint, gathered in whatever order its episodes are played."""

import numpy as np

from tournament.contracts.arrays import Floats
from tournament.contracts.game import Metric
from tournament.contracts.kernels import compiled
from tournament.records.results import EpisodeResults, checkpoints, has_per_round, per_round
from tournament.records.scenario import ResolvedScenario


class Measurements:
    def __init__(self, scenario: ResolvedScenario, n_episodes: int) -> None:
        metrics, horizon = scenario.game.metrics, scenario.horizon
        self._curves = [metric for metric in metrics if metric.curve]
        self.stops: list[int] = checkpoints(horizon).tolist() if self._curves else [horizon]
        """The rounds after which to measure."""
        self._values = {metric.name: np.empty((len(self.stops), n_episodes)) for metric in metrics}

    def add(self, measured: dict[str, Floats], first: int, checkpoint: int, final: bool) -> None:
        """Of the episodes from `first` on. `final` values hold at every later checkpoint too."""
        when = slice(checkpoint, None if final else checkpoint + 1)
        for name, values in measured.items():
            self._values[name][when, first : first + len(values)] = values

    def results(self) -> EpisodeResults:
        return EpisodeResults(
            {name: values[-1].copy() for name, values in self._values.items()},
            {metric.name: self._moments(metric) for metric in self._curves},
        )

    def _moments(self, metric: Metric) -> Floats:
        values = self._values[metric.name]
        squared = [values]
        if has_per_round(metric):
            squared.append(per_round(metric, values, np.array(self.stops)))
        moments = np.zeros((1 + len(squared), len(values)))
        moments[0] = values.sum(axis=1)
        for terms, sums in zip(squared, moments[1:], strict=True):
            _sum_squares(terms, sums)
        return moments


@compiled
def _sum_squares(values: Floats, sums: Floats) -> None:
    """Without an array of the squares, which would cost more than the sums."""
    for episode in range(values.shape[1]):  # outermost, so that no sum waits for the one before
        for checkpoint in range(len(values)):
            value = values[checkpoint, episode]
            sums[checkpoint] += value * value
