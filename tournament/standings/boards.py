"""The leaderboards of a run: one per scenario, and the overall one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tournament.contracts.arrays import Bools, Floats
from tournament.contracts.game import Metric
from tournament.records.entrant import Entrant
from tournament.records.failure import Failure
from tournament.records.results import EpisodeResults, Numbers, RunData, ScenarioSummary, Settling
from tournament.standings.disasters import ranking_disasters
from tournament.standings.ranking import MIN_EPISODES, Ranges, rank_ranges, ranks
from tournament.standings.scaling import (
    counting,
    joined,
    overall_interval,
    overall_scores,
    scaled_score,
    with_doubt_of_counting,
)
from tournament.standings.scores import Scores, floor_of, of_a_share
from tournament.standings.verdicts import Verdict, judge_first_place

OVERALL = "overall"
OVERALL_METRIC = Metric("overall", "higher", "scaled")
_QUANTILES = {"median": 0.5, "p99": 0.99}
_IMPOSSIBLE_Z = 4.0  # an accusation, so an honest entrant at the ceiling meets it once in 30,000


@dataclass(frozen=True)
class Row:
    rank: int
    entrant: Entrant
    rank_low: int
    rank_high: int
    failure: Failure | None = None
    """Why it has no score: it failed, or was skipped."""
    score: float = np.nan
    score_low: float = np.nan
    score_high: float = np.nan
    noise: float = np.nan
    """The width of the interval that its own episodes give, which marks rest on. The one that is
    shown may be cut off at 0, or allow for a measured scale."""
    episodes: int = 0
    others: dict[str, float] = field(default_factory=dict)
    impossible: bool = False
    few_episodes: bool = False
    """Whether a handful of episodes carries its score, or there are too few to judge."""
    index: int = -1
    """Its row in the board's `scores`."""
    means: tuple[float, ...] = ()
    """Of every metric in every scenario of the board, which tell a twin from a chance tie."""
    played: tuple[int, int] | None = None
    """On the overall board, if it skipped something: how many scenarios it played, of how many."""
    listed: bool = True

    @property
    def name(self) -> str:
        return self.entrant.name

    @property
    def status(self) -> str:
        return self.failure.status if self.failure else "ok"

    @property
    def skipped(self) -> bool:
        return self.failure is not None and self.failure.skipped


@dataclass(frozen=True)
class Board:
    name: str
    metric: Metric
    others: tuple[Metric, ...]
    rows: list[Row]
    """Best first; then those that failed, and those that were skipped."""
    scores: Scores
    apart: Bools
    """By `Row.index`: whether the rank ranges put one entrant surely ahead of another."""
    scenario: ScenarioSummary | None = None
    settling: Settling | None = None
    unranked_leaders: dict[str, str] = field(default_factory=dict)
    """On the overall board: by scenario, a leader that has no place here since it skipped some."""

    @cached_property
    def verdict(self) -> Verdict:
        return judge_first_place(self)

    @property
    def winner(self) -> Row | None:
        """The one who wins alone, if anyone does."""
        return self.verdict.winners[0] if len(self.verdict.winners) == 1 else None

    @property
    def has_scale(self) -> bool:
        """False for an overall board to which no scenario counts."""
        return bool(self.scenario or self.others)

    @property
    def too_few_episodes(self) -> bool:
        return self.scores.episodes < MIN_EPISODES

    @property
    def finishers(self) -> list[Row]:
        return [row for row in self.rows if not row.failure]

    @property
    def listed(self) -> list[Row]:
        """The rows to show."""
        return [row for row in self.rows if row.listed] or self.rows

    @property
    def ceiling(self) -> float | None:
        """The game's bound, if it is on the metric that ranks here."""
        summary = self.scenario
        return summary.ceiling if summary and summary.metrics[0] == self.metric else None

    @cached_property
    def _by_name(self) -> dict[str, Row]:
        return {row.name: row for row in self.rows}

    def twins(self, row: Row) -> list[Row]:
        """The finishers that are the same as this one in every episode, itself among them."""
        return [
            other
            for other in self.finishers
            if other.means == row.means and self.scores.same_play(row.index, other.index)
        ]

    def row(self, name: str) -> Row:
        return self._by_name[name]


