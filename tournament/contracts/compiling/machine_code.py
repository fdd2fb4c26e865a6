"""Compile a kernel with numba. This takes some of its internals, hence the bound on its version."""

# mypy: disable-error-code="attr-defined, no-untyped-call, misc"

import gc
import hashlib
import pickle
import sys
from collections.abc import Callable, Hashable
from functools import cache
from types import FunctionType
from typing import Any, ClassVar, cast

import llvmlite
import numba
import numpy as np
from numba.core import caching, cgutils, codegen, compiler, registry, serialize, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import intrinsic

from tournament.contracts.compiling import kernel_files
from tournament.contracts.compiling.powers import CheckPowers
from tournament.contracts.compiling.recipes import recipe_of
from tournament.contracts.kernels import Caller, Origin, forget_others_code

# No fastmath, so that every machine rounds alike. Without numba's memory management, kernels
# compile sooner and pass arrays to each other for nothing.
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_OPTIONS_FOR = {
    "python": {},
    "kernel": {"no_cpython_wrapper": True, "forceinline": True},
    "address": {"no_cpython_wrapper": True},
}
_DATA = types.Number, types.Boolean, types.Array, types.NoneType, types.Omitted
_TOOLS = numba.__version__, llvmlite.__version__, np.__version__, sys.implementation.cache_tag


class Dispatcher(registry.CPUDispatcher):
    """A function that is compiled for each mix of types that it is called with."""

    def __init__(self, function: FunctionType, origin: Origin | None, caller: Caller) -> None:
        code, closure = function.__code__, function.__closure__
        twin = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
        twin.__kwdefaults__ = function.__kwdefaults__
        if origin:  # the linker goes by name, and code from several processes meets in one
            twin.__qualname__ = f"{function.__name__}_{_hash(origin.name, origin.sources, caller)}"
        pipelines = (compiler.Compiler, _ForInlining) if origin else (_Checked, _CheckedForInlining)
        pipeline = pipelines[caller == "kernel"]
        super().__init__(twin, {}, _OPTIONS | _OPTIONS_FOR[caller], pipeline)
        self._entry: Any = None
        self._addresses: dict[object, int] = {}
        if caller != "kernel":
            self._cache: Any = _OnDisk(origin, caller) if origin else _InMemory(function, caller)

    def compile(self, sig: Any) -> Any:
        """Even under NUMBA_DISABLE_JIT: as Python, a kernel would give other numbers."""
        with global_compiler_lock:
            disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
            collecting = gc.isenabled()
            gc.disable()  # which would walk all of numba again and again
            try:
                return super().compile(sig)
            finally:
                numba.config.DISABLE_JIT = disabled
                if collecting:
                    gc.enable()

    def entry(self, example: Callable[[], tuple[Any, ...]]) -> Any:
        self._entry = self._entry or self.compile(tuple(map(numba.typeof, example())))
        return self._entry

    def address(self, example: Callable[[], tuple[Any, ...]]) -> int:
        if example not in self._addresses:
            kinds = _types_of(example)
            self.compile(types.none(*kinds))
            library, name = self.overloads[kinds].library, self.overloads[kinds].fndesc
            self._addresses[example] = library.get_pointer_to_function(name.llvm_func_name)
        return self._addresses[example]


class _Unbuilt(codegen.JITCodeLibrary):
    """A callee is optimised and turned into machine code within its caller, so once is enough."""

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # which keeps a copy
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class _ForInlining(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _Unbuilt(target.codegen(), "callee"), *rest)


class _Checked(compiler.Compiler):
    def define_pipelines(self) -> Any:
        (passes,) = super().define_pipelines()
        passes.add_pass_after(CheckPowers, InlineClosureLikes)
        passes.finalize()
        return [passes]


class _CheckedForInlining(_Checked, _ForInlining):
    pass


@cache
def _types_of(example: Callable[[], tuple[Any, ...]]) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, example()))


@intrinsic
def _call_at(typing: Any, address: Any, arguments: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, tuple(arguments)
        pointer = convention.get_function_type(types.none, kinds).as_pointer()
        callee, passed = (
            builder.inttoptr(values[0], pointer),
            cgutils.unpack_tuple(builder, values[1]),
        )
        status, _ = convention.call_function(builder, callee, types.none, kinds, passed)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, arguments), write


def type_of_call_at() -> Any:
    return registry.cpu_target.typing_context.resolve_value_type(_call_at)


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _types_in(signature: Any) -> tuple[Any, ...]:
    return tuple(getattr(signature, "args", signature))


def _is_data(kind: Any) -> bool:
    """Unlike a module or a function, whose type does not say what it holds."""
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_data, cast(Any, kind)))
    return isinstance(kind, _DATA)


class _OnDisk(caching.NullCache):
    """numba's own cache does not notice a changed callee or a damaged file, cannot be read where it
    cannot be written, and shares one index among processes that compile at the same time."""

    def __init__(self, origin: Origin, caller: Caller) -> None:
        self._origin, self._caller = origin, caller

    def _variant(self, signature: Any, generator: Any) -> str:
        kinds, checked = list(map(str, _types_in(signature))), numba.config.BOUNDSCHECK
        return _hash(
            self._origin.name, self._caller, kinds, _TOOLS, generator.magic_tuple(), checked
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        content = kernel_files.read(self._origin, self._variant(signature, context.codegen()))
        return content and compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses within this process
            variant = self._variant(signature, result.codegen)
            kernel_files.write(self._origin, variant, serialize.dumps(result._reduce()))


class _InMemory(caching.NullCache):
    """Shares machine code among functions with one recipe, such as those of a module that is
    imported for each episode, or a formula that has not changed since the last run."""

    _results: ClassVar[dict[Hashable, Any]] = {}

    def __init__(self, function: FunctionType, caller: Caller) -> None:
        self._function, self._caller = function, caller

    def _key(self, signature: Any) -> Hashable:
        kinds = _types_in(signature)
        recipe = all(map(_is_data, kinds)) and recipe_of(self._function)
        return recipe and (recipe, self._caller, kinds)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (result := self._results.get(self._key(signature))) is None:
            forget_others_code(("kernel",))  # so that its callees are compiled as they now stand
        return result

    def save_overload(self, signature: Any, result: Any) -> None:
        if (key := self._key(signature)) and not result.library.has_dynamic_globals:
            self._results[key] = result._replace(metadata=None)  # as numba expects of a cache
