"""Everything that is drawn with matplotlib, which is slow to import."""

from tournament.report.plots.boards import all_plots, board_figure, curve_figure, sweep_figure

__all__ = ["all_plots", "board_figure", "curve_figure", "sweep_figure"]