@dataclass(frozen=True)
class Boards:
    """Every board of a run. `boards[name]` finds one, and a loop visits them all."""

    overall: Board
    scenarios: list[Board]
    left_out: list[ScenarioSummary]
    """The scenarios that do not count towards the overall score."""

    @property
    def has_overall_score(self) -> bool:
        """False where every scenario is left out, so that the overall board says nothing."""
        return len(self.left_out) < len(self.scenarios)

    @property
    def summaries(self) -> list[ScenarioSummary]:
        return [board.scenario for board in self.scenarios if board.scenario]

    @property
    def main(self) -> Board:
        """The one that speaks for the run: the overall board, or a duel that is all there is."""
        alone = self.scenarios[0].scenario if len(self.scenarios) == 1 else None
        return self.scenarios[0] if alone and alone.is_duel else self.overall

    @cached_property
    def by_name(self) -> dict[str, Board]:
        return {board.name: board for board in (self.overall, *self.scenarios)}

    def __getitem__(self, name: str) -> Board:
        return self.by_name[name]

    def __iter__(self) -> Iterator[Board]:
        """Without an overall board that would only repeat the main one."""
        return iter(self.by_name.values() if self.main is self.overall else self.scenarios)


def all_boards(run: RunData) -> Boards:
    boards = [_scenario_board(run, summary) for summary in run.scenarios]
    counted = {summary.name for summary in counting(run.scenarios)}
    left_out = [summary for summary in run.scenarios if summary.name not in counted]
    return Boards(_overall_board(run, boards), boards, left_out)


def _values(
    run: RunData, summary: ScenarioSummary, entrants: list[Entrant], metric: Metric
) -> list[Numbers]:
    matches = (run.matches[summary.name, entrant.name] for entrant in entrants)
    return [match.numbers(metric.name) for match in matches if isinstance(match, EpisodeResults)]


def _scores(
    run: RunData, summary: ScenarioSummary, entrants: list[Entrant], metric: Metric
) -> Scores:
    return Scores.of(_values(run, summary, entrants, metric), rate=metric.unit == "rate")


def _failures(run: RunData, scenarios: list[ScenarioSummary]) -> dict[str, Failure]:
    """One for each entrant that lacks a score somewhere: a true failure, if it has one."""
    names, found = sorted(summary.name for summary in scenarios), {}
    for entrant in run.entrants:
        matches = (run.matches[name, entrant.name] for name in names)
        if failures := [match for match in matches if isinstance(match, Failure)]:
            found[entrant.name] = min(failures, key=lambda failure: failure.skipped)
    return found


def _scenario_board(run: RunData, summary: ScenarioSummary) -> Board:
    failures = _failures(run, [summary])
    finishers = [entrant for entrant in run.entrants if entrant.name not in failures]
    metric, first = summary.metric(), summary.metrics[0]
    values = _values(run, summary, finishers, metric)
    scores = Scores.of(values, metric.unit == "rate", ranking_disasters(run, summary, values))
    others = {m: _scores(run, summary, finishers, m).means for m in summary.metrics if m != metric}
    tie_breaks = [m.sign * others[m] for m in map(summary.metric, summary.ranking[1:])]
    if metric.name.endswith("regret"):  # whose mean hides its long tail
        others |= _quantiles(summary, metric, values)
    impossible = np.zeros(len(finishers), np.bool_)
    if summary.ceiling is not None:
        bounded = scores if first == metric else _scores(run, summary, finishers, first)
        low, high = bounded.interval(_IMPOSSIBLE_Z)
        impossible = (
            low > summary.ceiling + 1e-9 if first.sign > 0 else high < summary.ceiling - 1e-9
        )
    settling = summary.settling
    ranges = rank_ranges(scores, metric.sign, settling.looks if settling else 1)
    rows = [
        replace(
            row,
            score_low=max(row.score_low, floor_of(metric, values[i])),
            episodes=summary.episodes,
            others={other.name: float(column[i]) for other, column in others.items()},
            means=(row.score, *(float(column[i]) for column in others.values())),
            impossible=bool(impossible[i]),
        )
        for i, row in enumerate(_ranked(finishers, scores, ranges, metric, tie_breaks))
    ]
    rows = [_as_share(row, scores) for row in rows] if summary.is_duel else rows
    rows += [
        replace(row, listed=False) if row.skipped and row.entrant.selective else row
        for row in _unscored(run, failures)
    ]
    rows.sort(key=lambda row: (row.rank, row.skipped, row.name))
    return Board(summary.name, metric, tuple(others), rows, scores, ranges.apart, summary, settling)


def _as_share(row: Row, scores: Scores) -> Row:
    low, high = of_a_share(row.score, row.score_low, row.score_high, scores.episodes)
    return replace(row, score_low=low, score_high=high)


