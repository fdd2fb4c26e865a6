"""Run tasks on this machine's cores."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, parallel_config

from tournament.contracts.errors import InputError
from tournament.sandbox.lifeline import exit_with

Pool = Callable[[Iterator[Any]], Iterator[Any]]
"""Takes joblib's delayed calls, and gives each result as it comes."""
ONE_BY_ONE = {"batch_size": 1, "return_as": "generator_unordered"}


def _start_worker(parent: int, generation: list[str]) -> None:
    """joblib replaces its idle workers, and the code that they hold, when `generation` changes."""
    exit_with(parent)


@contextmanager
def local_pool(jobs: int, live_classes: list[str]) -> Iterator[Pool]:
    try:
        with parallel_config("loky"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # of tasks dropped on Ctrl-C
            arguments = os.getpid(), [*sys.path, *live_classes]
            yield Parallel(jobs, initializer=_start_worker, initargs=arguments, **ONE_BY_ONE)
    except BrokenExecutor:
        raise InputError(
            "a worker process died, from a lack of memory or from a class passed to run(). "
            "Finished blocks are kept, so run again, perhaps with fewer --jobs."
        ) from None
