"""Points given by hand reach the right student's total, and nothing doubtful does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import write
from tournament import InputError
from tournament.catalog.marking import Adjustment, GradingRule
from tournament.classroom.gradebooks.formats import read_sheet
from tournament.classroom.marks import Mark, Scheme
from tournament.classroom.people.groups import Member
from tournament.classroom.people.roster import Roster
from tournament.classroom.points import meanings
from tournament.classroom.rules.assessments import Assessment
from tournament.classroom.rules.by_hand import read_hand_marks
from tournament.classroom.rules.verdicts import Verdict
from tournament.downloads.students import Student

BOOK = "Student,ID,SIS Login ID,HW (1)\nStudent 01,11,s-01,\nStudent 02,12,s-02,\nStudent 03,13,,\n"


def marks(text, students=None, groups=None, played=6, **scheme):
    """By id, with 6 points from play and 4 for a report. The third student hands nothing in."""
    path = write("report.csv", text.encode())
    report = read_hand_marks(2, GradingRule(4, from_=path), path)
    verdicts = [Verdict(1, GradingRule(6, at_least=0), played)]
    names = ["Red"] if groups else ["11", "12"]
    works = [Assessment(name, Student(name), [], verdicts) for name in names]
    lines = read_sheet(write("book.csv", BOOK)).lines
    people = Roster(lines, groups or {}, students or {}, [report]).people(works)
    return {person.line.id: Mark(person, Scheme(10, **scheme)).points for person in people}


@pytest.mark.parametrize(
    "text",
    [
        "id,points\n11,3.5\n12,0",
        'id;points;note\n11;3,5;2\n12;0;"Two lines,\nof which 1 is short"',
        "id\tpoints\n11\t3.5E+00\n12\t0",
        "\ufeffReports;;\r\n\r\n Note ;Points;ID\r\nGood;3,5;11.0\r\n;0,00;012\r\n;;13\r\n;;\r\n",
        'name,id,points,note\nx,S-01,"3,500","Good, really"\ny,Student 02,0,\nz,gone,0,',
    ],
)
def test_a_file_as_people_save_it_joins_the_total(text):
    assert marks(text) == {"11": 9.5, "12": 6}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("11,3", "no points for Student 02"),
        ("11,3\n12,", "no points for Student 02"),
        ("11,3\n12,35", "Student 02 .12. has 35 in report.csv, but the maximum is 4"),
        ("11,3\n12,-1", "from 0 to 4, not '-1'"),
        ("11,3\n12,3/4", "from 0 to 4, not '3/4'"),
        ("11,3\n12,3,5", "a comma seems to have split"),
        ('11,3\n12,3,"Good\n13,4,Fine', "seems to hold the rows below it"),
        ("11,3\n12,3\n11,2", "11 has two rows"),
        ("11,3\n12,3\ns-01,2", "two rows"),
        ("11,3\n12,3\n99,2", "unknown student '99'"),
        ("11,3\n12,3\n,2", "no id"),
    ],
)
def test_a_doubtful_file_stops_the_marking(rows, words):
    with pytest.raises(InputError, match=words):
        marks(f"id,points,note\n{rows}")


@pytest.mark.parametrize("text", ["id,points,\n11,3,5", "id,points,by,note\n11,3,5,AB,"])
def test_a_decimal_comma_is_not_lost_in_a_column_that_is_ignored(text):
    with pytest.raises(InputError, match="a comma seems to have split"):
        marks(f"{text}\n12,0")


def test_a_members_row_wins_and_a_report_without_code_counts():
    groups = {"Red": [Member("11", ("11",)), Member("12", ("12",))]}
    assert marks("id,points\nRed,4\n12,1\n13,2", groups=groups) == {"11": 10, "12": 7, "13": 2}


def test_a_penalty_for_one_student_and_a_bonus():
    students = {"11": Adjustment(late_penalty=0.4), "12": Adjustment(bonus=True)}
    assert marks("id,points\n11,4\n12,6", students, late_penalty=0.1) == {"11": 6, "12": 12}
    with pytest.raises(InputError, match=r"850 as a mark, but the maximum is 100\. .*bonus = true"):
        marks("id,points\n11,4\n12,4", {"11": Adjustment(points=850)}, out_of=100)


def test_a_mark_is_rounded_once_and_a_half_goes_up():
    assert marks("id,points\n11,0\n12,1", played=1 / 3, out_of=1000) == {"11": 33.33, "12": 133.33}
    assert marks("id,points\n11,0\n12,1", played=1.005) == {"11": 1.01, "12": 2.01}


@given(st.integers(0, 10**9), st.sampled_from([",.", ".,", " ,", "'."]), st.booleans())
def test_a_number_with_two_decimals_has_one_meaning(hundredths, style, grouped):
    text = f"{hundredths / 100:{',' * grouped}.2f}".translate(str.maketrans(",.", style))
    assert set(meanings(text).values()) == {hundredths / 100}
