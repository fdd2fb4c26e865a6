"""Play every version on the public scenarios, with only a few old ones in memory at a time.

Old versions play no round robin, where they would change the scores of the current ones.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from tournament import api
from tournament.catalog.lineup import Lineup
from tournament.catalog.settings import Settings
from tournament.competition.entries.updates import Entries, Entry
from tournament.competition.history import History, Version
from tournament.contracts.errors import InputError
from tournament.downloads.students import Student, entrant_of
from tournament.records.entrant import Entrant, Submitted, Unplayable
from tournament.records.failure import Failure
from tournament.records.limits import Limits
from tournament.records.scenario import ResolvedScenario
from tournament.results import Results
from tournament.scheduling.pairings import OpponentFailed
from tournament.scheduling.schedule import Progress
from tournament.standings.boards import Row, all_boards
from tournament.store.database import Store
from tournament.workflows.privacy import without_its_words

PUBLIC_RUN = "public"
BATCH_BYTES, BATCH_VERSIONS = 16 << 20, 200
_GONE = Unplayable(Failure("skipped", "is no longer kept."))
_UNMET = Unplayable(Failure("skipped", "has no score, since an opponent failed against it."))
REPLACED = Failure("skipped", "has left the round robin.")


@dataclass(frozen=True)
class PublicRun:
    board: Results
    """The baselines and the current versions, under their entrants' names."""
    rows: dict[str, Row]
    """Each version's overall score, by its label, with no files and no words of its own."""
    blocks_played: int


def play_public(
    settings: Settings, lineup: Lineup, history: History, entries: Entries, progress: Progress
) -> PublicRun:
    """`lineup` holds the baselines."""
    current = _current(history, entries)
    independent = [scenario for scenario in lineup.scenarios if not scenario.is_round_robin]
    rows = {version.label: _unscored(version) for version in history.versions}
    manifests, blocks = [], 0

    def play(entrants: list[Entrant], scenarios: list[ResolvedScenario]) -> Results:
        nonlocal blocks
        played = api.play(
            settings, replace(lineup, entrants=entrants, scenarios=scenarios), progress
        )
        blocks += played.blocks_played
        rows.update((row.name, _bare(row)) for row in played.boards.overall.rows)
        with Store(settings.store) as store:
            manifests.append(store.manifest(store.last_run(PUBLIC_RUN)))
        return played

    stuck = _timeouts(settings, independent)
    for batch in _old_batches(history, entries, stuck) if independent else ():
        while batch:
            try:
                play(batch, independent)
                batch.clear()
            except OpponentFailed as failed:  # which a version that no longer counts must not stop
                place = [entrant.name for entrant in batch].index(failed.against)
                batch[place] = _entrant(failed.against, _UNMET)
    entrants = [*lineup.entrants, *(_entrant(v.label, current[v]) for v in current)]
    run = play(entrants, lineup.scenarios).run
    with Store(settings.store) as store:
        store.save_run(PUBLIC_RUN, _joined(manifests))
    names = {version.label: version.name for version in current}
    entrants = [*lineup.entrants, *(_entrant(v.name, current[v]) for v in current)]
    run = replace(run.renamed(names), entrants=entrants)
    return PublicRun(Results(run, all_boards(run)), rows, blocks)


def safe_failure(row: Row) -> Failure | None:
    """Even on a public scenario, an entry's own words could give the board's draws away."""
    return row.failure and without_its_words(row.failure, row.entrant.source)


def _unscored(version: Version) -> Row:
    return Row(0, _entrant(version.label, _GONE), 0, 0, REPLACED)


def _bare(row: Row) -> Row:
    return replace(row, entrant=replace(row.entrant, source=_GONE), failure=safe_failure(row))


def _entrant(name: str, entry: Entry) -> Entrant:
    return entrant_of(name, entry, Student(name))


def _current(history: History, entries: Entries) -> dict[Version, Entry]:
    by_date = sorted(history.now, key=lambda version: version.date)  # as history/ keeps them
    found = {}
    for version in by_date:
        if (entry := entries.load(version.owner, version.digest)) is None:
            raise InputError(
                f"the entry of {version.owner!r} that counts, {version.digest}, cannot be found. "
                f"{entries.lost}"
            )
        found[version] = entry
    return {version: found[version] for version in history.now}


def _old_batches(
    history: History, entries: Entries, stuck: dict[str, Failure]
) -> Iterator[list[Entrant]]:
    """A timeout is tried again in every run, but not once a later version has taken its place."""
    current, batch, size = set(history.now), list[Entrant](), 0
    for version in (version for version in history.versions if version not in current):
        failure = stuck.get(version.label)
        entry = Unplayable(failure) if failure else entries.load(version.owner, version.digest)
        batch.append(_entrant(version.label, entry or _GONE))
        size += sum(map(len, entry.files.values())) if isinstance(entry, Submitted) else 0
        if size >= BATCH_BYTES or len(batch) >= BATCH_VERSIONS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _joined(manifests: list[dict[str, Any]]) -> dict[str, Any]:
    """One stored run of all versions, so that `replay` finds each and pruning keeps its blocks."""
    entrants = [entrant for each in manifests for entrant in each["entrants"]]
    absent = {entrant["name"]: asdict(REPLACED) for entrant in entrants}
    matches = {
        board: absent | {k: v for m in manifests for k, v in m["matches"].get(board, {}).items()}
        for board in manifests[-1]["matches"]
    }
    pairings = {
        board: [pairing for each in manifests for pairing in each["pairings"].get(board, ())]
        for board in manifests[-1]["pairings"]
    }
    return manifests[-1] | {"entrants": entrants, "matches": matches, "pairings": pairings}


def _timeouts(settings: Settings, scenarios: list[ResolvedScenario]) -> dict[str, Failure]:
    """Read from the run as it is stored, which has no files in it."""
    with Store(settings.store) as store:
        try:
            last = store.manifest(store.last_run(PUBLIC_RUN))
        except InputError:
            return {}
    if (int(last["seed"]), Limits(**last["sandbox"]["limits"])) != (settings.seed, settings.limits):
        return {}
    return {
        name: Failure(**match)
        for scenario in scenarios
        for name, match in last["matches"].get(scenario.name, {}).items()
        if isinstance(match, dict) and not match["repeatable"]
    }
