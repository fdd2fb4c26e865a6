"""From a run to marks, and into the instructor's own gradebook."""

import csv
import io
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import classroom
from support import (
    GREEDY,
    ROOT,
    TINY_TOML,
    cli,
    contents,
    needs_confinement,
    policy_file,
    run,
    tiny,
    write,
)
from tournament import InputError
from tournament.grading.gradebook import fill
from tournament.grading.marks import mark_all
from tournament.records.entrant import Student
from tournament.records.grading import GradingRule

ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def marks(**points):
    return [
        SimpleNamespace(
            student=Student(name, name[1:]),
            entrant=SimpleNamespace(name=name),
            points=p,
            possible=10,
        )
        for name, p in points.items()
    ]


def test_rules_give_points_and_say_what_is_within_noise():
    good, bad = write("good.py", GREEDY), policy_file("bad.py", "return None")
    results = run(good, bad, policies=["random", "thompson"])
    score, thompson = (results.boards.scenarios[0].row(name).score for name in ("good", "thompson"))
    rules = [
        GradingRule(1, "tiny", at_most=score),
        GradingRule(2, "tiny", at_most=score - 0.01),
        GradingRule(4, at_least=0.2),
        GradingRule(8, "tiny", baseline="random"),
        GradingRule(16, "tiny", baseline="thompson", margin=abs(score - thompson) + 0.01),
    ]
    failed, marked = mark_all(results.boards, rules)
    assert (failed.points, marked.points, marked.possible) == (0, 29, 31)
    assert [verdict.close for verdict in marked.verdicts[:4]] == [True, True, False, False]
    alone = mark_all(
        run(good, policies=["thompson", "ucb1", "random"], store="other").boards, rules
    )
    assert [v.explanation for v in alone[0].verdicts] == [v.explanation for v in marked.verdicts]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (GradingRule(1, "tiny", at_least=5), "lower is better, so use at_most"),
        (GradingRule(1, "tyni", at_most=5), "unknown scenario 'tyni'"),
        (GradingRule(1, baseline="mine"), "unknown baseline 'mine'"),
        (GradingRule(1, "s", at_least=20), "write 0.2 for 20%"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(rule, words):
    results = run(
        write("mine.py", GREEDY),
        policies=["ucb1"],
        scenarios=[tiny(), tiny("s", game="survival", budget=2)],
    )
    with pytest.raises(InputError, match=words):
        mark_all(results.boards, [rule])


def test_a_gradebook_as_excel_saves_it_keeps_every_other_cell():
    saved = (
        "\ufeffStudent;ID;Quiz (1);Bandits (22);Total\r\n;;;;\r\n"
        "    Points Possible;;5,00;10,00;(read only)\r\n"
        '"Étudiant; 01";11;4,50;;=C4\r\n\r\n'
        "Студент 02;12;007;3,00;1,5\r\n"
        "Student 03;13;;EX;\r\nStudent 04;14;;;\r\n;;;;\r\n"
    )
    path = write("book.csv", saved.encode())
    filled = fill(path, marks(s11=7.5, s12=10, s13=0, s99=1), "bandits")
    assert (filled.replaced, filled.excused) == (
        ["Студент 02 (12): 3,00 to 10"],
        ["Student 03 (13)"],
    )
    assert filled.content.decode() == saved.replace("4,50;;", "4,50;7,5;").replace("3,00", "10")
    assert (filled.without_hand_in, filled.not_in_gradebook) == (["Student 04 (14)"], ["s99"])
    with pytest.raises(InputError, match=r"--column with one of: 'Quiz \(1\)', 'Bandits \(22\)'"):
        fill(path, marks(s11=1), None)


def test_a_moodle_worksheet_in_any_language_and_an_old_encoding():
    saved = (
        "Identifiant,Nom complet,Numéro,Statut,Note,Note maximale,Commentaire\n"
        'Participant 7,Élève 01,123,Remis,,"20,00","two\nlines"\n'
        'Participant 8,Élève 02,124,Remis,"3,00","20,00",\n'
    )
    filled = fill(write("sheet.csv", saved.encode("cp1252")), marks(s7=2.5), None)
    assert filled.content.decode("cp1252") == saved.replace("Remis,,", 'Remis,"2,5",')
    assert filled.notes == ["The column is out of 20,00, but the rules give 10."]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"name,mark\na,1\n", "neither a Canvas"),
        (b"", "neither a Canvas"),
        ("Student,ID,A (1)\na,11,\n".encode("utf-16"), "CSV UTF-8"),
        (b"Student,ID,A (1)\na,12,\n", "no row has the id"),
        (b"Student,ID,Midterm (1),Bandits\na,11,8,\n", "already holds other marks"),
        (b"Id,Name,Number,Unit,Grade,Scale\nParticipant 11,a,123,7,,Good\n", "already holds"),
    ],
)
def test_a_wrong_gradebook_is_refused(content, words):
    with pytest.raises(InputError, match=words):
        fill(write("book.csv", content), marks(s11=1), None)


