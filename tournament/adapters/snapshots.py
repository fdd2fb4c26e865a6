"""Digest every variable that a class's code can read, besides its instances' own."""

import dis
import functools
import gc
import hashlib
import pickle
import random
import sys
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from types import CodeType, FunctionType, GeneratorType, ModuleType
from typing import Any, NamedTuple

import numpy as np

_APPENDS = ("append", "extend", "add")
_IGNORED = {"__slotnames__", "__annotations__", "_abc_impl", "__dict__", "__weakref__"}
_PLAIN = int | float | str | bytes | None | np.generic
_CACHED_RESULTS = 100
# The engine seeds these, and episodes are meant to take turns on them.
_GLOBAL_GENERATORS = {id(vars(np.random.mtrand)["_rand"]), id(vars(random)["_inst"])}


class _Load(NamedTuple):
    name: str
    is_global: bool
    to_append: bool


@functools.lru_cache(maxsize=4096)
def _loads(code: CodeType) -> frozenset[_Load]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    loads = {
        _Load(
            step.argval,
            step.opname in ("LOAD_GLOBAL", "LOAD_NAME"),
            then.opname in ("LOAD_ATTR", "LOAD_METHOD") and then.argval in _APPENDS,
        )
        for step, then in pairwise(steps)
        if step.opname.startswith(("LOAD_", "IMPORT_")) and isinstance(step.argval, str)
    }
    return frozenset(loads).union(*(_loads(c) for c in code.co_consts if isinstance(c, CodeType)))


class _Variable(NamedTuple):
    owner: int
    name: str
    """Empty for one that counts whether or not the code names it."""
    label: str
    value: Any


