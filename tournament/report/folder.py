"""Write a set of generated files into a folder that may also hold the user's own."""

import hashlib
import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from tournament.contracts.errors import InputError

MANIFEST = ".written-by-tournament"
_DRAFTS = ".tournament-draft-"
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
"""Windows takes these names for devices, whatever the suffix."""
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\\\x00-\x1f]|[. ]$')


Content = bytes | Iterable[bytes]


def _manifest(folder: Path) -> set[tuple[str, str]]:
    """(name, digest) pairs. It may have come with a clone, so only names inside are believed."""
    try:
        lines = (folder / MANIFEST).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return set()
    pairs = {(name, digest) for digest, _, name in (line.partition("  ") for line in lines)}
    return {pair for pair in pairs if folder.resolve() in (folder / pair[0]).resolve().parents}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _unedited(folder: Path) -> set[str]:
    return {
        name
        for name, digest in _manifest(folder)
        if (folder / name).is_file() and _digest(folder / name) == digest
    }


def read_unedited(folder: Path, subfolder: str) -> dict[str, bytes]:
    """The generated files in a subfolder that are still as they were written."""
    files = {}
    with suppress(OSError):  # another run may be writing here
        for name, digest in _manifest(folder):
            if PurePosixPath(name).is_relative_to(subfolder):
                content = (folder / name).read_bytes()
                if hashlib.sha256(content).hexdigest() == digest:
                    files[name] = content
    return files


def check_free(folder: Path, names: Iterable[str], private: bool = False) -> None:
    """Refuse to replace a file that we did not write or, in a private folder, that was edited."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written to. Choose another.")
    taken = [name for name in names if os.path.lexists(folder / name)]
    # Read after looking, because another run may be writing here.
    ours = _unedited(folder) if private else {name for name, _ in _manifest(folder)}
    spelled_any_way = set(map(str.casefold, ours))
    for name in taken:
        if name.casefold() not in spelled_any_way:
            raise InputError(
                f"{folder / name} would be replaced, but it is not as tournament wrote it. "
                "Move it, or choose another folder."
            )


def replace_contents(
    folder: Path, files: Mapping[str, Content], private: bool = False
) -> list[str]:
    """Make `files` the generated contents. Each appears whole or not at all, and stale ones go.

    Returns the stale ones. Callers hold the store's lock, so a draft here is a killed run's.
    """
    check_free(folder, files, private)
    try:
        folder.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
        for leftover in folder.glob(f"{_DRAFTS}*"):
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=_DRAFTS, dir=folder) as drafts:
            return _swap(folder, Path(drafts), files, private)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written ({error.strerror}). The results are in the store, so "
            "put that right and repeat the command."
        ) from None


def _swap(folder: Path, drafts: Path, files: Mapping[str, Content], private: bool) -> list[str]:
    numbers = itertools.count()

    def draft(content: Content) -> Path:
        path = drafts / str(next(numbers))
        path.touch(0o600 if private else 0o666)
        with path.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        return path

    def listing(pairs: set[tuple[str, str]]) -> Path:
        return draft("".join(f"{digest}  {name}\n" for name, digest in sorted(pairs)).encode())

    # Everything is drafted before anything is touched, so a full disk leaves the old files whole.
    drafted = {name: draft(content) for name, content in files.items()}
    old, new = _manifest(folder), {(name, _digest(path)) for name, path in drafted.items()}
    during, after = listing(old | new), listing(new)
    stale = (_unedited(folder) if private else {name for name, _ in old}) - set(files)
    during.replace(folder / MANIFEST)
    for name in stale:
        (folder / name).unlink(missing_ok=True)
        for parent in PurePosixPath(name).parents[:-1]:
            with suppress(OSError):  # unless it is empty
                (folder / parent).rmdir()
    for name, path in drafted.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.replace(folder / name)
    after.replace(folder / MANIFEST)
    return sorted(stale)


def file_name(text: str) -> str:
    """Users' text as one harmless part of a path."""
    safe = re.sub(r"[^\w.=-]+", "_", text).strip("._-")
    safe = safe.encode()[:100].decode(errors="ignore").rstrip(".") or "unnamed"
    return f"_{safe}" if _DEVICE.match(safe) else safe


def fit_any_system(paths: Iterable[str]) -> bool:
    """Whether Windows and macOS, which ignore case, can hold these paths side by side."""
    nested = {path for each in map(PurePosixPath, paths) for path in (each, *each.parents[:-1])}
    if any(_DEVICE.match(path.name) or _NOT_ON_WINDOWS.search(path.name) for path in nested):
        return False
    return len({str(path).casefold() for path in nested}) == len(nested)