@given(
    st.lists(st.text('aЖ,;"\t\n =1.', max_size=6), min_size=2, max_size=2), st.sampled_from(",;\t")
)
def test_any_other_cell_comes_back_unchanged(cells, delimiter):
    rows = [["Student", "ID", "A (1)", "Notes"], [cells[0], "11", "", cells[1]]]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    filled = fill(write("book.csv", buffer.getvalue().encode()), marks(s11=4), None)
    rows[1][2] = "4"
    assert (
        list(csv.reader(io.StringIO(filled.content.decode(), newline=""), delimiter=delimiter))
        == rows
    )


def test_grades_are_private_and_nothing_of_the_instructors_is_overwritten():
    write("tiny.toml", TINY_TOML)
    write("tournament.toml", 'scenarios = ["tiny.toml"]\n[[grading]]\nat_least = 0.1\npoints = 2')
    write("class/student01_11_1_p.py", GREEDY)
    policy_file("class/student02_12_2_p.py", "raise ValueError('<script>')")
    book = write("book.csv", "Student,ID,A (1)\nx,11,\ny,12,\n")
    run(submissions="class", scenarios=[tiny("trial")])
    assert "Run again without --scenario" in cli("grade", status=2).stderr
    run(submissions="class", scenarios=None)
    assert "for publishing" in cli("grade", "--to", "leaderboards/marks", status=2).stderr
    cli("grade", "--gradebook", book)
    assert book.read_text() == "Student,ID,A (1)\nx,11,\ny,12,\n"
    assert Path("grades/book-filled.csv").read_text() == "Student,ID,A (1)\nx,11,2\ny,12,0\n"
    assert Path("grades").stat().st_mode & 0o077 == 0
    page = Path("grades/feedback/student02-12.html").read_text()
    assert "&lt;script&gt;" in page
    assert "student01" not in page
    assert (
        "Pass your original"
        in cli("grade", "--gradebook", "grades/book-filled.csv", status=2).stderr
    )
    write("grades/grades.csv", "adjusted by hand")
    assert "would be replaced" in cli("grade", status=2).stderr
    assert Path("grades/grades.csv").read_text() == "adjusted by hand"


def test_a_class_of_150_goes_from_either_download_to_its_gradebook():
    students, here = classroom.make_class(150), Path()
    late = students.pop(20)
    classroom.write_canvas(here, students)
    classroom.write_moodle(here, [*students, late])
    write("tiny.toml", TINY_TOML.replace("120", "60").replace("40", "8"))
    write("tournament.toml", 'scenarios = ["tiny.toml"]\n[[grading]]\nat_least = -5\npoints = 10')
    for platform, column in (("canvas", "Bandits (4711)"), ("moodle", "Bewertung")):
        results = run(submissions=f"{platform}.zip", scenarios=None, policies=["ucb1"], jobs=2)
        cli("grade", "--gradebook", f"{platform}.csv")
        grades = pd.read_csv("grades/grades.csv").set_index("id")
        assert grades.status.to_dict() == {student.id: student.status for student in students}
        assert grades.student.is_unique
        assert len(contents("grades/feedback")) == len(students)
        filled = pd.read_csv(f"grades/{platform}-filled.csv").dropna(subset="ID")
        assert filled[column].tolist() == [10 * (student.status == "ok") for student in students]
        students = [*students, late]
    assert results.blocks_played == 2  # the late hand-in, and the timeout's second chance
    assert results.overall.baseline.sum() == 1


