"""Make a game's own randomness repeat, and keep it apart from a policy's in the same process."""

import random
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.random import get_bit_generator, set_bit_generator  # type: ignore[attr-defined]

_SHARED: Any = random.random.__self__  # type: ignore[attr-defined]
_SEED_AS_GIVEN = random.Random.seed


class OwnRandomness:
    """A context, entered any number of times, in which all of these follow from one seed:

    the functions of `random` and `np.random`, generators that are made without a seed, and those
    that the `holders` or the modules of the `packages` keep.
    """

    def __init__(self, seed: int, packages: Iterable[str], holders: Iterable[object] = ()) -> None:
        self._source = source = random.Random(f"{seed}/game")
        self._numpy: Any = np.random.PCG64(source.getrandbits(128))
        python = random.Random(source.getrandbits(128))
        self._swaps: list[tuple[dict[str, Any], dict[str, Any]]] = [
            (vars(np.random.bit_generator), {"randbits": source.getrandbits})
        ]
        modules = [
            module
            for package in sorted(packages)
            for name, module in sorted(sys.modules.copy().items())
            if name.partition(".")[0] == package
        ]
        for names in map(vars, (random, *modules)):  # `from random import gauss` makes a copy
            own = {k: getattr(python, v.__name__) for k, v in names.items() if _is_shared(v)}
            self._swaps += [(names, own)] if own else []
        self._swaps[1][1]["seed"] = lambda a=None, version=2: self._seed(python, a, version)
        for value in _held([*holders, *map(type, holders), *modules]):
            _reseed(value, source.getrandbits(128))

    def _seed(self, generator: random.Random, a: Any, version: int) -> None:
        _SEED_AS_GIVEN(generator, self._source.getrandbits(128) if a is None else a, version)

    def __enter__(self) -> None:
        self._outer = get_bit_generator(), random.Random.seed
        set_bit_generator(self._numpy)
        random.Random.seed = lambda made, a=None, version=2: self._seed(made, a, version)  # type: ignore[method-assign, assignment]
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()
        set_bit_generator(self._outer[0])
        random.Random.seed = self._outer[1]  # type: ignore[method-assign]

    def _swap(self) -> None:
        for names, own in self._swaps:
            theirs = {name: names[name] for name in own}
            names.update(own)
            own.update(theirs)


def _is_shared(value: object) -> bool:
    return callable(value) and getattr(value, "__self__", None) is _SHARED


def _held(holders: Iterable[object]) -> Iterator[Any]:
    kinds = np.random.Generator, np.random.RandomState, random.Random
    for holder in holders:
        for value in getattr(holder, "__dict__", {}).values():
            if isinstance(value, kinds):
                yield value


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed % 2**32 if isinstance(generator, np.random.RandomState) else seed)
