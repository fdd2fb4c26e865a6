"""Make the global random generators repeat under one seed."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def seed_globals(seed: int, stage: int) -> None:
    """Episodes take turns on one stream, so they differ, whatever a policy seeded earlier."""
    random.seed(f"{seed}/{stage}")
    np.random.seed(np.random.SeedSequence(seed, spawn_key=(stage,)).generate_state(4))


@contextmanager
def borrowed_globals() -> Iterator[None]:
    """Leave the caller's global generators as they were."""
    saved = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])


def replace_entropy(seed: int) -> None:
    """Make `default_rng()`, `Random()` and `seed()` repeat too. For an entrant's process only."""
    source = random.Random(f"{seed}/entropy")
    seed_as_given = random.Random.seed

    def seed_from_source(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_as_given(self, source.getrandbits(128) if a is None else a, version)

    vars(np.random.bit_generator)["randbits"] = source.getrandbits
    random.Random.seed = seed_from_source  # type: ignore[method-assign]
    random.seed = random.seed.__self__.seed  # type: ignore[attr-defined]
