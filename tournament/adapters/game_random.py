"""Make a game's own randomness repeat, and keep it apart from a policy's in the same process."""

import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import BuiltinMethodType, ModuleType
from typing import Any

import numpy as np

from tournament.adapters.global_random import GLOBAL_GENERATORS, SEEDERS, GlobalGenerators, Streams


class GameRandomness:
    """Entered for each of the game's turns. With no `packages`, as for a built-in, it does nothing.

    It covers the global generators, those that are made without a seed, and those that are kept by
    the `holders`, their classes or the modules of the `packages`.
    """

    def __init__(self, packages: Iterable[str], holders: Iterable[object] = ()) -> None:
        names = set(packages)
        loaded = sorted(sys.modules.copy().items()) if names else []
        self._modules = [module for name, module in loaded if name.partition(".")[0] in names]
        self._holders = [*holders, *map(type, holders), *self._modules]
        self._generators: GlobalGenerators | None = None

    @contextmanager
    def borrowed(self) -> Iterator["GameRandomness"]:
        with ExitStack() as undo:
            if self._modules:
                undo.enter_context(GLOBAL_GENERATORS)
                self._generators = GlobalGenerators()
                undo.enter_context(self._generators.borrowed(self._libraries()))
                for module in self._modules:
                    for name, function in _early_imports(module):
                        undo.callback(setattr, module, name, function)
                        setattr(module, name, getattr(random, function.__name__))
            yield self

    def begin(self, seed: int) -> None:
        if self._generators:
            self._streams = Streams(seed, 0)
            self._generators.begin(self._streams, "game")
            self._generators.leave()
            for value in self._held():
                _reseed(value, self._streams.entropy)

    def __enter__(self) -> None:
        if self._generators:
            self._generators.enter(self._streams)

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if self._generators:
            self._generators.leave()

    def _held(self) -> list[Any]:
        return [v for holder in self._holders for v in getattr(holder, "__dict__", {}).values()]

    def _libraries(self) -> list[str]:
        homes = (
            v.__name__ if isinstance(v, ModuleType) else type(v).__module__ for v in self._held()
        )
        return sorted({str(home).partition(".")[0] for home in homes} & set(SEEDERS))


@contextmanager
def seeded_alike(packages: Iterable[str], holders: Iterable[object] = ()) -> Iterator[None]:
    """For what a game does outside play, which must come out the same in every run."""
    with GameRandomness(packages, holders).borrowed() as randomness:
        randomness.begin(0)
        with randomness:
            yield


def _early_imports(module: ModuleType) -> list[tuple[str, Any]]:
    """`from random import random` binds a generator that cannot be swapped."""
    shared = random.gauss.__self__  # type: ignore[attr-defined]
    return [
        (name, value)
        for name, value in vars(module).items()
        if isinstance(value, BuiltinMethodType) and value.__self__ is shared
    ]


def _reseed(value: object, source: random.Random) -> None:
    if isinstance(value, np.random.Generator):
        value.bit_generator.state = type(value.bit_generator)(source.getrandbits(128)).state
    elif isinstance(value, np.random.RandomState | random.Random):
        value.seed(source.getrandbits(32))
