"""Find the arms with the highest costly bound, while solving for few of them.

Both bounds are concave in the level, so the tangent at the last solution stays above an arm's
bound until that arm is played again. Only arms whose tangents reach the top need solving. The
choice is exactly the one that solving for every arm would give.
"""

import numpy as np

from tournament import BatchView, Floats, Ints
from tournament_policies.bounds import KLBound, QuantileBound

_UNSOLVED = 2.0  # above any bound
_SAFETY = 1e-9  # far more than the rounding error of a tangent


class LazyBounds:
    def __init__(self, bound: KLBound | QuantileBound, n_episodes: int, n_arms: int) -> None:
        self._bound = bound
        self._episodes: Ints = np.arange(n_episodes)
        # Per arm and episode: the pulls at the last solution, and the tangent's height and slope.
        self._tangents: Floats = np.full((3, n_arms, n_episodes), -1.0)

    def scores(self, view: BatchView, clock: Floats | int) -> Floats:
        """The bounds at level ln(clock), or stand-ins that are highest at the same arms."""
        self._follow(view.episodes)
        n_rows = len(view.episodes)
        level = np.broadcast_to(np.log(np.maximum(clock, 1 + 1e-6)), n_rows)
        totals, pulls = view.totals.T.ravel(), view.pulls.T.ravel()
        solved_at, heights, slopes = self._tangents
        upper = np.where(solved_at == view.pulls.T, heights + slopes * level, _UNSOLVED)
        flat = upper.ravel()

        def solve(cells: Ints) -> None:
            at = level[cells % n_rows]
            flat[cells], slope = self._bound.solve(totals[cells], pulls[cells], at)
            solved_at.ravel()[cells], slopes.ravel()[cells] = pulls[cells], slope
            heights.ravel()[cells] = flat[cells] - slope * at + _SAFETY

        # Usually the arm just played is plainly still ahead, and nothing needs solving.
        first = _top_cells(upper, np.arange(n_rows), n_rows)
        flat[first] = 0
        rival = np.minimum(upper.max(axis=0), 1)
        flat[first] = _UNSOLVED
        ahead = self._bound.surely_above(totals[first], pulls[first], level, rival)
        (rows,) = (~ahead | (rival == 1)).nonzero()
        if len(rows):
            first = first[rows]
            flat[first] = -1
            second = _top_cells(upper.take(rows, axis=1), rows, n_rows)
            solve(np.concatenate([first, second]))
            best = np.full(n_rows, np.inf)
            best[rows] = np.maximum(flat[first], flat[second])
            reaching = (upper >= best).ravel()
            reaching[first] = reaching[second] = False
            if len(cells := reaching.nonzero()[0]):
                solve(cells)
        return upper.T

    def _follow(self, episodes: Ints) -> None:
        if len(episodes) < len(self._episodes):
            self._tangents = self._tangents.take(self._episodes.searchsorted(episodes), axis=2)
            self._episodes = episodes


def _top_cells(by_arm: Floats, rows: Ints, n_rows: int) -> Ints:
    """Flat indexes of one highest entry per column; argmax over the first axis is far slower."""
    numbered = (by_arm == by_arm.max(axis=0)) * np.arange(len(by_arm), dtype=np.int16)[:, None]
    cells: Ints = numbered.max(axis=0).astype(np.int64) * n_rows + rows
    return cells
