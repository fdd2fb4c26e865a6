"""Files that a game or an entrant reads for itself, and on which a result therefore depends."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from tournament.contracts.errors import InputError

MAX_FILES = 10_000


def named_files(keys: object) -> dict[str, str]:
    """The digest of each file or folder that some text among the keys names, by that text."""
    return {text: digest for text in _texts(keys) if (digest := _digest(text))}


def require_unchanged(files: Mapping[str, str]) -> None:
    """A missing file is no fault: a game may have read it before it was sent to this machine."""
    for name, digest in files.items():
        if _digest(name) not in (digest, None):
            raise InputError(
                f"{name} changed during the run, or differs on a worker. Give every machine the "
                "same file, and run again."
            )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _digest(text: str) -> str | None:
    path = Path(os.path.expanduser(text))  # noqa: PTH111  # these three raise on no text
    if os.path.isfile(path):  # noqa: PTH113
        files = [path]
    elif os.path.isdir(path) and not Path.cwd().is_relative_to(path.resolve()):  # noqa: PTH112
        found = islice(filter(Path.is_file, path.rglob("[!.]*")), MAX_FILES + 1)
        files = sorted(found, key=lambda file: file.parts)  # Windows would sort paths without case
    else:
        return None
    if len(files) > MAX_FILES:
        raise InputError(f"the folder {text} holds more than the limit of {MAX_FILES:,} files.")
    digest = hashlib.sha256()
    for file in files:
        try:
            with file.open("rb") as content:
                digest.update(f"{file.relative_to(path).as_posix()!a}".encode())
                digest.update(hashlib.file_digest(content, "sha256").digest())
        except OSError as error:
            raise InputError(f"{file} cannot be read ({error.strerror}).") from None
    return digest.hexdigest()
