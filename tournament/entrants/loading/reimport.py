"""Copy an entrant by importing its modules again. For an entrant's process only."""

import gc
import logging
import sys
from collections.abc import Callable
from types import ModuleType

from tournament.entrants.loading.copies import Copier, Copy
from tournament.entrants.loading.own_files import OwnFiles


class Reimporter(Copier):
    """Only one copy's modules are in sys.modules at a time. Libraries are imported once."""

    def __init__(
        self, load: Callable[[], Copy], is_own: Callable[[ModuleType], bool], files: OwnFiles
    ) -> None:
        self._load, self._is_own, self._files = load, is_own, files
        self._sought: list[str] = []
        self._active: dict[str, ModuleType] = {}
        self._has_loaded = self._has_frozen = False
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Note each import, also those made in the middle of a match; others then carry it out."""
        self._sought.append(name)

    @property
    def writes(self) -> int:
        return self._files.writes

    def fresh(self) -> Copy:
        self._switch({})
        _new_output_streams()
        if self._has_loaded:
            _remove_log_handlers()
        if self._files.are_used:
            self._files.restore()
        copy, self._has_loaded = self._load(), True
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

    def files(self) -> bytes:
        return self._files.digest()

    def clean_up(self) -> None:
        self._switch({})
        _remove_log_handlers()
        gc.collect()  # an old copy is a reference cycle, and may hold large tables
        if not self._has_frozen:
            self._has_frozen = True
            gc.freeze()  # what is left is the libraries, which need not be searched again
        self._files.restore()

    def _switch(self, modules: dict[str, ModuleType]) -> None:
        self._claim_imports()
        for name in self._active:
            sys.modules.pop(name, None)
        sys.modules.update(modules)
        self._active = modules

    def _claim_imports(self) -> None:
        """Add the entrant's modules that were just imported to the active copy."""
        loaded = {name: sys.modules[name] for name in self._sought if name in sys.modules}
        self._active |= {name: module for name, module in loaded.items() if self._is_own(module)}
        self._sought.clear()


def _new_output_streams() -> None:
    """Otherwise each copy that wraps sys.stdout would wrap the last copy's wrapper."""
    for name in ("stdout", "stderr"):
        stream = open(2, "w", 1, "utf-8", "backslashreplace", "\n", closefd=False)  # noqa: SIM115
        vars(sys).update({name: stream, f"__{name}__": stream})


def _remove_log_handlers() -> None:
    """Loggers are global, so every copy would add its handler, and each line be written by all."""
    for logger in (logging.root, *logging.root.manager.loggerDict.values()):
        for handler in list(getattr(logger, "handlers", ())):
            logger.removeHandler(handler)  # type: ignore[union-attr]
            handler.close()
