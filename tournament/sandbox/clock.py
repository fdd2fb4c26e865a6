"""Time limits that do not depend on load.

An entrant is charged for its CPU time and for its own sleeping. Waiting for a core, for the disk
or for a suspended run costs it nothing.
"""

import sys
import threading
import time
from collections.abc import Callable

import psutil

from tournament.entrants.playing.players import Stage
from tournament.entrants.playing.seat import Costs
from tournament.records.limits import DECISIONS_PER_START, Limits
from tournament.sandbox import linux

TICK_SECONDS = 0.025
_OF_EPISODES = Stage.STARTING, Stage.PLAYING
_START_UP_SECONDS = 60.0
_IDLE_TICKS = 40


class OwnTime:
    """CPU time is read from the system. Sleep is sampled, once a tick, while the referee waits."""

    def __init__(self, family: Callable[[], list[psutil.Process]]) -> None:
        self._family, self._referee = family, threading.get_native_id()
        self._cpu = self._slept = 0.0
        self._ticked, self._idle_ticks, self._last_seen = time.monotonic(), 0, (0, 0.0)
        self.waiting = False
        self.frames = 0
        """The referee sets `waiting` and counts each frame that it hears."""

    def read(self) -> float:
        try:
            self._cpu = sum(sum(process.cpu_times()[:2]) for process in self._family())
        except psutil.Error:
            self._idle_ticks = 0  # it has ended
        return self._cpu + self._slept

    def tick(self) -> None:
        now, frames = time.monotonic(), self.frames
        elapsed, self._ticked = now - self._ticked, now
        if self.waiting and self._is_asleep() and self.waiting and frames == self.frames:
            self._slept += min(elapsed, 2 * TICK_SECONDS)  # any more, and we were suspended

    def _is_asleep(self) -> bool:
        if sys.platform == "linux":  # unless the referee sleeps too, it is the one that is late
            pid = self._family()[0].pid
            return linux.is_asleep(pid) and linux.thread_is_asleep(self._referee)
        # Elsewhere a wait for a core looks the same, so only a long standstill counts.
        seen, self._last_seen = self._last_seen, (self.frames, self._cpu)
        self._idle_ticks = self._idle_ticks + 1 if seen == self._last_seen else 0
        return self._idle_ticks > _IDLE_TICKS and not self._is_suspended()

    def _is_suspended(self) -> bool:
        try:
            return any(process.status() == psutil.STATUS_STOPPED for process in self._family())
        except psutil.Error:
            return False


class TimeAccounts:
    """One for each Stage. Unused time refills a stage's reserve, but never enlarges it."""

    def __init__(self, limits: Limits, own_time: OwnTime) -> None:
        self._limits, self._own_time, self._lock = limits, own_time, threading.Lock()
        self._reserves = dict.fromkeys(Stage, limits.load_seconds)
        self._reserves[Stage.PLAYING] = limits.reserve_seconds
        self._balances = self._reserves | {Stage.IMPORTING: _START_UP_SECONDS}
        self._granted = self._counted = self._allowance = self._charged = self._silence = 0.0
        self._frames = 0
        self.stage = Stage.IMPORTING
        self.costs = Costs()
        self.answers_singly = False
        """Whether a long round brings signs of life, so that a silence is one decision."""

    def begin(self, stage: Stage) -> None:
        if stage is not self.stage or stage is Stage.IMPORTING:
            with self._lock:
                self._settle()
                self.stage, self._allowance, self._silence = stage, 0.0, 0.0
                if stage is Stage.IMPORTING:
                    self._balances[stage] = self._reserves[stage]
        if stage is Stage.STARTING:
            self.allow(DECISIONS_PER_START)

    def renew(self) -> None:
        """A new import must compile and cache all over again, so it gets new reserves."""
        with self._lock:
            self._settle()
            self._balances |= {stage: self._reserves[stage] for stage in _OF_EPISODES}
            self.costs.renewals += 1

    def continue_from(self, earlier: "TimeAccounts") -> None:
        """A new process as such gets no new reserves."""
        self._balances |= {stage: earlier._balances[stage] for stage in _OF_EPISODES}
        self.costs = earlier.costs

    def allow(self, decisions: int) -> None:
        self._allowance = decisions * self._limits.decision_ms / 1000
        self._granted += self._allowance

    def overdrawn(self) -> bool:
        with self._lock:
            self._settle()
            longest = self._limits.reserve_seconds + self._limits.decision_ms / 1000
            hangs = self.answers_singly and self.stage is Stage.PLAYING and self._silence > longest
            return hangs or self._balances[self.stage] < 0

    def _settle(self) -> None:
        now, granted, frames = self._own_time.read(), self._granted, self._own_time.frames
        used, stage = now - self._charged, self.stage
        balance = self._balances[stage] + granted - self._counted - used
        if stage is not Stage.IMPORTING:
            balance = min(balance, self._reserves[stage] + self._allowance)
        self._balances[stage], self._charged, self._counted = balance, now, granted
        self._silence = (self._silence + used) * (frames == self._frames and self._own_time.waiting)
        self._frames = frames
        self.costs.deciding += used * (stage is Stage.PLAYING)
        self.costs.importing += used * (stage is Stage.IMPORTING)
