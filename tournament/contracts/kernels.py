"""`@compiled`: a function that numba compiles at its first call.

The machine code of our own packages is kept on disk, under a digest of their source files. Anyone
else's function may rest on anything, so it is looked at afresh in each run and never kept on disk.

Nothing here imports numba, so a process that calls no kernel does not pay for it.
"""

import hashlib
import os
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from operator import attrgetter
from pathlib import Path
from types import FunctionType
from typing import Any, Literal, NamedTuple, TypeVar, cast
from weakref import WeakSet

Function = TypeVar("Function", bound=Callable[..., Any])
Caller = Literal["python", "kernel", "address"]
CACHE_VARIABLE = "TOURNAMENT_CACHE"
_OUR_PACKAGES = ("tournament", "tournament_policies", "tournament_scenarios")
_OTHERS_KERNELS: "WeakSet[Kernel]" = WeakSet()


def compiled(function: Function) -> Function:
    """Compile a function of numbers, tuples and arrays, which may call other such functions.

    It cannot make arrays: pass in those that it fills. Indexes are not checked, and division by
    zero gives inf or NaN, as in numpy. Each new mix of argument types (dtype, memory order,
    read-only or not) is compiled separately. `py_func` is the plain function, for a debugger.
    """
    return cast(Function, Kernel(function, _origin_of(cast(FunctionType, function))))


def compiled_around(inner: "Kernel", source: str) -> "Kernel":
    """The function `outer` that `source` defines, which calls `inner` by that name."""
    names: dict[str, Any] = {"inner": inner, "__name__": inner.py_func.__module__}
    exec(compile(source, "<string>", "exec"), names)
    origin = inner.origin and inner.origin._replace(name=f"{inner.origin.name} {source}")
    return Kernel(names["outer"], origin)


def forget_others_code(callers: tuple[Caller, ...] = ("python", "kernel", "address")) -> None:
    """Called before each run, since a constant or a helper may have changed since the last."""
    for kernel in list(_OTHERS_KERNELS):
        for caller in callers:
            vars(kernel).pop(f"_for_{caller}", None)
        if "python" in callers:
            vars(kernel).pop("_constants", None)


def user_cache(package: str) -> Path:
    """Where a package's machine code goes if its own __pycache__ will not do."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = os.environ.get(CACHE_VARIABLE) or Path(caches, "bandit-tournament")
    return Path(folder, package).absolute()


class Origin(NamedTuple):
    """Where one of our own kernels comes from."""

    module: str
    file: Path
    name: str
    """Tells it from every other kernel."""
    sources: str
    """The digest of all the files that it can rest on, as they were when it was imported."""


class Kernel:
    def __init__(self, function: Callable[..., Any], origin: Origin | None) -> None:
        update_wrapper(self, function, updated=())
        self.py_func, self.origin = cast(FunctionType, function), origin
        if origin is None:
            _OTHERS_KERNELS.add(self)

    __call__ = property(attrgetter("_for_python"))  # a method would add a third to a short call

    def __reduce__(self) -> str | tuple[Any, ...]:
        name = self.py_func.__qualname__
        by_name = self.origin and self.py_func.__globals__.get(name) is self
        return name if by_name else (Kernel, (self.py_func, None))

    def address(self, example: Callable[[], tuple[Any, ...]]) -> int:
        """For `call_at`, which must then pass arguments of the same types as the example's."""
        return int(self._for_address.address(example))

    def require_same_constants(self) -> None:
        """As at the first such call in this run, since its machine code would not follow them."""
        if self.origin is None:
            self._constants.require_unchanged()

    def unchecked(self, example: Callable[[], tuple[Any, ...]]) -> Any:
        """For Python to call, always with the types of the first example that is given here.

        numba takes ten times as long to find the types of a large tuple as to pass it.
        """
        return self._for_python.entry(example)

    @property
    def _numba_type_(self) -> Any:
        """What numba asks for when one kernel calls another."""
        return self._for_kernel._numba_type_

    @cached_property
    def _for_python(self) -> Any:
        return self._dispatcher("python")

    @cached_property
    def _for_kernel(self) -> Any:
        return self._dispatcher("kernel")

    @cached_property
    def _for_address(self) -> Any:
        return self._dispatcher("address")

    @cached_property
    def _constants(self) -> Any:
        from tournament.contracts.compiling.recipes import Constants

        return Constants(self.py_func)

    def _dispatcher(self, caller: Caller) -> Any:
        from tournament.contracts.compiling.machine_code import Dispatcher

        return Dispatcher(self.py_func, self.origin, caller)


def _origin_of(function: FunctionType) -> Origin | None:
    module, file = function.__globals__.get("__name__", ""), function.__globals__.get("__file__")
    package, *inside = module.split(".")
    if package not in _OUR_PACKAGES or not file:
        return None
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    callees = [each.origin for each in enclosed if isinstance(each, Kernel) and each.origin]
    if len(callees) < len(enclosed):
        return None
    # A plugin uses its own package and the contracts, and a part of the core itself and those.
    depth = len(inside) - (package == "tournament") - (Path(file).stem != "__init__")
    folders = Path(file).parents[depth], Path(__file__).parent
    name = module, function.__qualname__, [callee.name for callee in callees]
    sources = *map(_digest, folders), *(callee.sources for callee in callees)
    return Origin(module, Path(file), repr(name), " ".join(sources))


@cache
def _digest(folder: Path) -> str:
    files = sorted(folder.rglob("[!.]*.py"))
    texts = [(path.relative_to(folder).as_posix(), path.read_bytes()) for path in files]
    return hashlib.sha256(b"".join(b"%a %d %b" % (n, len(t), t) for n, t in texts)).hexdigest()


class _CallAt:
    """In a kernel, `call_at(address, (a, b))` calls the kernel at that address, which returns
    nothing. The caller is then compiled once, whichever kernel it is given."""

    def __call__(self, address: int, arguments: tuple[Any, ...]) -> None:
        raise TypeError("only a kernel can call an address")

    @property
    def _numba_type_(self) -> Any:
        from tournament.contracts.compiling.machine_code import type_of_call_at

        return type_of_call_at()


call_at = _CallAt()
