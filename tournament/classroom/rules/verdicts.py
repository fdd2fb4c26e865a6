"""What one hand-in earns by one rule, and why."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import stdtrit

from tournament.catalog.marking import GradingRule
from tournament.classroom.points import shown
from tournament.classroom.rules.standards import Standard
from tournament.contracts.game import Metric
from tournament.report import wording
from tournament.standings.boards import Row

REAL_SHARE = 0.1
"""A mark is within noise if other draws could plausibly move this much of a rule's points."""


@dataclass(frozen=True)
class Attempt:
    """One score against one standard."""

    standard: Standard
    row: Row

    @property
    def share(self) -> float:
        if self.row.failure or self.standard.varies_otherwise(self.row):
            return 0.0
        return self.standard.share(self.row.score)

    @property
    def doubt(self) -> float:
        """How far the share varies over the 95% interval."""
        if self.row.failure or self.standard.varies_otherwise(self.row, allowances=2):
            return 0.0
        low, high = self._interval()
        scores = low, high, min(max(self.standard.target, low), high)
        shares = [self.standard.share(score) for score in scores]
        return max(shares) - min(self.share, *shares)

    def _interval(self) -> tuple[float, float]:
        """A threshold that comes from a baseline moves with the same draws, so this is paired."""
        standard, row, scores = self.standard, self.row, self.standard.board.scores
        if not standard.baseline or scores.episodes < 2:
            return row.score_low, row.score_high
        _, (own, theirs) = scores.parts([row.index, standard.baseline.index])
        error = math.sqrt(np.square(own - (standard.rule.ratio or 1) * theirs).sum())
        reach = float(stdtrit(scores.episodes - 1, 0.975)) * error
        return row.score - reach, row.score + reach

    @property
    def explanation(self) -> str:
        standard, metric = self.standard, self.standard.board.metric
        score, needed = self._score_and_needed()
        if standard.baseline:
            needed += f" ({self._from_baseline(standard.baseline)})"
        if self.row.failure:
            why = "declined to play" if self.row.skipped else f"failed ({self.row.status})"
            return f"no score, because the policy {why}; {needed}"
        if (zero_at := standard.rule.zero_at) is not None and self.share < 1:
            needed += f"; the points fall to nothing at {wording.number(zero_at, metric)}"
        if standard.baseline and not self.share and standard.share(self.row.score):
            own, theirs = _told_apart(
                [standard.spread(self.row), standard.spread(standard.baseline)], metric
            )
            needed += (
                f"; but an episode lies {own} from that mean on average, against {theirs} for "
                f"{standard.rule.reference_label}, so it is not the algorithm that was asked for"
            )
        elif not self.share and metric.sign * (self.row.score - standard.target) > 0:
            needed += "; that is clearly better, so it is not the algorithm that was asked for"
        noise = "; within noise" if self.doubt >= REAL_SHARE else ""
        return f"{wording.label(metric)} {score}, {needed}{noise}"

    def _score_and_needed(self) -> tuple[str, str]:
        standard, metric = self.standard, self.standard.board.metric
        if standard.best is None:
            score, target = _told_apart([self.row.score, standard.target], metric)
            return score, f"needed {'at least' if metric.sign > 0 else 'at most'} {target}"
        ends = sorted((standard.target, standard.best))
        score, low, high = _told_apart([self.row.score, *ends], metric)
        return score, f"needed {low} to {high}"

    def _from_baseline(self, baseline: Row) -> str:
        rule, metric = self.standard.rule, self.standard.board.metric
        extras = {"a margin of {}": rule.margin, "{} for noise": self.standard.allowance}
        given = [text.format(wording.number(x, metric)) for text, x in extras.items() if x]
        given[:0] = [f"{rule.ratio:g} times that"] if rule.ratio else []
        theirs = f"{rule.reference_label} has {wording.number(baseline.score, metric)}"
        return f"{theirs}{'; allowed: ' if given else ''}{' and '.join(given)}"


@dataclass(frozen=True)
class Verdict:
    number: int
    """The rule's place in the settings, from 1."""
    rule: GradingRule
    points: float
    """Not rounded: only the final mark is."""
    attempts: list[Attempt] = field(default_factory=list)
    """One for each board. Points that were given by hand have none."""
    note: str = ""

    @property
    def met(self) -> bool:
        if self.attempts:
            return all(attempt.share == 1 for attempt in self.attempts)
        return self.points >= self.rule.points

    @property
    def close(self) -> bool:
        """Whether other draws could plausibly have changed it."""
        return any(attempt.doubt >= REAL_SHARE for attempt in self.attempts)

    @property
    def lookalikes(self) -> list[str]:
        """The run's other installed policies that would get points for matching the baseline."""
        standards = (each.standard for each in self.attempts if self.rule.matches)
        rivals = (Attempt(s, r) for s in standards for r in s.board.rows if r is not s.baseline)
        return sorted({each.row.name for each in rivals if each.row.entrant.origin and each.share})

    @property
    def summary(self) -> str:
        return f"{shown(self.points)} of {shown(self.rule.points)}"

    @property
    def reasons(self) -> list[str]:
        if len(self.attempts) < 2:
            return [a.explanation for a in self.attempts] or [self.note or "marked by hand"]
        each = self.rule.points / len(self.attempts)
        return [
            f"{a.standard.board.name}, {shown(a.share * each)} of {shown(each)}: {a.explanation}"
            for a in self.attempts
        ]


def judge(number: int, standards: list[Standard], name: str) -> Verdict:
    attempts = [Attempt(standard, standard.board.row(name)) for standard in standards]
    rule, share = standards[0].rule, sum(attempt.share for attempt in attempts) / len(attempts)
    return Verdict(number, rule, share * rule.points, attempts)


def _told_apart(numbers: list[float], metric: Metric) -> list[str]:
    """With as many decimals as it takes for different numbers to look different."""
    texts = [wording.number(number, metric) for number in numbers]
    scale, unit = wording.unit(metric)
    for decimals in range(1, 13):
        read = {text.replace(",", "").rstrip("%") for text in texts}
        if "" in read or len(set(map(float, read))) == len(set(numbers)):
            break
        texts = [f"{scale * number:z,.{decimals}f}{unit}" for number in numbers]
    return texts
