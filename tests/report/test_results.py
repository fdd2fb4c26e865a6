"""Curves, figures and the display of what run() returns."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support import GREEDY, ROOT, board, cli, needs_odd_file_names, run, tiny, write
from tournament import InputError
from tournament.report import wording
from tournament.results import Results
from tournament.standings.boards import OVERALL_METRIC, all_boards


@pytest.fixture
def results():
    return run(
        policies=["ucb1", "random"], scenarios=[tiny(), tiny("s", game="survival", budget=3)]
    )


def test_curves_are_tidy_and_end_at_the_scores(results):
    curves = results.curves().set_index(["scenario", "metric", "policy", "round"])
    assert curves.index.is_unique
    assert list(curves) == ["mean", "mean_low", "mean_high"]
    assert curves["mean"]["tiny", "regret", "ucb1", 120] == pytest.approx(board(results).score.ucb1)
    halfway = curves.loc[("tiny", "regret", "random", 30)]
    assert halfway["mean"] == pytest.approx(0.3 * 30, abs=2 * (halfway.mean_high - halfway["mean"]))


def test_a_plot_is_a_whole_figure_that_saves_as_pdf(results):
    for figure in (results.plot("tiny"), results.plot("s", "final_budget"), results.plot()):
        figure.savefig("figure.pdf")
        assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
        inside = figure.get_tightbbox()
        assert all(figure.bbox_inches.contains(*corner) for corner in inside.corners())
        assert "ucb1" in figure._repr_svg_()
    assert results.plot("tiny").axes[0].lines[0].get_ydata()[-1] == pytest.approx(
        board(results).score.ucb1
    )


@pytest.mark.parametrize(("asked", "hint"), [(["tini"], "tiny"), (["tiny", "regrets"], "regret")])
def test_a_plot_of_something_unknown_says_what_there_is(results, asked, hint):
    with pytest.raises(InputError, match=f"'{hint}'"):
        results.plot(*asked)


def test_the_lai_robbins_line_is_c_ln_t_and_never_flattens_the_curves(results):
    def axes(constant):
        played = replace(
            results.run, scenarios=[replace(results.run.scenarios[0], lai_robbins=constant)]
        )
        return Results(played, all_boards(played)).plot().axes[0]

    rounds, heights = axes(2.0).lines[-1].get_data()
    assert heights == pytest.approx(2 * np.log(rounds))
    assert len(axes(None).lines) == len(axes(2.0).lines) - 1
    assert axes(1e6).get_ylim() == axes(None).get_ylim()


@needs_odd_file_names
def test_a_notebook_shows_the_verdict_and_rounded_figures_and_names_stay_text():
    results = run(write("<b>.py", GREEDY), policies=["random"])
    shown = results._repr_html_()
    assert "tiny. Winner: &lt;b&gt;." in shown
    assert "<td>&lt;b&gt;</td>" in shown
    assert f"<td>{board(results).score.random:.1f}</td>" in shown
    assert "Winner: <b>." in repr(results)


def test_the_guides_example_ends_in_a_latex_table():
    guide = (ROOT / "docs" / "leaderboards.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    table = Path("regret.tex").read_text()
    assert r"95\% from" in table
    assert re.search(r"^thompson( & \d+\.\d){5} \\\\$", table, re.MULTILINE)
    assert Path("regret.pdf").read_bytes().startswith(b"%PDF")


def test_built_ins_that_play_nothing_are_left_out_unless_asked_for():
    brief = tiny(horizon=5, episodes=2)
    assert "linucb" in set(run(policies=["linucb", "ucb1"], scenarios=[brief]).overall.policy)
    alone = run(policies=None, scenarios=[brief]).overall
    assert set(alone.status) == {"ok"}

    keys = {"game": "contextual", "features": 2, "arms": {"count": 3}, "private": True}
    both = run(policies=None, scenarios=[brief, tiny("secret", horizon=5, episodes=2, **keys)])
    assert "linucb" in set(both.overall.policy)
    assert both.public().overall.equals(alone)


def test_the_end_of_an_interval_just_below_zero_keeps_its_sign():
    assert wording.interval(-0.009, -0.00006, OVERALL_METRIC, signed=True) == "-0.009 to -0.000"
    assert wording.number(-0.0, OVERALL_METRIC, signed=True) == "+0.000"


def test_a_name_is_never_taken_for_another_students():
    write("class/01student_5001_1_a.py", GREEDY)
    write("class/04student_5004_2_a.py", GREEDY)
    run(submissions="class", policies=["ucb1"], layout="canvas")
    assert "01student less ucb1" in cli("compare", "01, Student", "ucb1").stdout
    assert "04student" not in cli("compare", "02, Student", "ucb1", status=2).stderr
