"""Decide where an entrant's code runs, and start it there."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tournament.contracts.entrant import InMemory, Installed, Source, Submitted, Unplayable
from tournament.contracts.errors import MatchFailed
from tournament.contracts.limits import Terms
from tournament.contracts.policy import BatchPolicy
from tournament.sandbox.adapters import Lockstep
from tournament.sandbox.global_random import borrowed_globals, seed_globals
from tournament.sandbox.loading import load_installed
from tournament.sandbox.places import is_users
from tournament.sandbox.process import require_confinement
from tournament.sandbox.protocol import Brief
from tournament.sandbox.remote import Remote
from tournament.sandbox.seat import Accountable, Seat
from tournament.sandbox.shared_state import Watched

# The global generators are one per process, and a cluster's workers have several threads.
_GLOBAL_GENERATORS = threading.Lock()


def is_confined(source: Source, terms: Terms) -> bool:
    return isinstance(source, Submitted) and not terms.trust


@contextmanager
def seated(source: Source, seat: Seat, terms: Terms, scratch: Path | None) -> Iterator[BatchPolicy]:
    """The entrant as a started batch policy. Whatever it does wrong raises MatchFailed."""
    if isinstance(source, Unplayable):
        raise MatchFailed(source.failure)
    if isinstance(source, InMemory):
        with _GLOBAL_GENERATORS, borrowed_globals():
            cls = source.policy if isinstance(source.policy, type) else type(source.policy)
            why = "a class passed to run() cannot be imported afresh for each"
            build: Callable[..., Any] = (
                cls if source.policy is cls else partial(copy.deepcopy, source.policy)
            )
            watched = Watched(cls, build, is_users, why)
            policy = Accountable(cls, partial(_start_in_memory, cls, build, watched, seat))
            yield policy
            policy.attempt(watched.finish)  # a batch policy must not carry state between blocks
            policy.finish()
    elif isinstance(source, Installed) and source.built_in:
        cls = load_installed(source)
        yield Accountable(cls, lambda: seat.take(cls(**source.parameters)))
    else:
        sight = terms.sight if is_confined(source, terms) else None
        if sight:
            require_confinement()
        remote = Remote(Brief(source, seat, terms.limits, sight), scratch)
        try:
            remote.start()
            yield remote
            remote.finish()
        finally:
            remote.close()


def _start_in_memory(
    cls: type, build: Callable[..., Any], watched: Watched, seat: Seat
) -> BatchPolicy:
    seed_globals(seat.seed, 1)
    batch = issubclass(cls, BatchPolicy)
    policy = seat.take(build() if batch else Lockstep(watched, seat.seed, lambda: None))
    seed_globals(seat.seed, 2)
    return policy
