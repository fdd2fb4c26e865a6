"""Read a CSV file so that it can be written back with nothing changed but the cells that we set."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tournament.contracts.errors import InputError
from tournament.report import dataframes

MAX_BYTES = 50 << 20


@dataclass(frozen=True)
class Table:
    rows: list[list[str]]
    """Bytes that are not UTF-8 pass through as they are; `cell` shows them as �."""
    delimiter: str
    line_end: str
    start: bytes

    def content(self, quote_all: bool = False) -> bytes:
        buffer = io.StringIO()
        writer = csv.writer(
            buffer,
            delimiter=self.delimiter,
            lineterminator=self.line_end,
            quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL,
        )
        writer.writerows(self.rows)
        return self.start + buffer.getvalue().encode("utf-8", "surrogateescape")


def spreadsheet(rows: list[dict[str, Any]], columns: list[str] | None = None) -> bytes:
    """A file of our own. It has a byte-order mark, without which Excel garbles accented names."""
    return codecs.BOM_UTF8 + dataframes.to_csv(pd.DataFrame(rows, columns=columns))


def readings(path: Path) -> Iterator[Table]:
    """The file as read with each delimiter in turn. Its headings show which is right."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError("the file is larger than the limit of 50 MB.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror}).") from None
    text = content.decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise InputError("this is not a CSV file in UTF-8. In Excel, save it as 'CSV UTF-8'.")
    ending = re.search(r"\r\n?|\n", text)
    start = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    csv.field_size_limit(MAX_BYTES)  # Moodle puts a student's online text in one cell
    for delimiter in ",;\t":
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        yield Table(rows, delimiter, ending[0] if ending else "\n", start)


def cell(row: list[str], column: int | None) -> str:
    """Empty where there is no such column."""
    text = row[column] if column is not None and column < len(row) else ""
    return text.encode(errors="surrogateescape").decode(errors="replace").strip()


def cells(row: list[str]) -> list[str]:
    return [cell(row, column) for column in range(len(row))]


def put(row: list[str], column: int, text: str) -> None:
    row.extend([""] * (column + 1 - len(row)))
    row[column] = text
