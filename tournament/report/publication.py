"""Everything that goes into --out. None of it may hold a seed, a mean, a path or a traceback."""

import json
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from tournament.provenance.digests import digest_files
from tournament.records.results import RunData
from tournament.report import dataframes, folder, markdown, pairs
from tournament.report.masthead import Masthead
from tournament.report.page import page, page_data, page_without_boards
from tournament.report.pictures import Plot
from tournament.standings.boards import OVERALL, Boards
from tournament.standings.sweeps import SweepSeries, sweep_series

_PLOT_LIST = "plots/.drawn.json"
_ALL_PRIVATE = "Every scenario is private, so there are no boards until the reveal."


def table_names(scenarios: Iterable[str]) -> list[str]:
    """The files that are known before play, so that a clash is refused before it."""
    boards = [f"{name}.{kind}" for name in (OVERALL, *scenarios) for kind in ("md", "csv")]
    return ["README.md", "index.html", *boards]


def leaderboard_files(
    run: RunData, boards: Boards, out: Path, masthead: Masthead
) -> dict[str, bytes]:
    """Plots that are in `out` already are not drawn again."""
    if not run.scenarios:
        return {
            "README.md": markdown.document(*markdown.heading(masthead), _ALL_PRIVATE),
            "index.html": page_without_boards(_ALL_PRIVATE, masthead),
        }
    data, files = page_data(run, boards, masthead), {}
    for board in boards:
        files[f"{board.name}.md"] = markdown.board_page(run, boards, board, masthead)
        files[f"{board.name}.csv"] = dataframes.published_csv(dataframes.board_frame(board))
    for name, played in run.pairs.items():
        files[pairs.csv_path(name)] = dataframes.published_csv(dataframes.pair_frame(played))
    key = _plots_key(data, files, sweep_series(boards))
    if (plots := _kept_plots(out, key)) is None:
        from tournament.report.plots import all_plots  # loads matplotlib

        plots = all_plots(run, boards)
    titles = {plot.path: plot.title for plot in plots}
    files[_PLOT_LIST] = json.dumps({"key": key, "titles": titles}).encode()
    main = [plot for plot in plots if plot.path.startswith(f"plots/{boards.main.name}.")]
    sweeps = [plot for plot in plots if plot.path.startswith(f"plots/{OVERALL}.sweep-")]
    files |= {
        "README.md": markdown.front_page(boards, list(dict.fromkeys(main + sweeps)), masthead),
        "index.html": page(data, sweeps, masthead),
    }
    return files | {plot.path: plot.svg for plot in plots}


def _plots_key(data: object, tables: dict[str, bytes], sweeps: list[SweepSeries]) -> str:
    """A digest of what the plots show, all of which is public, and of the code that draws them."""
    swept = [(s.subject, s.key, list(s.lines)) for s in sweeps]
    here = Path(__file__).parent
    code = {path.relative_to(here).as_posix(): path.read_bytes() for path in here.rglob("*.py")}
    rest = json.dumps([data, swept, metadata.version("matplotlib")]).encode()
    return digest_files(tables | code | {"": rest})


def _kept_plots(out: Path, key: str) -> list[Plot] | None:
    kept = folder.read_unedited(out, "plots")
    if key.encode() not in kept.get(_PLOT_LIST, b""):
        return None
    titles = json.loads(kept[_PLOT_LIST])["titles"]
    if not titles.keys() <= kept.keys():
        return None
    return [Plot(path, title, kept[path]) for path, title in titles.items()]
