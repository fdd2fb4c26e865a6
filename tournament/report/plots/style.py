"""What all plots share: colours, axes and SVG output."""

import io
import itertools
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, NullFormatter
from rich.cells import cell_len

from tournament.contracts.game import Metric
from tournament.report import wording
from tournament.report.pictures import COLOURS as COLOURS
from tournament.report.pictures import Plot

GREY, GRID = "#B0B0B0", "#E8E8E8"
_DASHES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1.2, 1.2)), (0, (8, 2, 2, 2)))
_NAME_LENGTH = 36
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text, so the viewer's fonts draw every script
    "svg.hashsalt": "tournament",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": GRID,
    "legend.frameon": False,
}


class NotebookFigure(Figure):
    """A figure that a notebook shows, whether or not pyplot has been imported."""

    def _repr_svg_(self) -> str:
        return svg(self).decode()

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """With TrueType fonts, since many publishers refuse matplotlib's usual Type 3."""
        with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)


def styles() -> Iterator[dict[str, Any]]:
    for colour, dash in zip(itertools.cycle(COLOURS), itertools.cycle(_DASHES)):
        yield {"color": colour, "linestyle": dash}


def short(name: str) -> str:
    """Cut in the middle, where names differ least."""
    half = _NAME_LENGTH // 2
    return name if len(name) <= _NAME_LENGTH else f"{name[:half]}…{name[1 - half :]}"


@contextmanager
def style() -> Iterator[None]:
    """Independent of the user's own matplotlib settings and backend."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    with style():
        yield NotebookFigure((width, height), layout="constrained")


def inches(texts: Iterable[str], size: float = 9) -> float:
    """The width of the widest text, with room for scripts that the font lacks."""
    font = FontProperties(size=size)
    widths = (
        max(text_to_path.get_text_width_height_descent(t, font, False)[0], cell_len(t) * size / 2)
        for t in texts
    )
    return max(widths, default=0) / 72


def new_axes(title: str, width: float, height: float, *margins: float) -> Axes:
    """On a figure of their own, with a left, right, top and bottom margin. All are in inches.

    Stated margins take half the time of matplotlib's own layout, which draws everything twice.
    """
    left, right, top, bottom = margins
    whole = left + max(width + right, inches([title], 11) + 0.2), top + height + bottom
    drawn = NotebookFigure(whole)
    drawn.set_label(title)
    drawn.text(left / whole[0], 1 - 0.3 / whole[1], title, size=11)
    return drawn.add_axes((left / whole[0], bottom / whole[1], width / whole[0], height / whole[1]))


def legend_inches(names: Iterable[str]) -> float:
    return inches(map(short, names)) + 0.85


def svg(drawn: Figure) -> bytes:
    buffer = io.BytesIO()
    metadata = {"Date": None, "Creator": None, "Type": None, "Format": None}
    with style():
        drawn.savefig(buffer, format="svg", metadata=metadata)
    return buffer.getvalue()


def saved(drawn: Figure, path: str) -> Plot:
    return Plot(path, str(drawn.get_label()), svg(drawn))


def plain_ticks(axis: Axis, percent: bool = False) -> None:
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{100 * value:.4g}%" if percent else f"{value:z,.10g}")
    )
    axis.set_minor_formatter(NullFormatter())


def label_axis(axis: Axis, metric: Metric) -> None:
    axis.set_label_text(f"{wording.label(metric)} ({metric.better} is better)")
    plain_ticks(axis, metric.unit in wording.PERCENT_UNITS)


def spans_decades(values: list[float]) -> bool:
    return min(values) > 0 and max(values) >= 30 * min(values)


def side_legend(axes: Axes, entries: list[tuple[Any, str]]) -> None:
    """Explicit entries, because matplotlib hides a label that starts with an underscore."""
    legend = axes.legend(
        [handle for handle, _ in entries],
        ["."] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        handlelength=3,
    )
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(short(name))
