"""What all plots share: colours, axes and SVG output."""

import io
import itertools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from tournament.contracts.game import Metric
from tournament.report import wording

# Okabe and Ito's colours, less yellow and black; line styles tell them apart a second time.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#B0B0B0"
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
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Plot:
    path: str
    title: str
    svg: bytes


def styles() -> Iterator[dict[str, Any]]:
    for colour, dash in zip(itertools.cycle(COLOURS), itertools.cycle(_DASHES)):
        yield {"color": colour, "linestyle": dash}


def short(name: str) -> str:
    """Cut in the middle, where names differ least."""
    half = _NAME_LENGTH // 2
    return name if len(name) <= _NAME_LENGTH else f"{name[:half]}…{name[1 - half :]}"


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """Independent of the user's own matplotlib settings and backend."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield Figure((width, height))


def svg(drawn: Figure) -> bytes:
    buffer = io.BytesIO()
    metadata = {"Date": None, "Creator": None, "Type": None, "Format": None}
    drawn.savefig(buffer, format="svg", bbox_inches="tight", pad_inches=0.2, metadata=metadata)
    return buffer.getvalue()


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
