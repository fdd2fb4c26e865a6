"""Catch a policy whose episodes share state, where each cannot have its own copy of the code."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from tournament.adapters.interfaces import plain_policy
from tournament.adapters.snapshots import Snapshot
from tournament.contracts.policy import Policy
from tournament.records.failure import Failure, MatchFailed


class Watched:
    """A supply of policies from one class, which fails once that class's shared state changes."""

    def __init__(
        self,
        cls: type,
        build: Callable[..., Any],
        is_own: Callable[[ModuleType], bool],
        why_shared: str,
    ) -> None:
        self._cls, self._build, self._is_own, self._why_shared = cls, build, is_own, why_shared
        self._last = Snapshot(cls, is_own)
        self._calls, self._next_check = 0, 2

    def new(self, episode: int) -> Policy:
        return plain_policy(self._cls, self._build)

    def enter(self, episode: int) -> None:
        self._calls += 1
        if self._calls == self._next_check:
            # Uneven steps: a counter that cycles cannot be back at its start at every look.
            self._next_check += 1 + self._calls // 4
            self.finish()

    def finish(self) -> None:
        before, self._last = self._last, Snapshot(self._cls, self._is_own)
        if changed := self._last.changed_since(before):
            reason = (
                f"keeps state in {changed}, which all episodes would share because "
                f"{self._why_shared}. Keep state on self, set in start(). To remember values "
                "that never change, use functools.cache."
            )
            # A busy machine may be why it could not be copied.
            raise MatchFailed(Failure("error", reason, repeatable=False))
