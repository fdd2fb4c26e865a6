"""Copy a class that was passed to `run()`. It has no file to import, so it is pickled by value."""

import dis
import functools
import gc
import importlib
import io
import pickle
import random
import re
import secrets
import sys
import threading
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import Context
from itertools import accumulate
from operator import methodcaller
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import cloudpickle
import numpy as np

from tournament.contracts.errors import InputError
from tournament.entrants.loading.copies import Copier, Copy
from tournament.provenance.locations import is_library, is_users, package_paths
from tournament.records.entrant import InMemory

_TRACKING_ID = re.compile(r"[0-9a-f]{32}")
_CACHE = type(functools.cache(print))
_LOCKS = {type(make()): make for make in (threading.Lock, threading.RLock)}
_DICT_VIEWS = {type(getattr({}, name)()): name for name in ("keys", "values", "items")}
_BY_NAME = {"eval", "exec", "globals", "query"}
_OF_THE_IMPORT = {"__builtins__", "__loader__", "__warningregistry__"}


def _global_generators() -> list[Any]:
    return [random.choice.__self__, np.random.randint.__self__]  # type: ignore[attr-defined]


def _global_generator(number: int) -> Any:
    return _global_generators()[number]


class _Module:
    """Unlike a real module, it can share its names with the copies of its functions."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.__dict__ = names

    @property
    def _numba_type_(self) -> Any:
        """So that compiled code can read its constants and call its functions."""
        return importlib.import_module("numba.core.types").Module(self)


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _unseeded(kind: Any, bits: Any) -> Any:
    return kind(bits())


def _of_random(name: str) -> Any:
    return getattr(random, name)


def _dispatcher(kind: Any, states: dict[str, Any]) -> Any:
    return kind._rebuild(**states)


@functools.lru_cache(maxsize=64)
def _compiled_once(pickled: bytes) -> Any:
    """One serves all copies, since machine code keeps nothing from call to call."""
    make, arguments = pickle.loads(pickled)
    return make(*arguments)


def _owner(array: Any) -> Any:
    """The array whose memory this one shows."""
    return array.base if type(array.base) is np.ndarray else array


def _view(owner: Any, offset: int, shape: Any, dtype: Any, strides: Any) -> Any:
    return np.ndarray(shape, dtype, owner.ravel("K"), offset, strides)


def _imported_by(code: CodeType, package: str) -> Iterator[str]:
    """Every name that may be a module which this code imports, with the packages above it."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, wanted, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            above = package.rsplit(".", level.argval - 1)[0] if level.argval else ""
            name = f"{above}.{step.argval}".strip(".")
            yield from accumulate(name.split("."), "{}.{}".format)
            yield from (f"{name}.{inner}" for inner in wanted.argval or ())
    for inner in code.co_consts:
        if type(inner) is CodeType:
            yield from _imported_by(inner, package)


