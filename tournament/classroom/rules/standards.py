"""What a rule asks of everyone on one board. It depends on no student's score."""

import math
from dataclasses import dataclass

from tournament.catalog.marking import GradingRule
from tournament.contracts.errors import InputError, unknown
from tournament.downloads.students import student_of
from tournament.report import wording
from tournament.standings.boards import Board, Boards, Row
from tournament.standings.scaling import joined

MOST_ALLOWED = 0.2
"""The allowance for noise is at most this share of the way from the baseline to a perfect score."""
LEAST_FOR_A_MATCH = 0.01
"""Faithful versions of one algorithm differ this little, as by counting rounds from 0 or 1."""
WIDTHS_FOR_A_MATCH = 1.5
"""A match can fail on two sides, and a whole class of correct hand-ins must pass it."""
LEAD_FOR_A_MATCH = 4
"""In allowances. Nearer than this to random play, all algorithms score much alike."""


@dataclass(frozen=True)
class Standard:
    rule: GradingRule
    board: Board
    target: float
    """The worst score that earns all the points."""
    baseline: Row | None = None
    allowance: float = 0.0
    shortfall: float = 1.0
    """How many times as many episodes it would take for what is allowed to cover the noise."""
    best: float | None = None
    """The best score that still matches the baseline."""

    def share(self, score: float) -> float:
        """Of the points."""
        sign, slack, zero_at = self.board.metric.sign, self.board.scores.slack, self.rule.zero_at
        if self.best is not None and sign * (score - self.best) > slack:
            return 0.0
        if sign * (score - self.target) >= -slack:
            return 1.0
        return 0.0 if zero_at is None else max((score - zero_at) / (self.target - zero_at), 0.0)

    def spread(self, row: Row) -> float:
        """How far an episode's score lies from the mean, on average."""
        return float(abs(self.board.scores.parts([row.index])[1]).sum())

    def varies_otherwise(self, row: Row, allowances: int = 1) -> bool:
        """Greedy play can have UCB's mean, but only as a mix of far better and far worse."""
        if self.best is None or self.baseline is None:
            return False
        reach = self.rule.margin + allowances * self.allowance + self.board.scores.slack
        return abs(self.spread(row) - self.spread(self.baseline)) > reach


def standards_of(rule: GradingRule, boards: Boards) -> list[Standard]:
    """One for the rule's board, or for each scenario of its sweep."""
    sweeps: dict[str, list[Board]] = {}
    for board in boards.scenarios:
        if board.scenario and board.scenario.sweep:
            sweeps.setdefault(board.scenario.sweep.family, []).append(board)
    named = sweeps | {name: [board] for name, board in boards.by_name.items()}
    if rule.scenario not in named:
        where = f"for the part {rule.part}" if rule.part else "in the run"
        raise InputError(f"{where}, {unknown('scenario', rule.scenario, named)}")
    if rule.scenario == boards.overall.name and not boards.has_overall_score:
        raise InputError(f"there is no overall score. {wording.left_out(boards)}")
    _refuse_round_robins(named[rule.scenario], boards)
    return [_standard(rule, board) for board in named[rule.scenario]]


def _refuse_round_robins(named: list[Board], boards: Boards) -> None:
    for board in named:
        behind = [board.scenario] if board.scenario else joined(boards.summaries)
        if names := [summary.name for summary in behind if summary.is_round_robin]:
            raise InputError(
                f"{names[0]} is a round robin, and a mark must not depend on who else has entered. "
                'Give the scenario a fixed field, such as opponents = ["thompson", "rival.py"], '
                "and run again."
            )


def _standard(rule: GradingRule, board: Board) -> Standard:
    numbers = (rule.margin, rule.at_least, rule.at_most, rule.zero_at)
    if board.metric.unit in wording.PERCENT_UNITS and max(each or 0 for each in numbers) > 1:
        raise InputError(f"{board.metric.name} is a fraction, so write 0.2 for 20%.")
    if rule.reference is None:
        return Standard(rule, board, _threshold(rule, board))
    standard = _from_baseline(rule, board, _baseline(rule, board))
    if rule.zero_at is not None and board.metric.sign * (standard.target - rule.zero_at) <= 0:
        raise InputError(
            f"zero_at must be a worse score than {wording.number(standard.target, board.metric)}, "
            f"which earns all the points on {board.name}."
        )
    return standard


