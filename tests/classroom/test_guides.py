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
    write("groups.csv", blocks("term.md", "csv")[0])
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

    first, second, regrade, _ = blocks("term.md", "sh")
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


COURSE_STYLE = """
import numpy as np

class Counting:
    def __init__(self, num_arms, horizon):
        self.seen = np.zeros((2, num_arms))
    def get_reward(self, arm_index, reward):
        self.seen[reward, arm_index] += 1
    def draw(self):
        return np.random.beta(1 + self.seen[1], 1 + self.seen[0]).argmax()

class UCB(Counting):
    weight = 2
    def give_pull(self):
        n = self.seen.sum(0)
        if not n.all():
            return n.argmin()
        return (self.seen[1] / n + np.sqrt(self.weight * np.log(n.sum()) / n)).argmax()

class KL_UCB(UCB):
    weight = 0.5

class Thompson(Counting):
    def give_pull(self):
        return self.draw()

class Batched(Counting):
    def __init__(self, num_arms, horizon, batch_size):
        self.seen, self.size = np.zeros((2, num_arms)), batch_size
    def give_pull(self):
        return [self.seen[0].argmin()], [self.size]
    def get_reward(self, arm_rewards):
        for arm, rewards in arm_rewards.items():
            self.seen[:, arm] += np.bincount(rewards, minlength=2)

class ManyArms:
    def __init__(self, num_arms, horizon):
        self.arm = 0
    def give_pull(self):
        return self.arm
    def get_reward(self, arm_index, reward):
        self.arm += 1 - reward
"""


def test_an_assignment_with_a_model_solution_and_a_report():
    settings = blocks("term.md", "toml")[-1]
    assert len(settings.splitlines()) <= 60
    small = {
        "[50, 100, 200, 400, 800]": "[20, 25, 30, 35, 40]",
        "horizon = 1000": "horizon = 100",
        "horizon = 15000": "horizon = 40",
        "episodes = 600": "episodes = 20",
        "episodes = 200": "episodes = 5",
        # So few episodes can tell only algorithms that draw nothing, on arms that are certain.
        '"thompson", scenario = "three", matches': '"thompson", scenario = "three", baseline',
        "[0.3, 0.5, 0.7]": "[0, 1]",
    }
    for old, new in small.items():
        settings = settings.replace(old, new)
    write("hw3.toml", settings)
    write("report.csv", blocks("term.md", "csv")[-1])
    write("gradebook.csv", 'Student,ID,HW3 (3)\n,,20\n"01, Student",5001,\n"02, Student",5002,\n')
    wrong = COURSE_STYLE.replace("weight = 2", "weight = 50")
    uploads = {f"02student_5002_80{n}_task{n}.py": wrong for n in (1, 2)}
    for n in (1, 2, 3):
        write(f"solution/task{n}.py", f"{COURSE_STYLE}\nWORD_OF_THE_MODEL = 1")
        uploads[f"01student_5001_70{n}_task{n}.py"] = COURSE_STYLE
    make_zip("hw3.zip", uploads)
    follow(blocks("term.md", "sh")[-1])
    # The second has a UCB that explores far too much, nothing for the many arms, and no report.
    assert list(pd.read_csv("grades/hw3/gradebook-filled.csv")["HW3 (3)"]) == [20, 19.5, 9]

    pages, published = contents("grades/hw3/feedback"), contents("leaderboards")
    for text in (*pages.values(), *published.values()):
        assert not re.search(rb"WORD_OF_THE_MODEL|solution/|model solution \d", text)
    assert not any(b"model solution" in text for text in published.values())
    page = pages["01student-5001.html"].decode()
    for words in ("01, Student: 19.5 of 20", "Assignment 3", "Clear plots", "<b>Regret</b> is"):
        assert words in page
    assert (page.count("<svg"), "the model solution</b>" in page, "coin" in page) == (5, 1, 0)
