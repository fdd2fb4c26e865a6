"""Refuse a game that takes random numbers from anywhere but `world.luck` and `pulls.uniform`.

Any other generator hands out numbers in the order of asking, so entrants would not meet the same
luck. Every call of a game that is not built in is watched, from its making to its last round.
"""

import ctypes
import gc
import importlib
import os
import pickle
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from types import ModuleType
from typing import Any

import numpy as np
from numpy.random import get_bit_generator, set_bit_generator  # type: ignore[attr-defined]

from tournament.contracts.errors import InputError

Watch = AbstractContextManager[None]

_KINDS = np.random.BitGenerator, np.random.RandomState, random.Random
_PLUMBING = "importlib.", "numba.", "tempfile.", "tournament.contracts."
"""These take random names while they import a library, compile a kernel or save one."""
_NUMBA_STATE_BYTES = 4 * 625 + 16  # a Mersenne Twister and its place, and a spare normal number


def watch_on(
    game_name: str, packages: Sequence[str], parts: Iterable[object], playing: bool = False
) -> Watch:
    """To be entered for each call of the `parts`, whose code is in `packages`.

    Unless it is `playing`, a game may make a generator, to build a fixed table. One that is made
    without a seed is given the same seed every time.
    """
    return _Watch(game_name, packages, parts, playing) if packages else nullcontext()


class _Watch:
    def __init__(
        self, game_name: str, packages: Sequence[str], parts: Iterable[object], playing: bool
    ) -> None:
        self._game_name, self._packages, self._source = game_name, packages, ""
        self._thread = threading.get_ident()
        self._stand_in = np.random.PCG64(0)  # quicker to read than the usual one
        self._readers: dict[str, Callable[[], object]] = {
            "np.random": lambda: self._stand_in.state,
            "the module random": lambda: random.getstate(),
        }
        if kept := _kept_generators(parts, packages):
            self._readers["a generator that it keeps"] = lambda: list(map(_state_of, kept))
        if playing or "numba" in sys.modules:
            self._readers["numba's generators"] = _numba_reader()
        if torch := sys.modules.get("torch"):
            self._readers["torch"] = lambda: torch.get_rng_state().numpy().tobytes()
        bits, system = np.random.bit_generator, self._noting("the system's randomness")
        self._hooks: list[tuple[object, str, Callable[[Any], Any]]] = [
            (os, "urandom", system),
            (random, "_urandom", system),
        ]
        if playing:  # each of numpy's generators makes itself a lock
            making = self._noting("a generator that it makes")
            lock = "RLock" if hasattr(bits, "RLock") else "Lock"
            self._hooks += [(bits, lock, making), (random.Random, "seed", making)]
        else:
            self._hooks += [(bits, "randbits", _no_entropy), (random.Random, "seed", _fixed_seed)]

    def _noting(self, source: str) -> Callable[[Any], Any]:
        def hook(original: Any) -> Any:
            def noted(*arguments: Any, **keywords: Any) -> Any:
                if threading.get_ident() == self._thread and not self._is_plumbing():
                    self._source = source
                return original(*arguments, **keywords)

            return noted

        return hook

    def _is_plumbing(self) -> bool:
        for frame, _ in traceback.walk_stack(None):  # from the innermost
            module = f"{frame.f_globals.get('__name__')}."
            if module.startswith(_PLUMBING) or _top(module) in self._packages:
                return module.startswith(_PLUMBING)
        return False

    def __enter__(self) -> None:
        self._originals = [(owner, name, getattr(owner, name)) for owner, name, _ in self._hooks]
        for owner, name, hook in self._hooks:
            setattr(owner, name, hook(getattr(owner, name)))
        self._numpy = get_bit_generator()
        set_bit_generator(self._stand_in)
        self._before = {source: read() for source, read in self._readers.items()}

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        used = [source for source, read in self._readers.items() if read() != self._before[source]]
        set_bit_generator(self._numpy)
        for owner, name, original in self._originals:
            setattr(owner, name, original)
        if used or self._source:
            random.setstate(self._before["the module random"])  # type: ignore[arg-type]
            raise InputError(
                f"the game '{self._game_name}' draws from {used[0] if used else self._source}, so "
                "entrants would not meet the same luck. Take random numbers from "
                "world.luck.uniform() or world.luck.normal(), in set_up_world, before_round or "
                "after_pulls, and make rewards from pulls.uniform."
            )


def _no_entropy(original: Any) -> Any:
    return lambda count: 0


def _fixed_seed(original: Any) -> Any:
    return lambda self, a=None, version=2: original(self, 0 if a is None else a, version)


def _numba_reader() -> Callable[[], object]:
    helpers = importlib.import_module("numba._helperlib")
    places = helpers.rnd_get_np_state_ptr(), helpers.rnd_get_py_state_ptr()
    return lambda: [ctypes.string_at(place, _NUMBA_STATE_BYTES) for place in places]


def _state_of(generator: Any) -> object:
    if isinstance(generator, random.Random):
        return random.Random.getstate(generator)
    legacy = isinstance(generator, np.random.RandomState)
    return pickle.dumps(generator.get_state(legacy=False) if legacy else generator.state)


def _top(module: object) -> str:
    return str(module).partition(".")[0]


def _kept_generators(parts: Iterable[object], packages: Sequence[str]) -> list[Any]:
    """All that can be reached from the parts or their modules, and those that an imported module
    holds by name."""
    modules = [m for m in sys.modules.copy().values() if type(m) is ModuleType]
    namespaces = {id(vars(m)) for m in modules if _top(m.__name__) not in packages}
    waiting = [*parts, *(m for m in modules if _top(m.__name__) in packages)]
    found, seen = [], set(namespaces)
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        kind = type(value)  # isinstance() would run a proxy's code
        if issubclass(kind, _KINDS):
            found += [] if issubclass(kind, random.SystemRandom) else [value]
        elif kind is ModuleType and id(vars(value)) in namespaces:
            if value not in (random, np.random):
                held = vars(value).copy().values()
                waiting += [v for v in held if issubclass(type(v), (*_KINDS, np.random.Generator))]
        else:
            waiting += gc.get_referents(value)
    return found
