"""The plots of a run. Each stays readable with a class of hundreds."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tournament.contracts.errors import InputError, unknown
from tournament.contracts.game import Metric
from tournament.records.results import EpisodeResults, RunData, checkpoints, has_per_round
from tournament.report import wording
from tournament.report.pictures import COLOURS, Plot
from tournament.report.plots import style as plot_style
from tournament.standings.boards import OVERALL, Board, Boards, Row
from tournament.standings.curves import curve, curve_per_round, lai_robbins_line
from tournament.standings.sweeps import SweepSeries, sweep_series

HIGHLIGHTED = 6
MAX_ROWS = 200
MAX_COLUMNS = 24
MAX_SCENARIOS = 12
MAX_SWEEPS = 20
MAX_SWEEP_LINES = 12
_ROW_INCHES = 0.2
_ORACLE, _CEILING = "oracle (knows the best arm)", "ceiling at the horizon"
_LAI_ROBBINS = "Lai-Robbins (long run)"

Bound = tuple[str, Callable[[Any], Any]]
"""A line's label, and its height as a function of the horizontal axis."""


def all_plots(run: RunData, boards: Boards) -> list[Plot]:
    plots = []

    def add(drawn: Figure, board: str, subject: str) -> None:
        plots.append(plot_style.saved(drawn, f"plots/{board}.{subject}.svg"))

    finished = [board for board in boards.scenarios if board.finishers]
    if len(finished) > MAX_SCENARIOS:  # a sweep's plot then stands for its scenarios
        finished = [board for board in finished if board.scenario and not board.scenario.sweep]
    for board in finished[:MAX_SCENARIOS]:
        for metric in _curved(board):
            add(curve_figure(run, board, metric), board.name, metric.name)
        add(_score_figure(board), board.name, "scores")
    if (overall := boards.overall) is boards.main:
        if overall.finishers and boards.has_overall_score:
            add(_score_figure(overall), OVERALL, "scores")
        if any(row.others for row in overall.rows) and len(overall.others) <= MAX_COLUMNS:
            add(_heat_map(overall, wording.scale(run.scenarios)), OVERALL, "scenarios")
    for number, series in enumerate(sweep_series(boards)[:MAX_SWEEPS], 1):
        add(sweep_figure(series), OVERALL, f"sweep-{number}")
    return plots


def board_figure(run: RunData, board: Board, metric: str | None, per_round: bool = False) -> Figure:
    """A metric's curves. By default those of the metric that ranks or, without any, its scores."""
    curved = {metric.name: metric for metric in _curved(board)}
    if not board.finishers:
        raise InputError(f"no entrant has a score on {board.name}, so there is nothing to plot.")
    metric = metric or board.metric.name
    if per_round and not (metric in curved and has_per_round(curved[metric])):
        choices = [name for name in curved if has_per_round(curved[name])]
        raise InputError(f"on {board.name}, {unknown('curve per round', metric, choices)}")
    if metric in curved:
        return curve_figure(run, board, curved[metric], per_round=per_round)
    if metric != board.metric.name:
        raise InputError(f"on {board.name}, {unknown('curve', metric, curved)}")
    return _score_figure(board)


def _curved(board: Board) -> list[Metric]:
    return [metric for metric in board.scenario.metrics if metric.curve] if board.scenario else []


def _figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _axes_with_legend(title: str, names: list[str]) -> Axes:
    height = max(3.1, _ROW_INCHES * len(names))
    return plot_style.new_axes(title, 5.3, height, 1.1, plot_style.legend_inches(names), 0.45, 0.6)