def _named_in_text(code: CodeType) -> Iterator[str]:
    """What may be looked up by its name, as in `table.query("x > @LIMIT")`."""
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _named_in_text(constant)
        elif type(constant) is str and not _BY_NAME.isdisjoint(code.co_names):
            yield from re.findall(r"\w+", constant)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, shared: set[int]) -> None:
        """`shared` has the ids of arrays whose views must stay views."""
        super().__init__(file)
        self._shared, self._token = shared, secrets.token_hex(16)
        self.late_imports: set[str] = set()
        self.owners: Counter[int] = Counter()

    def reducer_override(self, value: Any) -> Any:
        for number, generator in enumerate(_global_generators()):
            if value is generator:  # met after `from random import choice`; a copy is not seeded
                return _global_generator, (number,)
        if type(value) in (BuiltinMethodType, MethodType):
            name = getattr(value, "__name__", "")
            if getattr(random, name, None) is value:  # it must follow the episode that is playing
                return _of_random, (name,)
        # Copies of one state would give every episode the same luck.
        if type(value) is np.random.Generator:
            return _unseeded, (type(value), type(value.bit_generator))
        if type(value) in (np.random.RandomState, random.Random):
            return type(value), ()
        if type(value) in _LOCKS:  # as in a cached_property
            return _LOCKS[type(value)], ()
        if type(value) in (WeakKeyDictionary, WeakValueDictionary):  # as in singledispatch
            return type(value), (), None, None, iter(list(value.items()))
        if (pandas := sys.modules.get("pandas")) and type(value) in (
            pandas.DataFrame,
            pandas.Series,
        ):
            return value.copy().__reduce_ex__(self.proto)  # these share memory only until written
        if type(value) in _DICT_VIEWS:
            return methodcaller(_DICT_VIEWS[type(value)]), tuple(gc.get_referents(value))
        if str(type(value).__module__).startswith("numba.") and (parts := self._as_compiled(value)):
            return parts
        if type(value) is np.ndarray and (parts := self._as_view(value)):
            return parts
        if type(value) is _CACHE and _is_users_name(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if type(value) is ModuleType and is_users(value):
            names = {name: held for name, held in vars(value).items() if name not in _OF_THE_IMPORT}
            shared = self.globals_ref.setdefault(id(vars(value)), {})
            return _Module, (shared,), names | {"__spec__": None}
        parts = super().reducer_override(value)
        if type(value) is FunctionType and parts is not NotImplemented:
            package = value.__globals__.get("__package__") or ""
            self.late_imports.update(_imported_by(value.__code__, package))
            named = value.__globals__.keys() & _named_in_text(value.__code__)
            parts[2][1]["__globals__"].update({name: value.__globals__[name] for name in named})
        if isinstance(value, type) and parts is not NotImplemented and len(parts) > 2:
            # With its tracking id, cloudpickle would load the same class again, and not a copy.
            arguments = (None if _is_tracking_id(each) else each for each in parts[1])
            return parts[0], tuple(arguments), *parts[2:]
        return parts

    def _as_compiled(self, value: Any) -> Any:
        """numba freezes the globals that it compiles, so each run gets machine code of its own."""
        kind = type(value)
        if kind.__name__ == "CPUDispatcher" and _is_users_name(value.__module__):
            states = value._reduce_states() | {"uuid": f"{self._token}-{id(value)}"}
            return _dispatcher, (kind, states)
        if kind.__name__ == "JitClassType":
            jitclass = importlib.import_module("numba.experimental").jitclass
            recipe = jitclass, (value.__base__, dict(value.class_type.struct))
        elif kind.__name__ in ("DUFunc", "GUFunc"):
            recipe = value.__reduce__()
        else:
            return None
        _Pickler(buffer := io.BytesIO(), set()).dump(recipe)
        return _compiled_once, (buffer.getvalue(),)

    def _as_view(self, array: Any) -> Any:
        """After `wins, pulls = table`, what is added to `wins` must still show in `table`."""
        owner = _owner(array)
        if not (owner.flags.forc and array.size) or array.dtype.hasobject:
            return None
        self.owners[id(owner)] += 1
        if owner is array or id(owner) not in self._shared:
            return None
        offset = array.ctypes.data - owner.ctypes.data
        return _view, (owner, offset, array.shape, array.dtype, array.strides)


def _is_tracking_id(value: object) -> bool:
    return isinstance(value, str) and bool(_TRACKING_ID.fullmatch(value))


def _is_users_name(module: str) -> bool:
    paths = package_paths(module.partition(".")[0]) if module else []
    return module == "__main__" or any(not is_library(str(path)) for path in paths)


def is_uncopied(module: str) -> bool:
    """Whether that name now leads to a module of the user's itself, and not to a copy of it."""
    return not isinstance(sys.modules.get(module), _Module) and _is_users_name(module)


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
    sought: set[str] = set()
    shared: set[int] = set()
    try:
        while True:  # until it holds the modules that its functions import, and its arrays' views
            with by_value():
                pickler = _Pickler(buffer := io.BytesIO(), shared)
                pickler.dump((policy, late))
            more = set(filter(_is_users_name, pickler.late_imports)) - sought
            twice = {owner for owner, count in pickler.owners.items() if count > 1}
            if not more and (shared or not twice):
                pickle.loads(buffer.getvalue())
                return buffer.getvalue()
            sought, shared = sought | more, set() if more else twice
            for name in sorted(more):
                with suppress(ImportError):  # it is no module, or the policy meets that itself
                    late[name] = importlib.import_module(name)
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
        policy, modules = Context().run(pickle.loads, self._pickled)  # outside `unpickling.guarded`
        if isinstance(policy, type):
            made = Copy.of(policy, {})
        else:  # playing changes it, so it serves once. A deep copy would leave its lambdas behind.
            made = Copy(type(policy), type(policy), lambda: policy)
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