@needs_confinement
def test_the_guides_commands_work_as_written():
    guide = (ROOT / "docs" / "class.md").read_text()
    first, *rest = re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)
    shell = ["bash", "-euc"]
    subprocess.run([*shell, first], env=os.environ | ENVIRONMENT, check=True)
    course = Path("bandits")
    for path in course.glob("scenarios/*.toml"):
        path.write_text(re.sub(r"episodes = \d+", "episodes = 10", path.read_text()))
    classroom.write_canvas(course, classroom.make_class(15)[:8])
    (course / "canvas.zip").rename(course / "submissions.zip")
    (course / "canvas.csv").rename(course / "gradebook.csv")
    write(course / "late" / "student-09.py", GREEDY)
    for name in ("student-01", "student-02"):
        write(course / "late" / f"{name}.py", GREEDY)
    subprocess.run([*shell, "\n".join(rest)], cwd=course, env=os.environ | ENVIRONMENT, check=True)
    assert (course / "grades" / "grades.csv").exists()
    assert {"setup.sh", "run_autograder"} <= set(
        zipfile.ZipFile(course / "autograder.zip").namelist()
    )


@needs_confinement
def test_the_autograder_marks_good_crashing_and_cheating_submissions():
    root = Path("autograder").resolve()
    cli("new", root / "source", "--course")
    for path in root.glob("source/scenarios/*.toml"):
        path.write_text(re.sub(r"episodes = \d+", "episodes = 20", path.read_text()))

    def graded():
        environment = os.environ | ENVIRONMENT | {"AUTOGRADER_ROOT": str(root)}
        subprocess.run([root / "source" / "run_autograder"], env=environment, check=True)
        text = (root / "results" / "results.json").read_text()
        results = json.loads(text, parse_constant=pytest.fail)
        return results, json.dumps([t for t in results["tests"] if t["visibility"] == "visible"])

    write(root / "submission/policy.py", (root / "source/handout/policy.py").read_bytes())
    good, _ = graded()
    assert good["score"] == sum(test["score"] for test in good["tests"]) >= 7
    assert {entry["name"]: entry["order"] for entry in good["leaderboard"]} == {
        "overall": "desc",
        "practice": "asc",
        "final": "asc",
    }

    policy_file(root / "submission/policy.py", "raise ValueError(f'LEARNT {view.means}')")
    crashed, visible = graded()
    assert (crashed["score"], crashed["leaderboard"]) == (0, [])
    assert "LEARNT" in json.dumps(crashed)
    assert "LEARNT" not in visible

    for theft in (
        f"open('{root}/source/scenarios/final.toml')",
        f"open('{root}/results/results.json', 'w')",
    ):
        policy_file(root / "submission/policy.py", "return 0", theft)
        cheated, visible = graded()
        assert cheated["score"] == 0
        assert "PermissionError" in visible


def test_a_hand_in_named_by_a_student_number_finds_its_row_unless_that_is_ambiguous():
    book = write("book.csv", "Student,ID,SIS User ID,A (1)\na,11,201,\nb,12,11,\n")

    def named(name):
        entrant = SimpleNamespace(name=name)
        return [SimpleNamespace(student=Student(name), entrant=entrant, points=4, possible=4)]

    assert b"a,11,201,4" in fill(book, named("201"), None).content
    with pytest.raises(InputError, match="not clear whose row"):
        fill(book, named("11"), None)
    with pytest.raises(InputError, match="unknown column for marks 'ID'"):
        fill(book, named("201"), "ID")
