"""Turn one column's cells into names or numbers, or say which cell is in the way."""

import re
import unicodedata
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from tournament.contracts.arrays import Floats
from tournament.contracts.errors import InputError

_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})
_ID_ROWS = 10
"""With fewer, 1, 2, 3 may well be rewards."""
_ID_HEADING = re.compile(r"(?i:index|(.*[ _.])?id)|.*[a-z]I[dD]")
_TIME_HEADING = re.compile(r"(?i:(.*[ _.])?(t|date|(date)?time(stamp)?|day|week|month|year|round))")
_EXPECTED_REPEATS = 14
"""Independent draws that should hold so many equal pairs hold none once in a million times."""


def name_in(cell: object) -> str:
    """Less the apostrophe that keeps a spreadsheet from running it as a formula."""
    text = " ".join(unicodedata.normalize("NFC", str(cell)).split())
    return re.sub(r"^'+(?=[=+\-@])", "", text)


def number_in(cell: object, decimal: str) -> float:
    """NaN if there is none."""
    text = str(cell).strip().lower()
    if decimal != "." and "." in text:
        return np.nan
    text = {"true": "1", "false": "0"}.get(text, text)
    try:
        return float(text.replace("_", "?").replace(decimal, "."))
    except ValueError:
        return np.nan


def names_of(cells: "pd.Series[Any]", is_log: bool) -> tuple[Floats, list[str]]:
    """Each cell's place among the different names, and those in order."""
    places, found = _different(cells)
    texts = np.array([*map(name_in, found), ""], object)  # a missing cell's place is -1
    missing = np.array([text.lower() in _MISSING for text in texts])[places]
    if missing.any():
        _refuse_gap(cells, int(missing.argmax()))
    if is_log and isinstance(cells.dtype, pd.CategoricalDtype):
        for idle in cells.cat.categories.difference(pd.Index(list(found)))[:1]:
            raise InputError(
                f"the arm '{idle}' has no rows. Add some, or call .cat.remove_unused_categories()."
            )
    spellings: dict[str, str] = {}
    for place, text in enumerate(texts[:-1]):
        plain = re.sub(r"\.0*$", "", unicodedata.normalize("NFKC", text).casefold())
        if (first := spellings.setdefault(plain, text)) != text:
            raise InputError(
                f"row {cells.index[int((places == place).argmax())]} has '{text}' in the column "
                f"'{cells.name}', and an earlier row has '{first}'. Spell them alike if they are "
                "one arm, or else rename one."
            )
    names, order = np.unique(texts[:-1], return_inverse=True)
    return order[places].astype(np.float64), names.tolist()


def numbers_of(cells: "pd.Series[Any]", decimal: str) -> Floats:
    if cells.isna().all():
        raise InputError(f"the column '{cells.name}' has no rows with a value. Fill or remove it.")
    numbers: Floats
    if cells.dtype.kind in "biuf":
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
    else:
        places, found = _different(cells)
        numbers = np.array([*(number_in(cell, decimal) for cell in found), np.nan])[places]
    if not (finite := np.isfinite(numbers)).all():
        text = name_in(cells.iloc[place := int(finite.argmin())])
        if cells.isna().iloc[place] or text.lower() in _MISSING:
            _refuse_gap(cells, place)
        raise InputError(
            f"row {cells.index[place]} has '{text[:40]}' in the column '{cells.name}', which must "
            f"hold plain numbers such as 1234{decimal}5. Write that cell as one, or encode or "
            "remove the column."
        )
    return numbers + 0.0  # so that -0 is 0


def refuse_ids(heading: str, numbers: Floats) -> None:
    """As an arm, an id would be the best. As a feature, it tells the labels of a sorted file."""
    if len(numbers) < _ID_ROWS:
        return
    is_whole, rename = (numbers == numbers.round()).all(), "rename it"
    if is_whole and _ID_HEADING.fullmatch(heading):
        sign, remedy = "the name of an id", rename
    elif _TIME_HEADING.fullmatch(heading) and _is_in_order(numbers):
        sign, remedy = "the name and the order of a date", rename
    elif is_whole and _never_repeats_by_design(numbers):
        sign = "another whole number in every row, like an id or a date"
        remedy = "give it in a larger unit, so that it has decimals"
    else:
        return
    raise InputError(
        f"the column '{heading}' has {sign}, but would be taken for an arm or a feature. Remove it "
        f"or, if it is one, {remedy}."
    )


def _is_in_order(numbers: Floats) -> bool:
    steps = np.diff(numbers)
    return bool((steps > 0).any() != (steps < 0).any())


def _never_repeats_by_design(numbers: Floats) -> bool:
    """They all differ, and are in order or too close together for chance."""
    rising, n_rows = np.sort(numbers), len(numbers)
    span = float(rising[-1]) - float(rising[0]) + 1
    too_close = span == n_rows or n_rows * (n_rows - 1) / 2 / span > _EXPECTED_REPEATS
    return bool((rising[1:] > rising[:-1]).all()) and (too_close or _is_in_order(numbers))


def _different(cells: "pd.Series[Any]") -> tuple[Any, Any]:
    try:
        return cells.factorize()
    except TypeError:
        raise InputError(
            f"the column '{cells.name}' has several values in a cell, such as a list. Give each "
            "value a column of its own."
        ) from None


def _refuse_gap(cells: "pd.Series[Any]", place: int) -> NoReturn:
    if isinstance(cell := cells.iloc[place], str) and cell.strip():
        raise InputError(
            f"row {cells.index[place]} has '{cell.strip()}' in the column '{cells.name}', which "
            "stands for no value. Fill it in, remove the row or, if it is a name, spell it out."
        )
    raise InputError(
        f"row {cells.index[place]} has no value in the column '{cells.name}'. Fill it in, or "
        "remove the row."
    )
