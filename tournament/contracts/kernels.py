"""`@compiled`: a function that numba compiles at its first call, once per machine.

Nothing here imports numba, so a process that calls no kernel does not pay for it.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from functools import cached_property, update_wrapper
from operator import attrgetter
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
CACHE_VARIABLE = "TOURNAMENT_CACHE"


def compiled(function: Function) -> Function:
    """Compile a function of numbers, tuples and arrays, which may call other such functions.

    It cannot make arrays: pass in those that it fills. Indexes are not checked, and division by
    zero gives inf or NaN, as in numpy. Each new mix of argument types (dtype, memory order,
    read-only or not) is compiled separately. `py_func` is the plain function, for a debugger.
    """
    return cast(Function, Kernel(function))


def user_cache(package: str) -> Path:
    """Where a package's machine code goes if its own __pycache__ cannot be written to."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = os.environ.get(CACHE_VARIABLE) or Path(caches, "bandit-tournament")
    return Path(folder, package).absolute()


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.py_func = cast(FunctionType, function)
        update_wrapper(self, function)

    __call__ = property(attrgetter("_entry"))  # a method would add a third to a short call

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.py_func,)

    @cached_property
    def _entry(self) -> Any:
        return self._dispatcher(inner=False)

    @cached_property
    def _inner(self) -> Any:
        return self._dispatcher(inner=True)

    @property
    def _numba_type_(self) -> Any:
        """What numba asks for when one kernel calls another."""
        return self._inner._numba_type_

    def _dispatcher(self, inner: bool) -> Any:
        from tournament.contracts.machine_code import dispatcher

        function = self.py_func
        source = Path(function.__code__.co_filename)
        folders = [source.parent / "__pycache__"] if source.is_file() else []
        folders.append(user_cache(str(function.__module__).partition(".")[0]))
        digest = hashlib.sha256(repr(list(_ingredients(function, []))).encode()).hexdigest()
        return dispatcher(function, digest, inner, folders)


def _ingredients(function: FunctionType, seen: list[FunctionType]) -> Iterator[object]:
    """All that the machine code depends on: the code, its constants, and its callees'."""
    seen.append(function)
    yield function.__module__, function.__qualname__, function.__defaults__
    names: list[str] = []
    for code in _nested(function.__code__):
        constants = [value for value in code.co_consts if not isinstance(value, CodeType)]
        yield code.co_code, code.co_names, code.co_varnames, constants
        names += code.co_names
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    for value in _reached([*cells, *map(function.__globals__.get, names)], names):
        if callable(value) and (callee := getattr(value, "py_func", None)):
            yield seen.index(callee) if callee in seen else list(_ingredients(callee, seen))
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, value.tobytes()
        else:
            yield getattr(value, "__name__", value)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _reached(values: list[Any], names: list[str]) -> Iterator[Any]:
    """The values, and what `names` may mean as attributes of the modules among them."""
    modules: list[ModuleType] = []
    for value in values:  # which grows
        yield value
        if isinstance(value, ModuleType) and value not in modules:
            modules.append(value)
            if value is not np:  # whose attributes appear as they are used
                values += [vars(value)[name] for name in names if name in vars(value)]
