"""The result store: a private folder with the secret seed and one SQLite file."""

import hashlib
import json
import os
import secrets
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import numpy as np

from tournament.contracts.errors import InputError
from tournament.records.failure import Failure
from tournament.records.limits import Limits
from tournament.records.results import EpisodeResults
from tournament.store.migration import RUNS_TABLE, migrate

FORMAT = 3
DATABASE = "results.sqlite"
_SCHEMA = (
    # Every value is compressed with zlib, whose checksum also reveals damage.
    "CREATE TABLE blocks (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE failures (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE files (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
    RUNS_TABLE.format(schema="main"),
)
_WAIT_SECONDS = 120
_GATHER_SECONDS = 0.5  # a commit waits for the disk, which can take longer than a small block


@dataclass(frozen=True)
class StoredRun:
    number: int
    """A later run has a higher one."""
    name: str
    finished: str


class Store:
    """A killed run loses its unfinished blocks, and at most half a second's finished ones."""

    def __init__(self, folder: Path, write: bool = True) -> None:
        """Without `write` the store must exist, and is neither locked nor changed."""
        self.folder = folder
        self._path = folder / DATABASE
        self._unsaved: list[tuple[str, bytes]] = []
        self._saved_at = -_GATHER_SECONDS
        if not write and not self._path.exists():
            raise self._empty()
        with self._explained():
            if write:
                self._prepare_folder()
            self._db = sqlite3.connect(self._path, timeout=_WAIT_SECONDS, isolation_level=None)
        try:
            self._check_format()
            with self.locked() if write else self._snapshot():
                self._bring_up_to_date(write)
                self.secret = self._read_secret(write)
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self._db):
            self._flush()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One transaction, during which other runs on this store wait."""
        self._flush()
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def blocks_kept(self) -> Iterator[None]:
        """For a run, which counts on blocks that no record of its own names yet."""
        with self._pruning_lock(_WAIT_SECONDS) as lock:
            with self._explained():
                lock.execute("BEGIN")
                lock.execute("SELECT * FROM sqlite_master").fetchall()  # which takes a shared lock
            yield

    @contextmanager
    def without_runs(self) -> Iterator[None]:
        with self._pruning_lock(0) as lock:
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                raise InputError(
                    f"{self.folder}: a run is using this store. Prune it when that has finished."
                ) from None
            yield

    def _pruning_lock(self, wait: float) -> closing[sqlite3.Connection]:
        """An empty database, whose locks work on every system and end with their process."""
        with self._explained():
            return closing(
                sqlite3.connect(f"{self._path}.lock", timeout=wait, isolation_level=None)
            )

    def save_block(self, key: str, played: EpisodeResults, limits: Limits) -> None:
        arrays = [*played.metrics.values(), *played.curves.values()]
        head = {
            "limits": asdict(limits),
            "metrics": {name: array.shape for name, array in played.metrics.items()},
            "curves": {name: array.shape for name, array in played.curves.items()},
            "read": played.read,
        }
        body = b"".join(array.astype("<f8").tobytes() for array in arrays)
        self._unsaved.append((key, json.dumps(head).encode() + b"\n" + body))
        if time.monotonic() - self._saved_at >= _GATHER_SECONDS:
            self._flush()

    def block(self, key: str, limits: Limits | None = None) -> EpisodeResults | None:
        """None if it is missing or damaged, or was played under looser limits than `limits`."""
        self._flush()
        if (value := self._get("blocks", key)) is None:
            return None
        line, _, body = value.partition(b"\n")
        head, numbers = json.loads(line), np.frombuffer(body, "<f8")
        if limits and not limits.allows(Limits(**head["limits"])):
            return None
        parts: dict[str, dict[str, Any]] = {"metrics": {}, "curves": {}}
        for part, arrays in parts.items():
            for name, shape in head[part].items():
                size = int(np.prod(shape))
                arrays[name], numbers = numbers[:size].reshape(shape), numbers[size:]
        return EpisodeResults(**parts, read=head.get("read", {}))

    def save_failure(self, key: str, failure: Failure) -> None:
        self._put("failures", key, json.dumps(asdict(failure)).encode())

    def has_failures(self) -> bool:
        with self._explained():
            return bool(self._db.execute("SELECT 1 FROM failures LIMIT 1").fetchall())

    def failure(self, key: str) -> Failure | None:
        value = self._get("failures", key)
        return None if value is None else Failure(**json.loads(value))

    def save_file(self, content: bytes) -> str:
        key = hashlib.sha256(content).hexdigest()
        if self._get("files", key) is None:
            self._put("files", key, content)
        return key

    def file(self, key: str) -> bytes | None:
        return self._get("files", key)

    def save_run(self, name: str, manifest: dict[str, Any]) -> None:
        """A repeat of an earlier run takes its place."""
        value = zlib.compress(json.dumps(manifest).encode(), 1)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with self._explained():
            self._db.execute("DELETE FROM runs WHERE name = ? AND value = ?", (name, value))
            self._db.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?)", (name, now, value))

    def runs(self) -> list[StoredRun]:
        """The oldest first."""
        with self._explained():
            rows = self._db.execute("SELECT number, name, finished FROM runs ORDER BY number")
            return [StoredRun(*row) for row in rows]

    def last_run(self, name: str | None) -> StoredRun:
        """Of that name or, given None, of any."""
        if not (runs := self.runs()):
            raise InputError(f"{self.folder}: no run has finished. Run `tournament run` first.")
        if not (named := [run for run in runs if name in (None, run.name)]):
            names = ", ".join(dict.fromkeys(run.name for run in runs))
            raise InputError(
                f"{self.folder} has no run called '{name}', only: {names}. Run `tournament run` "
                "with the same settings first, or name a run with --run."
            )
        return named[-1]

    def manifest(self, run: StoredRun) -> dict[str, Any]:
        if (manifest := self.manifest_if_whole(run)) is None:
            raise self.incomplete()
        return manifest

    def manifest_if_whole(self, run: StoredRun) -> dict[str, Any] | None:
        value = self._get("runs", run.number, "number")
        return None if value is None else dict(json.loads(value))

    def delete(self, runs: list[StoredRun], blocks: Iterable[str], files: Iterable[str]) -> None:
        with self._explained():
            self._db.executemany("DELETE FROM runs WHERE number = ?", [(r.number,) for r in runs])
            self._db.executemany("DELETE FROM blocks WHERE key = ?", zip(blocks, strict=True))
            self._db.executemany("DELETE FROM files WHERE key = ?", zip(files, strict=True))

    def shrink(self) -> None:
        """Give the room of what was deleted back to the disk."""
        with self._explained():
            self._db.execute("VACUUM")

    def incomplete(self) -> InputError:
        return InputError(
            f"{self._path}: part of the run is damaged. Repeat that `tournament run`, "
            "which plays only what is missing."
        )

    def _flush(self) -> None:
        if self._unsaved:
            blocks, self._unsaved = self._unsaved, []
            with self.locked():
                for key, value in blocks:
                    self._put("blocks", key, value)
            self._saved_at = time.monotonic()

    def _put(self, table: str, key: str, value: bytes) -> None:
        with self._explained():
            row = key, zlib.compress(value, 1)
            self._db.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", row)

    def _get(self, table: str, key: str | int, column: str = "key") -> bytes | None:
        query = f"SELECT value FROM {table} WHERE {column} = ?"
        with self._explained():
            rows = self._db.execute(query, (key,)).fetchall()
        try:
            return zlib.decompress(rows[0][0]) if rows else None
        except (zlib.error, TypeError):
            return None

    def _prepare_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._path.exists():
            return
        ours = (DATABASE, "seed", ".gitignore")
        if not all(path.name.startswith(ours) for path in self.folder.iterdir()):
            raise InputError(f"{self.folder}: it holds other files. Give the store its own folder.")
        self.folder.chmod(0o700)
        (self.folder / ".gitignore").write_text("*\n")
        self._path.touch(mode=0o600)

    def _check_format(self) -> int:
        with self._explained():
            version: int = self._db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise InputError(
                f"{self._path} was written by a newer version (format {version}; this one reads "
                f"up to {FORMAT}). Upgrade bandit-tournament, or pass another --store."
            )
        return version

    def _bring_up_to_date(self, write: bool) -> None:
        """Within one transaction, so that a kill leaves either format whole."""
        version = self._check_format()
        if version == 0 and not write:
            raise self._empty()
        if version == 0:
            for statement in _SCHEMA:
                self._db.execute(statement)
        elif version < FORMAT:
            migrate(self._db, "main" if write else "temp", version)
        if write and version < FORMAT:
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _snapshot(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("PRAGMA temp_store = MEMORY")
            self._db.execute("BEGIN")
            yield

    def _empty(self) -> InputError:
        return InputError(f"{self.folder}: there are no results here. Run `tournament run` first.")

    def _read_secret(self, write: bool) -> int:
        """In a file of its own, so that it outlives a damaged database."""
        path = self.folder / "seed"
        if not path.exists() and not write:
            raise InputError(
                f"{path} is missing. Restore it from a backup, or repeat `tournament run` to get "
                "a new secret seed, with new draws and new pseudonyms."
            )
        if not path.exists():
            draft = path.with_suffix(".new")
            draft.touch(mode=0o600)
            with draft.open("w") as file:
                file.write(f"{secrets.randbits(128):039d}\n")
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        digits = path.read_bytes().strip()
        if not (digits.isdigit() and len(digits) == 39):
            raise InputError(
                f"{path} is damaged. Restore it from a backup, or delete it to get a new secret "
                "seed, with new draws and new pseudonyms."
            )
        return int(digits)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.folder}: cannot be used ({error.strerror}).") from None
        except sqlite3.DatabaseError as error:
            kind = getattr(error, "sqlite_errorname", "")
            if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                fault = f"cannot be written ({error}). Free some disk space and run again"
            elif kind.startswith(("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
                fault = f"cannot be used ({error}). Check its owner and other runs, and run again"
            else:
                raise InputError(
                    f"{self._path} is damaged ({error}). Move that one file away and run again: "
                    "the seed is kept beside it, so the same results are played anew."
                ) from None
            raise InputError(f"{self._path} {fault}; finished blocks are kept.") from None
