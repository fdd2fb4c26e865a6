"""Tell whether an episode has changed anything that an entrant's modules can reach.

What cannot be read in full counts as changed. A doubt therefore costs an import, and never a score.
"""

import copyreg
import gc
import hashlib
import logging
import pickle
import sys
import threading
import types
import warnings
from abc import ABC
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

_PYTHONS_OWN = {"__builtins__", "__loader__", "__spec__", "__slotnames__", "__warningregistry__"}
_FIXED = (
    *(types.CodeType, types.GetSetDescriptorType, types.MemberDescriptorType, types.ModuleType),
    *(types.WrapperDescriptorType, types.MethodDescriptorType, type(vars(ABC)["_abc_impl"])),
    *(type, logging.Logger),
)
"""These cannot change or, unless they are the entrant's own, belong to a library."""
_WRAPPERS = (types.CellType, types.MappingProxyType, types.MethodType)
_DECORATORS = (property, staticmethod, classmethod)
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_IMMUTABLE_TYPE = 1 << 8
_MOST_OBJECTS = 200_000
"""Numbers, text, arrays' entries and plain containers do not count. More take too long to read."""


class Libraries:
    """What the libraries' modules hold, such as scipy's `beta`. A new import would not renew it."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self.objects: dict[int, object] = {}

    def read(self, own: Mapping[str, Any]) -> None:
        for name in sys.modules.keys() - self._read - own.keys() - {"__main__"}:
            values = list(getattr(sys.modules.get(name), "__dict__", {}).values())
            self.objects.update(zip(map(id, values), values, strict=True))
            self._read.add(name)


class Snapshot:
    """Of `modules`, which an episode may add to, and of `more` that the entrant starts from."""

    def __init__(
        self, modules: Callable[[], Mapping[str, Any]], more: object, libraries: Libraries
    ) -> None:
        libraries.read(modules())
        self._modules, self._more, self._libraries = modules, more, libraries
        self._kept: list[object] = []  # so that no other object can take one's address
        self._digest = self._take(self._kept)

    def still_holds(self) -> bool:
        return self._digest is not None and self._digest == self._take([])

    def _take(self, kept: list[object]) -> bytes | None:
        digest, modules = hashlib.sha256(), self._modules()
        # Anything may be raised by an object that is asked for its state.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            _Reader(digest, modules, self._libraries, kept).dump((modules, self._more))
            return digest.digest()
        return None


class _Reader(pickle.Pickler):
    """pickle is quick at numbers, text and containers. Every other object is taken apart here."""

    def __init__(
        self, digest: Any, own: Mapping[str, Any], libraries: Libraries, kept: list[object]
    ) -> None:
        sink: Any = types.SimpleNamespace(write=digest.update)
        super().__init__(sink, 5, buffer_callback=lambda array: digest.update(array.raw()))
        self._own, self._theirs, self._kept = own, libraries.objects, kept

    def reducer_override(self, value: Any) -> Any:
        if value is tuple:
            return NotImplemented
        if len(self._kept) > _MOST_OBJECTS:
            raise OverflowError
        return tuple, (), (self._address(type(value)), self._parts(value))

    def _address(self, value: object) -> int:
        self._kept.append(value)
        return id(value)

    def _parts(self, value: Any) -> object:
        kind = type(value)
        if self._is_own_namespace(value):
            return _names(vars(value)), kind, getattr(value, "__bases__", ())
        if issubclass(kind, _FIXED) or id(value) in self._theirs:
            return self._address(value)
        if kind is types.FunctionType:
            defaults = value.__defaults__, value.__kwdefaults__
            return value.__code__, value.__closure__, defaults, vars(value), self._globals_of(value)
        if kind in _WRAPPERS or issubclass(kind, _DECORATORS):
            return gc.get_referents(value)
        if self._is_compiled(value):  # what it keeps is machine code, which follows from this
            return value.__wrapped__, _data_on(value)
        if issubclass(kind, _LOCKS):
            return repr(value)
        # This shows where an iterator or a random generator stands, or else it raises.
        reduce = copyreg.dispatch_table.get(kind)
        declared = reduce(value) if reduce else value.__reduce_ex__(5)
        if isinstance(declared, str):  # only a name, as for a function with a cache
            calls = value.cache_info() if hasattr(kind, "cache_info") else None
            return calls, gc.get_referents(value)
        held = gc.get_referents(value) if kind is Counter or self._is_own_namespace(kind) else None
        return declared[:3], [list(items or ()) for items in declared[3:5]], held

    def _is_own_namespace(self, value: Any) -> bool:
        if issubclass(type(value), type):
            return id(value) not in self._theirs and not value.__flags__ & _IMMUTABLE_TYPE
        return type(value) is types.ModuleType and (
            value.__name__ in self._own or sys.modules.get(value.__name__) is not value
        )

    def _globals_of(self, function: types.FunctionType) -> dict[str, Any]:
        """Only where they are no module's, as for code that was copied or made with exec."""
        module = sys.modules.get(function.__globals__.get("__name__", ""))
        return _names(
            {} if module and vars(module) is function.__globals__ else function.__globals__
        )

    def _is_compiled(self, value: Any) -> bool:
        home = type(value).__module__.partition(".")[0]
        return home in ("numba", "tournament") and hasattr(value, "__wrapped__")


def _data_on(compiled: Any) -> dict[str, Any]:
    """Such as a count of its calls. The compiler's own objects change as it compiles."""
    return {
        name: value
        for name, value in vars(compiled).items()
        if name[0] != "_" and type(value).__module__ in ("builtins", "numpy")
    }


def _names(namespace: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in namespace.items() if name not in _PYTHONS_OWN}
