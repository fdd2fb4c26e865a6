"""The record of a finished run in the store, from which it can be read back whole."""

import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib import metadata
from typing import Any

from pydantic import TypeAdapter

from tournament.contracts.table import Table, file_in, with_file
from tournament.provenance.digests import digest_as_loaded
from tournament.records.entrant import Entrant, InMemory, Submitted
from tournament.records.failure import Failure
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults, RunData, ScenarioSummary
from tournament.records.scenario import ResolvedScenario
from tournament.store.database import Store

_version = cache(metadata.version)  # it parses a package's whole description


@dataclass(frozen=True)
class RunManifest:
    """Its JSON form is part of the store's format. Files and tables are held by their keys."""

    seed: int
    sandbox: SandboxConfig
    pseudonyms: bool
    scenarios: list[ScenarioSummary]
    entrants: list[Entrant]
    matches: dict[str, dict[str, list[str] | Failure]]
    """By scenario and entrant: the keys of the blocks, or the failure."""
    oracle: dict[str, list[str]]
    software: dict[str, str]
    asked: dict[str, Any] = field(default_factory=dict)
    """Plain data about the settings. It is stored with the run, and not read down here."""

    def load(self, store: Store, unlisted: bool = False) -> RunData:
        """Without the entrants that are `unlisted`, unless they are asked for."""
        entrants = {e.name: e for e in self.entrants if unlisted or not e.unlisted}
        matches: dict[tuple[str, str], EpisodeResults | Failure] = {
            (scenario, name): match if isinstance(match, Failure) else join_blocks(store, match)
            for scenario, by_name in self.matches.items()
            for name, match in by_name.items()
            if name in entrants
        }
        oracle = {scenario: join_blocks(store, keys) for scenario, keys in self.oracle.items()}
        return RunData(self.seed, self.scenarios, list(entrants.values()), matches, oracle)


def join_blocks(store: Store, blocks: Sequence[str]) -> EpisodeResults:
    parts = [part for key in blocks if (part := store.block(key))]
    if len(parts) < len(blocks):
        raise store.incomplete()
    return EpisodeResults.joined(parts)


def software(scenarios: list[ResolvedScenario]) -> dict[str, str]:
    versions = {name: _version(name) for name in ("bandit-tournament", "numpy", "scipy")}
    code = {"tournament": digest_as_loaded("tournament")}
    for scenario in scenarios:
        code |= scenario.code
    digests = {f"sha256 of {package}": digest for package, digest in code.items()}
    return {
        "python": platform.python_version(),
        "machine": platform.machine(),
        **versions,
        **digests,
    }


def save(store: Store, name: str, manifest: RunManifest) -> None:
    with store.locked():
        entrants = [replace(e, source=_storable(store, e.source)) for e in manifest.entrants]
        plain = asdict(replace(manifest, entrants=entrants))
        key_of = cache(lambda table: store.save_file(table.to_bytes()))
        for scenario in plain["scenarios"]:
            if table := file_in(scenario["definition"]):
                scenario["definition"] = with_file(scenario["definition"], key_of(table))
        store.save_run(name, plain | {"seed": str(manifest.seed)})


def _storable(store: Store, source: Any) -> Any:
    """With the key of each file in place of its contents."""
    if isinstance(source, Submitted):
        keys = {k: store.save_file(v) for k, v in vars(source).items() if isinstance(v, bytes)}
        files = {path: store.save_file(content) for path, content in source.files.items()}
        return vars(source) | keys | {"files": files}
    if isinstance(source, InMemory):
        return {"token": source.token, "kind": source.kind}
    return source


def latest(store: Store, name: str | None) -> RunManifest:
    """The last run of that name or, given None, of any."""

    def content(key: str) -> bytes:
        if (found := store.file(key)) is None:
            raise store.incomplete()
        return found

    plain = store.manifest(store.last_run(name))
    for source in (entrant["source"] for entrant in plain["entrants"]):
        if "files" in source:
            source["files"] = {path: content(key) for path, key in source["files"].items()}
        if source.get("adapter"):
            source["adapter"] = content(source["adapter"])
    table = cache(lambda key: Table.from_bytes(content(key)))  # a sweep's scenarios share one
    for scenario in plain["scenarios"]:
        if key := file_in(scenario["definition"]):
            scenario["definition"] = with_file(scenario["definition"], table(key))
    return TypeAdapter(RunManifest).validate_python(plain | {"seed": int(plain["seed"])})
