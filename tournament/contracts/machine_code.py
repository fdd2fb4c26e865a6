"""Compile a kernel with numba, and keep the machine code on disk.

numba's own cache does not notice a changed callee, cannot be read where it cannot be written, and
shares one index among processes that compile at the same time. Here each file is named after all
that it depends on, and never changes.

This takes some of numba's internals. With a numba in which they differ, kernels are still right,
but are compiled in every process.
"""

# mypy: disable-error-code="attr-defined, no-untyped-call"

import contextlib
import hashlib
import os
import pickle
import sys
import threading
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import caching, compiler, cpu, serialize

# No fastmath, so that every machine rounds alike. Without numba's memory management, kernels
# compile sooner and pass arrays to each other for nothing.
_OPTIONS: dict[str, Any] = {"no_cfunc_wrapper": True, "_nrt": False}
_INNER = {"no_cpython_wrapper": True, "forceinline": True}


def dispatcher(function: FunctionType, digest: str, inner: bool, folders: list[Path]) -> Any:
    """The function for Python to call or, if `inner`, for other kernels to call."""
    wanted = _OPTIONS | _INNER if inner else _OPTIONS
    options: dict[str, Any] = {
        name: on for name, on in wanted.items() if hasattr(cpu.CPUTargetOptions, name)
    }
    digest = _hash(digest, options, numba.__version__, sys.implementation.cache_tag)
    twin = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    # The linker goes by name, and code from several processes meets in one.
    twin.__qualname__ = f"{function.__name__}_{digest}"
    result = numba.njit(error_model="numpy", **options)(twin)
    module = str(function.__module__).rpartition(".")[2]
    result._cache = _Files(folders, f"{module}.{function.__name__.strip('<>')}", digest)
    return result


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class _Files(caching.NullCache):
    """Reads from any of the folders, and writes to the first that allows it."""

    def __init__(self, folders: list[Path], name: str, digest: str) -> None:
        self._folders, self._name, self._digest = folders, name, digest

    def _path(self, folder: Path, signature: Any, codegen: Any) -> Path:
        types = list(map(str, getattr(signature, "args", signature)))
        key = _hash(self._digest, types, codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        return folder / f"{self._name}.{key}.kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in self._folders:
            with contextlib.suppress(Exception):  # missing, cut short, or not for this numba
                content = self._path(folder, signature, context.codegen()).read_bytes()
                return compiler.CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        for folder in self._folders:
            with contextlib.suppress(Exception):
                if not result.library.has_dynamic_globals:  # addresses within this process
                    path = self._path(folder, signature, result.codegen)
                    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
                    folder.mkdir(parents=True, exist_ok=True)
                    draft.write_bytes(serialize.dumps(result._reduce()))
                    draft.replace(path)
                return
