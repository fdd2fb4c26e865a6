"""An entrant's files in its scratch folder: lay them out, see it use them, and put them back."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from tournament.records.failure import Failure, MatchFailed

WORK, HOME = "work", "home"
"""The folders for its own files, and for what it keeps in its home or among temporary files."""
_LEADS_UP = re.compile(rb"""\.\.[/\\"']|cwd\(|pardir""")
_WRITING = os.O_WRONLY | os.O_RDWR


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


class OwnFiles:
    """For an entrant's process only, since an audit hook can never be removed."""

    def __init__(self, scratch: Path, files: Mapping[str, bytes]) -> None:
        self._roots = [scratch / WORK, scratch / HOME]
        self._files = {scratch / WORK / name: content for name, content in files.items()}
        self._folders = {folder for path in self._files for folder in path.parents}
        self._prefixes = tuple(f"{root}{os.sep}" for root in self._roots)
        self._written: set[str] = set()
        self.read_back = False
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

    @property
    def written(self) -> bool:
        return bool(self._written)

    def restore(self) -> None:
        """A file that was written to is replaced, so that no old handle can reach it."""
        written, missing = self._written, dict(self._files)
        prefixes, self._prefixes = self._prefixes, ()
        pending = [path for root in self._roots for path in root.iterdir()]
        while pending:
            path = pending.pop()
            if path in self._folders and path.is_dir():
                pending += path.iterdir()
            elif path.is_dir():
                if path.name != "__pycache__":
                    shutil.rmtree(path, ignore_errors=True)
            elif (
                str(path) not in written and path in missing and path.read_bytes() == missing[path]
            ):
                del missing[path]
            else:
                with suppress(PermissionError):  # on Windows, while it is still open
                    path.unlink()
        for path, content in missing.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        self._written, self._prefixes, self.read_back = set(), prefixes, False

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            flags = arguments[2]
            path = self._note(arguments[0], flags & _WRITING, not flags & os.O_WRONLY)
            if path and flags & os.O_CREAT and not Path(path).parent.exists():
                Path(path).parent.mkdir(parents=True)  # git and uploads lose an empty logs/ folder
        elif event == "sqlite3.connect" and arguments[0] not in (":memory:", ""):
            self._note(arguments[0], writes=True, reads=True)
        elif event in ("os.rename", "os.mkdir"):
            self._note(arguments[event == "os.rename"], writes=True, reads=False)

    def _note(self, file: Any, writes: bool, reads: bool) -> str:
        """Returns the path, if it is one of the entrant's own."""
        if isinstance(file, int):
            return ""
        path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
        if not path.startswith(self._prefixes) or "__pycache__" in path:
            return ""
        if writes:
            self._written.add(path)
        self.read_back |= reads and path in self._written
        return path
