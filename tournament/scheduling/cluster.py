"""Run tasks on a Dask cluster."""

import logging
import pickle
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

from tournament.contracts.errors import InputError
from tournament.provenance.fingerprint import SoftwareFingerprint
from tournament.scheduling import cluster_worker
from tournament.scheduling.pools import Pool
from tournament.scheduling.tasks import Answer, Call

_TASKS_PER_THREAD = 2
_POLL_SECONDS = 0.02
CONNECT_SECONDS = 10
NO_WORKERS_SECONDS = 30


@contextmanager
def cluster_pool(address: str, fingerprints: Iterable[SoftwareFingerprint]) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs the cluster extra. In a clone, run: pip install '.[cluster]'"
        ) from None
    with _quiet():
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address} ({error}). Start one with "
                "`dask scheduler`, and pass the address that it prints."
            ) from None
        try:
            _inspect_workers(client, address, list(fingerprints))
            yield partial(_results, client, address)
        finally:
            with suppress(OSError):
                client.close()


def _results(client: Any, address: str, calls: Iterator[Call]) -> Iterator[Answer]:
    """Only a few tasks are out at a time, so that a failed match's other blocks are never sent."""
    from distributed import as_completed

    running, threads, counted, last_seen = as_completed(loop=client.loop), 1, 0.0, time.monotonic()
    try:
        while True:
            if time.monotonic() - counted > 1:
                counted, threads = time.monotonic(), _threads(client)
                last_seen = counted if threads else last_seen
                if counted - last_seen > NO_WORKERS_SECONDS:
                    raise TimeoutError
            room = _TASKS_PER_THREAD * max(threads, 1) - running.count()
            for call in islice(calls, max(room, 0)):
                running.add(client.submit(cluster_worker.play, *call, pure=False))
            if running.is_empty():
                return
            if running.has_ready():
                future = next(running)
                try:
                    yield future.result(timeout=NO_WORKERS_SECONDS)
                except TimeoutError:  # its worker died before we had the result
                    running.add(future)
            else:
                time.sleep(_POLL_SECONDS)
    except InputError:
        raise
    except Exception as error:  # Dask has many kinds for a task that is lost
        raise InputError(
            f"the cluster at {address} lost its scheduler or its workers ({error!r}). "
            "Finished blocks are kept; restore it and run again."
        ) from None


def _threads(client: Any) -> int:
    try:
        return sum(client.nthreads().values()) if client.status == "running" else 0
    except OSError:
        return 0


def _inspect_workers(client: Any, address: str, fingerprints: list[SoftwareFingerprint]) -> None:
    """Every task checks the software too; this finds a misfit before anything is played."""
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise InputError(
            f"the scheduler at {address} has no workers. Start some with `dask worker {address}`."
        ) from None
    for worker, problem in client.run(
        cluster_worker.check, pickle.dumps(fingerprints), on_error="return"
    ).items():
        if isinstance(problem, InputError):
            raise InputError(f"{worker}: {problem}")
        if problem and not isinstance(problem, OSError):  # one that has just left does no harm
            raise InputError(
                f"the worker {worker} cannot run this version of bandit-tournament ({problem}). "
                "Install the same on every machine."
            )


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for what we report in one line."""
    logging.getLogger("asyncio").addFilter(_is_not_dasks)  # which logs as late as at exit
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


def _is_not_dasks(record: logging.LogRecord) -> bool:
    return not (record.exc_info and type(record.exc_info[1]).__module__.startswith("distributed"))
