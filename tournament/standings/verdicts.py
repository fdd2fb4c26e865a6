"""What a board may claim: of one entrant against another, and of first place.

The terminal, Markdown, the page, `compare` and `--settle` all ask here, and only word the answer.
"""

import math
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from tournament.contracts.arrays import Floats, Ints
from tournament.standings.ranking import threshold
from tournament.standings.scores import Z_95

if TYPE_CHECKING:
    from tournament.standings.boards import Board, Row

_Z_POWER = 0.8416  # to settle it four times in five
# Four episodes that all favour one side reach exactly 2, and do so by chance one time in eight.
_SIGN_FLOOR = 2.01


class Finding(IntEnum):
    CLEAR = auto()
    """The one finding that calls anybody better, or a winner."""
    NO_SCORE = auto()
    NO_SCALE = auto()
    """No scenario counts towards the overall score."""
    TOO_FEW = auto()
    OPEN = auto()
    """Luck could explain the lead."""
    FRAGILE = auto()
    """A disaster too rare for these episodes to show could undo the lead."""
    THIN = auto()
    """A handful of episodes carries the lead."""

    # Only of a pair:
    SAME = auto()
    CONTESTED = auto()
    """The lead passes a single test, but first place is at stake, and the board's is stricter."""

    # Only of first place:
    IMPOSSIBLE = auto()
    LED_BY_UNRANKED = auto()
    PARTS_UNRANKED = auto()
    """Those who are entered for only some scenarios are all that the baselines stand beside."""


@dataclass(frozen=True)
class Pairs:
    """Some finishers, each against some others: (first, second)."""

    differences: Floats
    low: Floats
    high: Floats
    findings: Ints


@dataclass(frozen=True)
class Verdict:
    finding: Finding
    leaders: list["Row"] = field(default_factory=list)
    """Those who could be first or, where the ranges leave no doubt of that, those who are."""
    unsettled: list["Row"] = field(default_factory=list)
    """Leaders and their rivals, whom the ranges part and the episodes do not yet."""
    episodes_needed: int | None = None

    @property
    def winners(self) -> list["Row"]:
        return self.leaders if self.finding is Finding.CLEAR else []


def judge_pairs(board: "Board", rows: list["Row"], some: slice = slice(None)) -> Pairs:
    """`some` of the rows against all of them."""
    scores, indexes = board.scores, np.array([row.index for row in rows], np.int64)
    n, differences = scores.episodes, scores.means[indexes[some], None] - scores.means[indexes]
    below = above = np.full_like(differences, np.inf)
    if n > _SIGN_FLOOR**2 and rows:
        floor = _SIGN_FLOOR * math.sqrt((n - 1) / (n - _SIGN_FLOOR**2))
        t = max(float(stdtrit(n - 1, 0.975)), floor)
        below, above = scores.gap_margins(indexes.tolist(), some, t)
    low, high = differences - below, differences + above
    if not board.has_scale or board.too_few_episodes or not rows:
        finding = Finding.TOO_FEW if board.has_scale else Finding.NO_SCALE
        return Pairs(differences, low, high, np.full(differences.shape, finding))

    sign, lead = board.metric.sign, np.abs(differences)
    first_leads = sign * differences > 0
    ahead = np.where(first_leads, indexes[some, None], indexes)
    behind = np.where(first_leads, indexes, indexes[some, None])
    beyond_luck = (low > scores.slack) | (high < -scores.slack)
    thin = beyond_luck.copy()
    for i in np.flatnonzero(thin.any(axis=1)):
        thin[i, thin[i]] = scores.thin_leads(indexes[some][i], indexes[thin[i]].tolist())
    could_be_first = np.array([row.rank_low == 1 for row in rows])
    at_stake = could_be_first[some, None] | could_be_first
    doubts = {
        Finding.SAME: ~beyond_luck & (below <= scores.slack),
        Finding.OPEN: ~beyond_luck,
        Finding.FRAGILE: lead <= scores.cost_of_disasters(sign)[behind],
        Finding.THIN: thin,
        Finding.CONTESTED: at_stake & ~board.apart[ahead, behind],
    }
    findings = np.select(list(doubts.values()), list(doubts), Finding.CLEAR)
    return Pairs(differences, low, high, findings)


def episodes_needed(board: "Board", pairs: Pairs, first: "Row", second: "Row", column: int) -> int:
    """To settle a lead four times in five, if the true gap is the observed one.

    The two are in the first row of `pairs`, and in that column.
    """
    gap, low, high = (float(x[0, column]) for x in (pairs.differences, pairs.low, pairs.high))
    behind = second if board.metric.sign * gap > 0 else first
    cost = board.scores.cost_of_disasters(board.metric.sign)[behind.index] / abs(gap)
    error = (gap - (low if gap > 0 else high)) / gap / Z_95
    # As shares of the lead: with g times the episodes, they become cost / g and error / √g.
    luck = _Z_POWER * error
    bar = Z_95 * error
    if 1 in (first.rank_low, second.rank_low):  # so the board's stricter test must pass too
        norm = board.scores.gap_norms([first.index, second.index], slice(1))[0, 1] / abs(gap)
        looks = board.settling.looks if board.settling else 1
        bar = threshold(len(board.finishers), looks) * max(norm, error)
    growth = max((luck + math.sqrt(luck**2 + 4 * cost)) / 2, bar + luck) ** 2
    episodes = round(growth * board.scores.most_episodes) + 1
    step = 10 ** max(len(str(episodes)) - 2, 0)
    return int(math.ceil(episodes / step) * step)


def judge_first_place(board: "Board") -> Verdict:
    if not board.finishers:
        return Verdict(Finding.NO_SCORE)
    verdict = _judge_the_lead(board)
    if verdict.finding is Finding.NO_SCALE:
        return verdict
    if board.unranked_leaders:
        return replace(verdict, finding=Finding.LED_BY_UNRANKED)
    in_parts = any(row.entrant.selective for row in board.rows)
    if not board.scenario and in_parts and all(row.entrant.origin for row in board.finishers):
        return replace(verdict, finding=Finding.PARTS_UNRANKED)
    if not verdict.unsettled and all(row.impossible for row in verdict.leaders):
        return replace(verdict, finding=Finding.IMPOSSIBLE)
    return verdict


def _judge_the_lead(board: "Board") -> Verdict:
    rows, first = board.finishers, board.finishers[0]
    could_be_first = [row for row in rows if row.rank_low == 1]
    if not board.has_scale:
        return Verdict(Finding.NO_SCALE, could_be_first)
    if len(rows) == 1:
        return Verdict(Finding.CLEAR, rows)
    if board.too_few_episodes:
        return Verdict(Finding.TOO_FEW, could_be_first)
    together = board.twins(first)
    rivals = [i for i, row in enumerate(rows) if row not in together]
    if not board.apart[first.index, [rows[i].index for i in rivals]].all():
        return Verdict(Finding.OPEN, could_be_first)
    pairs = judge_pairs(board, rows, slice(1))
    doubts = {i: Finding(found) for i in rivals if (found := pairs.findings[0, i]) != Finding.CLEAR}
    if not doubts:
        return Verdict(Finding.CLEAR, together)
    unsettled = together + [rows[i] for i in doubts]
    if (finding := min(doubts.values())) is not Finding.FRAGILE:
        return Verdict(finding, together, unsettled)
    fragile = (i for i, found in doubts.items() if found is Finding.FRAGILE)
    needed = max(episodes_needed(board, pairs, first, rows[i], i) for i in fragile)
    return Verdict(finding, together, unsettled, needed)
