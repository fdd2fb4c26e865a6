"""The store as one encrypted file, for a cache that strangers can read."""

import base64
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from tournament.store.database import DATABASE, Store
from tournament.store.runs import prune

SAVE_SECONDS = 300.0


class Cache:
    def __init__(self, file: Path, store: Path, key: bytes) -> None:
        self._file, self._store, self._cipher = file, store, Fernet(base64.urlsafe_b64encode(key))
        self._saved, self._lock = time.monotonic(), threading.Lock()

    def restore(self) -> None:
        """Only where there is no store. A missing, damaged or forged cache costs time alone."""
        if (self._store / DATABASE).exists():
            return
        try:
            content = self._cipher.decrypt(self._file.read_bytes())
        except (FileNotFoundError, InvalidToken):
            return
        with Store(self._store):  # which makes the folder private
            pass
        (self._store / DATABASE).write_bytes(content)

    def checkpoint(self) -> None:
        """Save now and then, so that a job which is stopped has not played in vain."""
        with self._lock:
            if time.monotonic() - self._saved >= SAVE_SECONDS:
                self._save()

    def finish(self) -> None:
        with Store(self._store) as store:
            prune(store)
        self._save()

    def _save(self) -> None:
        with closing(sqlite3.connect(self._store / DATABASE, timeout=120)) as database:
            content = database.serialize()
        self._file.parent.mkdir(parents=True, exist_ok=True)
        draft = self._file.with_name(f"{self._file.name}.draft")
        draft.write_bytes(self._cipher.encrypt(content))
        draft.replace(self._file)
        self._saved = time.monotonic()
