"""The record of a finished run in the store, from which it can be read back whole."""

import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from importlib import metadata
from typing import Any

from pydantic import TypeAdapter

from tournament.provenance.digests import digest_as_loaded
from tournament.records.entrant import Entrant, InMemory, Submitted
from tournament.records.failure import Failure
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults, RunData, ScenarioSummary
from tournament.records.scenario import ResolvedScenario
from tournament.store.database import Store


@dataclass(frozen=True)
class RunManifest:
    """Its JSON form is part of the store's format. A submission's files are held by their keys."""

    seed: int
    sandbox: SandboxConfig
    pseudonyms: bool
    scenarios: list[ScenarioSummary]
    entrants: list[Entrant]
    matches: dict[str, dict[str, list[str] | Failure]]
    """By scenario and entrant: the keys of the blocks, or the failure."""
    oracle: dict[str, list[str]]
    software: dict[str, str]

    def load(self, store: Store) -> RunData:
        matches: dict[tuple[str, str], EpisodeResults | Failure] = {
            (scenario, name): match if isinstance(match, Failure) else join_blocks(store, match)
            for scenario, by_name in self.matches.items()
            for name, match in by_name.items()
        }
        oracle = {scenario: join_blocks(store, keys) for scenario, keys in self.oracle.items()}
        return RunData(self.seed, self.scenarios, self.entrants, matches, oracle)


def join_blocks(store: Store, blocks: Sequence[str]) -> EpisodeResults:
    parts = [part for key in blocks if (part := store.block(key))]
    if len(parts) < len(blocks):
        raise store.incomplete()
    return EpisodeResults.joined(parts)


def software(scenarios: list[ResolvedScenario]) -> dict[str, str]:
    versions = {name: metadata.version(name) for name in ("bandit-tournament", "numpy", "scipy")}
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


def save(store: Store, manifest: RunManifest) -> None:
    with store.locked():
        entrants = [replace(e, source=_storable(store, e.source)) for e in manifest.entrants]
        plain = asdict(replace(manifest, entrants=entrants))
        plain["terms"] = plain.pop("sandbox")  # the names in format 1
        plain["terms"]["sight"] = plain["terms"].pop("access")
        store.save_run(plain | {"seed": str(manifest.seed)})


def _storable(store: Store, source: Any) -> Any:
    if isinstance(source, Submitted):
        keys = {name: store.save_file(content) for name, content in source.files.items()}
        adapter = source.adapter and source.adapter.decode(errors="replace")
        return replace(source, files=keys, adapter=adapter)  # type: ignore[arg-type]
    if isinstance(source, InMemory):
        return {"token": source.token, "kind": source.kind}
    return source


def latest(store: Store) -> RunManifest:
    plain = store.last_run()
    plain["sandbox"] = plain.pop("terms")
    plain["sandbox"]["access"] = plain["sandbox"].pop("sight")
    for entrant in plain["entrants"]:
        files = entrant["source"].get("files", {})
        for name, key in files.items():
            if (content := store.file(key)) is None:
                raise store.incomplete()
            files[name] = content
    return TypeAdapter(RunManifest).validate_python(plain | {"seed": int(plain["seed"])})
