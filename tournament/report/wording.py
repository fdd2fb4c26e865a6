"""How a board reads: its numbers, headings and notes, for the terminal, Markdown and the page."""

import math

from tournament.contracts.game import Metric
from tournament.records.results import ScenarioSummary
from tournament.standings.boards import Board, Boards, Row
from tournament.standings.scaling import episodes_to_count

PERCENT_UNITS = ("rate", "share")


def number(value: float, metric: Metric, signed: bool = False) -> str:
    if math.isnan(value):
        return ""
    sign = "+" if signed else ""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if metric.unit in PERCENT_UNITS:
        return f"{100 * value:{sign}z.2f}" + (" pt" if signed else "%")
    decimals = 0 if abs(value) >= 1000 else 1 if abs(value) >= 10 else 2 if abs(value) >= 2 else 3
    return f"{value:{sign}z,.{decimals}f}"


def interval(low: float, high: float, metric: Metric, signed: bool = False) -> str:
    if math.isnan(low):
        return ""
    return f"{number(low, metric, signed)} to {number(high, metric, signed)}"


def label(metric: Metric) -> str:
    return metric.name.replace("_", " ")


def arrow(metric: Metric) -> str:
    return "↑" if metric.sign > 0 else "↓"


def rank_range(row: Row) -> str:
    if row.failure:
        return ""
    return str(row.rank_low) if row.rank_low == row.rank_high else f"{row.rank_low}–{row.rank_high}"


def table(board: Board) -> tuple[list[str], list[list[str]]]:
    """The headings and the cells. The entrant's name is the third column, and notes the last."""
    mixed = not all(row.entrant.baseline for row in board.rows)
    others = [(label(m) if board.scenario else m.name) + " " + arrow(m) for m in board.others]
    score = f"{label(board.metric)} {arrow(board.metric)}"
    headings = ["rank", "range", "entrant", score, "95% interval", *others, "note"]
    cells = [
        [
            "" if row.skipped else str(row.rank),
            rank_range(row),
            row.name,
            number(row.score, board.metric),
            interval(row.score_low, row.score_high, board.metric),
            *(number(row.others.get(m.name, math.nan), m) for m in board.others),
            _note(row, mixed),
        ]
        for row in board.rows
    ]
    return headings, cells


def no_score(row: Row) -> str:
    """What stands in place of the score of an entrant that has none."""
    return "skipped" if row.skipped else f"failed: {row.status}"


def _note(row: Row, mark_baselines: bool) -> str:
    if row.failure:
        return no_score(row)
    if row.impossible:
        return "impossible"
    return "baseline" if mark_baselines and row.entrant.baseline else ""


def summary(board: Board) -> str:
    """What was played and which direction is better."""
    if not (summary := board.scenario):
        if not board.others:
            return "No scenario counts towards the overall score, so it is 0 for everyone."
        return (
            "Each scenario is scaled so that 0 is uniform play and 1 is the best possible, then "
            "averaged within each game and across games. Higher is better."
        )
    ranking = ", then ".join(label(summary.metric(name)) for name in summary.ranking)
    text = (
        f"Game {summary.game}: {summary.episodes:,} episodes of up to {summary.horizon:,} rounds. "
        f"Ranked by {ranking}; {board.metric.better} is better."
    )
    if summary.ceiling is not None:
        first = summary.metrics[0]
        text += (
            f" The {label(first)} ceiling, which no policy can beat in expectation, is "
            f"{number(summary.ceiling, first)}."
        )
    return text


def verdict(board: Board) -> str:
    if all(row.skipped for row in board.rows):
        return "Every entrant was skipped." if board.scenario else "No entrant played everything."
    if not board.finishers:
        return "No entrant finished."
    if flagged := [row.name for row in board.rows if row.impossible]:
        warning = f" Impossible, being well above the ceiling: {', '.join(flagged)}."
    else:
        warning = ""
    if board.winner:
        return f"Winner: {board.winner.name}.{warning}"
    leaders = sum(row.rank_low == 1 for row in board.finishers)
    reason = f"{leaders} entrants could be first" if leaders > 1 else "the top score is impossible"
    return f"No clear winner: {reason}.{warning}"


def left_out(boards: Boards) -> str:
    """Which scenarios do not count towards the overall score, and why."""
    by_reason: dict[str, list[str]] = {}
    for summary in boards.left_out:
        by_reason.setdefault(_why_left_out(summary), []).append(summary.name)
    return " ".join(
        f"Left out of the overall score, because {reason}: {listed(names)}."
        for reason, names in by_reason.items()
    )


def _why_left_out(summary: ScenarioSummary) -> str:
    if math.isinf(episodes_to_count(summary)):
        return "no policy can beat uniform play there"
    return (
        "uniform play and the best possible are too close to tell apart in "
        f"{counted(summary.episodes, 'episode')}"
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], most: int = 1000) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    shown = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


RANGE_NOTE = (
    "The range holds an entrant's true rank, for all entrants at once, with 95% confidence. "
    "↑ means higher is better, ↓ lower."
)
