"""Give each episode its own import of an entrant's modules, so that globals are never shared."""

import contextlib
import io
import logging
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

from tournament.adapters.interfaces import plain_policy
from tournament.contracts.policy import Policy
from tournament.records.scenario import BLOCK_EPISODES

# Copying is given up beyond these, since the block then pays more for imports than for play.
_SPARE_SECONDS = 1.0
_SECONDS_PER_COPY = 0.005
_SHARE_OF_MEMORY = 0.25


class Copies:
    """A supply of policies, each from a fresh import. Only one copy is in sys.modules at a time."""

    def __init__(
        self,
        load: Callable[[], type],
        is_own: Callable[[ModuleType], bool],
        parameters: dict[str, Any],
    ) -> None:
        self._load, self._is_own, self._parameters = load, is_own, parameters
        self._sought: list[str] = []
        self._modules: list[dict[str, ModuleType]] = []
        self._active: dict[str, ModuleType] = {}
        self.classes: list[type] = []
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Note each import, also those made in the middle of a match; others then carry it out."""
        self._sought.append(name)

    def add(self) -> None:
        """Import the entrant once more."""
        self._switch({})
        self.classes.append(self._load())
        self._modules.append(self._active)

    def extend_to(self, count: int, memory: int, on_copied: Callable[[], None]) -> bool:
        """Make `count` copies if that is affordable. If not, keep only the first and say so."""
        began = time.process_time()  # judged as for a full block, so that a short trial tells
        spare = _SPARE_SECONDS * (0.2 + count / BLOCK_EPISODES)
        try:
            with contextlib.redirect_stdout(io.StringIO()), _no_more_log_handlers():
                while len(self.classes) < count:
                    made = len(self.classes)
                    if made == 2:
                        affordable = self._weigh_one() * BLOCK_EPISODES <= memory * _SHARE_OF_MEMORY
                    else:
                        self.add()
                        affordable = True
                    on_copied()
                    spent = time.process_time() - began
                    if not affordable or spent > spare + made * _SECONDS_PER_COPY:
                        break
        except Exception:  # it can be imported only once, as when it makes a folder
            pass
        if len(self.classes) == count:
            return True
        self.enter(0)
        del self.classes[1:], self._modules[1:]
        return False

    def _weigh_one(self) -> int:
        tracemalloc.start()
        try:
            self.add()
            return tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()

    def new(self, episode: int) -> Policy:
        cls = self.classes[episode]
        return plain_policy(cls, partial(cls, **self._parameters))

    def enter(self, episode: int) -> None:
        modules = self._modules[episode]
        if self._sought or modules.keys() != self._active.keys():
            self._switch(modules)
        else:  # the usual case, and once for every decision
            sys.modules.update(modules)
            self._active = modules

    def finish(self) -> None:
        """Nothing is shared, so there is nothing to check."""

    def _switch(self, modules: dict[str, ModuleType]) -> None:
        for name in self._sought:
            if name in sys.modules and self._is_own(sys.modules[name]):
                self._active[name] = sys.modules[name]
        self._sought.clear()
        for name in self._active:
            sys.modules.pop(name, None)
        sys.modules.update(modules)
        self._active = modules


@contextlib.contextmanager
def _no_more_log_handlers() -> Iterator[None]:
    """Loggers are global, so every copy would add its handler, and each line be written by all."""

    def loggers() -> list[logging.Logger]:
        named = logging.root.manager.loggerDict.values()
        return [logging.root, *(each for each in named if isinstance(each, logging.Logger))]

    handlers = {logger: list(logger.handlers) for logger in loggers()}
    try:
        yield
    finally:
        for logger, own in handlers.items():
            logger.handlers[:] = own
