"""A scenario's own data: what `arms = { file = ... }` held when it was read."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats


class Table:
    """Checked rows of finite numbers. A layer finds it in place of the path, as `arms["file"]`.

    Two tables are equal if they hold the same, however and wherever their files were saved.
    """

    def __init__(
        self, columns: Sequence[str], values: Floats, names: Mapping[str, Sequence[str]]
    ) -> None:
        self.columns = list(columns)
        self.values: Floats = np.ascontiguousarray(values, "<f8")
        """(rows, columns)"""
        self.names = {column: list(found) for column, found in names.items()}
        """For a column of names, the different ones in order. Its values are places among them."""

    def column(self, name: str) -> Floats:
        """The values of the column with this name."""
        return self.values[:, self.columns.index(name)]

    def to_bytes(self) -> bytes:
        """Part of the store's format."""
        return json.dumps([self.columns, self.names]).encode() + b"\n" + self.values.tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Table":
        """Read what `to_bytes` wrote."""
        head, _, body = content.partition(b"\n")
        columns, names = json.loads(head)
        return cls(columns, np.frombuffer(body, "<f8").reshape(-1, len(columns)), names)

    @cached_property
    def digest(self) -> str:
        """A hash of the contents, by which tables are compared."""
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<table {self.digest}>"  # which stands for it in a scenario's identity

    def __deepcopy__(self, memo: object) -> "Table":
        return self


def file_in(keys: object) -> Any:
    """What a scenario's keys give as `arms.file`: a path, a DataFrame, a Table, or None."""
    arms = keys.get("arms") if isinstance(keys, Mapping) else None
    return arms.get("file") if isinstance(arms, Mapping) else None


def with_file(keys: Mapping[str, Any], file: object) -> dict[str, Any]:
    """The keys with another `arms.file` or, given None, as they are."""
    return dict(keys) if file is None else {**keys, "arms": {**keys["arms"], "file": file}}
