"""`grade` stops where it cannot know a mark, and says what deserves a second look."""

import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

from support import (
    GREEDY,
    TINY_TOML,
    cli,
    contents,
    make_zip,
    needs_confinement,
    policy_file,
    run,
    write,
)
from tournament.scheduling.schedule import Schedule


def assignment(rest=""):
    write("tiny.toml", TINY_TOML)
    settings = f'scenarios = ["tiny.toml"]\npolicies = []\nsubmissions = ["class"]\n{rest}'
    write("tournament.toml", f"{settings}\n[[grading]]\nat_least = 0.1\npoints = 10")


def test_a_late_penalty_is_never_skipped_because_moodles_words_are_unknown():
    write("class/Student 01_1_assignsubmission_file/p.py", GREEDY)
    assignment("late_penalty = 0.2")
    run(scenarios=None, episodes=5)
    assert "Pass it with --gradebook" in cli("grade", status=2).stderr
    sheet = "Tunnus,Nimi,Olek,Hinne,Maksimum\nOsaleja 1,Student 01,Esitatud - 2 tundi hiljem,,10\n"
    said = cli("grade", "--gradebook", write("w.csv", sheet), status=2).stderr
    assert "Change its heading to Status" in said
    assert not Path("grades").exists()
    cli("grade", "--gradebook", write("w.csv", sheet.replace("Olek", "Status")))
    assert list(pd.read_csv("grades/w-filled.csv").Hinne) == [8]


def test_a_starter_with_points_and_a_tiny_run_are_named():
    Path("class").mkdir()
    name = "idle" if sys.platform == "win32" else "con"  # which Windows keeps for a device
    cli("new", f"class/{name}.py")
    assignment()
    run(scenarios=None, episodes=5)
    said = " ".join(cli("grade", "--gradescope", "results.json").stdout.split())
    assert f"Points for a starter or a built-in policy: {name}." in said
    assert "Rule 1 has so few episodes" in said
    results = json.loads(Path("results.json").read_text())
    assert results["extra_data"]["look_at"] == ["is the starter, unchanged"]
    assert "you may have handed in the wrong file" in results["output"]
    page = Path("grades/feedback", "_con.html" if name == "con" else "idle.html")
    assert "you may have handed in the wrong file" in page.read_text()


def test_the_instructor_alone_learns_of_a_private_failure_and_of_late_work_that_did_not_play():
    policy_file("class/a.py", "raise KeyError('its own' + ' words')")
    write("late/a.py", "def choose(")
    assignment('late = ["late"]')
    write("tiny.toml", f"{TINY_TOML}private = true")
    cli("run")
    assert "look at the late work" in cli("grade").stdout
    (row,) = pd.read_csv("grades/grades.csv").itertuples()
    assert "its own words" in row.reason
    assert "because the late work has a syntax error" in row.look_at
    assert "its own words" not in Path("grades/feedback/a.html").read_text(encoding="utf-8")


def said_by_grade(*flags, status=0):
    done = cli("grade", *flags, status=status)
    return " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize(
    "given", [{"submissions": ["other"]}, {"late": ["other"]}, {"paths": ["other/b"]}]
)
def test_a_run_that_is_older_than_its_hand_ins_is_refused_however_they_were_named(given):
    write("class/a.py", GREEDY)
    write("other/b/p.py", "broken (")
    assignment()
    run(scenarios=None, episodes=2, **given)
    write("other/b/p.py", "broken (")
    said_by_grade()
    write("other/b/p.py", GREEDY)
    assert "has changed since the run" in said_by_grade(status=2)
    assert "b 0 of 10" in said_by_grade("--as-played")


def test_a_run_that_was_stopped_does_not_leave_the_one_before_to_be_marked(monkeypatch):
    write("class/a.py", "broken (")
    assignment()
    run(scenarios=None, episodes=2)
    options = {
        "scenarios": None,
        "episodes": 5,
        "submissions": [make_zip("2.zip", {"a.py": GREEDY})],
    }

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Schedule, "play", stop)
        run(**options)
    assert "did not finish" in said_by_grade(status=2)
    run(**options)
    assert "a 10 of 10" in said_by_grade()


@needs_confinement
@pytest.mark.usefixtures("no_plots")
def test_a_model_solution_sets_the_standard_and_reaches_nobody():
    model = write("class/answer.py", f"{GREEDY.replace('Greedy', 'Answer')}# answer").resolve()
    write("class/a.py", GREEDY)
    policy_file("class/b.py", f"raise ValueError(open({str(model)!r}).read())")
    final = {"name": "final", "game": "classic", "arms": [0, 1], "horizon": 9, "private": True}
    assignment("[[grading]]\nscenario = 'tiny'\nbaseline = 'class/answer.py:Answer'\npoints = 5")
    write(
        "tournament.toml",
        Path("tournament.toml").read_text().replace('scenarios = ["tiny.toml"]', ""),
    )
    results = run(scenarios=["tiny.toml", final], episodes=5, out="out", reveal=True)
    assert [entrant.name for entrant in results.run.entrants] == ["a", "b"]
    said = said_by_grade()
    assert ("a 15 of 15" in said, "b 0 of 15" in said) == (True, True)
    for text in (contents("out") | contents("grades")).values():
        assert not re.search(rb"Answer|# answer|model solution \d", text)
    page = Path("grades/feedback/a.html").read_text()
    assert (page.count("<svg"), "includes final, which the published" in page) == (1, True)
    policy_file(model, "return 1 / 0").write_text(model.read_text().replace("Entry", "Answer"))
    assert "answer.py has changed" in said_by_grade(status=2)
    run(scenarios=["tiny.toml"], episodes=5)
    assert "sets no standard. It raised ZeroDivisionError" in said_by_grade(status=2)


def test_with_parts_the_baselines_alone_have_no_overall_winner():
    policy_file("x/a.py", "return 0")
    scenarios = [{"name": n, "game": "classic", "arms": [0.1, 0.9], "horizon": 60} for n in "st"]
    parts = [{"name": name, "entry": "a.py", "scenarios": [name]} for name in "st"]
    results = run("x", parts=parts, scenarios=scenarios, episodes=60, policies=["random", "ucb1"])
    assert results.boards["s"].winner.name == "ucb1"
    assert results.boards.overall.winner is None
