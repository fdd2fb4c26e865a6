"""Say on stderr what is being waited for: a bar in a terminal, and a line now and then in a log."""

import sys
import threading
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

QUIET_SECONDS = 1.8
"""Work that is over sooner shows nothing."""
LOG_SECONDS = 15.0


class Progress:
    """It runs in a thread of its own, so the work need not report in order to be seen."""

    def __init__(self, stage: str) -> None:
        self._console = Console(file=sys.stderr, soft_wrap=True)
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)
        self._start = time.monotonic()
        self.stage(stage)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Before anything is printed to stdout."""
        self._over.set()
        self._thread.join()

    def stage(self, words: str) -> None:
        self._state: tuple[str, float, float | None] = words, time.monotonic(), None

    def playing(self, done: int, total: int) -> None:
        _, since, share = self._state
        self._state = "Playing", time.monotonic() if share is None else since, done / max(total, 1)

    def note(self, text: str) -> None:
        """A line that stays, above the bar."""
        self._console.print(Text(text))

    def _show(self) -> None:
        if self._over.wait(QUIET_SECONDS):
            return
        if self._console.is_interactive:
            live = Live(
                console=self._console,
                get_renderable=self._bar,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            with live:
                self._over.wait()
            return
        while not self._over.is_set():
            self.note(f"{self._state[0]}: {self._figures()}")
            self._over.wait(LOG_SECONDS)

    def _bar(self) -> Table:
        words, _, share = self._state
        row = Table.grid(padding=(0, 1))
        row.add_row(words, ProgressBar(1, share or 0, 30, pulse=share is None), self._figures())
        return row

    def _figures(self) -> str:
        _, since, share = self._state
        now = time.monotonic()
        figures = [f"{timedelta(seconds=round(now - self._start))} elapsed"]
        if share is not None:
            figures.insert(0, f"{int(100 * share)}%")
        if share:
            figures.append(
                f"about {timedelta(seconds=round((now - since) * (1 / share - 1)))} left"
            )
        return ", ".join(figures)