@plot_style.style()
def curve_figure(
    run: RunData,
    board: Board,
    metric: Metric,
    highlighted: int = HIGHLIGHTED,
    bound: Bound | None = None,
    per_round: bool = False,
) -> Figure:
    """The leaders in colour with their bands, and the rest in grey."""
    summary = board.scenario
    assert summary is not None
    rounds = checkpoints(summary.horizon)
    of = partial(curve_per_round, horizon=summary.horizon) if per_round else curve
    when = "per round" if per_round else "over time"
    matches = [(row.name, run.matches[board.name, row.name]) for row in board.finishers[:MAX_ROWS]]
    curves = [
        (name, of(match, metric)) for name, match in matches if isinstance(match, EpisodeResults)
    ]
    marker = "o" if len(rounds) == 1 else ""
    names = [name for name, _ in curves[:highlighted]] + [_ORACLE, _CEILING, _LAI_ROBBINS]
    axes = _axes_with_legend(f"{wording.curve_title(board, metric)} {when}", names)
    entries: list[tuple[Any, str]] = []
    for (name, shown), style in zip(curves[:highlighted], plot_style.styles(), strict=False):
        axes.fill_between(rounds, *shown.band, color=style["color"], alpha=0.15, linewidth=0)
        entries.append((axes.plot(rounds, shown.mean, marker=marker, **style)[0], name))
    if rest := [np.column_stack([rounds, shown.mean]) for _, shown in curves[highlighted:]]:
        # Left out of the axis limits, which one hopeless entrant would otherwise set.
        lines = LineCollection(rest, colors=plot_style.GREY, linewidths=0.6, zorder=0.9)
        lines.set_alpha(min(1, max(0.3, 20 / len(rest))))
        axes.add_collection(lines, autolim=metric.sign > 0)
        entries.append((lines, f"{len(rest)} more"))
    if board.name in run.oracle and not bound:
        best = of(run.oracle[board.name], metric).mean
        entries.append((axes.plot(rounds, best, "k", linewidth=1, marker=marker)[0], _ORACLE))
    if summary.ceiling is not None and metric == summary.metrics[0] and not per_round:
        line = axes.axhline(summary.ceiling, color="black", linestyle=":", linewidth=1.2)
        entries.append((line, _CEILING))
    if (floor := lai_robbins_line(summary, metric)) is not None and not per_round:
        line = Line2D(rounds, floor, color="black", linestyle="--", linewidth=1)
        # Between close arms it lies far above every curve, and must not flatten them.
        in_sight = floor[-1] <= 3 * axes.dataLim.y1
        entries.append((axes.add_line(line) if in_sight else axes.add_artist(line), _LAI_ROBBINS))
    if bound:
        entries.append((axes.plot(rounds, bound[1](rounds), "k:")[0], bound[0]))
        axes.set_yscale("log")
    axes.autoscale_view()
    axes.set(xlabel="round", xlim=(0, summary.horizon + (len(rounds) == 1)))
    plot_style.label_axis(axes.yaxis, metric)
    label = axes.get_ylabel().removeprefix("final ")
    axes.set_ylabel(label.replace(" (", " per round (") if per_round else label)
    plot_style.plain_ticks(axes.xaxis)
    axes.grid()
    plot_style.side_legend(axes, entries)
    return _figure_of(axes)


def _some_of(rows: list[Row]) -> str:
    return f", first {MAX_ROWS}" if len(rows) > MAX_ROWS else ""


@plot_style.style()
def _score_figure(board: Board) -> Figure:
    rows = board.finishers[:MAX_ROWS]
    places, scores = np.arange(len(rows)), [row.score for row in rows]
    bounds = np.array([(row.score_low, row.score_high) for row in rows])
    bounds = np.where(np.isfinite(bounds), bounds, np.array(scores)[:, None])
    baselines = np.array([row.entrant.baseline for row in rows])
    groups = [(~baselines, "o", "entrant"), (baselines, "D", "baseline")]
    groups = [group for group in groups if group[0].any()]
    labels, tall = [f"{row.rank}. {plot_style.short(row.name)}" for row in rows], len(rows) > 40
    right = 1.4 if len(groups) > 1 or board.ceiling is not None else 0.4
    margins = plot_style.inches(labels) + 0.3, right, 0.65 if tall else 0.45, 0.6
    title = f"{board.name}: scores with 95% intervals{_some_of(board.finishers)}"
    axes = plot_style.new_axes(title, 6, 0.5 + _ROW_INCHES * len(rows), *margins)
    entries: list[tuple[Any, str]] = []
    for (which, marker, name), colour in zip(groups, COLOURS, strict=False):
        axes.hlines(places[which], *bounds[which].T, color=colour)
        (dots,) = axes.plot(np.array(scores)[which], places[which], marker, color=colour, ms=3.5)
        entries += [(dots, name)] if len(groups) > 1 else []
    if board.ceiling is not None:
        entries.append((axes.axvline(board.ceiling, color="black", linestyle=":"), "ceiling"))
    if board.metric.sign < 0 and plot_style.spans_decades([*scores, *bounds[:, 0]]):
        axes.set_xscale("log")
    _label_rows(axes, labels)
    axes.hlines(
        places, 0, 1, plot_style.GRID, linewidth=0.8, transform=axes.get_yaxis_transform(), zorder=0
    )
    axes.tick_params(axis="x", labeltop=tall)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    plot_style.label_axis(axes.xaxis, board.metric)
    axes.grid(axis="x")
    if entries:
        plot_style.side_legend(axes, entries)
    return _figure_of(axes)


