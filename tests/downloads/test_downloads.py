"""Each file of a download reaches the student who handed it in, and nobody else."""

import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import GREEDY, make_zip, write
from tournament import InputError
from tournament.catalog.lineup import line_up
from tournament.catalog.settings import load_settings
from tournament.downloads.archives import Entry
from tournament.downloads.splitting import split_class
from tournament.downloads.students import student_of

ATTEMPT = "HW_1_{}_attempt_2027-01-0{}-09-00-00".format


def lineup(**options):
    return line_up(load_settings(**{"policies": [], "scenarios": ["magb"]} | options))


def students(names, **options):
    """By id, or else by name: the files."""
    files = {name: "" if "helper" in name or ".txt" in name else GREEDY for name in names}
    found = lineup(submissions=make_zip("class.zip", files), **options).entrants
    return {student_of(e).id or e.name: sorted(getattr(e.source, "files", ())) for e in found}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            ["x_2027_1_p.py", "y_2027_2_p.py"],
            {"x_2027_1_p": ["x_2027_1_p.py"], "y_2027_2_p": ["y_2027_2_p.py"]},
        ),
        (
            ["hw_1_7_p.py", "hw_1_8_p.py"],
            {"hw_1_7_p": ["hw_1_7_p.py"], "hw_1_8_p": ["hw_1_8_p.py"]},
        ),
        (
            ["x41_question_5_70_p.py", "x41_question_6_71_helper.py", "y42_question_5_72_p.py"],
            {"41": ["helper.py", "p.py"], "42": ["p.py"]},
        ),
        (
            ["lab_1_41_700_p.py", "lab_1_41_701_helper.py", "lab_2_42_702_p.py"],
            {"41": ["helper.py", "p.py"], "42": ["p.py"]},
        ),
        (["red_7_41_700_p.py", "blue_42_702_p.py"], {"41": ["p.py"], "42": ["p.py"]}),
        (["team_1_LATE_41_700_p.py"], {"41": ["p.py"]}),
        (
            ["x_41_700_190001_p.py", "y_42_701_190002_p.py"],
            {"41": ["190001_p.py"], "42": ["190002_p.py"]},
        ),
        (
            ["x_41_700_190001_p.py", "x_42_701_190002_p.py", "y_43_702_p.py"],
            {"41": ["190001_p.py"], "42": ["190002_p.py"], "43": ["p.py"]},
        ),
        (
            [
                "x_41_700_p.py",
                "x_41_701_helper-0a1b2c3d-0000-4000-8000-0123456789ab.py",
                "y_42_702_p.py",
            ],
            {"41": ["helper.py", "p.py"], "42": ["p.py"]},
        ),
        (
            [ATTEMPT("s", 1) + "_p.py", ATTEMPT("s", 2) + "_report.pdf", ATTEMPT("t", 1) + ".txt"],
            {"s": ["p.py"], "t": []},
        ),
        (
            [ATTEMPT("s_1", 1) + "_old.py", ATTEMPT("s_1", 2) + "_p.py", ATTEMPT("t", 1) + ".txt"],
            {"s_1": ["p.py"], "t": []},
        ),
        (
            ["hw-1-submissions/hw-1-s-1/p.py", "hw-1-submissions/hw-1-s-2/p.py"],
            {"s-1": ["p.py"], "s-2": ["p.py"]},
        ),
        (
            ["Red_2_assignsubmission_file/p.py", "Default group_assignsubmission_file/p.py"],
            {"2": ["p.py"], "Default group": ["p.py"]},
        ),
        (["all/x/helper.py", "all/y/helper.py"], {"x": [], "y": []}),
    ],
)
def test_each_platforms_names_lead_to_its_students(names, expected):
    assert students(names) == expected


@pytest.mark.parametrize(
    ("names", "layout", "expected"),
    [
        (["hw_27_1_x.py", "hw_27_2_y.py"], "plain", ["hw_27_1_x", "hw_27_2_y"]),
        (["hw_27_1_x.py", "hw_27_2_y.py"], "canvas", ["27"]),
        (["hw_27_1_p.py", "hw_27_2_helper.py"], "plain", ["hw_27_1_p", "hw_27_2_helper"]),
        (
            ["x_2027_1_p.py", "x_2027_2_helper.py", "y_2026_3_p.py"],
            "plain",
            ["x_2027_1_p", "x_2027_2_helper", "y_2026_3_p"],
        ),
        (["all/x/p.py", "all/y/helper.py"], "plain", ["x", "y"]),
        (["red_7_41_700_p.py"], "canvas-groups", ["41"]),
        (["red_7_41_700_p.py"], "canvas", ["7"]),
    ],
)
def test_an_ambiguous_download_names_the_option_that_settles_it(names, layout, expected):
    with pytest.raises(InputError, match=rf"--layout {layout}\b"):
        students(names)
    assert list(students(names, layout=layout)) == expected


