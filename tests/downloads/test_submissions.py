"""From files, folders and downloads to entrants. Nothing here needs to be played."""

import io
import os
import tarfile
import unicodedata
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classroom import PLAIN, tarred, zipped
from support import GREEDY, board, contents, make_zip, posix_only, run, write
from tournament import InputError
from tournament.catalog.lineup import line_up
from tournament.catalog.settings import load_settings
from tournament.downloads import hand_ins
from tournament.downloads.archives import Bounds
from tournament.downloads.students import student_of

SEVERAL = GREEDY + "\nclass Other(Greedy):\n    pass\n"


def entrants(*paths, **options):
    settings = load_settings(paths=paths, **{"policies": [], "scenarios": ["magb"]} | options)
    return {entrant.name: entrant for entrant in line_up(settings).entrants}


def outcomes(*paths, **options):
    """By name: FILE:Class, or why there is none."""
    sources = {name: entrant.source for name, entrant in entrants(*paths, **options).items()}
    return {
        name: s.failure.reason if s.kind == "unplayable" else f"{s.file}:{s.class_name}"
        for name, s in sources.items()
    }


def test_a_file_a_folder_and_both_kinds_of_archive_play_alike():
    files = {
        "p.py": "from util.arms import *\n" + GREEDY,
        "util/arms.py": "import deep",
        "deep.py": "",
    }
    for name, text in files.items():
        write(f"folder/{name}", text)
        write(f"loose/{name}", text)
    make_zip("zipped.zip", {f"a b/c/{name}": text for name, text in files.items()})
    write("tarred.tar.gz", tarred({f"./{name}": text for name, text in files.items()}))
    results = run("loose/p.py", "folder", "zipped.zip", "tarred.tar.gz")
    assert board(results).status.to_dict() == dict.fromkeys(
        ["folder", "p", "tarred", "zipped"], "ok"
    )
    assert results.blocks_played == 1


def test_relative_imports_packages_data_files_and_shadowing_names_work():
    write("a/random.py", "from . import helper\nimport random\nrandom.random()\n" + GREEDY)
    write("a/helper.py", "assert open('table.txt').read() == '42'")
    write("a/table.txt", "42")
    write("pack/__init__.py", "")
    write("pack/helper.py", "")
    write(
        "pack/my policy.v2.py",
        ("# é\nimport pack.helper\n" + GREEDY).replace("\n", "\r\n").encode("utf-8-sig"),
    )
    assert set(board(run("a", "pack")).status) == {"ok"}


def test_a_file_takes_along_only_what_it_imports_and_never_a_rival_or_a_secret():
    write("mine.py", "import helper, rival\n" + GREEDY)
    for name in (
        "helper.py",
        "unused.py",
        "rival.py",
        "final.toml",
        "tournament.toml",
        ".tournament/seed",
    ):
        write(name, "")
    write("final.toml", 'game = "classic"\narms = [1]\nhorizon = 1')
    assert set(entrants("mine.py", "rival.py")["mine"].source.files) == {"mine.py", "helper.py"}
    whole = entrants(".", scenarios=["final.toml"])["work"].source.files
    assert set(whole) == {"mine.py", "helper.py", "unused.py", "rival.py"}


def test_several_candidates_fail_with_the_list_until_one_is_picked():
    write("class/a/task.py", SEVERAL)
    write("class/b/v2/Task.py", SEVERAL)
    write("class/c/task.py", SEVERAL)
    write("class/c/old/task.py", SEVERAL + "# changed")
    write("class/d.py", GREEDY)
    write("class/e/mine.py", GREEDY)
    assert "several policies: task.py:Greedy, task.py:Other" in outcomes(submissions="class")["a"]
    picked = outcomes(submissions="class", entry="task.py:Other")
    assert [picked[name] for name in "abc"] == ["task.py:Other", "Task.py:Other", "task.py:Other"]
    assert picked["d"] == "has no class d.py:Other. Its classes: d.py:Greedy."
    assert picked["e"] == "has no file task.py. Its Python files: mine.py."
    assert outcomes(submissions="class", entry="Greedy")["d"] == "d.py:Greedy"
    both = outcomes("class/a/task.py:Greedy", "class/a/task.py:Other")
    assert list(both) == ["task (Greedy)", "task (Other)"]


