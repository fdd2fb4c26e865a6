"""A competition's history: movement, the best score over time, every version, and the seals."""

import math
from collections import defaultdict
from itertools import accumulate
from typing import Any

import pandas as pd

from tournament.competition import clock
from tournament.competition.sealing import PastSeal
from tournament.competition.site.contents import Line, Site
from tournament.report import dataframes, wording

MOVEMENT = ["rank", "movement", "entrant", "overall", "95% interval", "version", "entered (UTC)"]
_COLUMNS = ["policy", "version", "date", "status", "score", "score_low", "score_high"]
_COLUMNS += ["best_so_far", "current", "rank", "previous_rank"]


def movement(lines: list[Line]) -> list[list[str]]:
    """The current versions, best first, under the headings of MOVEMENT."""
    return [
        [
            str(x.rank or ""),
            x.movement,
            x.name,
            x.score,
            x.interval,
            str(x.version.number),
            x.entered,
        ]
        for x in _current(lines)
    ]


def since(site: Site) -> str:
    if site.since is None:
        return "No earlier board is on record, so no movement is shown."
    return f"Movement is since the board of {clock.spelled(site.since)}."


def versions(lines: list[Line]) -> dict[str, list[str]]:
    """By entrant, a sentence for each version, newest first."""
    found = defaultdict(list)
    for x in reversed(lines):
        what = f"Version {x.version.number}{' (current)' * x.current}"
        score = f"{x.score}. {x.reason}" if x.row.failure else f"public score {x.score}"
        found[x.name].append(f"{what}, {clock.spelled(x.version.date)}: {score}".rstrip())
    return found


def history_values(site: Site) -> dict[str, Any]:
    """For the template."""
    lines = site.lines
    tops = zip(lines, [-math.inf, *_best_so_far(site)], strict=False)
    records = [x for x, top in tops if x.row.score > top and not site.is_round_robin]
    return {
        "current": _current(lines),
        "since": since(site),
        "scale": wording.scale(site.public.run.scenarios),
        "records": records[::-1],
        "plot": _plot(lines, records) if records else None,
        "lines": sorted(lines, key=lambda x: (x.name.casefold(), x.name, -x.version.number)),
        "seals": _seals(site.seals),
    }


def history_csv(site: Site) -> bytes:
    rows = [
        [
            *(x.name, x.version.number, x.version.date.isoformat(), x.row.status),
            *(x.row.score, x.row.score_low, x.row.score_high, top if top > -math.inf else math.nan),
            *(x.current, x.rank, x.previous_rank),
        ]
        for x, top in zip(site.lines, _best_so_far(site), strict=True)
    ]
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    return dataframes.published_csv(frame.astype({"rank": "Int64", "previous_rank": "Int64"}))


def _current(lines: list[Line]) -> list[Line]:
    return sorted((x for x in lines if x.current), key=lambda x: (x.rank or math.inf, x.name))


def _best_so_far(site: Site) -> list[float]:
    scores = (
        -math.inf if x.row.failure or site.is_round_robin else x.row.score for x in site.lines
    )
    return list(accumulate(scores, max))


def _seals(seals: list[PastSeal]) -> list[tuple[str, str]]:
    """Newest first: a sentence about each, and its commitment."""
    found = []
    for before, seal in zip([None, *seals], seals, strict=False):
        when = f"on {clock.spelled(seal.date)}" if seal.date else "on a date that was not recorded"
        change = f" It changed {before.changed(seal.parts).replace('`', '')}." if before else ""
        state = "In force" if seal is seals[-1] else "Replaced"
        found.append((f"{state}: sealed {when}.{change}", seal.commitment))
    return found[::-1]


def _plot(lines: list[Line], records: list[Line]) -> bytes:
    from tournament.competition.site.history_plot import best_over_time  # loads matplotlib

    scored = [(x.version.date, x.row.score) for x in lines if not x.row.failure]
    return best_over_time(scored, [(x.version.date, x.row.score) for x in records])
