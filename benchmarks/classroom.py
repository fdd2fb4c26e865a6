"""A made-up class with the habits of real hand-ins, as Canvas and Moodle would deliver it.

python benchmarks/classroom.py FOLDER [STUDENTS]
"""

import csv
import io
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

COURSE_STYLE = """
import numpy as np
{top}
from helper import BONUS, OWNER

class Algorithm:
    def __init__(self, num_arms, horizon):
        self.num_arms, self.horizon = num_arms, horizon

    def give_pull(self):
        raise NotImplementedError

    def get_reward(self, arm_index, reward):
        raise NotImplementedError

class Mine(Algorithm):
    def __init__(self, num_arms, horizon):
        super().__init__(num_arms, horizon)
        assert OWNER == {number}, "somebody else's helper"
        self.counts = np.ones((num_arms, 2))
        {init}

    def give_pull(self):
        if np.random.random() < BONUS / 10:
            return np.random.randint(self.num_arms)
        pulls = self.counts.sum(axis=1)
        return np.argmax(self.counts[:, 1] / pulls + BONUS / np.sqrt(pulls))

    def get_reward(self, arm_index, reward):
        self.counts[arm_index][reward] += 1
"""
SMPY_STYLE = """
import numpy as np
from helper import BONUS

class Mine:
    def __init__(self, nbArms):
        self.nbArms = nbArms

    def startGame(self):
        self.pulls, self.wins = np.ones(self.nbArms), np.ones(self.nbArms)

    def choice(self):
        return np.argmax(self.wins / self.pulls + BONUS / np.sqrt(self.pulls))

    def getReward(self, arm, reward):
        self.pulls[arm] += 1
        self.wins[arm] += reward
"""
GLOBALS_STYLE = """
from tournament import Policy
from helper import BONUS

open("log.txt", "a").write("imported")
wins, pulls = {}, {}

class Mine(Policy):
    def choose(self, view):
        arms = range(self.rules.n_arms)
        return max(arms, key=lambda a: (wins.get(a, 1) + BONUS) / pulls.get(a, 1))

    def update(self, arm, reward):
        wins[arm], pulls[arm] = wins.get(arm, 1) + reward, pulls.get(arm, 1) + 1
"""
PLAIN = (
    "from tournament import Policy\nclass Mine(Policy):\n    def choose(self, view):\n        {}\n"
)
NAMES = ("student {:03}", "étudiant {:03}", "студент {:03}")


def zipped(files: dict[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


BROKEN: list[tuple[str, dict[str, str | bytes]]] = [
    ("error", {"policy.py": PLAIN.format("return (0")}),
    ("error", {"policy.ipynb": "{}"}),
    ("error", {"report.pdf": "%PDF"}),
    ("error", {"work.zip": "not really a zip"}),
    ("error", {"work.zip": zipped({"../../policy.py": PLAIN.format("return 0")})}),
    ("error", {"a.py": PLAIN.format("return 0"), "b.py": PLAIN.format("return 1")}),
    ("error", {"policy.py": "import not_handed_in\n" + PLAIN.format("return 0")}),
    ("error", {"policy.py": PLAIN.format("return view.means[99]")}),
    ("invalid", {"policy.py": PLAIN.format("return view.means.max()")}),
    ("timeout", {"policy.py": PLAIN.format("while True: pass")}),
]


@dataclass
class Student:
    name: str
    id: int
    status: str
    files: dict[str, str | bytes]


def hand_in(number: int, plotting: bool) -> dict[str, str | bytes]:
    top = "import matplotlib.pyplot as plt" if plotting else ""
    top += "\nnp.random.seed(0)\nprint('loaded')" if number % 5 == 0 else ""
    init = "np.random.seed(42); print('new episode')" if number % 7 == 0 else ""
    policy = COURSE_STYLE.format(top=top, number=number, init=init)
    policy = {4: SMPY_STYLE, 8: GLOBALS_STYLE}.get(number % 10, policy)
    code = {"policy.py": policy, "helper.py": f"OWNER, BONUS = {number}, {number % 37 / 30 + 0.01}"}
    wrapped = {f"My Assignment 1/{name}": text for name, text in code.items()}
    clutter = {
        "__MACOSX/My Assignment 1/._policy.py": "\0\5",
        "My Assignment 1/отчёт.pdf": "%PDF",
        "My Assignment 1/env/pyvenv.cfg": "",
        "My Assignment 1/env/bin/activate_this.py": PLAIN.format("return 0"),
        "My Assignment 1/env/lib/site-packages/lib.py": PLAIN.format("return 0"),
    }
    copies = {f"My Assignment 1/backup copy/{name}": text for name, text in code.items()}
    forms: list[dict[str, str | bytes]] = [
        {**code, "report.pdf": "%PDF"},
        {"code.zip": zipped({**wrapped, **clutter})},
        {"code.tar.gz": tarred(wrapped)},
        {"code.zip": zipped({**wrapped, **copies}), "report.docx": "PK"},
    ]
    return forms[number // 2 % len(forms)]


def make_class(size: int, plot_every: int = 2) -> list[Student]:
    """The last ten hand-ins are broken, and the first two students have one name."""
    students = []
    for number in range(size):
        name = NAMES[max(number, 1) % len(NAMES)].format(max(number, 1))
        broken = number - (size - len(BROKEN))
        plotting = number % plot_every == 1
        status, files = BROKEN[broken] if broken >= 0 else ("ok", hand_in(number, plotting))
        students.append(Student(name, 5000 + number, status, files))
    return students


def _table(rows: list[list[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue().encode()


def write_canvas(folder: Path, students: list[Student]) -> None:
    files = {}
    for student in students:
        late = "_LATE" if student.id % 20 == 3 else ""
        for number, (name, content) in enumerate(student.files.items()):
            name = name.replace(".py", "-1.py") if student.id % 3 == 0 else name  # a second upload
            prefix = (
                f"{student.name.replace(' ', '')}{late}_{student.id}_{student.id * 10 + number}"
            )
            files[f"{prefix}_{name}"] = content
    (folder / "canvas.zip").write_bytes(zipped(files))
    rows: list[list[object]] = [
        ["Student", "ID", "SIS Login ID", "Section", "Bandits (4711)", "Current Score"],
        ["    Points Possible", "", "", "", "10.00", "(read only)"],
        *([s.name, s.id, f"00{s.id}", "A", "", "71.50"] for s in students),
    ]
    (folder / "canvas.csv").write_bytes(_table(rows))


def write_moodle(folder: Path, students: list[Student]) -> None:
    files = {
        f"{s.name}_{s.id}_assignsubmission_file{'_' * (s.id % 2)}/{name}": content
        for s in students
        for name, content in s.files.items()
    }
    (folder / "moodle.zip").write_bytes(zipped(files))
    rows: list[list[object]] = [
        ["ID", "Vollständiger Name", "Status", "Bewertung", "Bestwertung", "Zuletzt geändert"],
        *([f"Teilnehmer/in{s.id}", s.name, "Abgegeben", "", "10,00", "-"] for s in students),
    ]
    (folder / "moodle.csv").write_bytes(b"\xef\xbb\xbf" + _table(rows))


if __name__ == "__main__":
    everyone = make_class(int(sys.argv[2]) if len(sys.argv) > 2 else 150)
    write_canvas(Path(sys.argv[1]), everyone)
    write_moodle(Path(sys.argv[1]), everyone)
