from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import import_module

import pytest


@pytest.fixture(autouse=True)
def with_plots(monkeypatch):
    """Drawing costs more than all the rest, so it is on only `with with_plots():`."""
    drawing = []

    def switched(target, nothing):
        module, _, name = target.rpartition(".")
        draw = getattr(import_module(module), name)
        monkeypatch.setattr(target, lambda *given: draw(*given) if drawing else nothing)

    switched("tournament.report.plots.all_plots", [])
    switched("tournament.competition.site.history_page._plot", None)

    @contextmanager
    def on():
        drawing.append(True)
        yield
        drawing.clear()

    return on


@pytest.fixture(autouse=True)
def set_day(monkeypatch):
    """The clock stands at 13:00 on a day of January 2030, an hour after that day's commits."""

    def set_day(day):
        moment = datetime(2030, 1, day, 13, tzinfo=UTC)
        monkeypatch.setattr("tournament.competition.clock.now", lambda: moment)

    set_day(1)
    return set_day
