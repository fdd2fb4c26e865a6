"""Give each episode its own random streams behind the generators that a process has only once."""

import hashlib
import importlib
import importlib.util
import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.random import get_bit_generator, set_bit_generator  # type: ignore[attr-defined]

GLOBAL_GENERATORS = threading.RLock()
"""Held by whoever has borrowed them, since a cluster's worker may have several threads."""

_PYTHON: Any = random.seed.__self__  # type: ignore[attr-defined]
_PRIMITIVES = ("random", "getrandbits", "seed", "getstate", "setstate")
"""The rest of the `random` module is built on these."""
_NEXT_SEED = 0x9E3779B9  # odd, so the seeds of an episode's calls never repeat


class _LookedUpLate:
    """Stands in for a function of `random`, and equals it, so that numba compiles either alike."""

    def __init__(self, name: str) -> None:
        self.__name__, self._real = name, getattr(random, name)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return getattr(_PYTHON, self.__name__)(*arguments, **keywords)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._real

    def __hash__(self) -> int:
        return hash(self._real)

    def __deepcopy__(self, memo: object) -> "_LookedUpLate":
        return self


_LATE = {name: _LookedUpLate(name) for name in _PRIMITIVES}


class Seeder(NamedTuple):
    seed: Callable[[int], object]
    peek: Callable[[], object]
    """Gives something else after any draw. The generator must be seeded again afterwards."""


def _torch_seeder(torch: Any) -> Seeder:
    generator = torch.default_generator
    return Seeder(generator.manual_seed, lambda: generator.get_state().tolist())


@cache
def _numba_seeder(numba: Any) -> Seeder:
    @numba.njit("float64(int64)")  # type: ignore[untyped-decorator]
    def seed(number: int) -> float:  # numba's generators can be reached only from compiled code
        if number < 0:
            return np.random.random() + random.random()
        np.random.seed(number)
        random.seed(number ^ _NEXT_SEED)
        return 0.0

    return Seeder(seed, partial(seed, -1))


SEEDERS: dict[str, Callable[[Any], Seeder]] = {"torch": _torch_seeder, "numba": _numba_seeder}
"""Libraries with generators of their own. These are seeded anew before each call of a policy."""


class Streams:
    """The randomness of one episode, or of a batch policy's whole block."""

    def __init__(self, seed: int, episode: int) -> None:
        self._name = f"{seed}/{episode}"
        self.numpy, self.entropy, python = np.random.MT19937(0), random.Random(0), random.Random(0)
        self.python: dict[str, Any] = {name: getattr(python, name) for name in _PRIMITIVES} | {
            "gauss_next": None
        }
        self.library_seed = 0

    def state(self) -> dict[str, object]:
        """Of each generator. It changes with every draw."""
        numpy: Any = self.numpy.state["state"]
        return {
            "numpy": (numpy["key"].tobytes(), numpy["pos"]),
            "python": self.python["getstate"](),
            "entropy": self.entropy.getstate(),
        }

    def seed_for(self, stage: str) -> bytes:
        return hashlib.shake_128(f"{self._name}/{stage}".encode()).digest(52)


class GlobalGenerators:
    """Points `np.random`, `random`, unseeded generators and SEEDERS at one Streams at a time."""

    def __init__(self) -> None:
        self._current: Streams | None = None
        self._seeders: list[Seeder] = []
        self._importing = False
        self._numpy, self._python = get_bit_generator(), vars(_PYTHON)

    @contextmanager
    def borrowed(self, libraries: Iterable[str] = ()) -> Iterator[None]:
        """`libraries` are those of SEEDERS that the entrant is known to use."""
        seed_as_given, system_bits = random.Random.seed, vars(np.random.bit_generator)["randbits"]

        def bits(count: int) -> Any:
            return (self._current.entropy.getrandbits if self._current else system_bits)(count)

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed_as_given(generator, bits(128) if a is None else a, version)

        with ExitStack() as undo:
            for owner, name, value in (
                (np.random.bit_generator, "randbits", bits),
                (random.Random, "seed", seed),
                *((random, name, late) for name, late in _LATE.items()),
            ):
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
            undo.callback(random.setstate, random.getstate())
            undo.callback(np.random.set_state, np.random.get_state(legacy=False))
            undo.callback(self.leave)
            self._seeders = [SEEDERS[n](importlib.import_module(n)) for n in libraries]
            sys.meta_path.insert(0, self)
            undo.callback(sys.meta_path.remove, self)
            yield

    def enter(self, streams: Streams) -> None:
        """Before each call of a policy."""
        self._current = streams
        set_bit_generator(streams.numpy)
        _PYTHON.__dict__ = streams.python  # far quicker than getstate() and setstate()
        streams.library_seed = (streams.library_seed + _NEXT_SEED) & 0xFFFFFFFF
        for seeder in self._seeders:
            seeder.seed(streams.library_seed)

    def leave(self) -> None:
        self._current = None
        set_bit_generator(self._numpy)
        _PYTHON.__dict__ = self._python

    def begin(self, streams: Streams, stage: str) -> None:
        """Enter with new seeds, so that episodes differ whatever a policy has seeded earlier."""
        seed = streams.seed_for(stage)
        streams.library_seed = int.from_bytes(seed[48:])
        self.enter(streams)
        np.random.seed(np.frombuffer(seed, "<u4", 4))
        random.seed(int.from_bytes(seed[16:32]))
        random.Random.seed(_PYTHON, seed[16:32])  # for an earlier `from random import random`
        streams.entropy.seed(int.from_bytes(seed[32:48]))

    @contextmanager
    def watched(self, streams: Streams) -> Iterator[Callable[[], bool]]:
        """Begin an import. Gives a test of whether it has drawn from the episode's streams."""
        self.begin(streams, "import")
        unused, seed_numpy, seed_python = streams.state(), np.random.seed, streams.python["seed"]

        def seeding(name: str, seed: Callable[..., None], *arguments: Any, **keywords: Any) -> None:
            if streams.state()[name] == unused.get(name):
                del unused[name]  # what follows a seed is the same in every episode
            seed(*arguments, **keywords)

        def has_drawn() -> bool:
            now = [seeder.peek() for seeder in self._seeders]
            for seeder in self._seeders:
                seeder.seed(streams.library_seed)
            untouched = [seeder.peek() for seeder in self._seeders]
            state = streams.state()
            return now != untouched or any(state[name] != unused[name] for name in unused)

        np.random.seed = partial(seeding, "numpy", seed_numpy)
        streams.python["seed"] = partial(seeding, "python", seed_python)
        try:
            yield has_drawn
        finally:
            np.random.seed, streams.python["seed"] = seed_numpy, seed_python

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """An import hook, which seeds a library of SEEDERS as soon as it has loaded."""
        if name not in SEEDERS or self._importing:
            return None
        self._importing = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._importing = False
        if spec and spec.loader and spec.submodule_search_locations and spec.origin:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                self._seeders.append(SEEDERS[name](module))
                self._seeders[-1].seed(self._current.library_seed if self._current else 0)

            spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec
