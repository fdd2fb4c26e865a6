"""What `scout` and `surplus` share: Gittins indexes under a prior that is learnt from the arms."""

from tournament import BatchView, Floats, Ints, Rules, compiled, formula
from tournament_policies.gittins_table import GittinsIndexes

_IMAGINED_ARMS = 3  # with uniform means, which keep the prior wide
_REFIT = 1.3  # the prior is fitted again when t has grown by this factor


class Scouting:
    def __init__(self, n_episodes: int, rules: Rules, curiosity: float) -> None:
        self._horizon = rules.horizon
        self._worth = curiosity * rules.coins / rules.plays / rules.n_arms
        self._indexes = GittinsIndexes(n_episodes, rules.n_arms, rules.horizon * self._worth + 1)
        self._refit_at = 1.0

    def indexes(self, view: BatchView) -> Floats:
        """For a horizon of 1 + curiosity * coins * later rounds / arms."""
        if view.t >= self._refit_at:
            self._refit_at = view.t * _REFIT
            _refit(view.episodes, view.totals.T, view.pulls.T, self._indexes.priors)
            self._indexes.forget()
        return self._indexes.of(view, left=1 + self._worth * (self._horizon - view.t - 1))

    def means(self, view: BatchView) -> Floats:
        a, b = self._indexes.priors.take(view.episodes, axis=1)
        return _posterior_mean(view.totals, view.pulls, a, b)


@formula
def _posterior_mean(total: float, pulls: int, a: float, b: float) -> float:
    return (a + total) / (a + b + pulls)


@compiled
def _refit(episodes: Ints, totals: Floats, pulls: Ints, priors: Floats) -> None:
    """Give each Beta prior the mean and variance of its played and imagined arms' posteriors."""
    for row in range(len(episodes)):
        a, b = priors[0, episodes[row]], priors[1, episodes[row]]
        count, first, second = _IMAGINED_ARMS, _IMAGINED_ARMS / 2, _IMAGINED_ARMS / 3
        for arm in range(len(pulls)):
            if pulls[arm, row]:
                wins, weight = a + totals[arm, row], a + b + pulls[arm, row]
                count += 1
                first += wins / weight
                second += wins * (wins + 1) / (weight * (weight + 1))
        mean, square = first / count, second / count
        weight = max(2.0, (mean - square) / (square - mean * mean))
        priors[0, episodes[row]], priors[1, episodes[row]] = mean * weight, (1 - mean) * weight
