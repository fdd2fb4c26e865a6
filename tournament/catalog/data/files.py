"""Find the file that a scenario's `arms` names, and write its table out again."""

import csv
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tournament.catalog.data.reading import read_table
from tournament.catalog.documents import as_written, read_toml
from tournament.catalog.opponents import opponent_paths, with_opponents_in
from tournament.contracts.errors import InputError
from tournament.contracts.scenario import Scenario
from tournament.contracts.table import Table, file_in, with_file
from tournament.report.dataframes import as_text


def located(keys: Any, folder: Path) -> Any:
    """A scenario whose files, if it names any, are relative to `folder`."""
    keys = with_opponents_in(keys, folder)
    file = file_in(keys)
    return with_file(keys, folder / file) if isinstance(file, str | PathLike) else keys


def keys_in(path: Path) -> dict[str, Any]:
    return dict(located(read_toml(path), path.parent))


def data_paths(choice: object) -> list[Path]:
    """The files that a scenario names, which are as secret as the scenario."""
    keys = choice.keys if isinstance(choice, Scenario) else choice
    if isinstance(choice, Path):
        with suppress(InputError):  # said when the scenario is played
            keys = keys_in(choice)
    table = [Path(file)] if isinstance(file := file_in(keys), str | PathLike) else []
    return table + opponent_paths(keys)


def loaded(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys as they would come from a file, with a Table in place of a path or a DataFrame."""
    if (file := file_in(keys)) is None:
        return dict(as_written(keys))
    plain = as_written(with_file(keys, ""))
    return with_file(plain, file if isinstance(file, Table) else read_table(file, plain["arms"]))


def by_name(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys for a settings file that lies beside its tables' `as_csv`, under their `name_of`."""
    return with_file(keys, (table := file_in(keys)) and name_of(table))


def name_of(table: Table) -> str:
    return f"data/{table.digest}.csv"


def as_csv(table: Table) -> bytes:
    """It reads as the same table."""
    frame = pd.DataFrame(table.values, columns=table.columns)
    for column, names in table.names.items():
        frame[column] = np.array(list(map(as_text, names)), object)[
            table.column(column).astype(int)
        ]
    headings = [str(as_text(column)) for column in table.columns]
    text = frame.to_csv(
        index=False, header=headings, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
    )
    return text.encode()
