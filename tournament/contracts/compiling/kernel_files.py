"""Our own kernels' machine code on disk. A file is used only if it is whole, current and ours."""

import contextlib
import hashlib
import os
import stat
import sys
import tempfile
from pathlib import Path

from tournament.contracts.kernels import Origin, user_cache

_CHECKSUM_BYTES = 32


def read(origin: Origin, variant: str) -> bytes | None:
    for path in _paths(origin, variant):
        with contextlib.suppress(OSError):
            if _is_guarded(path.parent, origin) and _is_guarded(path, origin):
                saved = path.read_bytes()
                checksum, content = saved[:_CHECKSUM_BYTES], saved[_CHECKSUM_BYTES:]
                if checksum == _checksum(origin, variant, content):
                    return content
    return None


def write(origin: Origin, variant: str, content: bytes) -> None:
    """To the first folder that allows it, in place of the code for any earlier sources."""
    for path in _paths(origin, variant):
        with contextlib.suppress(OSError):
            path.parent.mkdir(0o755, parents=True, exist_ok=True)
            if _is_guarded(path.parent, origin):
                _replace(path, _checksum(origin, variant, content) + content)
                return


def any_kept(origin: Origin) -> bool:
    """Whether any kernel of its module has a file, current or not."""
    with contextlib.suppress(OSError):
        return any(any(path.parent.glob(path.name)) for path in _paths(origin, "*"))
    return False


def _replace(path: Path, content: bytes) -> None:
    descriptor, name = tempfile.mkstemp(".draft", dir=path.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        draft.chmod(0o644)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _paths(origin: Origin, variant: str) -> list[Path]:
    name = f"{origin.file.stem}.{variant}.kernel"
    install = hashlib.sha256(os.fsencode(origin.file)).hexdigest()[:8]
    personal = user_cache(origin.module.partition(".")[0]) / f"{install}.{name}"
    if sys.platform == "win32":  # where a mode does not say who may write, but a home is private
        return [personal]
    return [origin.file.parent / "__pycache__" / name, personal]


def _checksum(origin: Origin, variant: str, content: bytes) -> bytes:
    """Fails for code that is damaged, made from other sources, or moved to another's name."""
    return hashlib.sha256(f"{origin.module} {origin.sources} {variant}".encode() + content).digest()


def _is_guarded(path: Path, origin: Origin) -> bool:
    """Whether only we can write to it, and those who can change the source anyway."""
    if sys.platform == "win32":
        return True
    found, owners = path.lstat(), (os.geteuid(), 0, origin.file.stat().st_uid)
    is_open = found.st_mode & (stat.S_IWGRP | stat.S_IWOTH) or stat.S_ISLNK(found.st_mode)
    return found.st_uid in owners and not is_open
