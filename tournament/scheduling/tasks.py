"""A task on its way to a worker, and what the worker does with it."""

import io
import pickle
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from tournament.contracts.errors import InputError
from tournament.contracts.table import Table
from tournament.entrants.loading.in_memory import by_value
from tournament.provenance.fingerprint import SoftwareFingerprint
from tournament.records.entrant import Source
from tournament.records.failure import Failure, MachineFault
from tournament.records.results import EpisodeResults
from tournament.scheduling.referee import Task, referee

Call = tuple[str, Task | bytes, str]
"""The arguments of run_task."""
Answer = tuple[str, EpisodeResults | Failure | MachineFault | None]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes a scenario's table to a `shared` folder once, in place of into every task."""

    def __init__(self, file: io.BytesIO, table: Table | None, shared: Path | None) -> None:
        super().__init__(file)
        self._table, self._shared = table, shared

    def reducer_override(self, value: Any) -> Any:
        if not (self._table and self._shared and value is self._table.values):
            return super().reducer_override(value)
        path = self._shared / f"{self._table.digest}.npy"
        if not path.exists():
            path.touch(mode=0o600)
            np.save(path, value)
        return _mapped, (path,)


def _mapped(path: Path) -> Any:
    return np.asarray(np.load(path, mmap_mode="r"))


def pack(task: Task, shared: Path | None = None) -> bytes:
    """`shared` is a folder that the workers can read, if they are on this machine."""
    buffer = io.BytesIO()
    try:
        with by_value(task.scenario.code) if task.scenario.token else nullcontext():
            _Pickler(buffer, task.scenario.table, shared).dump(task)
    except (pickle.PicklingError, TypeError) as error:
        game = task.scenario.game
        raise InputError(f"{game!r} cannot be sent to a worker ({error}). Pass jobs=1.") from None
    sources: list[Source | None] = [*task.sources] or [None]
    fingerprints = [SoftwareFingerprint.of(task.scenario, each, task.sandbox) for each in sources]
    return pickle.dumps((fingerprints, buffer.getvalue()))


def run_task(key: str, task: Task | bytes, flag: str) -> Answer:
    """Gives None for a block that follows a failed one.

    `flag` names a file through which local workers hear of a failure at once.
    """
    if isinstance(task, bytes):
        fingerprints, packed = pickle.loads(task)
        for fingerprint in fingerprints:
            fingerprint.check()
        task = pickle.loads(packed)
    assert isinstance(task, Task)
    marker = Path(flag)
    if any(int(path.suffix[1:]) < task.block for path in marker.parent.glob(f"{marker.name}.*")):
        return key, None
    # The run removes that folder, even after joblib has killed this worker's whole family.
    scratch = marker.parent if marker.parent.is_dir() else None
    try:
        result = referee(replace(task, scratch=scratch))
    except MachineFault as fault:
        return key, MachineFault(str(fault))
    if isinstance(result, Failure) and scratch:
        marker.with_suffix(f".{task.block}").touch()
    return key, result