def _from_baseline(rule: GradingRule, board: Board, baseline: Row) -> Standard:
    """The allowance comes from the baseline's own noise, so an erratic policy cannot widen it.

    The width of a 95% interval is 2.8 standard errors of the gap between two independent runs of
    one policy. Shared draws make that gap smaller still.
    """
    sign, room = board.metric.sign, abs(_perfect(board) - baseline.score)
    noise, most = baseline.noise, MOST_ALLOWED * room
    if rule.matches is not None:
        noise = max(WIDTHS_FOR_A_MATCH * noise, LEAST_FOR_A_MATCH * room)
        _require_telling(rule, board, baseline, noise, most)
    allowance, margin = min(noise, most), rule.margin
    if rule.ratio is not None:
        margin = _margin_of(rule.ratio, board, baseline)
        # The ratio is the threshold, unless it would fail the baseline's own twin by luck.
        allowance = max(allowance - margin, 0.0) if margin >= 0 else 0.0
        most = max(most, margin)
    reach = sign * (margin + allowance)
    best = None if rule.matches is None else baseline.score + reach
    shortfall = (noise / most) ** 2 if noise > most > 0 else 1.0
    return Standard(rule, board, baseline.score - reach, baseline, allowance, shortfall, best)


def _require_telling(
    rule: GradingRule, board: Board, baseline: Row, noise: float, most: float
) -> None:
    """Refuse a match that would give points, or withhold them, by luck."""
    cannot = f"{board.name} cannot tell {rule.reference_label} from other algorithms"
    if baseline.noise > most:
        times = (noise / most) ** 2 if most else math.inf
        needed = min(1.2 * times * board.scores.most_episodes, 10**6) if times < math.inf else 400
        raise InputError(
            f"{cannot} in so few episodes. Give it about {math.ceil(needed / 100) * 100} "
            "episodes, and run again."
        )
    if rule.matches == "random" or (board.scenario and board.metric != board.scenario.metrics[0]):
        return
    at_random = board.scenario.scale[0] if board.scenario else 0.0
    if abs(baseline.score - at_random) <= max(LEAD_FOR_A_MATCH * noise, rule.margin + noise):
        theirs, chance = (wording.number(x, board.metric) for x in (baseline.score, at_random))
        margin = ", or the rule less margin" if rule.margin else ""
        raise InputError(
            f"{cannot}: its score of {theirs} is too near that of random play, {chance}. Give "
            f"the scenario a longer horizon or more episodes{margin}, and run again. For a "
            "policy that is not meant to learn, use baseline."
        )


def _margin_of(ratio: float, board: Board, baseline: Row) -> float:
    """How much worse than the baseline's a score may be."""
    if baseline.score < 0:
        raise InputError(f"the baseline's score on {board.name} is negative, so use margin.")
    if board.metric.sign > 0 and ratio > 1:
        raise InputError(
            f"on {board.name}, higher is better, so a ratio above 1 would fail the baseline "
            "itself. Write 0.9 for nine tenths of its score, or name a scenario with regret."
        )
    return board.metric.sign * (1 - ratio) * baseline.score


def _perfect(board: Board) -> float:
    if board.scenario is None or board.metric.unit in wording.PERCENT_UNITS:
        return float(board.metric.sign > 0)
    return board.scenario.scale[1] if board.metric == board.scenario.metrics[0] else 0.0


def _threshold(rule: GradingRule, board: Board) -> float:
    key, threshold = (
        ("at_least", rule.at_least) if board.metric.sign > 0 else ("at_most", rule.at_most)
    )
    if threshold is None:
        raise InputError(f"on {board.name}, {board.metric.better} is better, so use {key}.")
    return threshold


def _baseline(rule: GradingRule, board: Board) -> Row:
    """Never a hand-in, which would let one student's work move the others' marks."""
    name, rows = rule.reference or "", [r for r in board.rows if not student_of(r.entrant)]
    known = {row.name: row for row in rows if row.entrant.origin}
    models = {row.entrant.notes.get("model"): row for row in rows if row.entrant.unlisted}
    if rule.model and name not in models:
        raise InputError(f"{name} was not played in the run. Repeat `tournament run`.")
    if not rule.model and name not in known:
        raise InputError(
            f"in the run, {unknown('baseline', name, known)} A baseline must be among the "
            "run's policies, or be a file of your own, as in solution.py:UCB."
        )
    row = (models if rule.model else known)[name]
    if row.failure:
        why = f" It {row.failure.reason}" if row.failure else ""
        raise InputError(
            f"the baseline {name} has no score on {board.name}, so it sets no standard.{why}"
        )
    return row
