"""The record of a finished run in the store, from which it can be read back whole."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib import metadata
from itertools import chain
from typing import Any

from pydantic import TypeAdapter

from tournament.contracts.table import Table, file_in, with_file
from tournament.provenance.digests import digest_as_loaded
from tournament.records.duels import Games, Pair, Pairing, against_all, for_second_seat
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
    opponents: dict[str, list[Entrant]] = field(default_factory=dict)
    pairings: dict[str, list[Pairing]] = field(default_factory=dict)
    """For each scenario with two seats. There an entrant's match lists no blocks of its own."""

    def load(self, store: Store, unlisted: bool = False) -> RunData:
        """Without the entrants that are `unlisted`, unless they are asked for."""
        entrants = {e.name: e for e in self.entrants if unlisted or not e.unlisted}
        matches: dict[tuple[str, str], EpisodeResults | Failure] = {}
        pairs: dict[str, list[Pair]] = {}
        for scenario, by_name in self.matches.items():
            duels: dict[str, Games] = {}
            if scenario in self.pairings:
                games = (each for each in self._games(store, scenario) if each[0] in entrants)
                duels, pairs[scenario] = against_all(games)
            for name, match in ((n, match) for n, match in by_name.items() if n in entrants):
                if isinstance(match, Failure):
                    matches[scenario, name] = match
                else:
                    played = EpisodeResults(duels[name], {}) if duels else join_blocks(store, match)
                    matches[scenario, name] = played
        oracle = {scenario: join_blocks(store, keys) for scenario, keys in self.oracle.items()}
        return RunData(self.seed, self.scenarios, list(entrants.values()), matches, oracle, pairs)

    def _games(self, store: Store, scenario: str) -> Iterator[tuple[str, str, Games]]:
        for pairing in self.pairings[scenario]:
            games = dict(join_blocks(store, pairing.blocks).metrics)
            yield pairing.first, pairing.second, games
            if scenario not in self.opponents:
                yield pairing.second, pairing.first, for_second_seat(games)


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
        fields = {name: _all_storable(store, own) for name, own in manifest.opponents.items()}
        entrants = _all_storable(store, manifest.entrants)
        plain = asdict(replace(manifest, entrants=entrants, opponents=fields))
        key_of = cache(lambda table: store.save_file(table.to_bytes()))
        for scenario in plain["scenarios"]:
            if table := file_in(scenario["definition"]):
                scenario["definition"] = with_file(scenario["definition"], key_of(table))
        store.save_run(name, plain | {"seed": str(manifest.seed)})


def _all_storable(store: Store, entrants: list[Entrant]) -> list[Entrant]:
    return [replace(entrant, source=_storable(store, entrant.source)) for entrant in entrants]


def sources_in(plain: dict[str, Any]) -> list[dict[str, Any]]:
    """Those of the entrants and the opponents, in a manifest's JSON form."""
    everyone = chain(plain["entrants"], *plain.get("opponents", {}).values())
    return [entrant["source"] for entrant in everyone]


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
    for source in sources_in(plain):
        if "files" in source:
            source["files"] = {path: content(key) for path, key in source["files"].items()}
        if source.get("adapter"):
            source["adapter"] = content(source["adapter"])
    table = cache(lambda key: Table.from_bytes(content(key)))  # a sweep's scenarios share one
    for scenario in plain["scenarios"]:
        if key := file_in(scenario["definition"]):
            scenario["definition"] = with_file(scenario["definition"], table(key))
    return TypeAdapter(RunManifest).validate_python(plain | {"seed": int(plain["seed"])})
