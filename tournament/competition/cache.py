"""The store and the record of what was published, as one encrypted file that strangers may read."""

import json
import os
import shutil
import sqlite3
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tournament.store.database import DATABASE, Store
from tournament.store.runs import prune

SAVE_SECONDS = 300.0
_NONCE, _TAG, _CHUNK = 12, 16, 1 << 20


class Cache:
    """The file is a nonce, a tag and, under AES-GCM, a line with the records and the database.

    It is never in memory whole, since it holds every version of every entry.
    """

    def __init__(self, file: Path, store: Path, records: list[Path], key: bytes) -> None:
        self._file, self._store, self._records = file, store, records
        self._cipher = algorithms.AES(key)
        self._saved, self._lock = time.monotonic(), threading.Lock()

    def restore(self) -> None:
        """Only where there is no store. A missing, damaged or forged cache is passed over."""
        if (self._store / DATABASE).exists():
            return
        with tempfile.TemporaryFile() as plain:
            try:
                self._decrypt(plain)
            except (FileNotFoundError, InvalidTag, ValueError):
                return
            plain.seek(0)
            texts = json.loads(plain.readline())
            for path in self._records:
                if path.name in texts:
                    path.parent.mkdir(mode=0o700, exist_ok=True)
                    path.write_bytes(texts[path.name].encode())
            with Store(self._store):  # which makes the folder private
                pass
            with (self._store / DATABASE).open("wb") as database:
                shutil.copyfileobj(plain, database)

    def checkpoint(self) -> None:
        """Save now and then, so that a job which is stopped has not played in vain."""
        with self._lock:
            if time.monotonic() - self._saved >= SAVE_SECONDS:
                self._save()

    def finish(self) -> None:
        with Store(self._store) as store:
            prune(store)
        self._save()

    def _decrypt(self, plain: IO[bytes]) -> None:
        with self._file.open("rb") as file:
            mode = modes.GCM(file.read(_NONCE), file.read(_TAG))
            decryptor = Cipher(self._cipher, mode).decryptor()
            while chunk := file.read(_CHUNK):
                plain.write(decryptor.update(chunk))
            decryptor.finalize()

    def _save(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        draft, nonce = self._file.with_name(f"{self._file.name}.draft"), os.urandom(_NONCE)
        texts = {path.name: path.read_bytes().decode() for path in self._records if path.exists()}
        encryptor = Cipher(self._cipher, modes.GCM(nonce)).encryptor()
        with tempfile.TemporaryDirectory() as scratch, draft.open("wb") as file:
            with (
                closing(sqlite3.connect(self._store / DATABASE, timeout=120)) as database,
                closing(sqlite3.connect(Path(scratch, DATABASE))) as copy,
            ):
                database.backup(copy)
            file.write(nonce + bytes(_TAG) + encryptor.update(f"{json.dumps(texts)}\n".encode()))
            with Path(scratch, DATABASE).open("rb") as plain:
                while chunk := plain.read(_CHUNK):
                    file.write(encryptor.update(chunk))
            encryptor.finalize()
            file.seek(_NONCE)
            file.write(encryptor.tag)
        draft.replace(self._file)
        self._saved = time.monotonic()
