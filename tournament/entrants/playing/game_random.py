"""Make a game's own randomness repeat, and keep it apart from a policy's in the same process."""

import pickle
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from types import BuiltinMethodType, ModuleType
from typing import Any

import numpy as np

from tournament.entrants.playing.global_random import (
    GLOBAL_GENERATORS,
    SEEDERS,
    GlobalGenerators,
    Streams,
)


class Turn:
    """Entered whenever the game acts on one world. This one, for built-in games, does nothing."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        pass

    def has_drawn(self) -> bool:
        return False


class _SeededTurn(Turn):
    """Gives the world its own streams. Generators that the game keeps serve every world, so they
    are seeded anew for each turn. In a world `on_trial` they are only watched."""

    def __init__(
        self, generators: GlobalGenerators, kept: list[Any], seed: int, on_trial: bool
    ) -> None:
        self._generators, self._streams = generators, Streams(seed, 0)
        self._watched, self._seeded = (kept, []) if on_trial else ([], kept)
        generators.begin(self._streams, "game")
        generators.leave()
        self._unused = self._state() if on_trial else None

    def __enter__(self) -> None:
        self._generators.enter(self._streams)
        for generator in self._seeded:
            _reseed(generator, self._streams.entropy)

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self._generators.leave()

    def has_drawn(self) -> bool:
        return self._unused is not None and self._state() != self._unused

    def _state(self) -> object:
        return self._streams.state(), pickle.dumps(self._watched)


class GameRandomness:
    """Covers the global generators, those that are made without a seed, and those that are kept by
    the `holders`, their classes or the modules of the `packages`. A built-in has no `packages`."""

    def __init__(self, packages: Iterable[str], holders: Iterable[object] = ()) -> None:
        names = set(packages)
        loaded = sorted(sys.modules.copy().items()) if names else []
        self._modules = [module for name, module in loaded if name.partition(".")[0] in names]
        self._holders = [*holders, *map(type, holders), *self._modules]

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

    def turn(self, seed: int, on_trial: bool = False) -> Turn:
        """For one world. If it is `on_trial`, the turn can tell whether the game has drawn."""
        if not self._modules:
            return Turn()
        return _SeededTurn(self._generators, self._kept, seed, on_trial)

    @cached_property
    def _kept(self) -> list[Any]:
        kinds = np.random.Generator | np.random.RandomState | random.Random
        held = (v for v in self._held() if not isinstance(v, random.SystemRandom))
        return [value for value in held if isinstance(value, kinds)]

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
    with GameRandomness(packages, holders).borrowed() as randomness, randomness.turn(0):
        yield


def _early_imports(module: ModuleType) -> list[tuple[str, Any]]:
    """`from random import random` binds a generator that cannot be swapped."""
    shared = random.gauss.__self__  # type: ignore[attr-defined]
    return [
        (name, value)
        for name, value in vars(module).items()
        if isinstance(value, BuiltinMethodType) and value.__self__ is shared
    ]


def _reseed(value: Any, source: random.Random) -> None:
    if isinstance(value, np.random.Generator):
        value.bit_generator.state = type(value.bit_generator)(source.getrandbits(128)).state
    else:
        value.seed(source.getrandbits(32))
