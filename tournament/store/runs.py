"""List the named runs in a store, and drop what only superseded ones need."""

from dataclasses import dataclass
from typing import Any

from tournament.contracts.table import file_in
from tournament.store.database import Store, StoredRun
from tournament.store.manifest import sources_in


@dataclass(frozen=True)
class NamedRun:
    """The last run of a name."""

    name: str
    finished: str
    """In ISO form; empty for a run from format 1."""
    entrants: int
    scenarios: list[str]
    superseded: int


def named_runs(store: Store) -> list[NamedRun]:
    """The most recent comes last."""
    found = []
    for *earlier, last in _by_name(store):
        manifest = store.manifest(last)
        scenarios = [scenario["name"] for scenario in manifest["scenarios"]]
        entrants = len(manifest["entrants"])
        found.append(NamedRun(last.name, last.finished, entrants, scenarios, len(earlier)))
    return found


def prune(store: Store) -> tuple[int, int]:
    """Returns how many runs and blocks went. A stopped run's blocks stay, so that it can resume."""
    with store.without_runs(), store.locked():
        families = _by_name(store)
        superseded = [run for *earlier, _ in families for run in earlier]
        blocks, files = _needs([m for run in superseded if (m := store.manifest_if_whole(run))])
        kept_blocks, kept_files = _needs([store.manifest(runs[-1]) for runs in families])
        store.delete(superseded, blocks - kept_blocks, files - kept_files)
    store.shrink()
    return len(superseded), len(blocks - kept_blocks)


def _by_name(store: Store) -> list[list[StoredRun]]:
    families: dict[str, list[StoredRun]] = {}
    for run in store.runs():
        families.setdefault(run.name, []).append(run)
    return sorted(families.values(), key=lambda runs: runs[-1].number)


def _needs(manifests: list[dict[str, Any]]) -> tuple[set[str], set[str]]:
    """The keys of their blocks, and of their files."""
    blocks, files = set[str](), set[str]()
    for manifest in manifests:
        for by_name in (*manifest["matches"].values(), manifest["oracle"]):
            blocks.update(*(match for match in by_name.values() if isinstance(match, list)))
        for pairings in manifest.get("pairings", {}).values():
            blocks.update(*(pairing["blocks"] for pairing in pairings))
        for source in sources_in(manifest):
            files.update(source.get("files", {}).values(), filter(None, [source.get("adapter")]))
        tables = (file_in(scenario["definition"]) for scenario in manifest["scenarios"])
        files.update(filter(None, tables))
    return blocks, files
