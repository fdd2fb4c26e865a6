"""What `tournament.run()` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import pandas as pd

from tournament.contracts.errors import InputError, unknown
from tournament.records.failure import Failure
from tournament.records.results import RunData
from tournament.report import frames
from tournament.standings.boards import OVERALL, Boards
from tournament.standings.comparison import Comparison, compare


@dataclass(frozen=True, repr=False, eq=False)
class Results(Mapping[str, pd.DataFrame]):
    """The leaderboards as DataFrames: `results["overall"]`, and one for each scenario's name."""

    run: RunData
    boards: Boards
    problems: list[str] = field(default_factory=list)
    """What is wrong with the installed plugins."""
    blocks_played: int = 0
    blocks_reused: int = 0

    def __getitem__(self, name: str) -> pd.DataFrame:
        return frames.board_frame(self.boards[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.boards.by_name)

    def __len__(self) -> int:
        return len(self.boards.by_name)

    def __repr__(self) -> str:
        return repr(self.overall)

    def _repr_html_(self) -> str:
        return self.overall.to_html(index=False)

    @property
    def overall(self) -> pd.DataFrame:
        return self[OVERALL]

    @property
    def failures(self) -> dict[tuple[str, str], Failure]:
        """By scenario and entrant, with the reason, the traceback and the output."""
        matches = self.run.matches.items()
        return {key: m for key, m in matches if isinstance(m, Failure) and not m.skipped}

    def episodes(self) -> pd.DataFrame:
        """One row for each episode of each match."""
        return pd.concat(frames.episode_frames(self.run), ignore_index=True)

    def compare(self, first: str, second: str) -> pd.DataFrame:
        """The paired difference, `first` less `second`, on every board."""
        return frames.comparison_frame(self.comparisons(first, second))

    def comparisons(self, first: str, second: str) -> list[Comparison]:
        names = [entrant.name for entrant in self.run.entrants]
        for name in (first, second):
            if name not in names:
                raise InputError(unknown("entrant", name, names))
        return [compare(board, board.row(first), board.row(second)) for board in self.boards]
