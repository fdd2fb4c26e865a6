"""Apply the grading rules. A mark depends on the student's own scores and the baselines' only."""

from dataclasses import dataclass

from tournament.contracts.errors import InputError, unknown
from tournament.records.entrant import Entrant, Student
from tournament.records.grading import GradingRule
from tournament.report import wording
from tournament.standings.boards import Board, Boards, Row
from tournament.standings.comparison import compare


@dataclass(frozen=True)
class Verdict:
    rule: GradingRule
    board: Board
    row: Row
    target: float
    met: bool
    close: bool
    """Whether other draws could plausibly have turned it the other way."""

    @property
    def points(self) -> float:
        return self.rule.points if self.met else 0.0

    @property
    def explanation(self) -> str:
        metric = self.board.metric
        bound = "at least" if metric.sign > 0 else "at most"
        needed = f"needed {bound} {wording.number(self.target, metric)}"
        if self.row.failure:
            return f"no score, because the policy failed ({self.row.status}); {needed}"
        noise = "; within noise of the threshold" if self.close else ""
        return f"{wording.label(metric)} {wording.number(self.row.score, metric)}, {needed}{noise}"


@dataclass(frozen=True)
class Mark:
    entrant: Entrant
    student: Student
    overall: Row
    verdicts: list[Verdict]

    @property
    def points(self) -> float:
        return round(sum(verdict.points for verdict in self.verdicts), 6)

    @property
    def possible(self) -> float:
        return round(sum(verdict.rule.points for verdict in self.verdicts), 6)


def mark_all(boards: Boards, rules: list[GradingRule]) -> list[Mark]:
    """One mark for each hand-in, by name."""
    if not rules:
        raise InputError("there are no grading rules. Add [[grading]] tables to tournament.toml.")
    by_rule = []
    for number, rule in enumerate(rules, 1):
        try:
            by_rule.append(_apply(rule, boards))
        except InputError as error:
            raise InputError(f"grading rule {number}: {error}") from None
    marks = [
        Mark(row.entrant, student, row, [verdicts[row.name] for verdicts in by_rule])
        for row in sorted(boards.overall.rows, key=lambda row: row.name.casefold())
        if (student := row.entrant.student)
    ]
    if not marks:
        raise InputError("the last run had no submissions. Run `tournament run --submissions ...`.")
    return marks


def _apply(rule: GradingRule, boards: Boards) -> dict[str, Verdict]:
    if rule.scenario not in boards.by_name:
        raise InputError(f"in the last run, {unknown('scenario', rule.scenario, boards.by_name)}")
    board = boards[rule.scenario]
    baseline = None if rule.baseline is None else _baseline(rule.baseline, board)
    sign, slack = board.metric.sign, board.scores.slack
    target = baseline.score - sign * rule.margin if baseline else _threshold(rule, board)
    if (
        board.metric.unit in wording.PERCENT_UNITS
        and max(rule.margin, rule.at_least or 0, rule.at_most or 0) > 1
    ):
        raise InputError(f"{board.metric.name} is a fraction, so write 0.2 for 20%.")
    verdicts = {}
    for row in board.rows:
        met = close = False
        if not row.failure and row.entrant.student:
            met = sign * (row.score - target) >= -slack
            if baseline:
                close = abs(row.score - target) < compare(board, row, baseline).half_width - slack
            else:
                close = row.score_low < target < row.score_high
        verdicts[row.name] = Verdict(rule, board, row, target, met, close)
    return verdicts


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
            f"in the last run, {unknown('baseline', name, installed)} A baseline must be among "
            "the run's policies."
        )
    if installed[name].failure:
        raise InputError(f"the baseline {name} failed on {board.name}, so it sets no standard.")
    return installed[name]
