"""The result store: a private folder with the secret seed and one SQLite file."""

import hashlib
import json
import os
import secrets
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np

from tournament.contracts.errors import InputError
from tournament.records.failure import Failure
from tournament.records.limits import Limits
from tournament.records.results import EpisodeResults

FORMAT = 1
DATABASE = "results.sqlite"
_SCHEMA = (
    # Every value is compressed with zlib, whose checksum also reveals damage.
    "CREATE TABLE blocks (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE failures (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE files (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE runs (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
)
_WAIT_SECONDS = 120


class Store:
    """Every write is its own transaction, so a killed run loses only unfinished blocks."""

    def __init__(self, folder: Path, create: bool = True) -> None:
        self.folder = folder
        self._path = folder / DATABASE
        if not create and not self._path.exists():
            raise InputError(f"{folder}: there are no results here. Run `tournament run` first.")
        with self._explained():
            self._prepare_folder()
            self._db = sqlite3.connect(self._path, timeout=_WAIT_SECONDS, isolation_level=None)
        try:
            self._check_format()
            with self.locked():
                if self._check_format() == 0:
                    for statement in (*_SCHEMA, f"PRAGMA user_version = {FORMAT}"):
                        self._db.execute(statement)
                self.secret = self._read_secret()
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One transaction, during which other runs on this store wait."""
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def save_block(self, key: str, played: EpisodeResults, limits: Limits) -> None:
        arrays = [*played.metrics.values(), *played.curves.values()]
        head = {
            "limits": asdict(limits),
            "metrics": {name: array.shape for name, array in played.metrics.items()},
            "curves": {name: array.shape for name, array in played.curves.items()},
        }
        body = b"".join(array.astype("<f8").tobytes() for array in arrays)
        self._put("blocks", key, json.dumps(head).encode() + b"\n" + body)

    def block(self, key: str, limits: Limits | None = None) -> EpisodeResults | None:
        """None if it is missing or damaged, or was played under looser limits than `limits`."""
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
        return EpisodeResults(**parts)

    def save_failure(self, key: str, failure: Failure) -> None:
        self._put("failures", key, json.dumps(asdict(failure)).encode())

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

    def save_run(self, manifest: dict[str, Any]) -> None:
        value = json.dumps(manifest).encode()
        self._put("runs", hashlib.sha256(value).hexdigest(), value)

    def last_run(self) -> dict[str, Any]:
        with self._explained():
            keys = self._db.execute("SELECT key FROM runs ORDER BY rowid DESC LIMIT 1").fetchall()
        if not keys:
            raise InputError(f"{self.folder}: no run has finished. Run `tournament run` first.")
        if (value := self._get("runs", keys[0][0])) is None:
            raise self.incomplete()
        manifest: dict[str, Any] = json.loads(value)
        return manifest

    def incomplete(self) -> InputError:
        return InputError(
            f"{self._path}: part of the last run is damaged. Repeat that `tournament run`, "
            "which plays only what is missing."
        )

    def _put(self, table: str, key: str, value: bytes) -> None:
        with self._explained():
            row = key, zlib.compress(value, 1)
            self._db.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", row)

    def _get(self, table: str, key: str) -> bytes | None:
        with self._explained():
            rows = self._db.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).fetchall()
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

    def _read_secret(self) -> int:
        """In a file of its own, so that it outlives a damaged database."""
        path = self.folder / "seed"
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