def test_a_syntax_error_in_the_real_file_does_not_let_an_old_copy_play():
    write("a/policy.py", GREEDY + "    (")
    write("a/old/policy.py", GREEDY)
    write("b/policy.py", GREEDY)
    write("b/plot.py", "print 'python 2'")
    found = outcomes("a", "b")
    assert "syntax error (policy.py" in found["a"]
    assert found["b"] == "policy.py:Greedy"


def test_finding_imports_nothing():
    write("class/a.py", f"open({str(Path('ran').resolve())!r}, 'w')\n" + GREEDY)
    assert outcomes(submissions="class") == {"a": "a.py:Greedy"}
    assert not Path("ran").exists()


def test_nobody_is_dropped_and_namesakes_stay_two():
    write("class/a.py", GREEDY)
    write("class/a.pdf", "")
    write("class/a/p.py", GREEDY)
    write("class/b.ipynb", "{}")
    write("class/c.rar", "")
    write("class/ucb1.py", GREEDY)
    write("class/.DS_Store", "")
    write("class/e/pyvenv.cfg", "")
    write("class/e/p.py", GREEDY)
    Path("class/empty").mkdir()
    found = outcomes(submissions="class")
    assert sorted(found) == ["a (1)", "a (2)", "b", "c", "e", "empty", "ucb1"]
    assert "notebook" in found["b"]
    assert "only c.rar" in found["c"]
    assert found["e"] == "p.py:Greedy"
    assert "ucb1 (entered)" in entrants(submissions="class", policies=["ucb1"])


def test_canvas_files_are_regrouped_and_get_their_names_back():
    make_zip(
        "submissions.zip",
        {
            "student01_LATE_11_901_my_1_2_policy-2.py": GREEDY,
            "student01_LATE_11_902_helper-1.py": "",
            "student01_12_903_code.tar-1.gz": tarred({"p.py": GREEDY}),
            "student03_13_text.html": "see my email",
            "anon_Ab3xZ_904_p.py": GREEDY,
        },
    )
    found = entrants(submissions="submissions.zip")
    assert set(found) == {"student01 (11)", "student01 (12)", "student03", "anon_Ab3xZ"}
    assert set(found["student01 (11)"].source.files) == {"my_1_2_policy.py", "helper.py"}
    assert (student_of(found["student01 (11)"]).late, found["student01 (12)"].source.file) == (
        True,
        "p.py",
    )


def test_moodle_downloads_with_and_without_folders_and_inside_a_wrapper():
    files = {
        "Étudiant 01_7_assignsubmission_file/p.py": GREEDY,
        "Étudiant 01_7_assignsubmission_onlinetext/onlinetext.html": "",
        "Студент 02_8_assignsubmission_file_/sub/p.py": GREEDY,
        "Student 03_9_assignsubmission_file_p.py": GREEDY,
    }
    decomposed = {
        unicodedata.normalize("NFD", f"Course/{name}"): text for name, text in files.items()
    }
    make_zip("moodle.zip", decomposed | {"__MACOSX/Course/._x": ""})
    found = entrants(submissions="moodle.zip")
    assert {n: student_of(e).id for n, e in found.items()} == {
        "Étudiant 01": "7",
        "Студент 02": "8",
        "Student 03": "9",
    }
    assert {entrant.source.file for entrant in found.values()} == {"p.py"}


def test_a_zip_from_macos_keeps_its_accents():
    unflagged = zipped({"xxlxxve/p.py": GREEDY, "b/p.py": GREEDY}).replace(
        b"xxlxxve", "élève".encode()
    )
    assert set(outcomes(submissions=write("class.zip", unflagged))) == {"élève", "b"}


def special_tar(kind):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("p.py")
        member.type, member.linkname = kind, "../secret.py"
        archive.addfile(member)
    return buffer.getvalue()