def test_a_file_that_another_imports_has_the_same_owner():
    files = {"x_2027_1_p.py": f"from h import ARM\n{GREEDY}", "x_2027_2_h-1.py": "ARM = 0"}
    (entrant,) = lineup(submissions=make_zip("c.zip", files)).entrants
    assert sorted(entrant.source.files) == ["h.py", "p.py"]


def test_two_names_under_one_id_never_merge():
    for names in (
        ["x_41_700_p.py", "y_41_701_helper.py", "z_42_702_p.py"],
        ["X_1_assignsubmission_file/p.py", "Y_1_assignsubmission_file/helper.py"],
    ):
        with pytest.raises(InputError, match="both have the id"):
            students(names)


def test_a_blackboard_receipt_settles_where_the_login_begins():
    files = {ATTEMPT("s_1", 1) + ".txt": "Name: Student (s_1)\r\n", ATTEMPT("s_1", 1) + "_p.py": ""}
    assert [e.name for e in lineup(submissions=make_zip("c.zip", files)).entrants] == ["s_1"]


@pytest.mark.parametrize("word", ["poging", "tentativa", "попытка"])
def test_blackboard_in_another_language(word):
    attempts = [ATTEMPT(*each).replace("attempt", word) for each in (("a", 1), ("b", 1), ("b", 2))]
    names = [f"{start}_p{number}.py" for number, start in enumerate(attempts)]
    for receipts in ([], [f"{start}.txt" for start in attempts]):
        assert students(names + receipts) == {"a": ["p0.py"], "b": ["p2.py"]}


def test_files_that_are_named_by_hand_with_a_time_are_not_blackboards():
    assert len(students([f"hw_{name}_2027-01-04-09-00-00_p.py" for name in "ab"])) == 2


def test_a_name_that_a_newer_python_reads_from_a_zips_unicode_field(monkeypatch):
    make_zip("c.zip", {"a/p.py": GREEDY, "b/p.py": GREEDY})
    real = zipfile.ZipFile.infolist

    def as_in_3_12(archive):
        real(archive)[0].filename = "学生/p.py"
        return real(archive)

    monkeypatch.setattr(zipfile.ZipFile, "infolist", as_in_3_12)
    found = lineup(submissions="c.zip").entrants
    assert {e.name: e.source.file for e in found} == {"学生": "p.py", "b": "p.py"}


def test_one_students_folder_with_a_file_for_each_part_is_one_student():
    parts = [{"name": name, "entry": f"{name}.py"} for name in "ab"]
    found = students(["x/a.py", "x/b.py"], parts=parts)
    assert list(found) == ["x/a", "x/b"]


def test_late_work_replaces_its_authors_but_a_second_download_makes_nobody_late():
    make_zip("c.zip", {f"{name}_{i}_{i}0_p.py": GREEDY for i, name in enumerate("xyz", 1)})
    write("again/x_1_10_p.py", GREEDY)
    write("late/2.py", GREEDY + "# new")
    write("late/w.py", GREEDY)
    Path("none").mkdir()
    fix = {"path": write("fix.py", GREEDY), "id": 2}
    found = lineup(submissions="c.zip", late=["again", "late", "none"], paths=[fix]).entrants
    assert {e.name: student_of(e).late for e in found} == {
        "x": False,
        "y": True,
        "z": False,
        "w": True,
    }
    assert found[1].source.file == "fix.py"


def test_late_work_may_be_named_by_hand_whatever_the_layout():
    make_zip("c.zip", {"red_7_41_700_p.py": GREEDY})
    write("late/41.py", GREEDY + "# new")
    (entrant,) = lineup(submissions="c.zip", late=["late"], layout="canvas-groups").entrants
    assert (student_of(entrant).id, student_of(entrant).late, entrant.source.file) == (
        "41",
        True,
        "41.py",
    )


