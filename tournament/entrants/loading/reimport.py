"""Copy an entrant by importing its modules again. For an entrant's process only."""

import gc
import logging
import sys
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable
from types import ModuleType

from tournament.entrants.loading.copies import Copier, Copy
from tournament.entrants.loading.own_files import OwnFiles

# Beyond these, a block would pay more for its imports than for its play.
_SPARE_SECONDS = 0.2
_SECONDS_PER_COPY = 0.005


class Reimporter(Copier):
    """Only one copy's modules are in sys.modules at a time. Libraries are imported once."""

    def __init__(
        self,
        load: Callable[[], Copy],
        is_own: Callable[[ModuleType], bool],
        files: OwnFiles,
        bytes_per_copy: int,
    ) -> None:
        self._load, self._is_own, self._files = load, is_own, files
        self._bytes_per_copy, self._spare, self._began = bytes_per_copy, _SPARE_SECONDS, 0.0
        self._sought: list[str] = []
        self._imports = Counter[str]()
        self._active: dict[str, ModuleType] = {}
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Note each import, also those made in the middle of a match; others then carry it out."""
        if not self._sought:
            self._began = time.process_time()
        self._sought.append(name)
        if self._imports[name] == 2 and not self.costly:  # the second was timed; weigh the third
            tracemalloc.start()

    def fresh(self) -> Copy:
        self._switch({})
        _new_output_streams()
        if self._imports:
            _remove_log_handlers()
        if self._files.written:
            self._files.restore()
        copy = self._load()
        self._claim_imports()
        copy.modules = self._active
        return copy

    def enter(self, copy: Copy) -> None:
        modules = copy.modules
        if self._sought or modules.keys() != self._active.keys():
            self._switch(modules)
        else:  # the usual case, and once for every decision
            sys.modules.update(modules)
            self._active = modules

    def clean_up(self) -> None:
        self._switch({})
        gc.collect()  # an old copy is a reference cycle, and may hold large tables
        if not gc.get_freeze_count():
            gc.freeze()  # what is left is the libraries, which need not be searched again
        self._files.restore()

    def shares_files(self) -> bool:
        return self._files.read_back

    def _switch(self, modules: dict[str, ModuleType]) -> None:
        self._claim_imports()
        for name in self._active:
            sys.modules.pop(name, None)
        sys.modules.update(modules)
        self._active = modules

    def _claim_imports(self) -> None:
        """Add the modules that were just imported to the active copy, and count what they cost."""
        loaded = {name: sys.modules[name] for name in self._sought if name in sys.modules}
        own = {name: module for name, module in loaded.items() if self._is_own(module)}
        self._sought.clear()
        self._active |= own
        if tracemalloc.is_tracing():
            self.costly |= tracemalloc.get_traced_memory()[0] > self._bytes_per_copy
            tracemalloc.stop()
        elif any(map(self._imports.get, own)):  # a first import also loads the libraries
            self._spare += _SECONDS_PER_COPY - (time.process_time() - self._began)
            self.costly |= self._spare < 0
        self._imports.update(own.keys())


def _new_output_streams() -> None:
    """Otherwise each copy that wraps sys.stdout would wrap the last copy's wrapper."""
    for name in ("stdout", "stderr"):
        stream = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        vars(sys).update({name: stream, f"__{name}__": stream})


def _remove_log_handlers() -> None:
    """Loggers are global, so every copy would add its handler, and each line be written by all."""
    for logger in (logging.root, *logging.root.manager.loggerDict.values()):
        for handler in list(getattr(logger, "handlers", ())):
            logger.removeHandler(handler)  # type: ignore[union-attr]
            handler.close()
