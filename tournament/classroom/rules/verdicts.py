"""Apply one grading rule. A verdict depends on the student's score and the baseline's only."""

from dataclasses import dataclass

from tournament.catalog.marking import GradingRule
from tournament.contracts.errors import InputError, unknown
from tournament.contracts.game import Metric
from tournament.report import wording
from tournament.standings.boards import Board, Boards, Row
from tournament.standings.comparison import compare

MOST_ALLOWED = 0.2
"""The allowance for noise is at most this share of the way from the baseline to a perfect score."""


@dataclass(frozen=True)
class Standard:
    """What a rule asks of everyone alike."""

    rule: GradingRule
    board: Board
    target: float
    baseline: Row | None = None
    allowance: float = 0.0
    shortfall: float = 1.0
    """How many times as many episodes the allowance would take to cover the baseline's noise."""


@dataclass(frozen=True)
class Verdict:
    standard: Standard
    row: Row
    share: float
    """Of the rule's points."""
    close: bool = False
    """Whether other draws could plausibly have turned it the other way."""

    @property
    def rule(self) -> GradingRule:
        return self.standard.rule

    @property
    def met(self) -> bool:
        return self.share == 1

    @property
    def points(self) -> float:
        partial = min(round(self.share * self.rule.points, 2), self.rule.points)
        return self.rule.points if self.met else partial

    @property
    def explanation(self) -> str:
        standard, metric = self.standard, self.standard.board.metric
        score, target = _told_apart(self.row.score, standard.target, metric)
        needed = f"needed {'at least' if metric.sign > 0 else 'at most'} {target}"
        if standard.baseline:
            extras = {"a margin of {}": self.rule.margin, "{} for noise": standard.allowance}
            given = [text.format(wording.number(x, metric)) for text, x in extras.items() if x]
            theirs = (
                f"{standard.baseline.name} has {wording.number(standard.baseline.score, metric)}"
            )
            needed += f" ({theirs}{'; allowed: ' if given else ''}{' and '.join(given)})"
        if self.row.failure:
            why = "declined to play" if self.row.skipped else f"failed ({self.row.status})"
            return f"no score, because the policy {why}; {needed}"
        if self.rule.zero_at is not None and not self.met:
            needed += f"; the points fall to nothing at {wording.number(self.rule.zero_at, metric)}"
        noise = "; within noise of the threshold" if self.close else ""
        return f"{wording.label(metric)} {score}, {needed}{noise}"


def _told_apart(one: float, other: float, metric: Metric) -> tuple[str, str]:
    """With as many decimals as it takes for different numbers to look different."""
    texts = wording.number(one, metric), wording.number(other, metric)
    scale, unit = (100, "%") if metric.unit in wording.PERCENT_UNITS else (1, "")
    for decimals in range(1, 13):
        read = {text.replace(",", "").rstrip("%") for text in texts}
        if one == other or "" in read or len(set(map(float, read))) == 2:
            break
        texts = f"{scale * one:z,.{decimals}f}{unit}", f"{scale * other:z,.{decimals}f}{unit}"
    return texts


def standard_of(rule: GradingRule, boards: Boards) -> Standard:
    if rule.scenario not in boards.by_name:
        where = f"for the part {rule.part}" if rule.part else "in the run"
        raise InputError(f"{where}, {unknown('scenario', rule.scenario, boards.by_name)}")
    board = boards[rule.scenario]
    if board is boards.overall and not boards.has_overall_score:
        raise InputError(f"there is no overall score. {wording.left_out(boards)}")
    numbers = (rule.margin, rule.at_least, rule.at_most, rule.zero_at)
    if board.metric.unit in wording.PERCENT_UNITS and max(each or 0 for each in numbers) > 1:
        raise InputError(f"{board.metric.name} is a fraction, so write 0.2 for 20%.")
    if rule.baseline is None:
        return Standard(rule, board, _threshold(rule, board))
    return _from_baseline(rule, board, _baseline(rule.baseline, board))


def _from_baseline(rule: GradingRule, board: Board, baseline: Row) -> Standard:
    """The allowance comes from the baseline's own noise, so an erratic policy cannot widen it.

    The width of a 95% interval is 2.8 standard errors of the gap between two independent runs of
    one policy. Shared draws make that gap smaller still.
    """
    noise = baseline.noise
    most = MOST_ALLOWED * abs(_perfect(board) - baseline.score)
    allowance, sign = min(noise, most), board.metric.sign
    target = baseline.score - sign * (rule.margin + allowance)
    if rule.zero_at is not None and sign * (target - rule.zero_at) <= 0:
        raise InputError(
            f"zero_at must be a worse score than {wording.number(target, board.metric)}, which "
            "earns all the points."
        )
    shortfall = (noise / most) ** 2 if noise > most > 0 else 1.0
    return Standard(rule, board, target, baseline, allowance, shortfall)


def _perfect(board: Board) -> float:
    if board.scenario is None or board.metric.unit in wording.PERCENT_UNITS:
        return float(board.metric.sign > 0)
    return board.scenario.scale[1] if board.metric == board.scenario.metrics[0] else 0.0


def judge(standard: Standard, name: str) -> Verdict:
    board, target, zero_at = standard.board, standard.target, standard.rule.zero_at
    row = board.row(name)
    if row.failure:
        return Verdict(standard, row, 0.0)
    if board.metric.sign * (row.score - target) >= -board.scores.slack:
        share = 1.0
    else:
        share = 0.0 if zero_at is None else max((row.score - zero_at) / (target - zero_at), 0.0)
    if standard.baseline:
        gap = compare(board, row, standard.baseline)
        close = gap.low < target - standard.baseline.score < gap.high
    else:
        close = row.score_low < target < row.score_high
    return Verdict(standard, row, share, close and zero_at is None)


def _threshold(rule: GradingRule, board: Board) -> float:
    key, threshold = (
        ("at_least", rule.at_least) if board.metric.sign > 0 else ("at_most", rule.at_most)
    )
    if threshold is None:
        raise InputError(f"on {board.name}, {board.metric.better} is better, so use {key}.")
    return threshold


def _baseline(name: str, board: Board) -> Row:
    """Never a hand-in, which would let one student's work move the others' marks."""
    installed = {row.name: row for row in board.rows if row.entrant.origin}
    if name not in installed:
        raise InputError(
            f"in the run, {unknown('baseline', name, installed)} A baseline must be among the "
            "run's policies."
        )
    if installed[name].failure:
        raise InputError(
            f"the baseline {name} has no score on {board.name}, so it sets no standard."
        )
    return installed[name]