@pytest.mark.parametrize("team", ["team_", "team"])
def test_late_work_may_have_its_groups_name_as_people_write_it(team):
    make_zip("c.zip", {f"{team}1_41_700_p.py": GREEDY, f"{team}11_42_701_p.py": GREEDY})
    write("late/Team 1/p.py", GREEDY + "# new")
    found = lineup(submissions="c.zip", late=["late"]).entrants
    assert {student_of(e).id: student_of(e).late for e in found} == {"41": True, "42": False}


def test_a_late_part_or_report_takes_nothing_else_away():
    make_zip("c.zip", {"x_1_10_a.py": GREEDY, "y_2_20_a.py": GREEDY, "y_2_21_b.py": GREEDY})
    write("late/1/b.py", GREEDY)
    write("late/2.pdf", "")
    parts = [{"name": name, "entry": f"{name}.py"} for name in "ab"]
    found = lineup(submissions="c.zip", late=["late"], parts=parts)
    assert {e.name: (e.source.file, student_of(e).late) for e in found.entrants} == {
        "x/a": ("a.py", True),
        "x/b": ("b.py", True),
        "y/a": ("a.py", False),
        "y/b": ("b.py", False),
    }
    assert "y (2) keeps the earlier part a, because the late work has no Py" in found.replaced[-1]
    assert [student_of(e).named_by_id for e in found.entrants] == [True, True, False, False]


USES_BASE = "import base\n" + GREEDY
NEW = USES_BASE + "# new"
TWO_PARTS = [{"name": name, "entry": f"task-{name}.py"} for name in "12"]
ON_TIME = {"task-1.py": GREEDY, "task-2.py": USES_BASE, "base.py": "# old", "data/t.csv": "1\n2\n"}


def after_late_work(on_time, *folders, **options):
    """The student, and the files of the last part."""
    make_zip("c.zip", {f"x_1_assignsubmission_file/{name}": on_time[name] for name in on_time})
    for number, sent in enumerate(folders):
        for name, text in sent.items():
            write(f"late-{number}/1/{name}", text.encode())
    late = [f"late-{number}" for number in range(len(folders))]
    last = lineup(submissions="c.zip", late=late, **options).entrants[-1]
    return student_of(last), {name: text.decode() for name, text in last.source.files.items()}


@pytest.mark.parametrize(
    ("sent", "is_late", "doubt"),
    [
        ({"task-2.py": USES_BASE + "\n", "report.pdf": ""}, False, ""),
        ({name: text.replace("\n", "\r\n") for name, text in ON_TIME.items()}, False, ""),
        ({"task-1.py": GREEDY, "task-2.py": "def choose("}, False, "has a syntax error"),
        ({"base.py": "# new"}, False, "keeps the earlier part 2"),
        ({"report.tex": "", "refs.bib": ""}, False, "has no Python file"),
        ({"task-2.py": NEW}, True, ""),
        ({"task-2.py": USES_BASE, "base.py": "# new"}, True, "with a new base.py"),
        ({"task-2.py": USES_BASE, "t.csv": "1\n2\n"}, True, "with a new t.csv"),
    ],
)
def test_late_work_lies_over_the_earlier_files_and_any_doubt_is_told(sent, is_late, doubt):
    student, files = after_late_work(ON_TIME, sent, parts=TWO_PARTS)
    assert files == ON_TIME | (sent if is_late else {})
    assert student.late == is_late
    assert doubt in student.doubt if doubt else not student.doubt


@pytest.mark.parametrize(
    ("on_time", "sent", "playing"),
    [
        ("README src/p.py src/base.py", "p.py", "README src/p.py src/base.py"),
        ("p.py base.py", "README src/p.py", "README src/p.py src/base.py"),
        ("p.py base/__init__.py", "p.py base.py", "p.py base.py"),
        ("p.py base.py", "p.py base/__init__.py", "p.py base/__init__.py"),
        ("p.py data", "p.py data/t.csv", "p.py data/t.csv"),
        ("p.py T.csv random.py", "p.py t.csv", "p.py t.csv"),
    ],
)
def test_a_late_policy_takes_the_earlier_ones_place_among_the_files(on_time, sent, playing):
    earlier, late = (
        {name: policy if name.endswith("p.py") else "" for name in names.split()}
        for names, policy in ((on_time, USES_BASE), (sent, NEW))
    )
    _, files = after_late_work(earlier, late)
    assert sorted(files) == sorted(playing.split())
    assert NEW in files.values()


