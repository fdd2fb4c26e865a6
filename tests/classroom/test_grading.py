"""From a download to a folder of marks, through the command line."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

import classroom
from support import (
    DATABASE,
    GREEDY,
    ROOT,
    TINY_TOML,
    UNCONFINED,
    cli,
    contents,
    is_private,
    policy_file,
    run,
    tiny,
    write,
)


def test_grades_are_private_and_nothing_of_the_instructors_is_overwritten():
    write("tiny.toml", TINY_TOML)
    write("tournament.toml", 'scenarios = ["tiny.toml"]\n[[grading]]\nat_least = 0.1\npoints = 2')
    write("class/student01_11_1_p.py", GREEDY)
    policy_file("class/student02_12_2_p.py", "raise ValueError('<script>')")
    book = write("book.csv", "Student,ID,A (1)\nStudent 01,11,\nStudent 02,12,\n")
    run(submissions="class", scenarios=[tiny("trial")])
    assert "Run again without --scenario" in cli("grade", status=2).stderr
    run(submissions="class", scenarios=None)
    assert "for publishing" in cli("grade", "--to", "leaderboards/marks", status=2).stderr
    cli("grade", "--gradebook", book)
    assert book.read_text() == "Student,ID,A (1)\nStudent 01,11,\nStudent 02,12,\n"
    assert (
        Path("grades/book-filled.csv").read_text()
        == "Student,ID,A (1)\nStudent 01,11,2\nStudent 02,12,0\n"
    )
    assert is_private("grades")
    page = Path("grades/feedback/student02-12.html").read_text()
    assert "&lt;script&gt;" in page
    assert "student01" not in page
    assert page.index("What went wrong") < page.index("Points")
    cli("grade", "--gradebook", "grades/book-filled.csv")
    assert (
        Path("grades/book-filled.csv").read_text()
        == "Student,ID,A (1)\nStudent 01,11,2\nStudent 02,12,0\n"
    )
    write("grades/grades.csv", "adjusted by hand")
    assert "would be replaced" in cli("grade", status=2).stderr
    assert Path("grades/grades.csv").read_text() == "adjusted by hand"


def assignment(name="tournament", rest="", arms="[0.0, 0.0, 1.0]"):
    """Round robin has a regret of exactly 20 here, and GREEDY one of 2."""
    write(f"{name}-final.toml", f'game = "classic"\narms = {arms}\nhorizon = 30\nepisodes = 12')
    settings = f'scenarios = ["{name}-final.toml"]\npolicies = []\nsubmissions = ["{name}"]\n{rest}'
    write(f"{name}.toml", f"{settings}\n[[grading]]\nat_least = 0.5\npoints = 10")


def play(name="tournament", **options):
    return run(config=f"{name}.toml", **{"scenarios": None} | options)


def points(folder="grades"):
    return pd.read_csv(f"{folder}/grades.csv").set_index("student").points.to_dict()


def test_a_run_whose_scenario_has_changed_is_not_marked():
    write("tournament/a.py", GREEDY)
    assignment()
    play(episodes=9)
    final = Path("tournament-final.toml")
    write(final, "# a comment changes nothing\n" + final.read_text())
    cli("grade")
    before = contents("grades")
    for old, new in (("1.0]", "0.9]"), ("= 30", "= [30, 40]"), ("= 12", "= 13")):
        assignment()
        play()
        write(final, final.read_text().replace(old, new))
        assert "Run again" in (said := cli("grade", status=2).stderr) or "has changed" in said
        assert contents("grades") == before


def test_a_run_that_would_drop_students_is_not_marked():
    for name in ("tournament/a.py", "tournament/b.py", "late/c.py"):
        write(name, GREEDY)
    assignment()
    play()
    cli("grade")
    before = contents("grades")
    play(submissions="late")
    assert "lacks 2 of the 2 hand-ins" in cli("grade", status=2).stderr
    assert contents("grades") == before
    Path("grades/.marked.json").unlink()  # as 0.1.0 left the folder
    assert "lacks 2 of the 2 hand-ins" in cli("grade", status=2).stderr
    cli("grade", "--drop-missing")
    assert points() == {"c": 10}


def test_no_assignment_takes_the_run_or_the_files_of_another():
    write("hw1/a.py", GREEDY)
    policy_file("hw2/a.py", "return view.t % 3")
    for name in ("hw1", "hw2"):
        assignment(name)
        play(name)
    cli("grade", "--config", "hw1.toml")
    cli("grade", "--config", "hw2.toml")
    assert (points("grades/hw1"), points("grades/hw2")) == ({"a": 10}, {"a": 0})
    said = cli("grade", "--config", "hw2.toml", "--to", "grades/hw1", status=2).stderr
    assert "marks of another assignment" in said
    write("other/hw1.toml", Path("hw2.toml").read_text().replace('["', '["../'))
    play("other/hw1")
    assert "a name of its own" in cli("grade", "--config", "hw1.toml", status=2).stderr


def test_the_next_assignment_under_the_same_settings_replaces_no_marks():
    for name in "ab":
        write(f"tournament/{name}.py", GREEDY)
    assignment()
    play()
    cli("grade")
    policy_file("tournament/a.py", "return view.t % 3")  # one new upload is no new assignment
    play()
    cli("grade")
    before = contents("grades")
    for name in "ab":
        write(f"tournament/{name}.py", GREEDY + "# the next task")
    play()
    assert "looks like another assignment" in cli("grade", status=2).stderr
    assert contents("grades") == before
    cli("grade", "--drop-missing")
    assert points() == {"a": 10, "b": 10}


def test_a_remedy_in_the_settings_must_be_played_before_it_is_marked():
    write("tournament/a.py", "class Agent:\n    def pick(self, s):\n        return s.argmax()")
    adapter = "from tournament import Adapter\nclass A(Adapter):\n    def choose(self, view):\n"
    write("adapter.py", adapter + "        return self.entry().mistyped()")
    assignment()
    play()
    for key in ('adapter = "adapter.py"', 'late = ["x"]', 'paths = ["x.py"]', 'entry = "Agent"'):
        assignment(rest=key)
        said = cli("grade", status=2).stderr
        assert "in tournament.toml has changed since the run" in said
    assignment(rest='adapter = "adapter.py"')
    play()
    write(
        "adapter.py",
        adapter + "        return self.entry().pick(view.means + 9 * (view.pulls == 0))",
    )
    assert "an adapter in tournament.toml has changed" in cli("grade", status=2).stderr
    play()
    assignment(rest='adapter = "adapter.py"\nout_of = 20')
    cli("grade")
    assert points() == {"a": 20}
    Path("tournament.toml").unlink()
    assert "with --config" in cli("grade", status=2).stderr


def test_a_filled_gradebook_stays_until_the_marks_change():
    for name in "ab":
        write(f"tournament/{name}.py", GREEDY)
    assignment()
    play()
    for name in "ab":  # two sections
        cli("grade", "--gradebook", write(f"{name}.csv", f"Student,ID,HW (1)\n{name},1,\n"))
    cli("grade")
    assert {p.name for p in Path("grades").glob("*-filled.csv")} == {"a-filled.csv", "b-filled.csv"}
    assignment(rest="out_of = 20")
    cli("grade")
    assert not list(Path("grades").glob("*-filled.csv"))


def test_a_store_and_settings_from_the_release_give_its_marks():
    write(".tournament/seed", "1" * 39)
    with closing(sqlite3.connect(DATABASE)) as db:
        db.executescript((ROOT / "tests/store/format-1-course.sql").read_text())
    assignment("hw1")
    Path("hw1-final.toml").rename("final.toml")
    write("hw1.toml", Path("hw1.toml").read_text().replace("hw1-final", "final"))
    cli("grade", "--config", "hw1.toml")
    assert points("grades/hw1") == {"student01": 10, "student02": 0}


def test_copies_starters_and_built_ins_are_pointed_out_and_cost_nothing():
    original = """
        import numpy as np
        from tournament import Policy
        from helper import BONUS

        class Mine(Policy):
            def start(self):
                self.n = np.ones(self.rules.n_arms)

            def choose(self, view):
                scores = (view.totals + 1) / (view.pulls + 2) + BONUS * np.sqrt(self.n)
                return scores.argmax()
    """
    disguised = original.replace("scores", "s").replace("self.n", "self.m").replace("Mine", "Own")
    disguised = disguised.replace("view", "seen").replace(" as np", "").replace("np.", "numpy.")
    disguised += (
        "\n        def unused():  # padding\n            'a docstring'\n            return 1"
    )
    for name, text, bonus in (("a", original, 1), ("b", disguised, 1), ("c", original, 2)):
        write(f"tournament/{name}/p.py", text)
        write(f"tournament/{name}/helper.py", f"BONUS = {bonus}")
    for name in ("handout/p.py", "tournament/d.py", "tournament/e.py"):
        write(name, GREEDY)
    write(
        "tournament/f.py",
        "from tournament_policies.ucb import UCB1 as Base\nclass Mine(Base):\n    alpha = 2",
    )
    assignment()
    play()
    cli("grade")
    sets = pd.read_csv("grades/similar.csv")
    assert (list(sets.student), list(sets.similarity < 1)) == (list("abac"), [0, 0, 1, 1])
    assert pd.read_csv("grades/grades.csv").set_index("student").look_at.dropna().to_dict() == {
        "d": "is the starter, unchanged",
        "e": "is the starter, unchanged",
        "f": "imports the built-in tournament_policies.ucb.UCB1",
    }
    assert set(points().values()) == {10}


def test_a_class_of_30_goes_from_either_download_to_its_gradebook():
    students, here = classroom.make_class(30, plot_every=10), Path()
    late = students.pop(10)
    classroom.write_canvas(here, students)
    classroom.write_moodle(here, [*students, late])
    write("tiny.toml", TINY_TOML.replace("120", "60").replace("40", "8"))
    write(
        "tournament.toml",
        'scenarios = ["tiny.toml"]\n[limits]\nreserve_seconds = 0.5\n'
        '[[grading]]\nscenario = "tiny"\nat_most = 99\npoints = 10',
    )
    for platform, column in (("canvas", "Bandits (4711)"), ("moodle", "Bewertung")):
        results = run(submissions=f"{platform}.zip", scenarios=None, policies=["ucb1"])
        cli("grade", "--gradebook", f"{platform}.csv")
        grades = pd.read_csv("grades/grades.csv").set_index("id")
        assert grades.status.to_dict() == {student.id: student.status for student in students}
        assert grades.student.is_unique
        assert len(contents("grades/feedback")) == len(students)
        filled = pd.read_csv(f"grades/{platform}-filled.csv").dropna(subset="ID")
        assert filled[column].tolist() == [10 * (student.status == "ok") for student in students]
        students = [*students, late]
    # The late hand-in plays, and the timeout gets a second chance, as does any unconfined failure.
    playable = {each.name for each in results.run.entrants if each.source.kind == "submitted"}
    failed = playable & {name for _, name in results.failures}
    assert results.blocks_played == 1 + (len(failed) if UNCONFINED else 1)
    assert results.overall.baseline.sum() == 1


def test_near_copies_are_ranked_and_own_work_is_not_listed():
    lines = [
        "n = view.pulls + 1",
        "bonus = np.sqrt(2 * np.log(view.t + 1) / n)",
        "spread = np.minimum(0.25, view.totals * (n - view.totals) / n**2)",
        "scores = view.totals / n + bonus * spread",
        "return int(np.flatnonzero(scores == scores.max())[0])",
    ]
    policy_file("tournament/a.py", "\n".join(lines))
    policy_file("tournament/b.py", "\n".join(["extra = 0", *lines]).replace("bonus", "more"))
    policy_file("tournament/c.py", "\n".join([*lines[:-1], "return scores.argmax()"]))
    write("tournament/d.py", GREEDY)
    assignment()
    play()
    cli("grade")
    sets = pd.read_csv("grades/similar.csv")
    assert list(sets.student) == list("abac")
    assert 1 > sets.similarity[0] > sets.similarity[2]
