"""A private scenario's files are too large for a secret, so the repository holds them encrypted."""

import secrets
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tournament.contracts.errors import InputError

Keys = Callable[[str], bytes]
"""The seal's secret key for each purpose."""
_SUFFIX, _NONCE = ".encrypted", 12


def write(folder: Path, files: Mapping[str, bytes], key: Keys) -> None:
    """The folder then holds these and no others. A file that is right already is left alone."""
    wanted = {_path(folder, name, key): name for name in files}
    for stale in set(folder.glob(f"*{_SUFFIX}")) - set(wanted):
        stale.unlink()
    for path, name in wanted.items():
        if _decrypted(path, key(name)) != files[name]:
            folder.mkdir(exist_ok=True)
            nonce, packed = secrets.token_bytes(_NONCE), zlib.compress(files[name], 1)
            path.write_bytes(nonce + AESGCM(key(name)).encrypt(nonce, packed, None))


def read(folder: Path, name: str, key: Keys) -> bytes:
    if (content := _decrypted(_path(folder, name, key), key(name))) is None:
        raise InputError(
            f"{folder} lacks a private scenario's file, or holds it damaged. Run `tournament "
            "competition seal` where the private files are, and commit that folder."
        )
    return content


def _path(folder: Path, name: str, key: Keys) -> Path:
    """A file's own name is its digest, by which anyone could test a guess."""
    return folder / (key(f"the file of {name}").hex()[:16] + _SUFFIX)


def _decrypted(path: Path, key: bytes) -> bytes | None:
    try:
        content = path.read_bytes()
        packed = AESGCM(key).decrypt(content[:_NONCE], content[_NONCE:], None)
    except (OSError, InvalidTag, ValueError):
        return None
    return zlib.decompress(packed)