def _label_rows(axes: Axes, labels: list[str]) -> None:
    """As plain texts, which cost a fraction of what ticks do."""
    axes.set_yticks([])
    beside = axes.get_yaxis_transform()
    for place, label in enumerate(labels):
        axes.text(-0.01, place, label, ha="right", va="center_baseline", transform=beside)


@plot_style.style()
def _heat_map(board: Board, scale: str) -> Figure:
    scored, names = [row for row in board.rows if row.others], [m.name for m in board.others]
    rows = scored[:MAX_ROWS]
    values = np.array([[row.others.get(name, np.nan) for name in names] for row in rows])
    labels, columns = (
        [plot_style.short(row.name) for row in rows],
        list(map(plot_style.short, names)),
    )
    title = f"Scaled score by scenario: {scale}{_some_of(scored)}"
    slant = plot_style.inches(columns)
    margins = plot_style.inches(labels) + 0.2 + 0.01 * len(names), slant + 0.2, 0.6 + slant / 2, 0.2
    axes = plot_style.new_axes(title, max(0.8 * len(names), 2), _ROW_INCHES * len(rows), *margins)
    axes.pcolormesh(range(len(names)), range(len(rows)), values, cmap="cividis", vmin=0, vmax=1)
    for (y, x), value in np.ndenumerate(values):
        if not np.isnan(value):
            ink = "black" if value > 0.55 else "white"
            axes.text(x, y, f"{value:z.2f}", ha="center", va="center_baseline", color=ink)
    _label_rows(axes, labels)
    axes.set_xticks(range(len(names)), columns, rotation=30, ha="left", rotation_mode="anchor")
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    return _figure_of(axes)


@plot_style.style()
def sweep_figure(series: SweepSeries, bound: Bound | None = None) -> Figure:
    """Score against the swept value."""
    metric = series.metric
    values = [value for points in series.lines.values() for value, _ in points]
    numeric = all(isinstance(value, int | float) for value in values)
    order: Sequence[Any] = sorted(set(values)) if numeric else list(dict.fromkeys(map(str, values)))
    by_rank = sorted(series.lines.items(), key=lambda line: np.mean([r.rank for _, r in line[1]]))
    names = [name for name, _ in by_rank[: MAX_SWEEP_LINES + 1]] + ([bound[0]] if bound else [])
    title = f"{series.subject}: {wording.label(metric)} against {series.key}"
    axes = _axes_with_legend(title, names)
    entries: list[tuple[Any, str]] = []
    scores = []
    for place, ((name, points), style) in enumerate(
        zip(by_rank[:MAX_ROWS], plot_style.styles(), strict=False)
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
            (grey,) = axes.plot(x, score, color=plot_style.GREY, linewidth=0.6, zorder=1)
            entries[MAX_SWEEP_LINES:] = [(grey, f"{place + 1 - MAX_SWEEP_LINES} more")]
            continue
        axes.vlines(x, low, high, color=style["color"])
        entries.append((axes.plot(x, score, marker="o" * (len(x) < 30), ms=3.5, **style)[0], name))
    if numeric and min(order) > 0 and max(order) >= 10 * min(order):
        axes.set_xscale("log")
    if bound:
        x = np.geomspace(min(order), max(order))
        entries.append((axes.plot(x, bound[1](x), "k:")[0], bound[0]))
    if metric.sign < 0 and plot_style.spans_decades(scores):
        axes.set_yscale("log")
    plot_style.plain_ticks(axes.xaxis)
    if not numeric:
        axes.set_xticks(range(len(order)), order)
    elif len(order) <= 12:
        axes.set_xticks(order, _spaced_labels(axes, order))
        axes.set_xticks([], minor=True)
    axes.set(xlabel=series.key)
    plot_style.label_axis(axes.yaxis, metric)
    axes.grid()
    plot_style.side_legend(axes, entries)
    return _figure_of(axes)


def _spaced_labels(axes: Axes, values: Sequence[float]) -> list[str]:
    """One for each value, but empty where it would run into the label before it."""
    axes.autoscale_view()
    places = axes.transData.transform([(value, 1) for value in values])[:, 0] / axes.figure.dpi
    labels, edge = [], -np.inf
    for value, place in zip(values, places, strict=True):
        half = plot_style.inches([str(value)]) / 2 + 0.03
        labels.append(str(value) if place - half >= edge else "")
        edge = place + half if labels[-1] else edge
    return labels
