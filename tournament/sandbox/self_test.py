"""Prove that this machine confines a submission, before any is played. Runs as a child process."""

import os
import pickle
import shlex
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from tournament.records.limits import FileAccess, Limits
from tournament.sandbox.confinement import libraries, restrain, secrets

CONFINED = "confined"


def main() -> None:
    """Reads a FileAccess, published folders and a file outside. Prints what went wrong."""
    access, published, outside = pickle.load(sys.stdin.buffer)
    threading.Thread(target=print, args=[_problem(access, published, outside)]).start()


def _problem(access: FileAccess, published: list[Path], outside: Path) -> str:
    needed = [path for path in (*libraries(access), Path.cwd()) if path.exists()]
    private = [s for s in secrets(access) if not any(map(s.is_relative_to, published))]
    locked = {
        folder for path in needed for folder in path.parents if not folder.stat().st_mode & 0o001
    }
    try:
        restrain(Limits(), access)
    except OSError as error:
        return f"{error.strerror or error}. Use Linux 5.13 or newer with Landlock, or run as root"
    attempts: dict[str, Callable[[], object]] = {
        "read a file": outside.read_bytes,
        "write a file": lambda: outside.write_bytes(b""),
        "open a socket": socket.socket,
        "start a process": lambda: os.fork() or os._exit(0),
        "signal a process": lambda: os.kill(os.getppid(), 0),
    }
    for what, attempt in attempts.items():
        try:
            attempt()
        except PermissionError:
            continue
        return f"a test process could still {what}. Use Linux 5.13 or newer with Landlock"
    why = "without Landlock a submission runs as another user, who"
    if closed := [path for path in needed if not os.access(path, os.R_OK)]:
        fix = _chmod("o+x", sorted(locked)) if locked else _chmod("-R o+rX", closed)
        return f"{why} cannot reach {closed[0]}. Run `{fix}`"
    if exposed := list(filter(_is_open, private)):
        return f"{why} could read {exposed[0]}. Run `{_chmod('go-rwx', exposed)}`"
    Path("scratch").write_bytes(b"")
    return CONFINED


def _is_open(path: Path) -> bool:
    return os.access(path, os.R_OK) or (os.access(path, os.X_OK) and path.is_dir())


def _chmod(mode: str, paths: list[Path]) -> str:
    return f"chmod {mode} {shlex.join(map(str, paths))}"
