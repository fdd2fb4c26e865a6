"""An entrant's files in its scratch folder: lay them out, see it use them, and put them back."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from tournament.provenance.locations import is_library
from tournament.records.failure import Failure, MatchFailed

WORK, HOME = "work", "home"
"""The folders for its own files, and for what it keeps in its home or among temporary files."""
_LEADS_UP = re.compile(rb"""\.\.[/\\"']|cwd\(|pardir""")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_SYSTEM = ("/proc/", "/sys/", "/dev/")
_CHANGING = {"os.rename", "os.mkdir", "os.remove", "os.rmdir", "os.truncate", "sqlite3.connect"}


def working_folder(files: Mapping[str, bytes], policy: str) -> PurePosixPath:
    """The policy's own, unless there is nothing but code in it and no path leads up from it."""
    home = PurePosixPath(policy).parent
    inside = [path for path in map(PurePosixPath, files) if path.is_relative_to(home)]
    only_code = all(path.parent == home and path.suffix == ".py" for path in inside)
    stays = not only_code or any(_LEADS_UP.search(files[str(path)]) for path in inside)
    return home if stays else PurePosixPath()


def reachable(files: Mapping[str, bytes], policy: str) -> dict[str, bytes]:
    """What the code names from another folder above the policy is put in the working folder too."""
    home, laid_out = working_folder(files, policy), dict(files)
    for above in (folder for folder in PurePosixPath(policy).parents if folder != home):
        inside = [path for path in map(PurePosixPath, files) if path.is_relative_to(above)]
        paths = {
            str(p): p.relative_to(above) for p in inside if (p.parent, p.suffix) != (above, ".py")
        }
        tops = {path.parts[0] for path in paths.values()}
        named = {top for top in tops if any(_mentions(text, top) for text in files.values())}
        for name, path in paths.items():
            target = home / path
            if path.parts[0] in named and not any(str(p) in laid_out for p in target.parents):
                laid_out.setdefault(str(target), files[name])
    folders = {str(folder) for name in laid_out for folder in PurePosixPath(name).parents}
    return {name: content for name, content in laid_out.items() if name not in folders}


def _mentions(text: bytes, name: str) -> bool:
    """As the start of a path. An import does not count, or a package would be there twice."""
    return bool(re.search(rb"""["'/]%b["'/\\]""" % re.escape(name.encode()), text)) or (
        "." in name and name.encode() in text
    )


def _source_of(path: str) -> str:
    """The file itself, unless it is bytecode. importlib's own way refuses a name with more dots."""
    file = Path(path)
    name, tag, _ = file.name.rpartition(f".{sys.implementation.cache_tag}.")
    is_bytecode = tag and file.suffix == ".pyc" and file.parent.name == "__pycache__"
    return str(file.parent.parent / f"{name}.py") if is_bytecode else path


class OwnFiles:
    """For an entrant's process only, since an audit hook can never be removed."""

    def __init__(self, scratch: Path, files: Mapping[str, bytes]) -> None:
        self._roots = [scratch / WORK, scratch / HOME]
        self._files = {scratch / WORK / name: content for name, content in files.items()}
        self._folders = {folder for path in self._files for folder in path.parents}
        self._prefixes = tuple(f"{root}{os.sep}" for root in self._roots)
        self.writes, self.are_used = 0, False
        self._opened = set[str]()
        self._lay_out()
        sys.addaudithook(self._hear)

    def _lay_out(self) -> None:
        """Windows has no aux.py, and it and macOS take Data.txt and data.txt for one file."""
        with suppress(OSError, ValueError):
            self.restore()
        work = self._roots[0]
        found = set(map(str, work.rglob("*")))
        for path in (path for path in self._files if str(path) not in found):
            name = path.relative_to(work).as_posix()
            reason = f"holds the file {name}, whose name this system cannot hold. Rename it."
            raise MatchFailed(Failure("error", reason))

    def digest(self) -> bytes:
        """This also sees what compiled libraries write, which `writes` does not count."""
        digest = hashlib.sha256()
        for path in self._entries():
            digest.update(os.fsencode(path) + b"\0")
            if not path.is_dir():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.digest()

    def restore(self) -> None:
        """A file that has changed is replaced, so that no old handle can reach it."""
        writes, missing = self.writes, dict(self._files)
        for path in reversed(self._entries()):
            with suppress(OSError):  # on Windows, while it is still open
                if path.is_dir():
                    if path not in self._folders:
                        shutil.rmtree(path)
                elif path in missing and path.read_bytes() == missing[path]:
                    del missing[path]
                else:
                    path.unlink()
        for path, content in missing.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        self.writes, self.are_used = writes, False

    def read_elsewhere(self) -> list[str]:
        """The files that it has opened which are neither its own, a library's nor the system's."""
        paths = set(map(_source_of, self._opened))
        others = (path for path in paths if not path.startswith((*self._prefixes, *_SYSTEM)))
        readable = (path for path in others if os.access(path, os.R_OK) and Path(path).is_file())
        return [path for path in readable if not is_library(path)]

    def _entries(self) -> list[Path]:
        """Each folder before what it holds."""
        entries = list(self._roots)
        for path in entries:  # which grows
            if path.is_dir():
                entries += sorted(inner for inner in path.iterdir() if inner.name != "__pycache__")
        return entries[len(self._roots) :]

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if not isinstance(arguments[0], int) and not arguments[2] & os.O_WRONLY:
                self._opened.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100
            path = arguments[2] & _WRITING and self._note(arguments[0])
            if path and arguments[2] & os.O_CREAT and not Path(path).parent.exists():
                Path(path).parent.mkdir(parents=True)  # git and uploads lose an empty logs/ folder
        elif event in _CHANGING and arguments[0] not in (":memory:", ""):
            self._note(arguments[0])

    def _note(self, file: Any) -> str:
        """Returns the path, if it is one of the entrant's own."""
        if isinstance(file, int):
            return ""
        path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
        if not path.startswith(self._prefixes) or "__pycache__" in path:
            return ""
        self.writes, self.are_used = self.writes + 1, True
        return path
