"""Start a child process, watch its time, memory and output, and leave nothing behind.

The referee reads with plain blocking calls while a thread kills the child at a limit. Unlike
select() on pipes, that works on every system.
"""

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Literal

import psutil

from tournament.contracts.errors import InputError
from tournament.contracts.kernels import CACHE_VARIABLE, user_cache
from tournament.entrants.loading.own_files import HOME, WORK
from tournament.entrants.playing.players import Stage
from tournament.provenance.conditions import inherited_variables
from tournament.provenance.locations import DISTRIBUTION, package_paths
from tournament.records.limits import FileAccess, Limits
from tournament.sandbox import linux
from tournament.sandbox.clock import TICK_SECONDS, OwnTime, TimeAccounts
from tournament.sandbox.confinement import SCRATCH_BYTES
from tournament.sandbox.fork_server import Forked, ForkServer
from tournament.sandbox.protocol import CRASH_FILE
from tournament.sandbox.self_test import CONFINED

_TICKS_PER_LOOK = 4
_DISK_FULL_BYTES = 1 << 20
SCRATCH_ENTRIES = 10_000
_LAST_BYTES = 8192
# Wakes when the referee closes its pipe or dies, even by SIGKILL.
_UNDERTAKER = 'read _; kill -s KILL -- "-$1"; chmod -R u+rwx "$2"; rm -rf "$2"'
_SERVER = ForkServer()


def _command(module: str, function: str) -> list[str]:
    paths = [str(Path(entry).absolute()) for entry in sys.path]
    code = f"import sys; sys.path[:] = {paths!a}; from {module} import {function}; {function}()"
    return [sys.executable, "-P", "-c", code]


def _start_up_environment() -> dict[str, str]:
    """What must be set before Python and numpy are loaded."""
    one_thread = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
    return {
        **inherited_variables(),
        **dict.fromkeys(one_thread, "1"),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
    }


def _environment(scratch: Path, confined: bool) -> dict[str, str]:
    caches = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME"), str(scratch / "cache"))
    own = {"HOME": str(scratch / HOME), "MPL_IGNORE_SYSTEM_FONTS": "1", **caches}
    own[CACHE_VARIABLE] = str(user_cache(""))
    return {
        **(own if confined else os.environ),
        **_start_up_environment(),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch / HOME)),
        "MPLBACKEND": "Agg",
        "TOURNAMENT_REFEREE": str(os.getpid()),
    }


def confinement_problem(access: FileAccess | None = None) -> str | None:
    """Why submissions cannot be confined on this machine, or None after a passed self-test."""
    if sys.platform != "linux":
        return "it needs Linux"
    # Landlock allows only what is listed. Another user reads whatever the files' modes allow.
    return _self_test(access) if access and linux.needs_own_user() else _general_self_test()


@cache
def _general_self_test() -> str | None:
    return _self_test(FileAccess())


def _self_test(access: FileAccess) -> str | None:
    own = metadata.distribution(DISTRIBUTION).entry_points
    published = [path for entry in own for path in package_paths(entry.module.partition(".")[0])]
    with tempfile.TemporaryDirectory(prefix="tournament-") as folder:
        outside, work = Path(folder, "outside"), Path(folder, "scratch", WORK)
        outside.touch(0o600)
        work.mkdir(parents=True)
        Path(folder).chmod(0o711)
        result = subprocess.run(
            _command("tournament.sandbox.self_test", "main"),
            cwd=work,
            env=_environment(work.parent, confined=True),
            input=pickle.dumps((access, published, outside)),
            capture_output=True,
        )
    said = (result.stdout or result.stderr).decode(errors="replace").strip().rpartition("\n")[2]
    return None if said == CONFINED else said or "the self-test crashed"


def require_confinement(access: FileAccess | None = None) -> None:
    if problem := confinement_problem(access):
        raise InputError(
            f"submitted files cannot be confined on this machine: {problem}. To play them "
            "unconfined, free to read and change your files, pass --trust."
        )


def _start(
    folder: Path, environment: dict[str, str], plots: bool
) -> Forked | subprocess.Popen[bytes]:
    if sys.platform == "linux":
        command = _command(
            "tournament.sandbox.fork_server", "serve_with_matplotlib" if plots else "serve"
        )
        return _SERVER.fork(command, _start_up_environment(), folder, environment)
    return subprocess.Popen(
        _command("tournament.sandbox.child", "main"),
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )


