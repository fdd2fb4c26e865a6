"""Start entrants' processes by forking one that has already imported numpy. Linux only.

That takes milliseconds, where a new interpreter takes a quarter of a second. The server is itself
a new interpreter, and is handed nothing but pipes, so a child finds no secret in its memory.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import select
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import traceback
from pathlib import Path
from typing import NoReturn

_NUMBER = struct.Struct("<q")


def serve_with_matplotlib() -> None:
    """Half of all course work imports it, and that can take as long as a block's play.

    Not pyplot, after which matplotlib.use() would refuse a backend that needs a screen.
    """
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(MPLCONFIGDIR=folder, MPLBACKEND="Agg", MPL_IGNORE_SYSTEM_FONTS="1")
        importlib.import_module("matplotlib.figure")
        importlib.import_module("matplotlib.style")
    serve()


def serve() -> None:
    """Each request brings the child's three streams, and a pipe for its id and its exit code."""
    from tournament.sandbox import child

    gc.freeze()  # or each child would copy the pages of all that it searches for garbage
    gc.set_threshold(20_000)
    requests, reports = socket.socket(fileno=os.dup(0)), dict[int, int]()
    # A handler alone would not run for a signal that comes just before the wait begins.
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        if woken in select.select([requests.fileno(), woken], [], [])[0]:
            os.read(woken, 1 << 16)
            _report_ended(reports)
            continue
        if not (request := socket.recv_fds(requests, 1, 4))[0]:
            return
        *streams, report = request[1]
        if not (pid := os.fork()):
            try:
                _become_child(streams, report)
                child.main()
            except BaseException:
                _give_up()
        reports[pid] = report
        for stream in streams:
            os.close(stream)


def _report_ended(reports: dict[int, int]) -> None:
    for pid in list(reports):
        if (ended := os.waitpid(pid, os.WNOHANG))[0]:
            with contextlib.suppress(OSError), os.fdopen(reports.pop(pid), "wb") as report:
                report.write(_NUMBER.pack(os.waitstatus_to_exitcode(ended[1])))


def _become_child(streams: list[int], report: int) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.set_wakeup_fd(-1)
    os.setsid()
    os.write(report, _NUMBER.pack(os.getpid()))
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.closerange(3, 1 << 16)
    with open(0, "rb", closefd=False) as stdin:  # nothing else is sent until we have answered
        folder, environment = json.loads(stdin.readline())
    os.write(1, b"!")
    os.chdir(folder)
    os.environ.update(environment)
    importlib.invalidate_caches()


def _give_up() -> NoReturn:
    traceback.print_exc()
    os._exit(1)


class Forked:
    """The part of subprocess.Popen that is needed, for a process that the server has started."""

    def __init__(self, server: socket.socket, folder: Path, environment: dict[str, str]) -> None:
        pipes = [os.pipe() for _ in range(4)]
        theirs = [pipes[0][0], *(writing for _, writing in pipes[1:])]
        self.stdin = os.fdopen(pipes[0][1], "wb")
        self.stdout, self.stderr = (os.fdopen(reading, "rb") for reading, _ in pipes[1:3])
        self._report = os.fdopen(pipes[3][0], "rb", buffering=0)
        self.returncode: int | None = None
        try:
            socket.send_fds(server, [b"!"], theirs)
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        self.pid = self._read()
        self.stdin.write(json.dumps([str(folder), environment]).encode() + b"\n")
        self.stdin.flush()
        if self.pid <= 0 or not self.stdout.read(1):
            raise OSError("the process that starts entrants has ended")

    def _read(self) -> int:
        """A server that dies takes its children along."""
        said = self._report.read(_NUMBER.size)
        return int(_NUMBER.unpack(said)[0]) if said else -signal.SIGKILL

    def wait(self, timeout: float | None = None) -> None:
        if self.returncode is None:
            poll = select.poll()
            poll.register(self._report, select.POLLIN)
            if poll.poll(None if timeout is None else 1000 * timeout):
                self.returncode = self._read()
                self._report.close()

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


class ForkServer:
    """Started when it is first needed. It ends with this process, however that ends."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[tuple[str, ...], tuple[subprocess.Popen[bytes], socket.socket]] = {}
        atexit.register(self._stop_idle)

    def fork(
        self, command: list[str], base: dict[str, str], folder: Path, environment: dict[str, str]
    ) -> Forked:
        """`command` starts a server, with the environment `base`. It holds the import path."""
        with self._lock:
            server = self._running.get(tuple(command))
            if not server or server[0].poll() is not None:
                if len(self._running) > 1:  # one that has matplotlib and one that has not may stay
                    self._stop_idle()
                ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
                with theirs:
                    process = subprocess.Popen(
                        command,
                        cwd="/",
                        env=base,
                        stdin=theirs.fileno(),
                        stdout=subprocess.DEVNULL,
                        start_new_session=True,
                    )
                server = self._running[tuple(command)] = process, ours
            return Forked(server[1], folder, environment)

    def _stop_idle(self) -> None:
        import psutil

        for command, (process, connection) in list(self._running.items()):
            if process.poll() is not None or not psutil.Process(process.pid).children():
                connection.close()
                process.wait()
                del self._running[command]
