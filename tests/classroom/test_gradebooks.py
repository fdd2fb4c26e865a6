"""A mark lands in the row of the right student, and nothing else in the gradebook changes."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import write
from tournament import InputError
from tournament.catalog.marking import Adjustment, GradingRule
from tournament.classroom.gradebooks import filling as gradebook
from tournament.classroom.gradebooks.formats import read_sheet
from tournament.classroom.marks import Mark, Scheme
from tournament.classroom.people.groups import read_groups
from tournament.classroom.people.roster import Roster
from tournament.classroom.rules.assessments import Assessment
from tournament.classroom.rules.verdicts import Verdict
from tournament.downloads.names import agree
from tournament.downloads.students import Student

CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,HW (1)\nPoints Possible,,,,10\n"
    '"01, Student",11,201,s-01,\n"02, Student",12,11,s-02,\n"03, Student",13,203,s-03,\n'
)
MOODLE = (
    "Identifier,Full name,Status,Group,Grade,Maximum grade,Grade can be changed,"
    "Last modified (grade),Feedback comments\n"
    "Participant 1,Student 01,Submitted - 2 hours late -,Red,,10.00,Yes,-,Well done.\n"
    'Participant 2,Student 02,"Submitted - Extended: 4 May 2027, 9:00",Blue,,10.00,Yes,-,\n'
    "Participant 3,Student 03,Submitted -,Red,,10.00,No,-,\n"
)


def work(points, name, id="", platform="", late=False, named_by_id=False):
    verdict = Verdict(1, GradingRule(10, at_least=0), points)
    return Assessment(name, Student(name, id, late, platform, named_by_id), [], [verdict])


def fill(text, *works, column=None, groups="", students=None, **scheme):
    sheet = read_sheet(write("book.csv", text if isinstance(text, bytes) else text.encode()))
    members = read_groups(write("groups.csv", groups.encode())) if groups else {}
    people = Roster(sheet.lines, members, students or {}).people(list(works))
    return gradebook.fill(sheet, [Mark(p, Scheme(10, **scheme)) for p in people], column)


def column(filled, name=None):
    rows = csv.DictReader(io.StringIO(filled.content.decode(), newline=""))
    return [row[name or filled.column] for row in rows if row.get("ID") != ""]


def test_a_gradebook_as_excel_saves_it_keeps_every_other_cell():
    saved = (
        "\ufeffStudent;ID;Quiz (1);Bandits (22);Total\r\n;;;;\r\n"
        "    Points Possible;;5,00;10,00;(read only)\r\n"
        '"Étudiant; 01";11;4,50;;=C4\r\n\r\n'
        "Студент 02;12;007;3,00;1,5\r\n"
        "Student 03;13;;EX;\r\nStudent 04;14;;;\r\nStudent 05;15;;N/A;\r\n;;;;\r\n"
    )
    works = [work(p, f"s{n}", str(n)) for n, p in {11: 7.5, 12: 10, 13: 0, 15: 2, 99: 1}.items()]
    filled = fill(saved, *works, column="bandits")
    assert filled.content.decode() == saved.replace("4,50;;", "4,50;7,5;").replace("3,00", "10")
    assert filled.lists == {
        gradebook.REPLACED: ["Студент 02 (12): 3,00 to 10"],
        gradebook.EXCUSED: ["Student 03 (13)"],
        gradebook.ABSENT: ["Student 04 (14)"],
        gradebook.UNASSIGNED: ["Student 05 (15)"],
        gradebook.UNLISTED: ["s99"],
    }
    with pytest.raises(InputError, match=r"--column with one of: 'Quiz \(1\)', 'Bandits \(22\)'"):
        fill(saved, *works)


def test_a_moodle_worksheet_in_any_language_and_an_old_encoding():
    saved = (
        "Identifiant,Nom complet,Numéro,Statut,Note,Note maximale,Autre\n"
        'Participant 7,Élève 01,123,Remis,,"20,00","two\nlines"\n'
        'Participant 8,Élève 02,124,Remis,"3,00","20,00",\n'
    )
    filled = fill(saved.encode("cp1252"), work(1.25, "Élève 01", "7", "moodle"), out_of=20)
    assert filled.content.decode("cp1252") == saved.replace("Remis,,", 'Remis,"2,5",')


def test_a_moodle_group_goes_by_its_name_with_lateness_locks_and_comments():
    works = work(10, "Red", "2", "moodle"), work(5, "Blue", "1", "moodle")
    filled = fill(MOODLE, *works, late_penalty=0.2)
    assert column(filled) == ["8", "5", ""]
    assert filled.lists == {gradebook.LOCKED: ["Student 03 (3)"]}
    students = {"1": Adjustment(late=False, note="<b>é"), "Blue": Adjustment(points=11, bonus=True)}
    again = fill(filled.content, *works, column="Grade", students=students, late_penalty=0.2)
    assert column(again) == ["10", "5", ""]
    assert again.lists[gradebook.TOO_HIGH] == ["Student 02 (2)"]
    comment = column(again, "Feedback comments")[0]
    assert comment.startswith("Well done.<p>Marked by playing: 10 of 10 points.")
    assert (comment.count("<p>"), "&lt;b&gt;&#233;" in comment) == (1, True)


def test_a_group_that_handed_in_no_code_goes_by_its_name_too():
    red, override = work(10, "Red", "2", "moodle"), {"Blue": Adjustment(points=4)}
    assert column(fill(MOODLE, red, students=override)) == ["10", "4", ""]
    groups = "group,id\nRed,11\nBlue,12\nBlue,13\n"
    filled = fill(CANVAS, work(10, "Red", "11", "canvas-group"), groups=groups, students=override)
    assert column(filled) == ["10", "4", "4"]


def test_a_members_own_penalty_holds_in_spite_of_the_groups_extension():
    students = {"Red": Adjustment(late=False), "12": Adjustment(late_penalty=0.5)}
    red, groups = work(10, "Red", "11", "canvas-group", late=True), "group,id\nRed,11\nRed,12\n"
    filled = fill(CANVAS, red, groups=groups, students=students, late_penalty=0.2)
    assert column(filled) == ["10", "5", ""]


def test_a_lock_in_unknown_words_is_asked_about():
    saved, red = (
        MOODLE.replace("Yes", "Jah").replace("No,", "Mitte,"),
        work(10, "Red", "2", "moodle"),
    )
    with pytest.raises(InputError, match="which of jah and mitte locks a row"):
        fill(saved, red)
    assert column(fill(saved.replace("Mitte", "No"), red)) == ["10", "", ""]
    assert column(fill(saved.replace("Mitte", "Jah"), red)) == ["10", "", "10"]


def test_work_that_came_by_other_means_is_not_late_because_moodle_still_waits_for_it():
    overdue = MOODLE.replace("Submitted - 2 hours late -", "No submission - Overdue by: 2 days")
    assert column(fill(overdue, work(10, "Student 01"), late_penalty=0.2))[0] == "10"
    dated = MOODLE.replace("Yes,-,Well", "Yes,4 May 2027,Well")
    assert column(fill(dated, work(10, "Student 01"), late_penalty=0.2))[0] == "8"


def test_late_work_under_a_number_that_is_a_groups_and_another_students_is_refused():
    with pytest.raises(InputError, match=r"from the group Red or from Student 02 \(2\)"):
        fill(MOODLE, work(10, "Red", "2", "moodle", late=True, named_by_id=True))
    own = work(10, "Red", "1", "moodle", late=True, named_by_id=True)
    assert column(fill(MOODLE, own)) == ["10", "", ""]


def test_a_worksheet_that_was_retyped_reads_the_same_or_is_refused():
    works = work(10, "Red", "2", "moodle"), work(5, "Blue", "1", "moodle")
    retyped = MOODLE.replace(" - ", " – ").replace("10.00", "", 1)
    assert column(fill(retyped, *works, late_penalty=0.2)) == ["8", "5", ""]
    with pytest.raises(InputError, match="fits the groups RED and Red"):
        fill(MOODLE.replace("Red", "RED", 1), *works)


@pytest.mark.parametrize(
    ("groups", "hand_in"),
    [
        ("group,id\nRed,11\nRed,13\nBlue,12", work(7, "red", "13", "canvas")),
        ("ID;Group\r\n11.0;1\r\n13.0;1\r\n", work(7, "team_1", "11", "canvas-group")),
        ("team,name\nRed,Student 01\nRed,Student 03", work(7, "Red")),
        (
            'name,canvas_user_id,user_id,group_name\n"01, Student",11,,R\n"03, Student",13,,R',
            work(7, "r", "11", "canvas"),
        ),
        ("identifier,github_username\ns-01,octo\ns-03,octo", work(7, "octo", "octo", "github")),
        (
            "identifier,github_username,github_id,name\ns-01,octo,12,xX_01_Xx\ns-03,octo,11,",
            work(7, "octo", "octo", "github"),
        ),
    ],
)
def test_every_member_of_a_group_gets_its_mark(groups, hand_in):
    assert column(fill(CANVAS, hand_in, groups=groups)) == ["7", "", "7"]


@pytest.mark.parametrize(
    "hand_in",
    [
        work(7, "03student", "13", "canvas"),
        work(7, "student", "0313", "canvas"),  # a quiz runs the name and the id together
        work(7, "S-03", "S-03", "blackboard"),
        work(7, "203"),
        work(7, "Student 03"),
        work(7, "fix", "13"),
    ],
)
def test_a_hand_in_finds_its_row_by_any_certain_means(hand_in):
    assert column(fill(CANVAS.replace("03, Student", "Student, 03"), hand_in)) == ["", "", "7"]


@pytest.mark.parametrize(
    ("works", "options", "words"),
    [
        ([work(1, "student02", "11", "canvas")], {}, "'student02' in the download, but '01, "),
        ([work(1, "Red", "12", "moodle")], {}, "set `groups`"),
        ([work(1, "11")], {}, "not clear whose row"),
        ([work(1, n, n, "github") for n in ("s-01", "octo")], {}, "GitHub accounts, set `groups`"),
        ([work(1, "s-01"), work(2, "201")], {}, "both belong to"),
        (
            [work(1, "s-01", late=True), work(2, "01student", "11", "canvas")],
            {},
            "To let 's-01' replace the other, rename it to '01student'",
        ),
        ([work(1, "red", "12", "canvas")], {"groups": "group,id\nRed,11\nBlue,12"}, "fits two"),
        ([work(1, "Red")], {"groups": "group,id\nRed,11\nBlue,11"}, "in two groups"),
        ([work(1, "Red")], {"groups": "group,id,name\nRed,11,Student 02"}, "in the file of groups"),
        ([work(1, "201")], {"students": {"19": Adjustment(points=1)}}, "unknown student '19'"),
        ([work(1, "201")], {"column": "ID"}, "unknown column for marks 'ID'"),
    ],
)
def test_whose_mark_it_is_is_never_guessed(works, options, words):
    with pytest.raises(InputError, match=words):
        fill(CANVAS, *works, **options)


def test_exceptions_confirm_a_name_grant_extensions_and_mark_someone_with_no_hand_in():
    works = work(10, "renamed", "11", "canvas", late=True), work(10, "s-02", late=True)
    students = {
        "11": Adjustment(name="01, Student"),
        "s-02": Adjustment(late=False),
        "13": Adjustment(points=42),
    }
    filled = fill(
        CANVAS.replace(",10", ",50"), *works, students=students, out_of=50, late_penalty=0.1
    )
    assert column(filled) == ["45", "50", "42"]


@pytest.mark.parametrize(
    ("download", "row", "same"),
    [
        ("studentone", "Student, One Middle", True),
        ("eleveun", "Élève, Un", True),
        ("lveun", "Élève, Un", True),
        ("Red-Student 01", "Student 01", True),
        ("Student 12", "Student 1", False),
        ("Студент А", "Студент Б", False),
        ("Student A", "Student B", False),
    ],
)
def test_names_agree_across_spellings_but_not_across_people(download, row, same):
    assert agree(download, row) is same


def test_late_work_of_a_namesake_is_to_be_renamed_to_the_id():
    first = work(1, "01student", "11", "canvas")
    object.__setattr__(first, "name", "01student (11)")
    with pytest.raises(InputError, match="rename it to '11'"):
        fill(CANVAS, first, work(2, "s-01", late=True))


def test_groups_left_over_from_another_assignment_are_named_as_the_cause():
    works = [work(1, "01student", "11", "canvas"), work(2, "03student", "13", "canvas")]
    with pytest.raises(InputError, match="take `groups` out"):
        fill(CANVAS, *works, groups="group,id\nR,11\nR,13")


def test_a_blackboard_gradebook():
    saved = (
        "Last Name,First Name,Username,Total [Total Pts: up to 10 Score] |5,"
        "HW [Total Pts: 10 Score] |6\n01,Student,s01,0,Needs Grading\n"
    )
    assert column(fill(saved, work(4, "s01", "s01", "blackboard"))) == ["4"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"name,mark\na,1\n", "neither a Canvas"),
        (b"", "neither a Canvas"),
        ("Student,ID,A (1)\na,11,\n".encode("utf-16"), "CSV UTF-8"),
        (b"Student,ID,A (1)\na,12,\n", "no row has the id"),
        (b"Student,ID,Midterm (1),Bandits\na,11,8,\n", "already holds other marks"),
        (b"Student,ID,A (1)\nPoints Possible,,100\na,11,\n", "write out_of = 100"),
        (b'Id,Name,Number,Unit,Note,X\nParticipant 11,a,123,7,,"Fail\nPass"\n', "takes a scale"),
    ],
)
def test_a_wrong_gradebook_is_refused(content, words):
    with pytest.raises(InputError, match=words):
        fill(content, work(1, "a", "11"))


@given(
    st.lists(st.text('aЖ,;"\t\n =1.', max_size=6), min_size=2, max_size=2), st.sampled_from(",;\t")
)
def test_any_other_cell_comes_back_unchanged(cells, delimiter):
    rows = [["Student", "ID", "A (1)", "Notes"], [cells[0], "11", "", cells[1]]]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    text = fill(buffer.getvalue(), work(4, "a", "11")).content.decode()
    rows[1][2] = "4"
    assert list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)) == rows


def blackboard(*headings):
    rows = [["Last Name", "Username", *headings], ["01", "s-01", *[""] * len(headings)]]
    return "".join(",".join(f'"{text}"' for text in row) + "\r\n" for row in rows)


@pytest.mark.parametrize("maximum", ["1,000", "1.000", "1 000", "1,000.00", "1.000,00", "1000"])
def test_blackboard_has_thousands_exact_names_and_quotes(maximum):
    book = blackboard("Lab [BONUS] [Total Pts: 5 Score] |2", f"Lab [Total Pts: {maximum} Score] |1")
    filled = fill(book, work(7.5, "s-01", "s-01", "blackboard"), column="Lab", out_of=1000)
    assert filled.content.decode() == book.removesuffix('""\r\n') + '"750"\r\n'


def test_points_as_they_are_may_not_exceed_the_column():
    with pytest.raises(InputError, match="but the maximum is 5"):
        fill(blackboard("Lab [Total Pts: 5 Score] |1"), work(7, "s-01"), out_of=10)


@pytest.mark.parametrize("word", ["Participant", "Teilnehmer/in"])
def test_moodles_blind_folders_go_by_their_numbers(word):
    works = [work(n, word.replace("/", ""), str(n), "moodle") for n in (1, 2)]
    assert column(fill(MOODLE.replace("Participant", word), *works)) == ["1", "2", ""]


@pytest.mark.parametrize("number", ["11", "anon_a1B2c"])
def test_canvas_takes_no_marks_while_they_are_anonymous(number):
    with pytest.raises(InputError, match="until its grades are posted"):
        fill(CANVAS.replace(",\n", ",N/A\n"), work(5, number, number, "canvas"))


def test_a_numbered_repository_is_its_students_unless_it_is_an_account_or_a_second():
    roster = "identifier,github_username\ns-01,octo\ns-02,cat\ns-03,cat-1"
    works = [work(n, name, name, "github") for n, name in enumerate(["octo-2", "cat", "cat-1"])]
    assert column(fill(CANVAS, *works, groups=roster)) == ["0", "1", "2"]
    with pytest.raises(InputError, match="octo and octo-2 look like two repositories"):
        fill(CANVAS, *works, work(9, "octo", "octo", "github"), groups=roster)