def test_a_doubt_outlasts_later_work_and_a_path_in_late_work_is_laid_over_too():
    folders = {"task-1.py": "def choose("}, {"task-2.py": NEW}
    student, files = after_late_work(ON_TIME, *folders, parts=TWO_PARTS)
    assert "syntax error" in student.doubt
    fix = {"path": "late-1/1", "id": 1, "part": "2", "entry": "task-2.py:Greedy"}
    assert after_late_work(ON_TIME, *folders, parts=TWO_PARTS, paths=[fix])[1] == files


def test_a_lone_file_plays_with_a_colon_in_its_name():
    (entrant,) = lineup(submissions=make_zip("c.zip", {"try 10:30.py": GREEDY})).entrants
    assert list(entrant.source.files) == ["try 10_30.py"]


def test_a_lone_file_has_the_data_that_is_named_like_it():
    assert students(["a.py", "a.txt", "b.py"]) == {"a": ["a.py", "a.txt"], "b": ["b.py"]}


def test_late_work_gets_the_helper_of_a_hand_in_that_could_not_play_but_no_shadow():
    files = {"p.py": "def choose(", "base.py": "", "random.py": ""}
    make_zip("c.zip", {f"x_1_1{i}_{name}": text for i, (name, text) in enumerate(files.items())})
    write("late/1.py", "import random\n" + USES_BASE)
    options = {"entry": "policy.py:Greedy", "layout": "canvas"}
    (entrant,) = lineup(submissions="c.zip", late=["late"], **options).entrants
    assert {"1.py", "base.py"} <= entrant.source.files.keys()
    assert "random.py" not in entrant.source.files


@pytest.mark.parametrize("folder", ["x", "1", "77"])
def test_a_lone_folder_of_late_work_under_a_students_name_is_one_hand_in(folder):
    make_zip("c.zip", {"x_1_10_p.py": GREEDY})
    write(f"late/{folder}/new.py", GREEDY + "# new")
    write(f"late/{folder}/old.py", GREEDY + "# old")
    found = lineup(submissions="c.zip", late=["late"]).entrants
    assert [e.name for e in found if student_of(e).late or student_of(e).doubt] == [
        "77" if folder == "77" else "x"
    ]
    assert len(found) == 1 + (folder == "77")


@pytest.mark.parametrize(
    ("path", "number", "name"),
    [
        ("class/y_LATE_2_20_p.py", 2, "y"),
        ("late/1", 1, "x"),
        ("late/z/p.py", 3, "z"),
        ("fix.py", 4, "4"),
    ],
)
def test_a_path_with_an_id_keeps_the_name_and_the_lateness_wherever_it_lies(path, number, name):
    for file in ("class/x_1_10_p.py", "class/y_LATE_2_20_p.py", "fix.py"):
        write(file, GREEDY)
    for folder in ("1", "z", "4"):
        write(f"late/{folder}/p.py", GREEDY + "# new")
    fix = {"path": path, "id": number}
    found = lineup(submissions="class", late=["late"], paths=[fix]).entrants
    assert sorted(e.name for e in found) == ["4", "x", "y", "z"]
    (fixed,) = (e for e in found if student_of(e).id == str(number))
    assert (fixed.name, student_of(fixed).late) == (name, True)


def test_a_remedy_for_late_work_that_did_not_play_is_late_or_is_asked_about():
    make_zip("c.zip", {"x_1_10_p.py": GREEDY})
    for folder in ("late/1", "fixed"):
        write(f"{folder}/p.py", GREEDY + GREEDY.replace("Greedy", "Other"))

    def student(**fix):
        paths = [{"id": 1, "entry": "Other"} | fix] * bool(fix)
        return student_of(*lineup(submissions="c.zip", late=["late"], paths=paths).entrants)

    assert not student().late
    assert "because the late work has several policies" in student().doubt
    assert (student(path="late/1").late, student(path="late/1").doubt) == (True, "")
    with pytest.raises(InputError, match="late = true or late = false"):
        student(path="fixed")
    assert student(path="fixed", late=True).late


