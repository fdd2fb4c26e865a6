"""`grade` stops where it cannot know a mark, and says what deserves a second look."""

import json
from pathlib import Path

import pandas as pd

from support import GREEDY, TINY_TOML, cli, run, write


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
    cli("new", "class/con.py")
    assignment()
    run(scenarios=None, episodes=5)
    said = " ".join(cli("grade", "--gradescope", "results.json").stdout.split())
    assert "Points for a starter or a built-in policy: con." in said
    assert "Rule 1 has so few episodes" in said
    results = json.loads(Path("results.json").read_text())
    assert results["extra_data"]["look_at"] == ["is the starter, unchanged"]
    assert "you may have handed in the wrong file" in results["output"]
    assert "you may have handed in the wrong file" in Path("grades/feedback/_con.html").read_text()
    assert Path("grades/feedback/_con.html").exists()  # Windows takes con for a device
