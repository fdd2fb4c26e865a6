"""When two functions of someone else's are sure to compile to the same machine code.

A recipe lists a function's code and every value that the code reads from outside itself. It is made
only if each of those is of a kind that is listed here, and so known in full. For any other there is
none, and the function is compiled afresh. A module is not such a kind: `module.name` is read as one
name, and a module that is used in any other way is unknown.
"""

import builtins
import dis
import pickle
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from types import BuiltinFunctionType, CellType, CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from tournament.contracts.kernels import Kernel

_PLAIN = (bool, int, float, complex, str, bytes, type(None), type(...))
_LIBRARIES = ("builtins", "math", "cmath", "operator", "_operator", "numpy")
_ROUTINES = (BuiltinFunctionType, type, type(np.sum))
_RANDOM = ("random", "numpy.random")
_MISSING = object()
_MOST_BYTES_COPIED = 10**6
"""numba does not copy a larger array into the machine code, but reads it where it lies."""


class Recipe(NamedTuple):
    parts: tuple[object, ...]
    draws: bool
    """Whether it may draw from a global generator. If not, it depends on its arguments alone."""


class _Unknown(Exception):
    pass


class _Read(NamedTuple):
    """A name that a function reads from outside itself."""

    name: str
    value: Callable[[], Any]
    module: str = ""


def recipe_of(function: FunctionType) -> Recipe | None:
    try:
        parts = tuple(_of_function(function, []))
    except _Unknown:
        return None
    return Recipe(parts, draws=_RANDOM in parts)


def depends_on_arguments_alone(kernel: Kernel) -> bool:
    """Whether that is known. Ours draw from no global generator."""
    return bool(kernel.origin or ((recipe := recipe_of(kernel.py_func)) and not recipe.draws))


class Constants:
    """The numbers and arrays that a function and its helpers read, as they stand now."""

    def __init__(self, function: FunctionType) -> None:
        self._held: list[tuple[_Read, object, object]] = []
        functions = [function]
        for each in functions:
            for read in _reads(each):
                value = read.value()
                is_own = type(value) is FunctionType and value.__globals__ is each.__globals__
                helper = value if is_own else getattr(value, "py_func", None)
                if helper and not getattr(value, "origin", None) and helper not in functions:
                    functions.append(helper)
                elif isinstance(value, (*_PLAIN, tuple, np.generic, np.ndarray)):
                    fixed = _MISSING if isinstance(value, tuple | np.ndarray) else value
                    self._held.append((read, fixed, _contents(value)))

    def require_unchanged(self) -> None:
        for read, fixed, contents in self._held:
            if (value := read.value()) is not fixed and _contents(value) != contents:
                raise ValueError(
                    "compiled code reads a constant only once (keep what changes on the policy, "
                    f"and make it a parameter), but '{read.name}' has changed"
                )


def _contents(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.tobytes() if value.nbytes <= _MOST_BYTES_COPIED else id(value)
    if isinstance(value, tuple):
        return list(map(_contents, value))
    return repr(value)


def _reads(function: FunctionType) -> Iterator[_Read]:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    codes = [function.__code__]
    for code in codes:
        codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
        read = None
        for step in _instructions(code):
            name = step.argval
            if step.opname == "EXTENDED_ARG":
                continue
            is_attribute = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
            if read and is_attribute and _is_module(module := read.value()):
                value = partial(getattr, module, name, _MISSING)
                read = _Read(f"{read.name}.{name}", value, module.__name__)
                continue
            if read:
                yield read
            read = None
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                default = getattr(builtins, name, _MISSING)
                read = _Read(name, partial(function.__globals__.get, name, default))
            elif step.opname == "LOAD_DEREF" and name in cells:
                read = _Read(name, partial(_in_cell, cells[name]))


@lru_cache(1024)  # every block looks at a formula anew, and reading them is most of that work
def _instructions(code: CodeType) -> tuple[dis.Instruction, ...]:
    return tuple(dis.get_instructions(code))


def _is_module(value: Any) -> bool:
    """Or the copy of one, which a class that was passed to `run()` has in its place."""
    return "__spec__" in getattr(value, "__dict__", ())


def _in_cell(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # it is empty
        return _MISSING


def _of_function(function: FunctionType, within: list[Kernel]) -> Iterator[object]:
    yield function.__code__  # which compares by its instructions, names and constants
    yield from _of_value(function.__defaults__, within)
    yield from _of_value(tuple((function.__kwdefaults__ or {}).items()), within)
    for read in _reads(function):
        yield read.name
        if read.module in _RANDOM and callable(read.value()):
            yield from (_RANDOM, read.module)
        else:
            yield from _of_value(read.value(), within)


def _of_value(value: Any, within: list[Kernel]) -> Iterator[object]:
    kind = type(value)
    if kind in _PLAIN:
        yield kind, pickle.dumps(value)  # since 1 == 1.0, and 0.0 == -0.0
    elif kind is np.ndarray or isinstance(value, np.generic):
        yield kind, value.dtype, value.shape, value.strides, value.tobytes()
    elif kind is tuple:
        yield kind, len(value)
        for item in value:
            yield from _of_value(item, within)
    elif kind is Kernel and value.origin:
        yield value.origin
    elif kind is Kernel and value not in within:
        yield from _of_function(value.py_func, [*within, value])
    elif kind is np.ufunc or (isinstance(value, _ROUTINES) and value.__module__ in _LIBRARIES):
        yield value
    else:
        raise _Unknown
