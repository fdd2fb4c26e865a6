from contextlib import contextmanager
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
    switched("tournament.competition.history_page._plot", None)

    @contextmanager
    def on():
        drawing.append(True)
        yield
        drawing.clear()

    return on