def link_zip():
    member = zipfile.ZipInfo("p.py")
    member.external_attr = 0o120777 << 16
    return zipped({member: "../secret.py"})


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth else {"p.py": GREEDY})


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("x.zip", lambda: zipped({"../../p.py": GREEDY}), "leads out"),
        ("x.zip", lambda: zipped({"..\\p.py": GREEDY}), "leads out"),
        ("x.zip", lambda: zipped({"C:/p.py": GREEDY}), "leads out"),
        ("x.tar.gz", lambda: tarred({str(Path("p.py").resolve()): GREEDY}), "leads out"),
        ("x.zip", link_zip, "a link"),
        ("x.tar.gz", lambda: special_tar(tarfile.SYMTYPE), "a link"),
        ("x.tar.gz", lambda: special_tar(tarfile.LNKTYPE), "a link"),
        ("x.tar.gz", lambda: special_tar(tarfile.FIFOTYPE), "a device"),
        ("x.zip", lambda: zipped({"p.py": GREEDY, "d.bin": bytes(21 << 20)}), "limit of 20 MB"),
        ("x.zip", lambda: zipped({"d.pdf": bytes(31 << 20)}), "limit of 30 MB"),
        ("x.tar.gz", lambda: tarred({"d.pdf": "0" * (32 << 20)}), "limit of 30 MB"),
        ("x.zip", lambda: zipped({f"{n}.py": "" for n in range(1001)}), "limit of 1,000 files"),
        ("x.zip", lambda: nested(30), "limit of 20 archives"),
        ("x.zip", lambda: zipped({"p.py": GREEDY, "p.py/q.py": ""}), "two different things"),
        ("x.zip", lambda: zipped({"p" * 300 + ".py": GREEDY}), "longer than"),
        ("x.zip", lambda: zipped({"p.py": GREEDY})[:-30], "damaged"),
        ("x.tar.gz", lambda: tarred({"p.py": GREEDY})[:-30], "damaged"),
    ],
)
def test_a_bad_archive_fails_that_entrant_alone_and_writes_nothing(
    name, make, words, monkeypatch, tmp_path
):
    monkeypatch.setattr(hand_ins, "ONE_ARCHIVE", Bounds(30, 50_000))
    make_zip("class.zip", {f"bad/{name}": make(), "good/p.py": GREEDY})
    found = outcomes(submissions="class.zip")
    assert words in found["bad"]
    assert found["good"] == "p.py:Greedy"
    assert list(contents(tmp_path)) == ["work/class.zip"]


def test_a_bad_path_in_the_download_itself_fails_only_its_owner():
    make_zip("class.zip", {"a/../../p.py": GREEDY, "../loose.py": GREEDY, "b/p.py": GREEDY})
    found = outcomes(submissions="class.zip")
    assert ["leads out" in found[name] for name in ("a", "loose", "b")] == [True, True, False]


@posix_only
def test_a_link_in_a_folder_is_not_followed_but_one_in_a_virtual_environment_is_ignored():
    secret = write("secret.py", GREEDY).resolve()
    for name in ("a/p.py", "b/p.py", "b/env/pyvenv.cfg"):
        write(f"class/{name}", GREEDY)
    Path("class/a/data.txt").symlink_to(secret)
    Path("class/b/env/python").symlink_to(secret)
    os.mkfifo("class/c.py")
    found = outcomes(submissions="class")
    assert ("a link" in found["a"], found["b"], "a device" in found["c"]) == (
        True,
        "p.py:Greedy",
        True,
    )


def test_a_download_that_is_empty_or_damaged_is_bad_input():
    Path("empty").mkdir()
    for path, words in (
        ("empty", "no submissions"),
        (write("x.zip", "?"), "damaged"),
        ("gone", "no such"),
    ):
        with pytest.raises(InputError, match=words):
            entrants(submissions=path)


