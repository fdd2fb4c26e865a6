"""The plots of a run. Each stays readable with a class of hundreds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from tournament.contracts.game import Metric
from tournament.records.results import EpisodeResults, RunData, checkpoints
from tournament.report import canvas, wording
from tournament.report.canvas import Plot
from tournament.standings.boards import Board
from tournament.standings.curves import curve
from tournament.standings.sweeps import SweepSeries

HIGHLIGHTED = 6
MAX_ROWS = 200
MAX_SWEEP_LINES = 12
_ROW_INCHES = 0.2


def board_plots(run: RunData, board: Board) -> list[Plot]:
    if not board.finishers:
        return []
    if board.scenario is None:
        return [_score_plot(board), *([_heat_map(board)] if board.others else [])]
    curves = [metric for metric in board.scenario.metrics if metric.curve]
    return [*(curve_plot(run, board, metric) for metric in curves), _score_plot(board)]


def curve_plot(
    run: RunData,
    board: Board,
    metric: Metric,
    highlighted: int = HIGHLIGHTED,
    bound: tuple[str, Callable[[Any], Any]] | None = None,
) -> Plot:
    """The leaders in colour with their bands, and the rest in grey. `bound` is a function of t."""
    summary = board.scenario
    assert summary is not None
    rounds = checkpoints(summary.horizon)
    matches = [(row.name, run.matches[board.name, row.name]) for row in board.finishers[:MAX_ROWS]]
    curves = [
        (name, curve(match, metric)) for name, match in matches if isinstance(match, EpisodeResults)
    ]
    marker = "o" if len(rounds) == 1 else ""
    title = f"{board.name}: mean {wording.label(metric).removeprefix('final ')} over time"
    with canvas.figure(6.8, 4) as drawn:
        axes = drawn.add_subplot()
        entries: list[tuple[Any, str]] = []
        for (name, shown), style in zip(curves[:highlighted], canvas.styles(), strict=False):
            low, high = shown.mean - shown.half_width, shown.mean + shown.half_width
            axes.fill_between(rounds, low, high, color=style["color"], alpha=0.15, linewidth=0)
            entries.append((axes.plot(rounds, shown.mean, marker=marker, **style)[0], name))
        if rest := [np.column_stack([rounds, shown.mean]) for _, shown in curves[highlighted:]]:
            # Left out of the axis limits, which one hopeless entrant would otherwise set.
            lines = LineCollection(rest, colors=canvas.GREY, linewidths=0.6, zorder=0.9)
            lines.set_alpha(min(1, max(0.3, 20 / len(rest))))
            axes.add_collection(lines, autolim=metric.sign > 0)
            entries.append((lines, f"{len(rest)} more"))
        if board.name in run.oracle and not bound:
            best = curve(run.oracle[board.name], metric).mean
            line = axes.plot(rounds, best, color="black", linewidth=1, marker=marker)[0]
            entries.append((line, "oracle (knows the best arm)"))
        if summary.ceiling is not None and metric == summary.metrics[0]:
            line = axes.axhline(summary.ceiling, color="black", linestyle=":", linewidth=1.2)
            entries.append((line, "ceiling at the horizon"))
        if bound:
            entries.append((axes.plot(rounds, bound[1](rounds), "k:")[0], bound[0]))
            axes.set_yscale("log")
        axes.set(title=title, xlabel="round", xlim=(0, summary.horizon + (len(rounds) == 1)))
        canvas.label_axis(axes.yaxis, metric)
        axes.set_ylabel(axes.get_ylabel().removeprefix("final "))
        canvas.plain_ticks(axes.xaxis)
        axes.grid()
        canvas.side_legend(axes, entries)
        return Plot(f"plots/{board.name}.{metric.name}.svg", title, canvas.svg(drawn))


def _some_of(board: Board) -> str:
    return f", first {MAX_ROWS}" if len(board.finishers) > MAX_ROWS else ""


def _score_plot(board: Board) -> Plot:
    rows = board.finishers[:MAX_ROWS]
    places, scores = np.arange(len(rows)), [row.score for row in rows]
    bounds = np.array([(row.score_low, row.score_high) for row in rows])
    bounds = np.where(np.isfinite(bounds), bounds, np.array(scores)[:, None])
    baselines = np.array([row.entrant.baseline for row in rows])
    title = f"{board.name}: scores with 95% intervals{_some_of(board)}"
    with canvas.figure(6.4, 0.5 + _ROW_INCHES * len(rows)) as drawn:
        axes = drawn.add_axes((0, 0, 1, 1))
        entries: list[tuple[Any, str]] = []
        groups = [(~baselines, "o", "entrant"), (baselines, "D", "baseline")]
        groups = [group for group in groups if group[0].any()]
        for (which, marker, name), colour in zip(groups, canvas.COLOURS, strict=False):
            axes.hlines(places[which], *bounds[which].T, color=colour)
            (dots,) = axes.plot(
                np.array(scores)[which], places[which], marker, color=colour, ms=3.5
            )
            entries += [(dots, name)] if len(groups) > 1 else []
        if board.ceiling is not None:
            entries.append((axes.axvline(board.ceiling, color="black", linestyle=":"), "ceiling"))
        if board.metric.sign < 0 and canvas.spans_decades([*scores, *bounds[:, 0]]):
            axes.set_xscale("log")
        axes.set_yticks(places, [f"{row.rank}. {canvas.short(row.name)}" for row in rows])
        axes.tick_params(axis="y", length=0)
        axes.tick_params(axis="x", labeltop=len(rows) > 40)
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.set_title(title, y=1, pad=24 if len(rows) > 40 else 8)
        canvas.label_axis(axes.xaxis, board.metric)
        axes.grid()
        if entries:
            canvas.side_legend(axes, entries)
        return Plot(f"plots/{board.name}.scores.svg", title, canvas.svg(drawn))


def _heat_map(board: Board) -> Plot:
    rows, names = board.finishers[:MAX_ROWS], [metric.name for metric in board.others[:40]]
    values = np.array([[row.others[name] for name in names] for row in rows])
    title = f"Scaled score by scenario: 0 is uniform play, 1 the best possible{_some_of(board)}"
    with canvas.figure(max(0.8 * len(names), 2), _ROW_INCHES * len(rows)) as drawn:
        axes = drawn.add_axes((0, 0, 1, 1))
        axes.pcolormesh(values, cmap="cividis", vmin=0, vmax=1)
        for (y, x), value in np.ndenumerate(values):
            ink = "black" if value > 0.55 else "white"
            at = x + 0.5, y + 0.55
            axes.text(*at, f"{value:z.2f}", ha="center", va="center", color=ink, in_layout=False)
        axes.set_yticks(np.arange(len(rows)) + 0.5, [canvas.short(row.name) for row in rows])
        columns = list(map(canvas.short, names))
        axes.set_xticks(np.arange(len(names)) + 0.5, columns, rotation=30, ha="left")
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        axes.set_title(title)
        return Plot("plots/overall.scenarios.svg", title, canvas.svg(drawn))


def sweep_plot(
    series: SweepSeries, path: str, bound: tuple[str, Callable[[Any], Any]] | None = None
) -> Plot:
    """Score against the swept value. `bound` is a function of that value."""
    metric = series.metric
    values = [value for points in series.lines.values() for value, _ in points]
    numeric = all(isinstance(value, int | float) for value in values)
    order: Sequence[Any] = sorted(set(values)) if numeric else list(dict.fromkeys(map(str, values)))
    by_rank = sorted(series.lines.items(), key=lambda line: np.mean([r.rank for _, r in line[1]]))
    title = f"{series.subject}: {wording.label(metric)} against {series.key}"
    with canvas.figure(6.8, 4) as drawn:
        axes = drawn.add_subplot()
        entries: list[tuple[Any, str]] = []
        scores = []
        for place, ((name, points), style) in enumerate(
            zip(by_rank[:MAX_ROWS], canvas.styles(), strict=False)
        ):
            table = np.array(
                sorted(
                    (v if numeric else order.index(str(v)), r.score, r.score_low, r.score_high)
                    for v, r in points
                )
            )
            x, score, low, high = np.where(np.isfinite(table), table, table[:, 1:2]).T
            scores += score.tolist()
            if place >= MAX_SWEEP_LINES:
                axes.plot(x, score, color=canvas.GREY, linewidth=0.6, zorder=1)
                continue
            axes.vlines(x, low, high, color=style["color"])
            entries.append((axes.plot(x, score, marker="o", ms=3.5, **style)[0], name))
        if numeric and min(order) > 0 and max(order) >= 10 * min(order):
            axes.set_xscale("log")
        if bound:
            x = np.geomspace(min(order), max(order))
            entries.append((axes.plot(x, bound[1](x), "k:")[0], bound[0]))
        if metric.sign < 0 and canvas.spans_decades(scores):
            axes.set_yscale("log")
        canvas.plain_ticks(axes.xaxis)
        if not numeric or len(order) <= 12:
            axes.set_xticks(order if numeric else range(len(order)), list(map(str, order)))
            axes.set_xticks([], minor=True)
        axes.set(title=title, xlabel=series.key)
        canvas.label_axis(axes.yaxis, metric)
        axes.grid()
        canvas.side_legend(axes, entries)
        return Plot(path, title, canvas.svg(drawn))