@pytest.mark.parametrize("entries", [("task-1.py", "task-2.py"), ("task-2.py", "task.py")])
def test_one_parts_file_never_stands_for_anothers(entries):
    handed_in, parts = entries[0], [{"name": f"p{i}", "entry": e} for i, e in enumerate(entries)]
    zipped = Path(make_zip("own.zip", {handed_in: GREEDY})).read_bytes()
    again = handed_in.replace(".py", "-1.py")
    files = {f"x_1_10_{handed_in}": GREEDY, "y_2_20_a.zip": zipped, f"z_3_30_{again}": GREEDY}
    found = lineup(submissions=make_zip("c.zip", files), parts=parts).entrants
    assert [e.name for e in found if e.source.kind == "submitted"] == ["x/p0", "y/p0", "z/p0"]


@pytest.mark.parametrize("later", ["report.zip", "plots.ipynb"])
def test_a_later_attempt_without_a_policy_displaces_none(later):
    report = Path(make_zip("report.zip", {"report.pdf": ""})).read_bytes()
    content = report if later == "report.zip" else '{"cells": [], "nbformat": 4}'
    files = {f"{ATTEMPT('x', 1)}_p.py": GREEDY, f"{ATTEMPT('x', 2)}_{later}": content}
    (entrant,) = lineup(submissions=make_zip("c.zip", files)).entrants
    assert entrant.source.file == "p.py"


@pytest.mark.parametrize("entry", ["agent.py", "Agent"])
def test_through_an_adapter_the_attempt_that_has_the_entry_counts(entry):
    agent = "class Agent:\n    def act(self): return 0"
    files = {f"{ATTEMPT('x', 1)}_agent.py": agent, f"{ATTEMPT('x', 2)}_plots.py": "print()"}
    adapter = write("adapter.py", "from tournament import Adapter\nAdapter.act")
    found = lineup(submissions=make_zip("c.zip", files), entry=entry, adapter=adapter).entrants
    assert [entrant.source.file for entrant in found] == ["agent.py"]


NAMES = st.sampled_from(["x", "y", "hw", "team_1", "team_2", "lab_1", "lab_2", "x9", "élève"])
FILES = st.sampled_from(
    ["p.py", "p-1.py", "p-2.py", "h.py", "7_p.py", "1_2_p.py", "n.ipynb", "c.zip", "r.pdf"]
)
FORMS = {
    "canvas": "{name}_{id}_{upload}_{file}",
    "late": "{name}_LATE_{id}_{upload}_{file}",
    "quiz": "{name}{id}_question_5_{upload}_{file}",
    "moodle": "{name}_{id}_assignsubmission_file/{file}",
    "flat moodle": "{name}_{id}_assignsubmission_file_{file}",
    "blackboard": "HW_{name}{id}_attempt_2027-01-01-09-00-0{attempt}_{file}",
    "github": "hw-submissions/hw-{name}{id}/{file}",
    "folders": "all/{name}{id}/{file}",
    "by hand": "{name}_2027_{id}_{file}",
}


@settings(max_examples=300)
@given(
    st.sampled_from(list(FORMS)),
    st.lists(st.tuples(NAMES, st.sets(FILES, min_size=1, max_size=3)), min_size=2, max_size=4),
)
def test_every_file_with_code_has_one_student_or_a_message_and_owners_never_merge(form, owners):
    entries, uploads = [], iter(range(70_000, 80_000))
    for number, (name, files) in enumerate(owners, 4100):
        for attempt, file in enumerate(sorted(files)[: 1 if form == "by hand" else None]):
            values = {"name": name, "id": number, "upload": next(uploads), "attempt": attempt // 2}
            content = f"{number} {file} {GREEDY * ('h' not in file)}".encode()
            parts = tuple(FORMS[form].format(file=file, **values).split("/"))
            entries.append(Entry(parts, len(content), lambda content=content: content))
    try:
        piles, refusal = split_class(entries, "download"), "--layout"
    except InputError as error:
        piles, refusal = [], str(error)
    assert "--layout" in refusal
    held = [{e.read() for e in pile.entries if not e.parts[-1].endswith(".pdf")} for pile in piles]
    assert all(len({content.split()[0] for content in own}) <= 1 for own in held)
    for content in (e.read() for e in entries if piles and not e.parts[-1].endswith(".pdf")):
        homes = [i for i, own in enumerate(held) if content in own]
        told = [pile for pile in piles if pile.left_out and content[:4].decode() in pile.student.id]
        assert len(homes) == 1 or told
