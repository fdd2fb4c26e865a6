"""The guides' files and commands work as they are written."""

import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import classroom
from support import GREEDY, ROOT, cli, contents, make_zip, write

pytestmark = pytest.mark.usefixtures("no_plots", "short_checks")
TASK_1 = """
import numpy as np
from tournament import Policy

class UCB(Policy):
    def choose(self, view):
        if view.t < self.rules.n_arms:
            return view.t
        return (view.means + np.sqrt(2 * np.log(view.t) / view.pulls)).argmax()

class Thompson(Policy):
    def choose(self, view):
        return self.rng.beta(1 + view.totals, 1 + view.pulls - view.totals).argmax()
"""
TASK_2 = """
class Agent:
    def __init__(self, arms):
        self.wins, self.pulls = [1] * arms, [1] * arms

    def select_arm(self):
        return max(range(len(self.wins)), key=lambda a: (self.wins[a] + 1) / self.pulls[a])

    def update(self, arm, reward):
        self.wins[arm] += reward
        self.pulls[arm] += 1
"""


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def follow(commands):
    for program, *words in map(shlex.split, commands.splitlines()):
        if program == "python":
            subprocess.run([sys.executable, *words], check=True)
        else:
            cli(*words, *(["--seed", 0] if words[0] == "run" else []))


def test_the_class_guide(monkeypatch):
    first, *rest = blocks("class.md", "sh")
    follow(first.replace("cd bandits\n", ""))
    monkeypatch.chdir("bandits")
    for path in Path("scenarios").glob("*.toml"):
        path.write_text(re.sub(r"episodes = \d+", "episodes = 10", path.read_text()))
    classroom.write_canvas(Path(), classroom.make_class(13, plot_every=1)[:3])
    Path("canvas.zip").rename("submissions.zip")
    Path("canvas.csv").rename("gradebook.csv")
    write("late/student-09.py", GREEDY)
    follow("".join(rest))
    grades = pd.read_csv("grades/grades.csv")
    assert (len(grades), list(grades.student[grades.late])) == (4, ["student-09"])
    assert {"setup.sh", "run_autograder"} <= set(zipfile.ZipFile("autograder.zip").namelist())


def test_a_whole_term():
    for text in (*blocks("term.md", "toml"), *blocks("term.md", "python")):
        write(text.split()[1], re.sub(r"episodes = \d+", "episodes = 40", text))
    write("groups.csv", *blocks("term.md", "csv"))
    students = "".join(f'"0{n}, Student",500{n},,\n' for n in range(1, 9))
    write("gradebook.csv", f"Student,ID,HW1 (1),HW2 (2)\nPoints Possible,,100,10\n{students}")
    uploads = {
        "team1_5002_701_task1.py": TASK_1,
        "team1_5002_702_task2.py": TASK_2,
        "team2_LATE_5003_703_task1.py": TASK_1,
        "team2_LATE_5003_704_task2-1.py": TASK_2,
        "team4_5007_705_task1.py": TASK_1.replace("self.rng.beta", "self.rng.no_such"),
        "team4_5007_706_task2.py": TASK_2,
    }
    make_zip("hw1.zip", uploads)
    write("hw1-late/Team 3/task1.py", TASK_1)
    make_zip("hw2.zip", {"01student_5001_801_p.py": GREEDY, "02student_5002_802_p.py": "broken ("})

    def marks(name):
        sheet = pd.read_csv(f"grades/{name}/gradebook-filled.csv").fillna(-1)[1:]
        return sheet["HW1 (1)"].tolist(), sheet["HW2 (2)"].tolist()

    first, second, regrade = blocks("term.md", "sh")
    follow(first)
    # On time; late; an extension; late and without the third part; an override; a failed part.
    hw1, hw2 = [100, 100, 80, 100, 48, 48, 55, 70], [10, 0, *[-1] * 6]
    assert marks("hw1") == (hw1, [-1] * 8)
    follow(second)
    assert marks("hw2") == (hw1, hw2)
    before = contents("grades/hw2")
    write("hw1.toml", Path("hw1.toml").read_text().replace("points = 55", "points = 60"))
    follow(regrade)
    assert marks("hw1") == ([*hw1[:6], 60, 70], hw2)
    assert contents("grades/hw2") == before

    cli("export", "--config", "hw1.toml")
    cli("run", "--config", "export/tournament.toml")
    assert contents("export/leaderboards", "*.csv") == contents("leaderboards/hw1", "*.csv")
    write("task2.py", TASK_2)
    assert cli("check", "task2.py", "--config", "hw1.toml").stdout.count(": ok") == 1
    write("adapter.py", Path("adapter.py").read_text() + "# changed")
    assert "adapter.py has changed" in cli("grade", "--config", "hw1.toml", status=2).stderr
