"""Copy a class that was passed to `run()`. It has no file to import, so it is pickled by value."""

import copy
import dis
import functools
import importlib
import io
import pickle
import random
import re
import sys
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from types import CodeType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from tournament.contracts.errors import InputError
from tournament.entrants.loading.copies import Copier, Copy
from tournament.provenance.locations import is_library, is_users, package_paths
from tournament.records.entrant import InMemory

_TRACKING_ID = re.compile(r"[0-9a-f]{32}")
_CACHE = type(functools.cache(print))


def _global_generators() -> list[Any]:
    return [random.choice.__self__, np.random.randint.__self__]  # type: ignore[attr-defined]


def _global_generator(number: int) -> Any:
    return _global_generators()[number]


class _Module:
    """Unlike a real module, it can share its names with the copies of its functions."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.__dict__ = names


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _unseeded(kind: Any, bits: Any) -> Any:
    return kind(bits())


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.late_imports: list[str] = []

    def reducer_override(self, value: Any) -> Any:
        for number, generator in enumerate(_global_generators()):
            if value is generator:  # met after `from random import choice`; a copy is not seeded
                return _global_generator, (number,)
        # Copies of one state would give every episode the same luck.
        if type(value) is np.random.Generator:
            return _unseeded, (type(value), type(value.bit_generator))
        if type(value) in (np.random.RandomState, random.Random):
            return type(value), ()
        if type(value) is _CACHE and _is_users_name(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if type(value) is ModuleType and is_users(value):
            names = {name: held for name, held in vars(value).items() if name[:2] != "__"}
            shared = self.globals_ref.setdefault(id(vars(value)), {})
            return _Module, (shared,), names | {"__name__": value.__name__, "__spec__": None}
        if type(value) is CodeType:
            steps = dis.get_instructions(value)
            self.late_imports += [step.argval for step in steps if step.opname == "IMPORT_NAME"]
        parts = super().reducer_override(value)
        if isinstance(value, type) and parts is not NotImplemented and len(parts) > 2:
            # With its tracking id, cloudpickle would load the same class again, and not a copy.
            arguments = (None if _is_tracking_id(each) else each for each in parts[1])
            return parts[0], tuple(arguments), *parts[2:]
        return parts


def _is_tracking_id(value: object) -> bool:
    return isinstance(value, str) and bool(_TRACKING_ID.fullmatch(value))


def _is_users_name(module: str) -> bool:
    paths = package_paths(module.partition(".")[0]) if module else []
    return module == "__main__" or any(not is_library(str(path)) for path in paths)


@contextmanager
def by_value(installed: Container[str] = ()) -> Iterator[None]:
    """Within it, cloudpickle takes the user's classes and functions as they are now, but for
    those of the `installed` packages."""
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            own = is_users(module) and name.partition(".")[0] not in installed
            if own and getattr(module, "__name__", None) == name:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def pickled_by_value(policy: Any) -> bytes:
    """With the current values of all that it uses from the user's modules."""
    late: dict[str, ModuleType] = {}
    try:
        while True:  # until it holds the user's modules that its functions import, too
            with by_value():
                pickler = _Pickler(buffer := io.BytesIO())
                pickler.dump((policy, late))
            if not (more := set(filter(_is_users_name, pickler.late_imports)) - late.keys()):
                pickle.loads(buffer.getvalue())
                return buffer.getvalue()
            late |= {name: importlib.import_module(name) for name in sorted(more)}
    except Exception as error:  # a user's object may raise anything here
        name = getattr(policy, "__name__", type(policy).__name__)
        raise InputError(
            f"{name} cannot be copied for each episode ({error}). Make that object in start(), "
            "or pass the policy as a file."
        ) from None


class InMemoryCopier(Copier):
    """Every copy is the user's object as it was when the run began."""

    def __init__(self, source: InMemory) -> None:
        self._pickled = source.pickled

    def fresh(self) -> Copy:
        policy, modules = pickle.loads(self._pickled)
        if isinstance(policy, type):
            made = Copy.of(policy, {})
        else:
            made = Copy(type(policy), type(policy), functools.partial(copy.deepcopy, policy))
        made.modules = modules
        self.enter(made)
        return made


@contextmanager
def real_modules_kept() -> Iterator[None]:
    """Copies take the place of the user's modules in sys.modules while they play."""
    before = dict(sys.modules)
    try:
        yield
    finally:
        now: dict[str, Any] = dict(sys.modules)
        for name in (name for name, held in now.items() if type(held) is _Module):
            del sys.modules[name]
            sys.modules.update({name: before[name]} if name in before else {})
