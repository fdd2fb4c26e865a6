"""Import an entrant's class as its author would."""

import ast
import builtins
import importlib
import importlib.machinery
import importlib.util
import linecache
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from tournament.contracts.adapter import Adapter
from tournament.contracts.hooks import GROUP, manager_for
from tournament.entrants.interfaces import with_whole_rewards
from tournament.entrants.loading.copies import Copy
from tournament.entrants.loading.own_files import working_folder
from tournament.entrants.reading import stand_ins
from tournament.provenance.imports import levels_up, parse
from tournament.records.entrant import Installed, Submitted
from tournament.records.failure import Failure, MatchFailed

ADAPTER_FILE = "the adapter"
_PACKAGE, _ADAPTER = "_entrant", "_adapter"


def load_installed(source: Installed) -> Copy:
    return Copy.of(_offered(source.plugin, source.policy), source.parameters)


def load_built_in(source: Installed) -> Copy:
    """These are never imported afresh, so each is looked up only once."""
    return Copy.of(_offered_once(source.plugin, source.policy), source.parameters)


def _offered(plugin: str, policy: str) -> Any:
    offers = manager_for(EntryPoint("plugin", plugin, GROUP).load()).hook.tournament_policies()
    return next(offer[policy] for offer in offers if policy in offer)


_offered_once = cache(_offered)


def is_from_plugin(source: Installed, module: ModuleType) -> bool:
    """Compiled modules are left out, since they cannot be imported twice."""
    file = vars(module).get("__file__") or ".py"
    return module.__name__.partition(".")[0] in source.code and file.endswith(".py")


class SubmissionLoader:
    """Takes over this process's import path, its current folder and its `__main__`."""

    def __init__(self, source: Submitted, root: Path) -> None:
        self._source, self._root, self._path = source, root, root / source.file
        self._top, self._folder = self._top_package(), working_folder(source.files, source.file)
        parts = self._path.relative_to(self._top.parent if self._top else self._path.parent).parts
        names = [part.replace(".", "_") for part in (*parts[:-1], self._path.stem)]
        if self._top == root or not _is_free(names[0]):
            # Under a name of ours, it can neither shadow a library nor be shadowed by one.
            names = [_PACKAGE, *names[bool(self._top) :]]
        self._names = names[:-1] if self._top and self._path.stem == "__init__" else names
        folders = [folder for folder in self._path.parents if folder.is_relative_to(root)]
        sys.path[:0], sys.argv[:] = map(str, folders), [self._path.name]
        # A pickle that was made by running the file looks for its classes in __main__.
        vars(sys.modules["__main__"])["__getattr__"] = self._find_anywhere
        vars(builtins).update(display=print, get_ipython=lambda: None)  # as notebooks expect
        vars(builtins)[stand_ins.NAME] = stand_ins.StandIn()
        self._adapter = source.adapter and compile(source.adapter, ADAPTER_FILE, "exec")
        lines = (source.adapter or b"").decode(errors="replace").splitlines(keepends=True)
        linecache.cache[ADAPTER_FILE] = 0, None, lines, ADAPTER_FILE

    def is_own(self, module: ModuleType) -> bool:
        attributes = vars(module)
        places = [attributes.get("__file__") or "", *(attributes.get("__path__") or ())]
        return any(Path(place).is_relative_to(self._root) for place in places)

    def load(self) -> Copy:
        source = self._source
        os.chdir(self._root / self._folder)
        sys.path[:] = dict.fromkeys(sys.path)  # each copy may have added the same folder
        entry = getattr(self._import(), source.class_name, None)
        if not callable(entry):
            _refuse(
                f"does not define {source.class_name} when {source.file} is imported. Define it "
                "at the top level, outside `if __name__ == '__main__':`."
            )
        return Copy.of(entry, source.parameters, self._load_adapter() if self._adapter else None)

    def _top_package(self) -> Path | None:
        """Only a file with relative imports is imported as part of a package."""
        tree = parse(self._source.files[self._source.file], self._source.file)
        if not (levels := max(map(levels_up, ast.walk(tree)))):
            return None
        top = self._path.parent
        while top != self._root and (levels > 1 or (top.parent / "__init__.py").exists()):
            top, levels = top.parent, levels - 1
        return top

    def _import(self) -> ModuleType:
        """An __init__.py may import what is missing here, for code that the policy never uses."""
        name, missing = ".".join(self._names), None
        folder = self._top or self._path.parent
        for depth in range(1, len(self._names)):
            package = ".".join(self._names[:depth])
            if depth > 1:
                folder /= self._path.relative_to(folder).parts[0]
            try:
                self._import_package(package, folder)
            except ModuleNotFoundError as error:
                missing = missing or error
                _register(ModuleType(package)).__path__ = [str(folder)]
        try:
            return sys.modules.get(name) or _execute(name, self._path)
        except ImportError as error:
            if missing and not isinstance(error, ModuleNotFoundError):  # it does use them
                raise missing from None
            raise

    def _import_package(self, name: str, folder: Path) -> None:
        if name != _PACKAGE:
            importlib.import_module(name)
        elif self._top and (folder / "__init__.py").exists():
            _execute(name, folder / "__init__.py")
        else:
            _register(ModuleType(name)).__path__ = [str(folder)]

    def _load_adapter(self) -> type[Adapter]:
        module = _register(ModuleType(_ADAPTER))
        module.__file__ = str(self._root / _ADAPTER)
        exec(self._adapter or "", vars(module))
        classes = (value for value in vars(module).values() if isinstance(value, type))
        adapters = [cls for cls in classes if issubclass(cls, Adapter) and cls is not Adapter]
        if not adapters:
            _refuse("cannot play, because the adapter has no subclass of tournament.Adapter.")
        return with_whole_rewards(adapters[-1])

    def _find_anywhere(self, name: str) -> Any:
        for module in self._own_modules() if not name.startswith("__") else ():
            if name in vars(module):
                return vars(module)[name]
        raise AttributeError(f"module '__main__' has no attribute {name!r}")

    def _own_modules(self) -> Iterator[ModuleType]:
        yield from filter(None, [sys.modules.get(".".join(self._names))])
        modules = [module for module in sys.modules.values() if type(module) is ModuleType]
        yield from filter(self.is_own, modules)


def _is_free(name: str) -> bool:
    return name.isidentifier() and name not in sys.modules and not importlib.util.find_spec(name)


def _register(module: ModuleType) -> ModuleType:
    importlib.util.find_spec(module.__name__)  # as an import would, so that import hooks see it
    sys.modules[module.__name__] = module
    return module


def _execute(name: str, path: Path) -> ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = _register(importlib.util.module_from_spec(spec))
    loader.exec_module(module)
    return module


def _refuse(reason: str) -> NoReturn:
    raise MatchFailed(Failure("error", reason))
