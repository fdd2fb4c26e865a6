"""Run tasks on this machine's cores."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from joblib import Parallel, delayed, parallel_config

from tournament.sandbox.lifeline import exit_with
from tournament.scheduling.tasks import Answer, Call, run_task

Pool = Callable[[Iterator[Call]], Iterator[Answer]]
"""Gives each answer as it comes. A local one raises BrokenExecutor if a worker dies."""


def _start_worker(parent: int, generation: list[str]) -> None:
    """joblib replaces its idle workers, and the code that they hold, when `generation` changes."""
    exit_with(parent)
    gc.set_threshold(50_000)  # as in the command line
    atexit.register(gc.freeze)  # or the run would wait for its workers' last collection


@contextmanager
def local_pool(jobs: int, live_classes: list[str]) -> Iterator[Pool]:
    def results(calls: Iterator[Call]) -> Iterator[Answer]:
        yield from Parallel(
            jobs,
            batch_size=1,
            return_as="generator_unordered",
            initializer=_start_worker,
            initargs=(os.getpid(), [*sys.path, *live_classes]),
        )(delayed(run_task)(*call) for call in calls)

    with parallel_config("loky"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # of tasks dropped on Ctrl-C
        yield results
