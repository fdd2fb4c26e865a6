"""Find the arms with the highest costly bound, while solving for few of them.

Both bounds are concave in the level, so the tangent at the last solution stays above an arm's
bound until that arm is played again. Only arms whose tangents reach the top need solving. The
choice is exactly the one that solving for every arm would give.

A kernel sets each episode's LEVEL, and then has the scores filled with the bounds, or with
stand-ins that are highest at the same arms.
"""

from collections.abc import Callable

import numpy as np

from tournament import Block, Floats, KernelPlan, Rules, compiled
from tournament_policies.numerics import bounds

_UNSOLVED = 2.0  # above any bound
_SAFETY = 1e-7  # more than the error of a tangent
_LEAST_LEVEL = 1e-6
_MEMO_SIZE = 16384
# Per arm: one more than the pulls at the last solution, and the tangent there.
_SOLVED_AT, _HEIGHT, _SLOPE = range(3)
# Per episode: the two highest estimates, the highest one's counts, and a list of open episodes.
LEVEL, _TOP, _TOP_ARM, _RIVAL, _RIVAL_ARM, _TOP_TOTAL, _TOP_PULLS, _OPEN = range(8)
# The memo of recent solutions, which episodes often share.
_FOR_TOTAL, _FOR_PULLS, _FOR_LEVEL, _KNOWN_BOUND, _KNOWN_SLOPE = range(5)


def new_memo() -> Floats:
    return np.full((1, _MEMO_SIZE, 5), -1.0)


def plan(score: Callable[[int, Block], None], rules: Rules, memo: Floats, own: float) -> KernelPlan:
    """`own` is the kernel's first number."""
    return KernelPlan(score, (own, rules.plays > 1), per_arm=3, per_episode=8, tables=(memo,))


@compiled
def _estimate(block: Block) -> None:
    """Fill the scores from the tangents, and note the two highest arms of each episode."""
    (n_arms, n_rows), upper = block.scores.shape, block.scores
    tangents, notes = block.per_arm, block.per_episode
    for row in range(n_rows):
        notes[LEVEL, row] = notes[LEVEL, row] if notes[LEVEL, row] > _LEAST_LEVEL else _LEAST_LEVEL
        notes[_TOP, row] = notes[_RIVAL, row] = -1.0
        notes[_TOP_ARM, row] = notes[_RIVAL_ARM, row] = 0.0
    for arm in range(n_arms):
        for row in range(n_rows):
            tangent = tangents[_HEIGHT, arm, row] + tangents[_SLOPE, arm, row] * notes[LEVEL, row]
            solved = tangents[_SOLVED_AT, arm, row] == block.pulls[arm, row] + 1
            upper[arm, row] = tangent if solved else _UNSOLVED
        for row in range(n_rows):
            value, top, rival = upper[arm, row], notes[_TOP, row], notes[_RIVAL, row]
            top_arm, rival_arm = notes[_TOP_ARM, row], notes[_RIVAL_ARM, row]
            first, second = value > top, value > rival
            notes[_TOP, row] = value if first else top
            notes[_TOP_ARM, row] = top_arm + first * (arm - top_arm)
            notes[_RIVAL, row] = top if first else value if second else rival
            notes[_RIVAL_ARM, row] = rival_arm + second * ((top_arm if first else arm) - rival_arm)
    for row in range(n_rows):
        cell = np.uint32(notes[_TOP_ARM, row]), np.uint64(row)
        notes[_TOP_TOTAL, row], notes[_TOP_PULLS, row] = block.totals[cell], block.pulls[cell]


def _scorer(
    solve: Callable[[float, float, float], tuple[float, float]],
    exceeds: Callable[[float, float, float, float], bool],
) -> Callable[[Block], None]:
    @compiled
    def score(block: Block) -> None:
        """Replace by its bound every estimate that could be its episode's highest."""
        _estimate(block)
        upper, tangents, notes = block.scores, block.per_arm, block.per_episode
        every_arm, memo, rows, n_open = block.numbers[1] > 0, block.tables[0][0], notes[_OPEN], 0
        # Usually the arm just played is plainly still ahead, and nothing needs solving.
        for row in range(len(rows)):
            total, n, rival = notes[_TOP_TOTAL, row], notes[_TOP_PULLS, row], notes[_RIVAL, row]
            rows[row] = exceeds(total, n, notes[LEVEL, row], rival) & (rival > 0) & (rival < 1)
        for row in range(len(rows)):
            settled, rows[n_open], notes[_TOP, row] = rows[row], row, -1.0
            n_open += every_arm | (settled == 0)
        # The two highest go first, so that few of the others reach the best bound so far.
        for turn in range(-2, len(upper)):
            highest, due, n_due = notes[_RIVAL_ARM if turn + 2 else _TOP_ARM], notes[_TOP_TOTAL], 0
            for place in range(n_open):  # listed first, since a branch here is hard to predict
                at = np.uint32(rows[place])
                arm, due[np.uint64(n_due)] = np.uint32(turn if turn >= 0 else highest[at]), at
                n_due += not upper[arm, at] < notes[_TOP, at]
            for place in range(n_due):
                at = np.uint32(due[place])
                arm = np.uint32(turn if turn >= 0 else highest[at])
                total, n = block.totals[arm, at], float(block.pulls[arm, at])
                level = notes[LEVEL, at]
                known = memo[int(total * 7919 + n * 1021 + level * 1000003) & (_MEMO_SIZE - 1)]
                same = (known[_FOR_TOTAL] == total) & (known[_FOR_PULLS] == n)
                if not same & (known[_FOR_LEVEL] == level):
                    known[_FOR_TOTAL], known[_FOR_PULLS], known[_FOR_LEVEL] = total, n, level
                    known[_KNOWN_BOUND], known[_KNOWN_SLOPE] = solve(total, n, level)
                bound, slope = known[_KNOWN_BOUND], known[_KNOWN_SLOPE]
                upper[arm, at], tangents[_SOLVED_AT, arm, at] = bound, n + 1
                tangents[_HEIGHT, arm, at] = bound - slope * level + _SAFETY
                tangents[_SLOPE, arm, at] = slope
                if bound > notes[_TOP, at] and not every_arm:
                    notes[_TOP, at] = bound

    return score


score_by_kl_bounds = _scorer(bounds.kl_bound, bounds.kl_bound_exceeds)
score_by_quantiles = _scorer(bounds.quantile, bounds.quantile_exceeds)
