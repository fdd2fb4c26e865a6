"""Line up the scores of a sweep against the swept value."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tournament.contracts.game import Metric
from tournament.records.scenario import Sweep
from tournament.standings.boards import Boards, Row

Lines = dict[str, list[tuple[Any, Row]]]


@dataclass(frozen=True)
class SweepSeries:
    subject: str
    key: str
    metric: Metric
    lines: Lines
    """Points by label."""


def _axes(sweep: Sweep | None) -> Iterator[tuple[str, Any, str]]:
    """For each swept key: its value, and the family with the other keys held fixed."""
    for key, value in sweep.values.items() if sweep else ():
        assert sweep is not None
        fixed = [f"{k}={v}" for k, v in sweep.values.items() if k != key]
        yield key, value, " ".join([sweep.family, *fixed])


def sweep_series(boards: Boards) -> list[SweepSeries]:
    found: dict[tuple[str, str, Metric], Lines] = defaultdict(lambda: defaultdict(list))
    for board in boards.scenarios:
        assert board.scenario is not None
        for row in board.finishers:
            for key, value, family in _axes(board.scenario.sweep):
                found[family, key, board.metric][row.name].append((value, row))
            for key, value, family in _axes(row.entrant.sweep):
                found[board.name, key, board.metric][family].append((value, row))
    return [
        SweepSeries(subject, key, metric, dict(lines))
        for (subject, key, metric), lines in found.items()
        if any(len(points) > 1 for points in lines.values())
    ]
