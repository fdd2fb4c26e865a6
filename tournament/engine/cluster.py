"""Run tasks on a Dask cluster, through joblib's Dask backend."""

import logging
import queue
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from joblib import Parallel, parallel_config

from tournament.contracts.errors import InputError
from tournament.engine.pools import ONE_BY_ONE, Pool
from tournament.provenance.fingerprint import SoftwareFingerprint

CONNECT_SECONDS = 10
NO_WORKERS_SECONDS = 30


@contextmanager
def cluster_pool(address: str, needs: Iterable[SoftwareFingerprint]) -> Iterator[Pool]:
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
            _inspect_workers(client, address, list(needs))
            yield partial(_results, client, address)
        finally:
            with suppress(OSError):
                client.close()


def _results(client: Any, address: str, calls: Iterator[Any]) -> Iterator[Any]:
    """joblib would wait for ever on a lost cluster, so it waits in a thread that can be left."""
    news: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def collect() -> None:
        try:
            with parallel_config(_backend(client, news)):
                for result in Parallel(-1, **ONE_BY_ONE)(calls):
                    news.put(result)
            news.put(None)
        except BaseException as error:
            news.put(error)

    threading.Thread(target=collect, daemon=True).start()
    last_seen = time.monotonic()
    while True:
        try:
            result = news.get(timeout=1)
        except queue.Empty:
            with suppress(OSError):
                if client.status == "running" and client.nthreads():
                    last_seen = time.monotonic()
            if time.monotonic() - last_seen < NO_WORKERS_SECONDS:
                continue
            result = TimeoutError()
        if result is None:
            return
        if isinstance(result, InputError):
            raise result
        if isinstance(result, BaseException):
            raise InputError(
                f"the cluster at {address} lost its scheduler or its workers ({result!r}). "
                "Finished blocks are kept; restore it and run again."
            )
        last_seen = time.monotonic()
        yield result


def _backend(client: Any, news: "queue.SimpleQueue[Any]") -> Any:
    from joblib._dask import DaskDistributedBackend

    def report(future: Future[Any]) -> None:
        error = future.exception() or future.result()
        if isinstance(error, BaseException):
            news.put(error)

    class Backend(DaskDistributedBackend):  # type: ignore[misc]
        def effective_n_jobs(self, n_jobs: int) -> int:
            """With one, joblib would quietly run everything on this machine."""
            return max(int(super().effective_n_jobs(n_jobs)), 2)

        def submit(self, func: Any, callback: Any = None) -> Future[Any]:
            """joblib never hears of a task that was cancelled, or that killed its workers."""
            future: Future[Any] = super().submit(func, callback)
            future.add_done_callback(report)
            return future

    return Backend(client=client)


def check_all(needs: list[SoftwareFingerprint]) -> None:
    for need in needs:
        need.check()


def _inspect_workers(client: Any, address: str, needs: list[SoftwareFingerprint]) -> None:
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
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for what we report in one line."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
