"""Read a CSV file or a DataFrame as a Table, or say which row or column is in the way."""

import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from packaging.version import Version

from tournament.catalog.documents import about, typed
from tournament.contracts.arrays import Floats
from tournament.contracts.errors import InputError, unknown
from tournament.contracts.table import Table

MAX_BYTES = 10**9
MAX_ROWS = 10**7
MAX_CELLS = 5 * 10**7
_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})
_NAME_KEYS, _COLUMN_KEYS = ("arm", "label"), ("arm", "reward", "label")
_EXACT = Version("3.1")
"""The first pandas that reads every number to its last digit unasked."""
_COUNTER_ROWS = 10
"""With fewer, 1, 2, 3 may well be rewards."""


def read_table(file: object, arms: Mapping[str, Any]) -> Table:
    """`arms` says which column holds names and, for a log, that only two columns count."""
    named = {key: typed(f"arms: {key}", arms[key], str) for key in _COLUMN_KEYS if key in arms}
    named = {key: _name(column) for key, column in named.items()}
    of_names = [named[key] for key in _NAME_KEYS if key in named]
    if isinstance(file, pd.DataFrame):
        with about("the DataFrame"):
            _require_size(*file.shape)
            headings = _spelled_as(list(map(_name, file.columns)), named.values())
            return _table(file.set_axis(headings, axis=1), named, of_names)
    if not isinstance(file, str | PathLike):
        raise InputError(f"arms: file must be a path or a DataFrame, not {type(file).__name__}.")
    with about(file):
        return _table(_parsed(Path(file), named, of_names, "order" in arms), named, of_names)


def _parsed(path: Path, named: dict[str, str], of_names: list[str], ordered: bool) -> pd.DataFrame:
    """The index counts the rows as a spreadsheet does."""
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
        frame = _cells(content, separator, headings, of_names)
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
    return kept


def _cells(
    content: bytes, separator: str, headings: list[str], of_names: list[str]
) -> pd.DataFrame:
    exact: Any = {"float_precision": "round_trip"} if Version(pd.__version__) < _EXACT else {}
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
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
    headings = list(map(_name, row.iloc[0]))
    counted = [[str(i + first) for i in range(len(headings))] for first in (0, 1)]
    numbers = pd.to_numeric(pd.Series([h for h in headings if h]), errors="coerce").notna().all()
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


def _name(cell: object) -> str:
    """Less the apostrophe that keeps a spreadsheet from running it as a formula."""
    text = " ".join(unicodedata.normalize("NFC", str(cell)).split())
    return re.sub(r"^'+(?=[=+\-@])", "", text)


def _spelled_as(headings: list[str], wanted: Iterable[str]) -> list[str]:
    """A heading answers to a key in any letter case, unless another has the key's very spelling."""
    spellings = {name.casefold(): name for name in wanted if name not in headings}
    return [spellings.get(heading.casefold(), heading) for heading in headings]


def _table(frame: pd.DataFrame, named: dict[str, str], of_names: list[str]) -> Table:
    columns = list(frame.columns)
    for key, column in named.items():
        if column not in columns:
            raise InputError(
                f"{key}: {unknown('column', column, filter(None, columns))} The first row must "
                "name the columns."
            )
    is_log = "arm" in named or "reward" in named
    used = list(dict.fromkeys(named.values())) if is_log else columns
    if "" in used:
        raise InputError(
            f"column {columns.index('') + 1} has no name in the first row. Remove any title above "
            "the names, and any column that numbers the rows. In pandas, save with index=False."
        )
    counts = Counter(columns)
    if twice := [column for column in used if counts[column] > 1]:
        raise InputError(f"two columns are called '{twice[0]}'. Rename one.")
    if frame.empty:
        raise InputError("it has no rows. Give each arm at least one.")
    values, names = np.empty((len(frame), len(used))), {}
    for place, column in enumerate(used):
        if column in of_names:
            values[:, place], names[column] = _names(frame[column], is_log)
        else:
            values[:, place] = _numbers(frame[column], is_log)
    return Table(used, values, names)


def _names(cells: "pd.Series[Any]", is_log: bool) -> tuple[Floats, list[str]]:
    places, found = cells.factorize()
    texts = np.array([*map(_name, found), ""], object)  # a missing cell's place is -1
    missing = np.array([text.lower() in _MISSING for text in texts])[places]
    if missing.any():
        _refuse_cell(cells, int(missing.argmax()))
    if is_log and isinstance(cells.dtype, pd.CategoricalDtype):
        for idle in cells.cat.categories.difference(pd.Index(list(found)))[:1]:
            raise InputError(
                f"the arm '{idle}' has no rows. Add some, or call .cat.remove_unused_categories()."
            )
    names, order = np.unique(texts[:-1], return_inverse=True)
    return order[places].astype(np.float64), names.tolist()


def _numbers(cells: "pd.Series[Any]", is_log: bool) -> Floats:
    if cells.isna().all():
        raise InputError(f"the column '{cells.name}' has no rows with a value. Fill or remove it.")
    numbers: Floats
    if cells.dtype.kind in "biuf":
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
    else:
        places, found = cells.factorize()
        numbers = np.array([*map(_number, found), np.nan])[places]
    if not (finite := np.isfinite(numbers)).all():
        _refuse_cell(cells, int(finite.argmin()))
    counts_up = len(numbers) >= _COUNTER_ROWS and (np.diff(numbers) == 1).all()
    if counts_up and not is_log:
        raise InputError(
            f"the column '{cells.name}' only counts the rows, but would be taken for an arm or a "
            "feature. Remove it."
        )
    return numbers + 0.0  # so that -0 is 0


def _number(cell: object) -> float:
    text = str(cell).strip().lower()
    try:
        return float({"true": "1", "false": "0"}.get(text, text).replace("_", "?"))
    except ValueError:
        return np.nan


def _refuse_cell(cells: "pd.Series[Any]", place: int) -> NoReturn:
    where, cell = f"row {cells.index[place]}", cells.iloc[place]
    if cells.isna().iloc[place] or _name(cell).lower() in _MISSING:
        raise InputError(
            f"{where} has no value in the column '{cells.name}'. Fill it in, or remove the row."
        )
    raise InputError(
        f"{where} has '{_name(cell)[:40]}' in the column '{cells.name}', which must hold plain "
        "numbers such as 1234.5. Write that cell as one, or encode or remove the column."
    )
