"""Decide where an entrant's code runs, and start it there."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tournament.adapters.global_random import borrowed_globals, seed_globals
from tournament.adapters.interfaces import Lockstep
from tournament.adapters.loading import load_installed
from tournament.adapters.shared_state import Watched
from tournament.adapters.starting import BlockSpec, InProcessPolicy
from tournament.contracts.policy import BatchPolicy
from tournament.provenance.locations import is_users
from tournament.records.entrant import InMemory, Installed, Source, Unplayable
from tournament.records.failure import MatchFailed
from tournament.records.limits import SandboxConfig
from tournament.sandbox.process import require_confinement
from tournament.sandbox.protocol import StartMessage
from tournament.sandbox.remote import ChildPolicy

# The global generators are one per process, and a cluster's workers have several threads.
_GLOBAL_GENERATORS = threading.Lock()


@contextmanager
def start_policy(
    source: Source, spec: BlockSpec, sandbox: SandboxConfig, scratch: Path | None
) -> Iterator[BatchPolicy]:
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
            policy = InProcessPolicy(cls, partial(_start_in_memory, cls, build, watched, spec))
            yield policy
            policy.attempt(watched.finish)  # a batch policy must not carry state between blocks
            policy.finish()
    elif isinstance(source, Installed) and source.built_in:
        cls = load_installed(source)
        yield InProcessPolicy(cls, lambda: spec.take(cls(**source.parameters)))
    else:
        access = sandbox.access if sandbox.confines(source) else None
        if access:
            require_confinement()
        remote = ChildPolicy(StartMessage(source, spec, sandbox.limits, access), scratch)
        try:
            remote.start()
            yield remote
            remote.finish()
        finally:
            remote.close()


def _start_in_memory(
    cls: type, build: Callable[..., Any], watched: Watched, spec: BlockSpec
) -> BatchPolicy:
    seed_globals(spec.seed, 1)
    batch = issubclass(cls, BatchPolicy)
    policy = spec.take(build() if batch else Lockstep(watched, spec.seed, lambda: None))
    seed_globals(spec.seed, 2)
    return policy
