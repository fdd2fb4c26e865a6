"""Find the arms with the highest costly bound, while solving for few of them.

Both bounds are concave in the level, so the tangent at the last solution stays above an arm's
bound until that arm is played again. Only arms whose tangents reach the top need solving. The
choice is exactly the one that solving for every arm would give.
"""

from collections.abc import Callable

import numpy as np

from tournament import BatchView, Floats, Ints, Rules, compiled
from tournament_policies.numerics import bounds

_UNSOLVED = 2.0  # above any bound
_SAFETY = 1e-7  # more than the error of a tangent
_LEAST_LEVEL = 1e-6
_MEMO_SIZE = 4096
# The rows of a table with one column per episode.
_LEVEL, _TOP, _TOP_ARM, _RIVAL, _RIVAL_ARM, _TOTAL, _PULLS = range(7)


class LazyBounds:
    def __init__(self, refine: Callable[..., None], n_episodes: int, rules: Rules) -> None:
        self._refine, self._every_arm = refine, rules.plays > 1
        self._episodes: Ints = np.arange(n_episodes)
        # Per arm and episode: the pulls at the last solution, and the tangent's height and slope.
        self._tangents: Floats = np.full((3, rules.n_arms, n_episodes), -1.0)
        # Recent solutions, which episodes often share: total, pulls, level, bound and slope.
        self._memo: Floats = np.full((_MEMO_SIZE, 5), -1.0)

    def scores(self, view: BatchView, level: Floats | float) -> Floats:
        """The bounds, or stand-ins that are highest at the same arms."""
        if len(view.episodes) < len(self._episodes):
            self._tangents = self._tangents.take(self._episodes.searchsorted(view.episodes), axis=2)
            self._episodes = view.episodes.copy()
        totals, pulls = view.totals.T, view.pulls.T
        upper, table = np.empty(pulls.shape), np.empty((7, len(view.episodes)))
        table[_LEVEL] = level
        _estimate(totals, pulls, self._tangents, upper, table)
        rows = np.empty(len(view.episodes), np.int64)
        self._refine(totals, pulls, self._tangents, upper, table, self._memo, rows, self._every_arm)
        return upper.T


@compiled
def _estimate(totals: Floats, pulls: Ints, tangents: Floats, upper: Floats, table: Floats) -> None:
    """Fill `upper` from the tangents, and note the two highest arms of each episode."""
    n_arms, n_rows = upper.shape
    for row in range(n_rows):
        level = table[_LEVEL, row]
        table[_LEVEL, row] = level if level > _LEAST_LEVEL else _LEAST_LEVEL
        table[_TOP, row] = table[_RIVAL, row] = -1.0
        table[_TOP_ARM, row] = table[_RIVAL_ARM, row] = 0.0
    for arm in range(n_arms):
        for row in range(n_rows):
            tangent = tangents[1, arm, row] + tangents[2, arm, row] * table[_LEVEL, row]
            upper[arm, row] = tangent if tangents[0, arm, row] == pulls[arm, row] else _UNSOLVED
        for row in range(n_rows):
            value, top, rival = upper[arm, row], table[_TOP, row], table[_RIVAL, row]
            top_arm, rival_arm = table[_TOP_ARM, row], table[_RIVAL_ARM, row]
            first, second = value > top, value > rival
            table[_TOP, row] = value if first else top
            table[_TOP_ARM, row] = top_arm + first * (arm - top_arm)
            table[_RIVAL, row] = top if first else value if second else rival
            table[_RIVAL_ARM, row] = rival_arm + second * ((top_arm if first else arm) - rival_arm)
    for row in range(n_rows):
        arm = int(table[_TOP_ARM, row])
        table[_TOTAL, row], table[_PULLS, row] = totals[arm, row], pulls[arm, row]


def _refiner(
    solve: Callable[[float, float, float], tuple[float, float]],
    exceeds: Callable[[float, float, float, float], bool],
) -> Callable[..., None]:
    @compiled
    def refine(
        totals: Floats,
        pulls: Ints,
        tangents: Floats,
        upper: Floats,
        table: Floats,
        memo: Floats,
        rows: Ints,
        every_arm: bool,
    ) -> None:
        """Replace by its bound every entry of `upper` that could be its episode's highest."""
        # Usually the arm just played is plainly still ahead, and nothing needs solving.
        for row in range(len(rows)):
            rival = table[_RIVAL, row]
            ahead = exceeds(table[_TOTAL, row], table[_PULLS, row], table[_LEVEL, row], rival)
            rows[row] = ahead & (0 < rival < 1)
        n_open = 0
        for row in range(len(rows)):
            settled, rows[n_open], table[_TOP, row] = rows[row], row, -1.0
            n_open += every_arm or not settled
        # The two highest go first, so that few of the others reach the best bound so far.
        for turn in range(-2, len(upper)):
            for place in range(n_open):
                row, arm = rows[place], turn
                if turn < 0:
                    arm = int(table[_TOP_ARM if turn == -2 else _RIVAL_ARM, row])
                if upper[arm, row] < table[_TOP, row]:
                    continue
                total, n, level = totals[arm, row], float(pulls[arm, row]), table[_LEVEL, row]
                slot = int(total * 67 + n * 1021 + level * 40503) & (_MEMO_SIZE - 1)
                if (memo[slot, 0] != total) | (memo[slot, 1] != n) | (memo[slot, 2] != level):
                    memo[slot, 0], memo[slot, 1], memo[slot, 2] = total, n, level
                    memo[slot, 3], memo[slot, 4] = solve(total, n, level)
                bound, slope = memo[slot, 3], memo[slot, 4]
                upper[arm, row], tangents[0, arm, row], tangents[2, arm, row] = bound, n, slope
                tangents[1, arm, row] = bound - slope * level + _SAFETY
                if bound > table[_TOP, row] and not every_arm:
                    table[_TOP, row] = bound

    return refine


KL_BOUNDS = _refiner(bounds.kl_bound, bounds.kl_bound_exceeds)
QUANTILES = _refiner(bounds.quantile, bounds.quantile_exceeds)
