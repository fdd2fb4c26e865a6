"""Catch a policy whose episodes share state, where each cannot have its own copy of the code."""

import dis
import functools
import gc
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from itertools import pairwise
from types import CodeType, FunctionType, GeneratorType, ModuleType
from typing import Any

import numpy as np

from tournament.contracts.errors import Failure, MatchFailed
from tournament.contracts.policy import Policy
from tournament.sandbox.adapters import plain_policy

_LOGGING_CALLS = {"append", "extend", "add"}
_IGNORED = {"__slotnames__", "__annotations__", "_abc_impl", "__dict__", "__weakref__"}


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
        self._before = _State(cls, is_own).digests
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
        now = _State(self._cls, self._is_own).digests
        changed = [name for name in self._before | now if self._before.get(name) != now.get(name)]
        if changed:
            reason = (
                f"keeps state in {changed[0]}, which all episodes would share because "
                f"{self._why_shared}. Keep state on self, set in start(), and cache results "
                "with functools.cache."
            )
            raise MatchFailed(Failure("error", reason))


@functools.lru_cache(maxsize=4096)
def _names_read(code: CodeType) -> frozenset[str]:
    """The names that code loads, but for logs that it only ever appends to."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    names = {
        step.argval
        for step, following in pairwise(steps)
        if step.opname.startswith(("LOAD_", "IMPORT_"))
        and isinstance(step.argval, str)
        and not (following.opname.startswith("LOAD_") and _is_logging(following.argval))
    }
    inner = (_names_read(const) for const in code.co_consts if isinstance(const, CodeType))
    return frozenset(names).union(*inner)


def _is_logging(name: object) -> bool:
    return isinstance(name, str) and name in _LOGGING_CALLS


class _State:
    """A digest of each global, class attribute, closure and default that a class can read."""

    def __init__(self, cls: type, is_own: Callable[[ModuleType], bool]) -> None:
        self._is_own, self._home = is_own, cls.__module__
        self._read: set[str] = set()
        self._owners: dict[int, Any] = {id(cls): cls}
        self._pending: list[Any] = [cls]
        self._unread: list[tuple[str, str, Any]] = []
        self.digests: dict[str, bytes] = {}
        while self._pending:
            while self._pending:
                self._unread.extend(self._variables(self._pending.pop()))
            variables, self._unread = self._unread, []
            for name, label, value in variables:
                if not name or name in self._read or _is_code(value):
                    self.digests[label] = self._digest(value)
                else:
                    self._unread.append((name, label, value))

    def _variables(self, owner: Any) -> Iterator[tuple[str, str, Any]]:
        """(name, label, value); the name is empty for a variable that counts even if unread."""
        if isinstance(owner, FunctionType):
            code = owner.__code__
            read = _names_read(code)
            self._read |= read
            where = f"{owner.__qualname__}() on line {code.co_firstlineno}"
            yield "", f"a default argument of {where}", (owner.__defaults__, owner.__kwdefaults__)
            yield "", f"an attribute of {where}", vars(owner)
            for name in sorted(read & owner.__globals__.keys()):
                yield "", f"the global `{name}` of {owner.__module__}", owner.__globals__[name]
            for name, cell in zip(code.co_freevars, owner.__closure__ or (), strict=True):
                if name in read:
                    yield "", f"the closure variable `{name}` of {where}", gc.get_referents(cell)
            for name in sorted(read & sys.modules.keys()):  # imported inside the function
                self._meet(sys.modules[name])
            return
        kind = "class attribute" if isinstance(owner, type) else "global"
        for base in getattr(owner, "__bases__", ()):
            self._meet(base)
        for name, value in vars(owner).items():
            if name not in _IGNORED and (isinstance(owner, type) or not name.startswith("__")):
                yield name, f"the {kind} `{owner.__name__}.{name}`", value

    def _meet(self, owner: Any) -> None:
        """Queue a module, class or function if it is the entrant's own."""
        name = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
        module = sys.modules.get(name)
        own = name == self._home or (module is not None and self._is_own(module))
        if own and id(owner) not in self._owners:
            self._owners[id(owner)] = owner
            self._pending.append(owner)

    def _digest(self, root: Any) -> bytes:
        digest, stack, seen = hashlib.blake2b(), [root], {}
        while stack:
            value = stack.pop()
            if isinstance(value, int | float | str | bytes | None | np.generic):
                digest.update(pickle.dumps(value))
            elif id(value) not in seen:
                seen[id(value)] = value
                digest.update(self._look_into(value, stack))
        return digest.digest()

    def _look_into(self, value: Any, stack: list[Any]) -> bytes:
        if isinstance(value, ModuleType | type | FunctionType):
            self._meet(value)
            return str(id(value)).encode()
        if isinstance(value, np.ndarray) and value.dtype != object:
            return np.asarray(value).tobytes()
        if hasattr(value, "cache_info") and hasattr(value, "__wrapped__"):  # a functools cache
            stack.append(value.__wrapped__)
        elif isinstance(value, dict):
            stack.extend(part for item in value.items() for part in item)
        elif isinstance(value, list | tuple | set | frozenset):
            stack.extend(value)
        elif isinstance(value, GeneratorType):
            stack.append(value.gi_frame and [value.gi_frame.f_lasti, value.gi_frame.f_locals])
        elif isinstance(value, staticmethod | classmethod | property):
            stack.extend(gc.get_referents(value))
        else:
            stack.extend([type(value), *_pickled_state(value)])
        return b"."


def _is_code(value: Any) -> bool:
    return isinstance(value, FunctionType | staticmethod | classmethod | property)


def _pickled_state(value: Any) -> list[Any]:
    """What pickle would save. It sees inside generators, counters and other compiled objects."""
    try:
        parts = value.__reduce_ex__(4)
    except Exception:  # files, locks and the like
        return []
    if isinstance(parts, str):
        return []
    return [*parts[1:3], *(list(items) for items in parts[3:5] if items)]
