"""When to play on: the episodes double until the top ranks are settled, or a cap is reached."""

from dataclasses import replace

from tournament.records.results import RunData, ScenarioSummary, Settling
from tournament.standings.boards import Board, Boards, Row, all_boards

DEFAULT_MAX_EPISODES = 100_000
TWIN_EPISODES = 1_000
"""Two that are the same in so many episodes differ, with 95% confidence, in under 0.3% of all."""


def planned(
    scenarios: list[ScenarioSummary], top: int | None, max_episodes: int | None
) -> list[ScenarioSummary]:
    """The scenarios as they are first played. The number of looks is fixed before any is taken."""
    if top is None:
        return scenarios
    cap = max_episodes or DEFAULT_MAX_EPISODES

    def plan(private: bool) -> Settling:
        fewest = min(s.episodes for s in scenarios if private or not s.private)
        return Settling(top, cap, ((cap - 1) // fewest).bit_length() + 1)

    plans = {private: plan(private) for private in {s.private for s in scenarios}}
    return [replace(s, settling=plans[s.private]) for s in scenarios]


def looks(summary: ScenarioSummary) -> int:
    return summary.settling.looks if summary.settling else 1


def episodes_at(summary: ScenarioSummary, look: int) -> int:
    """At a look, counted from 0, for a scenario that starts as `summary` says."""
    cap = summary.settling.max_episodes if summary.settling else 0
    return max(min(summary.episodes << look, cap), summary.episodes)


def most_episodes(summary: ScenarioSummary) -> int:
    return episodes_at(summary, looks(summary))


def next_look(first: list[ScenarioSummary], run: RunData, look: int) -> list[ScenarioSummary]:
    """The scenarios to play at this look, after `run`; none if there is no more to play.

    A scenario that sat out some looks catches up, so that no board gets more looks than planned.
    Only public boards lengthen a public scenario, whose size would else tell of a private one.
    """
    wanted, now = _unsettled(all_boards(run.public())), run.scenarios
    if private := {summary.name for summary in first if summary.private}:
        wanted |= _unsettled(all_boards(run)) & private
    wanted &= {summary.name for summary in first if look < looks(summary)}
    then = [
        replace(start, episodes=episodes_at(start, look)) if start.name in wanted else summary
        for start, summary in zip(first, now, strict=True)
    ]
    return then if any(a.episodes < b.episodes for a, b in zip(now, then, strict=True)) else []


def _unsettled(boards: Boards) -> set[str]:
    wanted = {board.name for board in boards.scenarios if open_rows(board)}
    if open_rows(boards.overall):
        wanted |= {metric.name for metric in boards.overall.others}
    short = {board.name for board in boards.scenarios if board.scores.episodes < TWIN_EPISODES}
    for board in filter(_early_twins, boards):
        wanted |= short & ({board.name} if board.scenario else {m.name for m in board.others})
    return wanted


def _early_twins(board: Board) -> list[Row]:
    """Those at the top that are the same in every episode, while there are too few to say so."""
    if board.settling is None or not board.has_scale or board.scores.episodes >= TWIN_EPISODES:
        return []
    top = [row for row in board.finishers if row.rank_low <= board.settling.top]
    return [row for row in top if len(board.twins(row)) > 1]


def left_open(board: Board) -> list[Row]:
    """Those for whom the run would have played on, but for its cap."""
    return open_rows(board) or _early_twins(board)


def open_rows(board: Board) -> list[Row]:
    """The entrants that could hold one of the ranks to settle, if any of those ranks is open.

    Entrants that are the same in every episode share a rank.
    First place is settled only by a lead for which the board would name a winner.
    """
    if board.settling is None or not board.has_scale:
        return []
    doubted = {row.name for row in board.verdict.unsettled}
    return [
        row
        for row in board.finishers
        if row.name in doubted or (row.rank_low <= board.settling.top and _is_open(board, row))
    ]


def _is_open(board: Board, row: Row) -> bool:
    return row.rank_high - row.rank_low >= (1 if board.too_few_episodes else len(board.twins(row)))
