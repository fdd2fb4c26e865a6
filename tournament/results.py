"""What `tournament.run()` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from tournament.contracts.errors import InputError, unknown
from tournament.records.entrant import Entrant
from tournament.records.failure import Failure
from tournament.records.results import RunData
from tournament.report import dataframes, wording
from tournament.standings.boards import OVERALL, Boards, all_boards
from tournament.standings.comparison import Comparison, compare

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def idle_built_ins(entrants: list[Entrant], matches: Mapping[tuple[str, str], object]) -> set[str]:
    """Those that skipped every scenario, as long as somebody did not."""
    busy = {name for (_, name), m in matches.items() if not (isinstance(m, Failure) and m.skipped)}
    return {e.name for e in entrants if e.baseline and e.name not in busy} if busy else set()


@dataclass(frozen=True, repr=False, eq=False)
class Results(Mapping[str, pd.DataFrame]):
    """The leaderboards as DataFrames: `results["overall"]`, and one for each scenario's name."""

    run: RunData
    """The engine's record of the run. Its layout may change; use the methods."""
    boards: Boards
    """The rankings behind the DataFrames. Their layout may change too."""
    problems: list[str] = field(default_factory=list)
    """What is wrong with the installed plugins."""
    blocks_played: int = 0
    """How many blocks of episodes this run had to play."""
    blocks_reused: int = 0
    """How many it found in the store."""
    all_installed: bool = False
    """Whether the installed policies came by default, since none was asked for by name."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        return dataframes.board_frame(self.boards[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.boards.by_name)

    def __len__(self) -> int:
        return len(self.boards.by_name)

    def __repr__(self) -> str:
        above, table, below = self._display()
        return f"{above}\n{table.to_string(index=False)}\n{below}"

    def _repr_html_(self) -> str:
        above, table, below = self._display()
        return f"<p><b>{escape(above)}</b></p>{table.to_html(index=False)}<p>{escape(below)}</p>"

    def _display(self) -> tuple[str, pd.DataFrame, str]:
        board, *more = self.boards.scenarios
        board = self.boards.overall if more else board
        return (
            f"{board.name}. {wording.verdict(board)}",
            dataframes.shown_frame(board),
            f"{wording.introduction(self.boards, board)} {wording.footnotes(board)}",
        )

    def public(self) -> "Results":
        """Without the private scenarios, as the boards are published."""
        if not any(summary.private for summary in self.run.scenarios):
            return self
        run = self.run.public()
        if self.all_installed:  # else a row of "skipped" would tell what a private scenario is like
            gone = idle_built_ins(run.entrants, run.matches)
            entrants = [entrant for entrant in run.entrants if entrant.name not in gone]
            matches = {key: match for key, match in run.matches.items() if key[1] not in gone}
            run = replace(run, entrants=entrants, matches=matches)
        return Results(run, all_boards(run), self.problems)

    @property
    def overall(self) -> pd.DataFrame:
        """The overall board or, where a duel is the only scenario, its board."""
        return self[self.boards.main.name]

    @property
    def failures(self) -> dict[tuple[str, str], Failure]:
        """By scenario and entrant, with the reason, the traceback and the output."""
        matches = self.run.matches.items()
        return {key: m for key, m in matches if isinstance(m, Failure) and not m.skipped}

    def episodes(self) -> pd.DataFrame:
        """One row for each episode of each match."""
        return pd.concat(dataframes.episode_frames(self.run), ignore_index=True)

    def pairs(self, scenario: str) -> pd.DataFrame:
        """Who beats whom in a duel: one row for each entrant and each of its opponents."""
        if scenario not in self.run.pairs:
            raise InputError(unknown("scenario with two seats", scenario, self.run.pairs))
        return dataframes.pair_frame(self.run.pairs[scenario])

    def curves(self, per_round: bool = False) -> pd.DataFrame:
        """Each mean curve over time with its 95% band, one row per point.

        With `per_round`, those of regret, payoff and best_arm_share in a round, not up to it.
        """
        return dataframes.curve_frame(self.run, per_round)

    def plot(
        self, scenario: str | None = None, metric: str | None = None, per_round: bool = False
    ) -> "Figure":
        """A scenario's curves as a matplotlib figure; for "overall", the scores.

        By default, the only scenario of the run or else "overall", and the metric that ranks.
        `per_round` is as in `curves`.
        """
        from tournament.report.plots import board_figure  # loads matplotlib

        if scenario is None:
            scenario = self.boards.scenarios[0].name if len(self.boards.scenarios) == 1 else OVERALL
        if scenario not in self.boards.by_name:
            raise InputError(unknown("scenario", scenario, self.boards.by_name))
        return board_figure(self.run, self.boards[scenario], metric, per_round)

    def compare(self, first: str, second: str) -> pd.DataFrame:
        """The paired difference, `first` less `second`, on every board."""
        return dataframes.comparison_frame(self.comparisons(first, second))

    def comparisons(self, first: str, second: str) -> list[Comparison]:
        """What `compare` makes its rows from."""
        names = [entrant.name for entrant in self.run.entrants]
        for name in (first, second):
            if name not in names:
                raise InputError(unknown("entrant", name, names))
        return [compare(board, board.row(first), board.row(second)) for board in self.boards]
