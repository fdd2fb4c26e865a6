"""When to play on: the episodes double until the top ranks are settled, or a cap is reached."""

from dataclasses import replace

from tournament.records.results import ScenarioSummary, Settling
from tournament.standings.boards import Board, Boards, Row

DEFAULT_MAX_EPISODES = 100_000


def planned(
    scenarios: list[ScenarioSummary], top: int | None, max_episodes: int | None
) -> list[ScenarioSummary]:
    """The scenarios as they are first played. The number of looks is fixed before any is taken."""
    if top is None:
        return scenarios
    cap, fewest = max_episodes or DEFAULT_MAX_EPISODES, min(s.episodes for s in scenarios)
    doublings = ((cap - 1) // fewest).bit_length()
    return [replace(s, settling=Settling(top, cap, doublings + 1)) for s in scenarios]


def episodes_at(summary: ScenarioSummary, look: int) -> int:
    """At a look, counted from 0, for a scenario that starts as `summary` says."""
    cap = summary.settling.max_episodes if summary.settling else 0
    return max(min(summary.episodes << look, cap), summary.episodes)


def most_episodes(summary: ScenarioSummary) -> int:
    return episodes_at(summary, summary.settling.looks if summary.settling else 0)


def next_look(first: list[ScenarioSummary], boards: Boards, look: int) -> list[ScenarioSummary]:
    """The scenarios to play at this look, after `boards`; none if there is no more to play.

    A scenario that sat out some looks catches up, so that no board gets more looks than planned.
    """
    wanted = {board.name for board in boards.scenarios if open_rows(board)}
    if open_rows(boards.overall):
        wanted |= {metric.name for metric in boards.overall.others}
    now = [board.scenario for board in boards.scenarios if board.scenario]
    then = [
        replace(start, episodes=episodes_at(start, look)) if start.name in wanted else summary
        for start, summary in zip(first, now, strict=True)
    ]
    return then if any(a.episodes < b.episodes for a, b in zip(now, then, strict=True)) else []


def open_rows(board: Board) -> list[Row]:
    """The entrants that could hold one of the ranks to settle, if any of those ranks is open.

    No number of episodes parts entrants that are the same in every one, so they share a rank.
    """
    if board.settling is None or not (board.scenario or board.others):
        return []
    return [
        row
        for row in board.finishers
        if row.rank_low <= board.settling.top
        and row.rank_high - row.rank_low >= (1 if board.too_few_episodes else len(board.twins(row)))
    ]
