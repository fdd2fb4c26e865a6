"""List a folder or an archive as plain entries, within limits. Nothing is unpacked by its name."""

import gzip
import io
import os
import re
import stat
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

_ARCHIVE = re.compile(r"\.(zip|tgz|tar|tar(-\d+)?\.gz)$", re.I)
_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "Thumbs.db", "desktop.ini"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class UnreadableHandIn(Exception):
    """Why a hand-in cannot be read, as the rest of a sentence that begins with its name."""


@dataclass(frozen=True)
class Bounds:
    megabytes: int
    entries: int

    def check(self, size: int, count: int) -> None:
        if size > self.megabytes << 20:
            raise UnreadableHandIn(f"holds more than the limit of {self.megabytes:,} MB.")
        if count > self.entries:
            raise UnreadableHandIn(f"holds more than the limit of {self.entries:,} files.")


@dataclass(frozen=True)
class Entry:
    """A file. A folder is listed as 'folder/.', so that an empty hand-in is still seen."""

    parts: tuple[str, ...]
    size: int
    read: Callable[[], bytes]
    regular: bool = True
    path: Path | None = None
    """Where it lies, unless it is in an archive."""

    @property
    def escapes(self) -> bool:
        return ".." in self.parts or not self.parts[0] or self.parts[0].endswith(":")

    def moved(self, *parts: str) -> "Entry":
        return replace(self, parts=parts)


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE.search(name))


def stem(name: str) -> str:
    return _ARCHIVE.sub("", name) if is_archive(name) else Path(name).stem


def clean(name: str) -> str:
    """One spelling for accented names, whichever system wrote them."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def _parts(name: str) -> tuple[str, ...]:
    first, *rest = re.split(r"[/\\]", clean(name))
    parts = (*([] if first == "." else [first]), *(part for part in rest if part not in ("", ".")))
    return parts or (".",)


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or (name.startswith(".") and name != "..")


def without_clutter(entries: Iterable[Entry]) -> list[Entry]:
    """Drop hidden files, caches and virtual environments, but for code at an environment's top."""
    entries = list(entries)
    environments = {
        entry.parts[:depth]
        for entry in entries
        for depth, part in enumerate(entry.parts)
        if part in _ENVIRONMENT_MARKS
    }

    def is_wanted(parts: tuple[str, ...]) -> bool:
        depths = range(len(parts) - parts[-1].endswith(".py"))
        in_environment = any(parts[:depth] in environments for depth in depths)
        return not in_environment and not any(map(is_clutter, parts))

    return [entry for entry in entries if entry.escapes or is_wanted(entry.parts)]


@contextmanager
def reading() -> Iterator[None]:
    """Everything that a damaged file can make the archive libraries raise."""
    try:
        yield
    except OSError as error:
        raise UnreadableHandIn(f"cannot be read ({error.strerror or error}).") from None
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, ValueError) as error:
        raise UnreadableHandIn(f"holds a damaged archive ({error}). Make it again.") from None
    except RuntimeError as error:  # a password, or an unknown kind of compression
        raise UnreadableHandIn(f"holds an archive that cannot be opened ({error}).") from None


def file_entry(path: Path, *parts: str) -> Entry:
    status = path.lstat()
    regular = stat.S_ISREG(status.st_mode)
    return Entry(tuple(map(clean, parts)), status.st_size, path.read_bytes, regular, path)


def list_folder(root: Path, bounds: Bounds, allowed: Callable[[Path], bool]) -> list[Entry]:
    """Links are listed, not followed. Clutter is not entered, however large it is."""
    entries: list[Entry] = []
    pending = [root.resolve()]
    while pending:
        folder = pending.pop()
        parts = folder.relative_to(root.resolve()).parts
        if len(parts) == 1:
            entries.append(Entry((clean(parts[0]), "."), 0, bytes))
        environment = any(os.path.lexists(folder / mark) for mark in _ENVIRONMENT_MARKS)
        for path in folder.iterdir():
            if is_clutter(path.name) or not allowed(path) or (environment and path.suffix != ".py"):
                continue
            if path.is_dir() and not path.is_symlink():
                pending.append(path)
            else:
                entries.append(file_entry(path, *parts, path.name))
            bounds.check(0, len(entries) + len(pending))
    return entries


def list_archive(name: str, file: IO[bytes], bounds: Bounds, stack: ExitStack) -> list[Entry]:
    """The entries can be read until `stack` closes."""
    if name.lower().endswith(".zip"):
        archive = stack.enter_context(zipfile.ZipFile(file))
        members = archive.infolist()
        bounds.check(0, len(members))
        return [_zip_entry(archive, member) for member in members]
    if not name.lower().endswith(".tar"):
        # Inflate first, with a cap: tarfile would believe any size that a header claims.
        packed = gzip.GzipFile(fileobj=file)
        file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        while chunk := packed.read(1 << 20):
            bounds.check(file.tell(), 0)
            file.write(chunk)
        file.seek(0)
    tar = stack.enter_context(tarfile.open(fileobj=file, mode="r:"))  # noqa: SIM115
    entries = []
    for item in tar:
        parts = _parts(item.name) + ((".",) if item.isdir() else ())
        read = partial(_read_tar, tar, item)
        entries.append(Entry(parts, item.size, read, item.isreg() or item.isdir()))
        bounds.check(0, len(entries))
    return entries


def open_nested(entry: Entry, bounds: Bounds, stack: ExitStack) -> list[Entry]:
    bounds.check(entry.size, 0)
    return list_archive(entry.parts[-1], io.BytesIO(entry.read()), bounds, stack)


def _read_tar(tar: tarfile.TarFile, item: tarfile.TarInfo) -> bytes:
    stream = tar.extractfile(item)
    return stream.read() if stream else b""


def _zip_entry(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Entry:
    name = member.filename
    if not member.flag_bits & 0x800:  # macOS writes UTF-8 names without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()

    def read() -> bytes:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise RuntimeError("only ordinary zip compression is supported")  # others have no cap
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)

    regular = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG, stat.S_IFDIR)
    parts = _parts(name) + ((".",) if name.endswith(("/", "\\")) else ())
    return Entry(parts, member.file_size, read, regular)
