"""The best public score over time, among the scores of all versions."""

from datetime import UTC, datetime, timedelta

from matplotlib import dates

from tournament.report.plots import style as plot_style
from tournament.standings.boards import OVERALL_METRIC

Points = list[tuple[datetime, float]]


def best_over_time(versions: Points, records: Points) -> bytes:
    first, last = min(versions)[0], max(versions)[0]
    margin = max((last - first) / 30, timedelta(hours=1))
    records = [*records, (last + margin, records[-1][1])]
    with plot_style.figure(5.4, 3.2) as drawn:
        axes = drawn.add_subplot()
        axes.plot(*zip(*versions, strict=True), "o", color=plot_style.GREY, label="a version")
        best = zip(*records, strict=True)
        axes.plot(
            *best, drawstyle="steps-post", color=plot_style.COLOURS[0], label="the best so far"
        )
        axes.set_xlim(dates.date2num([first - margin, last + margin]))
        locator = dates.AutoDateLocator(UTC, minticks=2, maxticks=6, interval_multiples=False)
        axes.xaxis.set_major_locator(locator)
        # Each tick names its own month. One label for the whole axis is wrong if it spans two.
        hourly = any(tick % 1 for tick in locator())
        axes.xaxis.set_major_formatter(
            dates.DateFormatter("%d %b\n%H:%M" if hourly else "%d %b\n%Y", UTC)
        )
        plot_style.label_axis(axes.yaxis, OVERALL_METRIC)
        axes.grid(axis="y")
        drawn.legend(loc="outside upper left", ncols=2)
        return plot_style.svg(drawn)
