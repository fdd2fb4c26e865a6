"""When two functions of someone else's are sure to compile to the same machine code.

A recipe lists a function's code and every value that it can name. It is made only if each of those
is of a kind that is listed here, and so known in full. For any other there is none, and the
function is compiled afresh.
"""

import builtins
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from tournament.contracts.kernels import Kernel

_PLAIN = (bool, int, float, complex, str, bytes, type(None), type(...))
_LIBRARIES = ("builtins", "math", "cmath", "operator", "_operator", "numpy")
_ROUTINES = (BuiltinFunctionType, type, type(np.sum))
_RANDOM = ("random", "numpy.random")


class Recipe(NamedTuple):
    parts: tuple[object, ...]
    draws: bool
    """Whether it may draw from a global generator. If not, it depends on its arguments alone."""


class _Unknown(Exception):
    pass


def recipe_of(function: FunctionType) -> Recipe | None:
    try:
        parts = tuple(_of_function(function, []))
    except _Unknown:
        return None
    return Recipe(parts, draws=_RANDOM in parts)


def depends_on_arguments_alone(kernel: Kernel) -> bool:
    """Whether that is known. Ours draw from no global generator."""
    return bool(kernel.origin or ((recipe := recipe_of(kernel.py_func)) and not recipe.draws))


def _of_function(function: FunctionType, within: list[Any]) -> Iterator[object]:
    names = sorted(set(_names_in(function.__code__)))
    visible = vars(builtins) | function.__globals__
    try:
        cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    except ValueError:  # one is empty
        raise _Unknown from None
    yield function.__code__  # which compares by its instructions, names and constants
    yield from _of_value((cells, function.__defaults__), names, within)
    yield from _of_names(visible, names, within)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
        elif isinstance(constant, str):  # for getattr
            yield constant


def _of_names(holder: dict[str, Any], names: list[str], within: list[Any]) -> Iterator[object]:
    for name in filter(holder.__contains__, names):
        yield name
        yield from _of_value(holder[name], names, within)
    yield None


def _of_value(value: Any, names: list[str], within: list[Any]) -> Iterator[object]:
    kind, home = type(value), getattr(value, "__module__", None)
    if kind in _PLAIN:
        yield kind, repr(value)  # since 1 == 1.0, and 0.0 == -0.0
    elif kind is np.ndarray or isinstance(value, np.generic):
        yield kind, value.dtype, value.shape, value.strides, value.tobytes()
    elif kind is tuple:
        yield kind, len(value)
        for item in value:
            yield from _of_value(item, names, within)
    elif kind is Kernel and value.origin:
        yield value.origin
    elif kind is Kernel and value not in within:
        yield from _of_function(value.py_func, [*within, value])
    elif kind is ModuleType and value.__name__ in _RANDOM:
        yield from (_RANDOM, value.__name__)
    elif kind is ModuleType and (value is np or "__getattr__" not in vars(value)):
        if value is np and "random" in names:  # which numpy imports when it is first named
            yield _RANDOM
        if (visit := (value, names)) in within:
            yield within.index(visit)
        else:
            yield from _of_names(vars(value), names, [*within, visit])
    elif isinstance(value, np.ufunc) or (home in _LIBRARIES and isinstance(value, _ROUTINES)):
        yield value
    else:
        raise _Unknown
