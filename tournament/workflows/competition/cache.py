"""The store as one encrypted file, for a cache that strangers can read."""

import base64
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from tournament.store.database import DATABASE, Store
from tournament.store.runs import prune


def restore(cache: Path, store: Path, key: bytes) -> None:
    """Only where there is no store. A missing, damaged or forged cache costs time alone."""
    if (store / DATABASE).exists():
        return
    try:
        content = Fernet(base64.urlsafe_b64encode(key)).decrypt(cache.read_bytes())
    except (FileNotFoundError, InvalidToken):
        return
    with Store(store):  # which makes the folder private
        pass
    (store / DATABASE).write_bytes(content)


def keep(cache: Path, store: Path, key: bytes) -> None:
    with Store(store) as opened:
        prune(opened)
    cache.parent.mkdir(parents=True, exist_ok=True)
    cache.write_bytes(
        Fernet(base64.urlsafe_b64encode(key)).encrypt((store / DATABASE).read_bytes())
    )