def _quantiles(
    summary: ScenarioSummary, metric: Metric, values: list[Numbers]
) -> dict[Metric, Floats]:
    levels, taken = list(_QUANTILES.values()), {other.name for other in summary.metrics}
    found = np.array([np.quantile(row.astype(np.float64), levels) for row in values])
    columns = zip(_QUANTILES, found.reshape(-1, len(levels)).T, strict=True)
    return {Metric(name, metric.better, metric.unit): c for name, c in columns if name not in taken}


def _overall_board(run: RunData, boards: list[Board]) -> Board:
    names = {summary.name for summary in joined(run.scenarios)}
    boards = [board for board in boards if board.name in names]
    failures = _failures(run, [board.scenario for board in boards if board.scenario])
    finishers = [entrant for entrant in run.entrants if entrant.name not in failures]
    counted = counting(run.scenarios)
    values = [(s, _values(run, s, finishers, s.metrics[0])) for s in counted]
    scores = overall_scores(values) if values else Scores.of(np.zeros((len(finishers), 2)))
    scores = with_doubt_of_counting(run, values, scores)
    plans = filter(None, (summary.settling for summary in run.scenarios))
    settling = max(plans, key=lambda plan: plan.looks, default=None)
    ranges = rank_ranges(scores, OVERALL_METRIC.sign, settling.looks if settling else 1)
    low, high = overall_interval(run, values, scores)
    episodes = sum(summary.episodes for summary in counted)
    rows = [
        replace(row, score_low=float(low[i]), score_high=float(high[i]), episodes=episodes)
        for i, row in enumerate(_ranked(finishers, scores, ranges, OVERALL_METRIC, []))
    ]
    if counted and all(summary.is_duel for summary in counted):
        rows = [_as_share(row, scores) for row in rows]
    rows = [_with_scenarios(row, run, counted, boards) for row in rows + _unscored(run, failures)]
    rows.sort(key=lambda row: (row.rank, row.skipped, -len(row.others) * row.skipped, row.name))
    others = tuple(Metric(summary.name, "higher", "scaled") for summary in counted)
    unranked = _unranked_leaders(boards, {row.name for row in rows if row.played})
    return Board(
        OVERALL, OVERALL_METRIC, others, rows, scores, ranges.apart, None, settling, unranked
    )


def _with_scenarios(
    row: Row, run: RunData, counted: list[ScenarioSummary], boards: list[Board]
) -> Row:
    """An overall row, with what its entrant did in each scenario."""
    there = [board.row(row.name) for board in boards]
    played = sum(not each.skipped for each in there)
    scaled = {
        summary.name: scaled_score(summary, values)
        for summary in counted
        for values in _values(run, summary, [row.entrant], summary.metrics[0])
    }
    return replace(
        row,
        others=scaled,
        means=tuple(mean for each in there for mean in each.means),
        impossible=any(each.impossible for each in there),
        played=(played, len(boards)) if played < len(boards) else None,
        listed=any(each.listed for each in there),
    )


def _unranked_leaders(boards: list[Board], unranked: set[str]) -> dict[str, str]:
    """By board, where no ranked entrant shares the lead."""
    tops = {board.name: [row.name for row in board.finishers if row.rank == 1] for board in boards}
    return {board: names[0] for board, names in tops.items() if names and set(names) <= unranked}


def _ranked(
    entrants: list[Entrant],
    scores: Scores,
    ranges: Ranges,
    metric: Metric,
    tie_breaks: list[Floats],
) -> list[Row]:
    """In the order of `entrants`."""
    places = ranks([metric.sign * scores.means, *tie_breaks])
    few = scores.carried | (scores.episodes < MIN_EPISODES)
    low, high = scores.interval()
    return [
        Row(
            rank=int(places[i]),
            entrant=entrant,
            rank_low=int(ranges.best[i]),
            rank_high=int(ranges.worst[i]),
            score=float(scores.means[i]),
            score_low=float(low[i]),
            score_high=float(high[i]),
            noise=float(high[i] - low[i]),
            few_episodes=bool(few[i]),
            index=i,
        )
        for i, entrant in enumerate(entrants)
    ]


def _unscored(run: RunData, failures: dict[str, Failure]) -> list[Row]:
    """A failed match has no score at all, so failing can never pay. Nor can skipping."""
    last = len(run.entrants) - len(failures) + 1
    return [Row(last, e, last, last, failures[e.name]) for e in run.entrants if e.name in failures]
