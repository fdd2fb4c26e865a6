"""Points that were given by hand, from a CSV file with the columns id, points and note."""

import re
from dataclasses import dataclass
from pathlib import Path

from tournament.catalog.documents import about
from tournament.catalog.marking import GradingRule
from tournament.classroom.csv_files import cell, cells, readings
from tournament.classroom.points import meanings, shown
from tournament.classroom.rules.verdicts import Verdict
from tournament.contracts.errors import InputError
from tournament.downloads.names import plain_id, squeezed

_NOTES = ("note", "notes", "comment", "comments")
_SWALLOWED_ROW = re.compile(r"[\r\n]([^\r\n]*[,;\t])?[^\r\n,;\t]+[,;\t]\d[\d.]*([,;\t\r\n]|$)")


@dataclass(frozen=True)
class HandMarks:
    """One rule's file."""

    path: Path
    verdicts: dict[str, Verdict]
    """By the id as it is written. A row whose points are blank has none."""


def read_hand_marks(number: int, rule: GradingRule, path: Path) -> HandMarks:
    with about(path):
        for table in readings(path):
            for start, row in enumerate(table.rows[:50]):
                if {"id", "points"} <= set(map(squeezed, cells(row))):
                    rows = table.rows[start + 1 :]
                    return HandMarks(path, _verdicts(number, rule, row, rows, table.delimiter))
        raise InputError("it needs the headings id and points, and then one row for each student.")


def _verdicts(
    number: int, rule: GradingRule, header: list[str], rows: list[list[str]], delimiter: str
) -> dict[str, Verdict]:
    headings = list(map(squeezed, cells(header)))
    if twice := [name for name in ("id", "points") if headings.count(name) > 1]:
        raise InputError(f"two columns are called {twice[0]}. Rename one.")
    note_at = next((headings.index(name) for name in _NOTES if name in headings), None)
    columns = headings.index("id"), headings.index("points"), note_at
    found: dict[str, tuple[str, Verdict]] = {}
    for row in rows:
        who, points, note = (cell(row, column) for column in columns)
        if any(map(_SWALLOWED_ROW.search, cells(row))):
            raise InputError(
                f"a cell in the row of {who} seems to hold the rows below it. Close its double "
                "quote, or write it on one line."
            )
        if cells(row) == cells(header) or not points:
            continue
        if not who:
            raise InputError(f"a row has {points} points but no id. Give it one, or remove it.")
        with about(f"the row of {who}"):
            _require_whole(cells(row), headings, note, delimiter)
            verdict = Verdict(number, rule, _points(points, rule), note=note.replace("\xa0", " "))
        if found.setdefault(plain_id(who), (who, verdict))[1] != verdict:
            raise InputError(f"{who} has two rows that differ. Keep one.")
    return dict(found.values())


def _require_whole(row: list[str], headings: list[str], note: str, delimiter: str) -> None:
    """An unquoted 3,5 would otherwise be 3 points, with a 5 in the next column."""
    after = headings.index("points") + 1
    stray = len(row) > len(headings) or cell(headings, after) in ("", *_NOTES)
    is_split = delimiter == "," and stray and cell(row, after).isdecimal()
    if is_split or any(row[len(headings) :]):
        raise InputError(
            "a comma seems to have split a cell. Write points as 3.5, and put a note that holds "
            "commas in double quotes."
        )
    if "\ufffd" in note:
        raise InputError("its note is not in UTF-8. In Excel, save the file as 'CSV UTF-8'.")


def _points(text: str, rule: GradingRule) -> float:
    """Of 2,125's two meanings, only one fits a rule of 4 points."""
    values = sorted(set(meanings(text).values()))
    if not values or values[0] < 0:
        raise InputError(f"points must be a number from 0 to {shown(rule.points)}, not '{text}'.")
    if len(values) > 1 and values[1] <= rule.points:
        raise InputError(
            f"{text} may be {values[0]:g} or {values[1]:g}. Write it with at most two decimals, "
            "and without a mark for thousands."
        )
    return values[0]
