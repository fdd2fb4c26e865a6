"""Where tasks run: on this machine's cores, or on a Dask cluster. Both through joblib."""

import logging
import os
import sys
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, parallel_config

from tournament.contracts.errors import InputError
from tournament.engine.referee import Needs
from tournament.sandbox.lifeline import exit_with

CONNECT_SECONDS = 10
NO_WORKERS_SECONDS = 30
_ONE_BY_ONE = {"batch_size": 1, "return_as": "generator_unordered"}


def _start_worker(parent: int, generation: list[str]) -> None:
    """joblib replaces its idle workers, and the code that they hold, when `generation` changes."""
    exit_with(parent)


@contextmanager
def local_pool(jobs: int, live_classes: list[str]) -> Iterator[Parallel]:
    try:
        with parallel_config("loky"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # of tasks dropped on Ctrl-C
            arguments = os.getpid(), [*sys.path, *live_classes]
            yield Parallel(jobs, initializer=_start_worker, initargs=arguments, **_ONE_BY_ONE)
    except BrokenExecutor:
        raise InputError(
            "a worker process died, from a lack of memory or from a class passed to run(). "
            "Finished blocks are kept, so run again, perhaps with fewer --jobs."
        ) from None


@contextmanager
def cluster_pool(address: str, needs: Iterable[Needs]) -> Iterator[Parallel]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "--scheduler needs the cluster extra. In a clone, run: pip install '.[cluster]'"
        ) from None
    with _quiet("distributed"):
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address} ({error}). Start one with "
                "`dask scheduler`, and pass the address that it prints."
            ) from None
        try:
            _inspect_workers(client, address, list(needs))
            with _abandoned_without_workers(client), parallel_config("dask", client=client):
                yield Parallel(-1, **_ONE_BY_ONE)
        except (KilledWorker, CancelledError, OSError, RuntimeError) as error:
            raise InputError(
                f"the cluster at {address} lost its scheduler or its workers "
                f"({type(error).__name__}). Finished blocks are kept; restore it and run again."
            ) from None
        finally:
            client.close()


def check_all(needs: list[Needs]) -> None:
    for need in needs:
        need.check()


def _inspect_workers(client: Any, address: str, needs: list[Needs]) -> None:
    """Every task checks its own needs too; this finds a misfit before anything is played."""
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise InputError(
            f"the scheduler at {address} has no workers. Start some with `dask worker {address}`."
        ) from None
    for worker, problem in client.run(check_all, needs, on_error="return").items():
        if isinstance(problem, InputError):
            raise InputError(f"{worker}: {problem}")
        if problem and not isinstance(problem, OSError):  # one that has just left does no harm
            raise InputError(
                f"the worker {worker} cannot run this version of bandit-tournament ({problem}). "
                "Install the same on every machine."
            )


@contextmanager
def _abandoned_without_workers(client: Any) -> Iterator[None]:
    """Dask would wait for ever; closing the client cancels the tasks instead."""
    finished = threading.Event()

    def watch() -> None:
        last_seen = time.monotonic()
        while not finished.wait(1):
            try:
                if client.status == "running" and client.nthreads():
                    last_seen = time.monotonic()
            except (OSError, RuntimeError, AttributeError):
                pass
            if time.monotonic() - last_seen > NO_WORKERS_SECONDS:
                client.close()
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