@given(st.sampled_from(["zip", "tar.gz"]), st.integers(0, 10**6), st.integers(1, 255))
def test_damage_to_any_byte_of_an_archive_is_survived(kind, place, flip):
    content = bytearray((zipped if kind == "zip" else tarred)({"p.py": PLAIN.format("return 0")}))
    content[place % len(content)] ^= flip
    assert list(outcomes(write(f"x.{kind}", bytes(content)))) == ["x"]


@given(
    st.lists(
        st.lists(
            st.sampled_from(["..", ".", "", "a", "p.py", "C:", "x.zip"]), min_size=1, max_size=4
        ),
        max_size=4,
    )
)
def test_no_path_from_an_archive_leaves_its_folder(paths):
    make_zip("x.zip", {"/".join(parts) or "b": "" for parts in paths} | {"good.py": GREEDY})
    for name in getattr(entrants("x.zip")["x"].source, "files", ()):
        assert Path.cwd() in Path(name).resolve().parents


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["शर्मा_1_7_p.py", "शर्मा_1_8_helper.py", "a-b_2_9_p.py"], ["शर्मा", "a-b"]),
        (["hw1_2026_10_a.py", "hw1_2026_10_b.py"], ["hw1_2026_10_a", "hw1_2026_10_b"]),
        (["a/src/p.py"], ["a"]),
        (["a/p.py", "a/helper.py"], ["a"]),
        (["a/code/p.py", "a/report/r.pdf"], ["a"]),
        (["all/a/p.py", "all/b/p.py"], ["a", "b"]),
        (["x/y/a.py", "x/y/b.py"], ["a", "b"]),
        (["a_LATE_1_7_p.py", "notes.txt"], ["a", "notes"]),
    ],
)
def test_each_layout_gives_its_students_as_a_zip_and_as_a_folder(names, students):
    files = {name: "" if "helper" in name else GREEDY for name in names}
    for name, text in files.items():
        write(f"class/{name}", text)
    for download in ("class", make_zip("class.zip", files)):
        assert sorted(entrants(submissions=download)) == sorted(students)


def test_of_two_uploads_the_later_counts_but_numbered_tasks_stay_apart():
    files = {"a_1_9_p.py": GREEDY, "a_1_10_h.py": "old", "a_1_11_h-1.py": "new"}
    make_zip("c.zip", files | {"b_2_20_task-1.py": GREEDY, "b_2_21_task-2.py": GREEDY + "#"})
    assert entrants(submissions="c.zip")["a"].source.files["h.py"] == b"new"
    assert "task-1.py:Greedy, task-2.py:Greedy" in outcomes(submissions="c.zip")["b"]


def test_a_later_hand_in_with_the_same_id_replaces_the_earlier():
    make_zip("c.zip", {"a_1_9_old.py": GREEDY, "b_2_8_old.py": GREEDY})
    write("late/a_LATE_1_10_new.py", GREEDY)
    fix = {"path": write("fix.py", GREEDY), "name": "b", "id": 2}
    assert outcomes(fix, submissions=["c.zip", "late"]) == {
        "a": "new.py:Greedy",
        "b": "fix.py:Greedy",
    }
    with pytest.warns(UserWarning, match=r"hand-in of a \(1\) is replaced"):
        run(submissions=["c.zip", "late"])
    write("other/c_1_10_p.py", GREEDY)
    with pytest.raises(InputError, match="a and c both have the id 1"):
        entrants(submissions=["c.zip", "other"])


def test_leftovers_and_renamed_or_packaged_helpers_do_not_fail_a_working_hand_in():
    make_zip("src.zip", {"w/src/p.py": "from src.h import *\n" + GREEDY, "w/src/h.py": ""})
    make_zip("renamed.zip", {"p (1).py": "import h\n" + GREEDY, "h (1).py": ""})
    copy = zipped({"p.py": GREEDY.replace("\n", "\r\n")})
    make_zip("extra.zip", {"p.py": GREEDY, "p.zip": copy, "test_p.py": PLAIN.format("return 0")})
    assert set(board(run("src.zip", "renamed.zip", "extra.zip")).status) == {"ok"}
