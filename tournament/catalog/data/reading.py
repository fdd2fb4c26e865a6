"""Read a CSV file or a DataFrame as a Table, or say which row or column is in the way."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from packaging.version import Version

from tournament.catalog.data.columns import name_in, names_of, number_in, numbers_of, refuse_ids
from tournament.catalog.documents import about, typed
from tournament.contracts.errors import InputError, unknown
from tournament.contracts.table import Table

MAX_BYTES = 10**9
MAX_ROWS = 10**7
MAX_CELLS = 5 * 10**7
_NAME_KEYS, _COLUMN_KEYS = ("arm", "label"), ("arm", "reward", "label")
_EXACT = Version("3.1")
"""The first pandas that reads every number to its last digit unasked."""
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+")
"""Also what pandas and R's readr call a column that had no name in their file."""
_CELL = rb'[;\r\n][ "]*-?(%b)[ "]*(?![^;\r\n])'
_GROUPED = rb"[1-9]\d{0,2}[.,]\d{3}(?![\deE])"


def read_table(file: object, arms: Mapping[str, Any]) -> Table:
    """`arms` says which column holds names and, for a log, that only two columns count."""
    named = {key: typed(f"arms: {key}", arms[key], str) for key in _COLUMN_KEYS if key in arms}
    named = {key: name_in(column) for key, column in named.items()}
    of_names = [named[key] for key in _NAME_KEYS if key in named]
    if isinstance(file, pd.DataFrame):
        with about("the DataFrame"):
            _require_size(*file.shape)
            headings = _spelled_as(list(map(name_in, file.columns)), named.values())
            return _table(file.set_axis(headings, axis=1), named, of_names)
    if not isinstance(file, str | PathLike):
        raise InputError(f"arms: file must be a path or a DataFrame, not {type(file).__name__}.")
    with about(file):
        frame, decimal = _parsed(Path(file), named, of_names, "order" in arms)
        return _table(frame, named, of_names, decimal)


def _parsed(
    path: Path, named: dict[str, str], of_names: list[str], ordered: bool
) -> tuple[pd.DataFrame, str]:
    """The cells and the decimal mark. The index counts the rows as a spreadsheet does."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError("the file is larger than the limit of 1 GB.")
        content = path.read_bytes()
        if b"\0" in content:
            raise UnicodeError
        first = re.split(rb"[\r\n]", content[: 1 << 20], maxsplit=1)[0].decode("utf-8-sig")
        separator = max(",;\t", key=re.sub('"[^"]*"', "", first).count)
        headings = _spelled_as(_headings(first, separator), named.values())
        _require_size(content.count(b"\n", 0, -1), len(headings))
        decimal = _decimal_mark(content) if separator == ";" else "."
        frame = _cells(content, separator, decimal, headings, of_names)
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror}).") from None
    except UnicodeError:
        raise InputError("this is not CSV in UTF-8. In Excel, save it as 'CSV UTF-8'.") from None
    except pd.errors.ParserError as error:
        _refuse_shape(str(error).rpartition("error: ")[2].strip())
    except pd.errors.ParserWarning:
        _refuse_shape("Row 2 has more cells than row 1")
    frame.columns, frame.index = pd.Index(headings), frame.index + 2
    empty = frame.isna().to_numpy()
    filled: Any = ~empty.all(axis=1)
    if ordered:  # an empty row among the others would shift the rounds
        filled[: len(filled) - filled[::-1].argmax() if filled.any() else 0] = True
    kept: pd.DataFrame = frame.loc[filled, (frame.columns != "") | ~empty.all(axis=0)]
    return kept, decimal


def _decimal_mark(content: bytes) -> str:
    """Between semicolons it is a point or a comma, and the other one may group the thousands."""
    for mark in ".,":
        fraction = rb"(?!%b)\d*[%b]\d+(?:[eE][-+]?\d+)?" % (_GROUPED, mark.encode())
        if mark.encode() in content and re.search(_CELL % fraction, content):
            return mark
    if either := re.search(_CELL % _GROUPED, content):
        row = len(content[: either.end()].splitlines())
        raise InputError(
            f"row {row} has '{either[1].decode()}', which may be a fraction or thousands. Save the "
            "file with no separator of thousands or, for fractions, with four decimals."
        )
    return "."


def _cells(
    content: bytes, separator: str, decimal: str, headings: list[str], of_names: list[str]
) -> pd.DataFrame:
    exact: Any = {"float_precision": "round_trip"} if Version(pd.__version__) < _EXACT else {}
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            decimal=decimal,
            header=None,
            names=range(len(headings)),
            index_col=False,
            skiprows=1,
            dtype={i: str for i, name in enumerate(headings) if name in of_names},
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            **exact,
        )
    return frame


def _headings(line: str, separator: str) -> list[str]:
    if not line.strip():
        raise InputError("the first row is empty, but must name the columns.")
    row = pd.read_csv(
        io.StringIO(line),
        sep=separator,
        header=None,
        dtype=str,
        na_filter=False,
        skipinitialspace=True,
    )
    headings = list(map(name_in, row.iloc[0]))
    counted = [[str(i + first) for i in range(len(headings))] for first in (0, 1)]
    numbers = not np.isnan([number_in(h.replace(",", "."), ".") for h in headings if h]).any()
    if numbers and '"' not in line and not (len(headings) > 2 and headings in counted):
        raise InputError(
            "the first row holds numbers, but must name the columns. Add a row of names or, if "
            'these are the names, put them in "quotes".'
        )
    return headings


def _refuse_shape(detail: str) -> NoReturn:
    raise InputError(
        f"this is not one table under a row of column names. {detail}. Remove any title or "
        "notes, and write decimals with a point."
    ) from None


def _require_size(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS or n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"it has {n_rows:,} rows of {n_columns:,} columns; the limits are {MAX_ROWS:,} rows "
            f"and {MAX_CELLS:,} cells. Take a sample of the rows, or leave out some columns."
        )


def _spelled_as(headings: list[str], wanted: Iterable[str]) -> list[str]:
    """A heading answers to a key in any letter case, unless another has the key's very spelling."""
    spellings = {name.casefold(): name for name in wanted if name not in headings}
    return [spellings.get(heading.casefold(), heading) for heading in headings]


def _table(
    frame: pd.DataFrame, named: dict[str, str], of_names: list[str], decimal: str = "."
) -> Table:
    columns = list(frame.columns)
    for key, column in named.items():
        if column not in columns:
            raise InputError(
                f"{key}: {unknown('column', column, filter(None, columns))} The first row must "
                "name the columns."
            )
    is_log = "arm" in named or "reward" in named
    used = list(dict.fromkeys(named.values())) if is_log else columns
    for column in filter(_UNNAMED.fullmatch, used):
        raise InputError(
            f"column {columns.index(column) + 1} has no name in the first row. Remove any title "
            "above the names, and any column that numbers the rows. Save with index=False in "
            "pandas, or row.names = FALSE in R."
        )
    counts = Counter(columns)
    if twice := [column for column in used if counts[column] > 1]:
        raise InputError(f"two columns are called '{twice[0]}'. Rename one.")
    if frame.empty:
        raise InputError("it has no rows. Give each arm at least one.")
    values, names = np.empty((len(frame), len(used))), {}
    for place, column in enumerate(used):
        if column in of_names:
            values[:, place], names[column] = names_of(frame[column], is_log)
        else:
            values[:, place] = numbers_of(frame[column], decimal)
            if not is_log:
                refuse_ids(column, values[:, place])
    return Table(used, values, names)