class Child:
    """An entrant's process, with a scratch folder of its own."""

    def __init__(self, limits: Limits, confined: bool, parent: Path | None, plots: bool) -> None:
        self._limits = limits
        self.stopped_for: Literal["time", "memory", "scratch"] | None = None
        self.crash_report = ""
        """Once it is closed: the stack that Python wrote as it crashed or was stopped."""
        self.disk_was_full = False
        self._cores = os.sched_getaffinity(0) if sys.platform == "linux" else set[int]()
        self._output, self._dropped = bytearray(), 0
        self._closing = threading.Event()
        self._scratch = Path(tempfile.mkdtemp(prefix="tournament-", dir=parent)).resolve()
        self.folder = self._scratch / WORK
        try:
            self.folder.mkdir()
            (self._scratch / HOME).mkdir()
            self._process = _start(self.folder, _environment(self._scratch, confined), plots)
        except OSError:
            shutil.rmtree(self._scratch)
            raise
        self._undertaker = None
        if os.name == "posix":
            self._undertaker = subprocess.Popen(
                ["/bin/sh", "-c", _UNDERTAKER, "sh", str(self._process.pid), str(self._scratch)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                start_new_session=True,
            )
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self.requests, self.replies = self._process.stdin, self._process.stdout
        self._own = psutil.Process(self._process.pid)
        self._known_family: list[psutil.Process] = []
        self.own_time = OwnTime(self._family)
        self.accounts = TimeAccounts(limits, self.own_time)
        self._threads = [
            threading.Thread(target=job, daemon=True) for job in (self._watch, self._drain)
        ]
        for thread in self._threads:
            thread.start()

    def note_ready(self) -> None:
        """Python has started, and the entrant's time begins."""
        with contextlib.suppress(psutil.Error):
            self._known_family = self._find_family()
        self.accounts.begin(Stage.IMPORTING)

    def share_core(self, together: bool) -> None:
        """Keep the caller and the child on one core, or let them go again.

        In turn only one of them works at a time, and waking another core takes longer than a round.
        """
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                cores = {linux.current_core()} if together else self._cores
                for pid in (0, self._process.pid):
                    os.sched_setaffinity(pid, cores)

    def close(self, grace: float = 0.0) -> int | None:
        """End the process. Returns its exit code if it went by itself within `grace` seconds."""
        if self._closing.is_set():
            return None
        self.share_core(False)
        self.own_time.waiting = False
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        code = self._process.returncode
        self._closing.set()
        self._kill()
        self._process.wait()
        for thread in self._threads:
            thread.join(2)
        for stream in (self.requests, self.replies):
            with contextlib.suppress(OSError):
                stream.close()
        with contextlib.suppress(OSError):
            self.disk_was_full = shutil.disk_usage(self._scratch).free < _DISK_FULL_BYTES
            with (self._scratch / CRASH_FILE).open("rb") as report:
                self.crash_report = report.read(1 << 16).decode(errors="replace")
        if self._undertaker:
            self._undertaker.communicate()
        else:
            shutil.rmtree(self._scratch, ignore_errors=True)
        return code

    @property
    def last_words(self) -> str:
        """The end of the output, whatever the limit on it is."""
        return self._output[-_LAST_BYTES:].decode(errors="replace")

    @property
    def output(self) -> str:
        """The end of what the process printed, up to the limit."""
        kept = self._output[max(len(self._output) - (self._limits.output_kb << 10), 0) :]
        dropped = self._dropped + len(self._output) - len(kept)
        note = f"[{dropped:,} earlier bytes dropped]\n" if dropped else ""
        return note + kept.decode(errors="replace")

    def _drain(self) -> None:
        assert self._process.stderr is not None
        room = max(self._limits.output_kb << 10, _LAST_BYTES)
        with self._process.stderr as stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self._output += chunk
                surplus = max(len(self._output) - room, 0)
                del self._output[:surplus]
                self._dropped += surplus

    def _watch(self) -> None:
        ticks = 0
        while not self._closing.wait(TICK_SECONDS):
            self.own_time.tick()
            if self.accounts.overdrawn():
                self.stopped_for = "time"
                if os.name == "posix":  # faulthandler then prints the line that it is stuck on
                    self._process.send_signal(signal.SIGABRT)
                    self._closing.wait(0.5)
            elif (ticks := ticks + 1) % _TICKS_PER_LOOK:
                continue
            elif self._resident() > self._limits.memory_mb << 20:
                self.stopped_for = "memory"
            elif self._scratch_is_full():
                self.stopped_for = "scratch"
            else:
                continue
            self._kill()
            return

    def _family(self) -> list[psutil.Process]:
        """A search reads the list of all processes, which is too slow for every tick."""
        return self._known_family or self._find_family()

    def _find_family(self) -> list[psutil.Process]:
        """On Windows a virtual environment's python is a launcher, with the real one below it."""
        own = self._own
        return [own] if os.name == "posix" else [*own.children(recursive=True), own]

    def _resident(self) -> int:
        try:
            return sum(process.memory_info().rss for process in self._family())
        except psutil.Error:
            return 0

    def _scratch_is_full(self) -> bool:
        size = linux.unlinked_bytes(self._process.pid) if sys.platform == "linux" else 0
        entries, folders = 0, [str(self._scratch)]
        while folders:
            try:
                with os.scandir(folders.pop()) as listing:
                    for entry in listing:
                        entries += 1
                        size += entry.stat(follow_symlinks=False).st_size
                        if size >= SCRATCH_BYTES or entries > SCRATCH_ENTRIES:
                            return True
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # too deep, or closed to us: what cannot be measured is refused
                return True
        return False

    def _kill(self) -> None:
        with contextlib.suppress(OSError, psutil.Error):
            if sys.platform == "win32":
                for process in self._find_family():
                    process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
