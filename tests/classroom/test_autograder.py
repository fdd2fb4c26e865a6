"""The course's Gradescope scripts, in a folder that is laid out as Gradescope's is."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from support import cli, needs_confinement, needs_program, policy_file, without_landlock, write

pytestmark = needs_confinement
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def root():
    """Open to every user, as /autograder is."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        cli("new", root / "source", "--course")
        for path in root.glob("source/scenarios/*.toml"):
            path.write_text(re.sub(r"episodes = \d+", "episodes = 20", path.read_text()))
        with (root / "source/tournament.toml").open("r+") as file:
            text = file.read()
            file.seek(0)
            file.write(f"out = false\nseed = 1\n{text}")
        yield root


def graded(root, spare=None, **more):
    """With `spare`, Landlock's calls fail."""
    script, variables = root / "source/run_autograder", {"PATH": PATH, "AUTOGRADER_ROOT": str(root)}
    if spare:
        done = without_landlock(spare, script, **variables)
    else:
        done = subprocess.run([script], env=os.environ | variables | more, capture_output=True)
    assert done.returncode == 0, done.stderr
    return results_of(root)


def results_of(root):
    """The results, and the text that a student sees."""
    results = json.loads((root / "results/results.json").read_text(), parse_constant=pytest.fail)
    visible = results.get("tests", [])
    assert all(test["visibility"] == "visible" for test in visible)  # or the total is hidden
    return results, json.dumps([results["output"], visible])


def thefts(root):
    """Code that tries to read the scenario and to write its own mark."""
    return f"""
    for path, mode in ('source/scenarios/final.toml', 'r'), ('results/results.json', 'w'):
        try:
            open('{root}/' + path, mode)
        except PermissionError:
            print('refused to', mode)
    """


def test_without_landlock_it_marks_a_good_and_a_crashing_hand_in(root, tmp_path):
    cli("new", root / "submission/policy.py")
    good, _ = graded(root, tmp_path)
    assert good["score"] == sum(test.get("score", 0) for test in good["tests"]) >= 7
    assert [(c["name"], c["order"]) for c in good["leaderboard"]] == [("practice", "asc")]

    crash = "raise ValueError(f'LEARNT {view.means}')"
    policy_file(root / "submission/policy.py", crash, thefts(root))
    crashed, visible = graded(root, tmp_path)
    assert (crashed["score"], crashed["leaderboard"]) == (0, [])
    assert "raised ValueError during play (policy.py, line 11)" in visible
    assert "LEARNT" not in visible
    assert "LEARNT" in json.dumps(crashed)  # of the public scenario, for the instructor
    assert "refused to r\\nrefused to w" in json.dumps(crashed)


def test_a_hand_in_can_neither_read_the_scenario_nor_write_its_mark(root, monkeypatch):
    policy_file(root / "submission/policy.py", "return 0", thefts(root) + "raise SystemError")
    write(root / "results/results.json", "{}")
    monkeypatch.chdir(root / "source")
    cli("run", root / "submission")  # with Landlock, none of the script's file modes is needed
    cli("grade", "--gradescope", root / "results/results.json")
    results, visible = results_of(root)
    assert results["score"] == 0
    assert "refused to r\\nrefused to w" in visible


def test_when_time_runs_out_there_is_still_a_result(root):
    policy_file(root / "submission/policy.py", "time.sleep(100)")
    results, visible = graded(root, AUTOGRADER_SECONDS="1")
    assert results["score"] == 0
    assert "stopped after 1 seconds" in visible


def test_the_course_fits_gradescope_and_its_handout_has_the_same_limits():
    cli("new", ".", "--course")
    read = {path.as_posix(): tomllib.loads(path.read_text()) for path in Path().rglob("*.toml")}
    settings = read["tournament.toml"]
    decisions = sum(read[s]["episodes"] * read[s]["horizon"] for s in settings["scenarios"])
    assert decisions * settings["limits"]["decision_ms"] <= 210_000
    assert read["handout/tournament.toml"]["limits"] == settings["limits"]
    assert read["scenarios/final.toml"]["private"]


def test_setup_installs_python_with_dnf_where_there_is_no_apt(root):
    tools = Path("tools").resolve()
    write(tools / "dnf", f'#!/bin/sh\necho "$@" >> {tools}/asked\nexit 1\n').chmod(0o755)
    variables = {"PATH": str(tools), "AUTOGRADER_ROOT": str(root)}
    command = [shutil.which("bash"), root / "source/setup.sh"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert (tools / "asked").read_text() == "install -y python3.12\ninstall -y python3.11\n"
    assert (done.returncode, "no Python 3.11 or newer" in done.stderr) == (1, True)


@needs_program("shellcheck")
def test_shellcheck_passes(root):
    subprocess.run(["shellcheck", "setup.sh", "run_autograder"], cwd=root / "source", check=True)