class Snapshot:
    """Covers globals, class attributes, closures, default arguments and cached results."""

    def __init__(self, cls: type, is_own: Callable[[ModuleType], bool]) -> None:
        self._is_own, self._home = is_own, cls.__module__
        self._read: set[str] = set()
        self._appended: set[str] = set()
        self._owners: dict[int, Any] = {id(cls): cls}
        self._pending: list[Any] = [cls]
        self._unread: list[_Variable] = []
        self._seen: dict[str, tuple[_Variable, bytes]] = {}
        while self._pending:
            while self._pending:
                self._unread.extend(self._variables(self._pending.pop()))
            variables, self._unread = self._unread, []
            for variable in variables:
                if self._counts(variable):
                    self._seen[variable.label] = variable, self._digest(variable.value)
                else:
                    self._unread.append(variable)

    def changed_since(self, before: "Snapshot") -> str | None:
        """The first variable that differs. Code that has been imported since has no past."""
        known = {variable.label for variable in before._unread}
        for label, (variable, digest) in self._seen.items():
            if label in before._seen:
                if digest != before._seen[label][1]:
                    return label
            elif (
                variable.owner in before._owners
                and label not in known
                and not isinstance(variable.value, ModuleType)
            ):
                return label
        return None

    def _counts(self, variable: _Variable) -> bool:
        """A log that is only ever appended to cannot affect a move."""
        name, value = variable.name, variable.value
        is_code = isinstance(value, FunctionType | staticmethod | classmethod | property)
        is_log = type(value) in (list, set, deque)
        return not name or is_code or name in self._read or (name in self._appended and not is_log)

    def _variables(self, owner: Any) -> Iterator[_Variable]:
        variable = functools.partial(_Variable, id(owner))
        if isinstance(owner, FunctionType):
            code, loads = owner.__code__, sorted(_loads(owner.__code__))
            for load in loads:
                (self._appended if load.to_append else self._read).add(load.name)
                if load.is_global and load.name in owner.__globals__:
                    label = f"the global `{load.name}` of {owner.__module__}"
                    yield variable(load.name, label, owner.__globals__[load.name])
                if load.name in sys.modules:  # perhaps imported inside the function
                    self._meet(sys.modules[load.name])
            where = f"{owner.__qualname__}() on line {code.co_firstlineno}"
            defaults = owner.__defaults__, owner.__kwdefaults__
            yield variable("", f"a default argument of {where}", defaults)
            yield variable("", f"an attribute of {where}", vars(owner))
            for name, cell in zip(code.co_freevars, owner.__closure__ or (), strict=True):
                for value in gc.get_referents(cell):
                    yield variable(name, f"the closure variable `{name}` of {where}", value)
        elif _is_cache(owner):
            self._meet(owner.__wrapped__)
            for result in islice(_cached_results(owner), _CACHED_RESULTS):
                label = f"a result that {owner.__name__}() has cached (at {id(result):#x})"
                yield _Variable(0, "", label, result)  # new results may come; old ones must stay
        else:
            kind = "class attribute" if isinstance(owner, type) else "global"
            for base in getattr(owner, "__bases__", ()):
                self._meet(base)
            for name, value in vars(owner).items():
                if name not in _IGNORED and (isinstance(owner, type) or not name.startswith("__")):
                    yield variable(name, f"the {kind} `{owner.__name__}.{name}`", value)

    def _meet(self, owner: Any) -> None:
        """Queue a module, class or function if it is the entrant's own."""
        name = owner.__name__ if isinstance(owner, ModuleType) else getattr(owner, "__module__", "")
        module = sys.modules.get(name)
        own = name == self._home or (module is not None and self._is_own(module))
        if own and id(owner) not in self._owners:
            self._owners[id(owner)] = owner
            self._pending.append(owner)

    def _digest(self, root: Any) -> bytes:
        digest, stack, seen = hashlib.blake2b(), [root], dict.fromkeys(_GLOBAL_GENERATORS)
        while stack:
            value = stack.pop()
            if isinstance(value, _PLAIN):
                digest.update(pickle.dumps(value))
            elif id(value) not in seen:
                seen[id(value)] = value  # kept, so that its id is not used again
                digest.update(self._look_into(value, stack))
        return digest.digest()

    def _look_into(self, value: Any, stack: list[Any]) -> bytes:
        if isinstance(value, ModuleType | type | FunctionType) or _is_cache(value):
            self._meet(value)
            return str(id(value)).encode()
        if isinstance(value, np.ndarray) and value.dtype != object:
            return np.asarray(value).tobytes()
        if isinstance(value, dict):
            stack.extend(part for item in value.items() for part in item)
        elif isinstance(value, list | tuple | set | frozenset):
            stack.extend(value)
        elif isinstance(value, GeneratorType):
            stack.append(value.gi_frame and [value.gi_frame.f_lasti, dict(value.gi_frame.f_locals)])
        elif isinstance(value, staticmethod | classmethod | property):
            stack.extend(gc.get_referents(value))
        else:
            stack.extend([type(value), *_pickled_state(value)])
        return b"."


_Cache = type(functools.cache(int))


def _is_cache(value: Any) -> bool:
    return isinstance(value, _Cache)


def _cached_results(cache: Any) -> Iterator[Any]:
    """Those that could be changed in place. Only the garbage collector shows them."""
    info = cache.cache_info()
    for part in gc.get_referents(cache) if info.currsize else ():
        if part is vars(cache) or callable(part):
            continue
        is_index = type(part) is dict and (
            info.maxsize is None or _is_link(next(iter(part.values()), 0))
        )
        results = part.values() if is_index else [part]
        yield from (r for r in results if not isinstance(r, _PLAIN) and not _is_link(r))


def _is_link(value: Any) -> bool:
    return type(value).__name__ == "_lru_list_elem"


def _pickled_state(value: Any) -> list[Any]:
    """What pickle would save. It sees inside generators, counters and other compiled objects."""
    try:
        parts = value.__reduce_ex__(4)
    except Exception:  # files, locks and the like
        return []
    if isinstance(parts, str):
        return []
    return [*parts[1:3], *(list(items) for items in parts[3:5] if items)]
