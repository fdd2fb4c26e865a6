"""Play every match: take from the store what is there, and spread the rest over a pool."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import joblib

from tournament.contracts.errors import InputError
from tournament.contracts.kernels import forget_others_code
from tournament.provenance.fingerprint import SoftwareFingerprint
from tournament.provenance.named_files import named_files
from tournament.records.entrant import InMemory, Source, Unplayable, plays_in_child
from tournament.records.failure import Failure, MachineFault
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario
from tournament.scheduling.cluster import cluster_pool
from tournament.scheduling.launch import TRIES
from tournament.scheduling.pools import Pool, local_pool
from tournament.scheduling.referee import Task
from tournament.scheduling.tasks import Call, pack
from tournament.store import keys
from tournament.store.database import Store

Progress = Callable[[int, int], None]
"""Told the decisions that are done, and the decisions in all, of those that had to be played."""


@dataclass
class Match:
    scenario: ResolvedScenario
    source: Source | None
    rival: Source | None
    blocks: list[str]
    failures: dict[int, Failure] = field(default_factory=dict)

    @property
    def sources(self) -> list[Source | None]:
        """One for each seat."""
        return [self.source, self.rival] if self.rival else [self.source]

    @property
    def failure(self) -> Failure | None:
        """That of the earliest block, which is never skipped, however the work was spread."""
        return self.failures[min(self.failures)] if self.failures else None

    def needs(self, block: int) -> bool:
        return not self.failures or block < min(self.failures)


class Schedule:
    def __init__(self, store: Store, seed: int, sandbox: SandboxConfig) -> None:
        self._store, self._seed, self._sandbox = store, seed, sandbox
        self._missing: dict[str, list[tuple[Match, int]]] = {}  # twins share a block
        self._keys: dict[tuple[int, int], tuple[str, object, object]] = {}
        self._digests = cache(lambda paths: named_files(list(paths)))
        self._has_failures, self.reused = store.has_failures(), 0

    @cached_property
    def _circumstances(self) -> str:
        """Slow to gather, and not needed until something has failed."""
        return keys.circumstances(self._sandbox)

    def add(
        self, scenario: ResolvedScenario, source: Source | None, rival: Source | None = None
    ) -> Match:
        """Plan a match. Its outcome is known once `play` has returned."""
        match = Match(scenario, source, rival, blocks := [])
        key = keys.joined([self._key_of(scenario, each) for each in match.sources])
        blocks += [keys.block_key(key, scenario, block) for block in range(scenario.n_blocks)]
        if isinstance(source, Unplayable):
            match.failures[0] = source.failure
        limited = any(map(plays_in_child, match.sources))
        for block, key in enumerate(blocks):
            if not match.needs(block):
                break
            stored = self._store.block(key, self._sandbox.limits if limited else None)
            if stored and stored.read == self._digests(tuple(stored.read)):
                self.reused += 1
            elif self._has_failures and (failure := self._store.failure(key + self._circumstances)):
                match.failures[block] = failure
            else:
                self._missing.setdefault(key, []).append((match, block))
        return match

    def _key_of(self, scenario: ResolvedScenario, source: Source | None) -> str:
        """Kept, since in a round robin every entrant's is needed for every other."""
        if (known := (id(scenario), id(source))) not in self._keys:
            key = keys.match_key(scenario, source, self._seed, self._sandbox)
            self._keys[known] = key, scenario, source  # held, so that their ids stay theirs
        return self._keys[known][0]

    def play(self, jobs: int | None, scheduler: str | None, progress: Progress) -> int:
        """Save each block as it comes in. Returns how many were played."""
        sizes = {key: _decisions(*places[0]) for key, places in self._missing.items()}
        if not sizes:
            return 0
        forget_others_code()
        order = self._order()
        sources = [each for places in self._missing.values() for each in places[0][0].sources]
        cores = 1 if scheduler else jobs or joblib.cpu_count()
        jobs = min(cores, len(order))
        live = sorted({source.token for source in sources if isinstance(source, InMemory)})
        pool = (
            cluster_pool(scheduler, self._fingerprints()) if scheduler else local_pool(jobs, live)
        )
        self._is_local = not scheduler
        tally, travels = _Tally(sizes, progress), bool(scheduler) or jobs > 1
        scratch = tempfile.TemporaryDirectory(prefix="tournament-", ignore_cleanup_errors=True)
        with scratch as flags, pool as results:
            Path(flags).chmod(0o711)  # an entrant that runs as another user must reach its folder
            for _ in range(TRIES):  # each time that a worker dies before any block is done
                with suppress(BrokenExecutor):
                    self._collect(results, order, tally, Path(flags), travels)
                    break
            else:
                raise InputError(
                    "worker processes keep dying, from a lack of memory or from a class passed to "
                    "run(). Finished blocks are kept, so run again, perhaps with fewer --jobs."
                )
        if tally.faults:
            raise InputError(
                f"{len(tally.faults)} of the blocks could not be played in {TRIES} tries, through "
                f"no fault of the entrants. In the first, {tally.faults[0]}. Finished blocks are "
                "kept, so free some memory or disk space, or use fewer --jobs, and run again."
            )
        return tally.played

    def _order(self) -> list[str]:
        """First blocks first, so that a failure is known before the match's other blocks start.

        Then slow and long ones, so that no core is left alone with one at the end. Neighbours on
        the roster are parted, since they often share a kernel that two workers would both compile.
        """

        def turn(key: str) -> tuple[int, bool, int]:
            match, block = self._missing[key][0]
            return block, not any(map(plays_in_child, match.sources)), -_decisions(match, block)

        planned = list(self._missing)
        return sorted(planned[::2] + planned[1::2], key=turn)

    def _collect(
        self, results: Pool, order: list[str], tally: "_Tally", flags: Path, travels: bool
    ) -> None:
        while waiting := [key for key in order if key in tally.waiting]:
            try:
                for key, result in results(self._calls(waiting, flags, travels, tally)):
                    if isinstance(result, MachineFault):
                        tally.faults.append(result)
                    elif result is not None:
                        self._settle(key, result)
                        tally.played += 1
                    tally.cross_off(key)
            except BrokenExecutor:
                if len(tally.waiting) == len(waiting):
                    raise

    def _calls(
        self, order: list[str], flags: Path, travels: bool, tally: "_Tally"
    ) -> Iterator[Call]:
        """Lazily, so that only a few tasks exist at a time and failed matches are left out."""
        for key in order:
            match, block = self._missing[key][0]
            if not match.needs(block):
                tally.cross_off(key)
                continue
            task = Task(
                match.scenario, match.source, block, self._seed, self._sandbox, rival=match.rival
            )
            yield (
                key,
                pack(task, flags if self._is_local else None) if travels else task,
                str(flags / match.blocks[-1]),
            )

    def _settle(self, key: str, result: EpisodeResults | Failure) -> None:
        if isinstance(result, EpisodeResults):
            self._store.save_block(key, result, self._sandbox.limits)
            return
        source = self._missing[key][0][0].sources[result.seat]
        # Any other process sees the whole environment, so its failure may not be its own.
        if result.repeatable and source and (result.skipped or self._sandbox.confines(source)):
            self._store.save_failure(key + self._circumstances, result)
        for match, block in self._missing[key]:
            match.failures = match.failures | {block: result}  # joblib's thread may be reading it

    def _fingerprints(self) -> list[SoftwareFingerprint]:
        matches = {match.blocks[-1]: match for (match, _), *_ in self._missing.values()}
        found = (
            SoftwareFingerprint.of(match.scenario, source, self._sandbox)
            for match in matches.values()
            for source in match.sources
        )
        return list({repr(each): each for each in found}.values())


class _Tally:
    def __init__(self, sizes: dict[str, int], progress: Progress) -> None:
        self.waiting, self.played, self.faults = dict(sizes), 0, list[MachineFault]()
        self._done, self._total, self._progress = 0, sum(sizes.values()), progress
        self._lock = threading.Lock()  # joblib asks for calls from a thread of its own
        progress(0, self._total)

    def cross_off(self, key: str) -> None:
        with self._lock:
            self._done += self.waiting.pop(key, 0)
            self._progress(self._done, self._total)


def _decisions(match: Match, block: int) -> int:
    return match.scenario.episodes_in(block) * match.scenario.horizon
