"""The record of a finished run in the store, from which it can be read back whole."""

import platform
from dataclasses import asdict, dataclass, replace
from importlib import metadata
from typing import Any

from pydantic import TypeAdapter

from tournament.contracts.entrant import Entrant, InMemory, Submitted
from tournament.contracts.errors import Failure
from tournament.contracts.limits import Terms
from tournament.contracts.results import Played, Run, ScenarioFacts
from tournament.contracts.scenario import Setup
from tournament.engine.referee import blamed_on
from tournament.engine.schedule import join_blocks
from tournament.engine.store import Store
from tournament.sandbox.digests import digest_as_loaded


@dataclass(frozen=True)
class Record:
    """Its JSON form is part of the store's format. A submission's files are held by their keys."""

    seed: int
    terms: Terms
    pseudonyms: bool
    scenarios: list[ScenarioFacts]
    entrants: list[Entrant]
    matches: dict[str, dict[str, list[str] | Failure]]
    """By scenario and entrant: the keys of the blocks, or the failure."""
    oracle: dict[str, list[str]]
    software: dict[str, str]

    def load(self, store: Store) -> Run:
        matches: dict[tuple[str, str], Played | Failure] = {
            (scenario, name): match if isinstance(match, Failure) else join_blocks(store, match)
            for scenario, by_name in self.matches.items()
            for name, match in by_name.items()
        }
        oracle = {scenario: join_blocks(store, keys) for scenario, keys in self.oracle.items()}
        return Run(self.seed, self.scenarios, self.entrants, matches, oracle)


def facts_of(setup: Setup) -> ScenarioFacts:
    game, arms = setup.game, setup.arms
    drawn = {"count": arms.count, "low": arms.low, "high": arms.high}
    definition = {
        "description": setup.description,
        "game": setup.game_name,
        "arms": drawn if arms.means is None else list(arms.means),
        "concentration": arms.concentration,
        "horizon": setup.horizon,
        "episodes": setup.episodes,
        "rank_by": setup.rank_by,
        **setup.game_keys,
    }
    with blamed_on(setup):
        uniform, best = map(float, game.scale(arms, setup.horizon))
        ceiling = game.ceiling(arms, setup.horizon)
    return ScenarioFacts(
        name=setup.name,
        description=setup.description,
        game=setup.game_name,
        horizon=setup.horizon,
        episodes=setup.episodes,
        metrics=tuple(game.metrics),
        ranking=tuple(dict.fromkeys([setup.rank_by or game.metrics[0].name, *game.tie_breaks])),
        scale=(uniform, best),
        ceiling=None if ceiling is None else float(ceiling),
        sweep=setup.sweep,
        definition={key: value for key, value in definition.items() if value is not None},
    )


def software(setups: list[Setup]) -> dict[str, str]:
    versions = {name: metadata.version(name) for name in ("bandit-tournament", "numpy", "scipy")}
    code = {"tournament": digest_as_loaded("tournament")}
    for setup in setups:
        code |= setup.code
    digests = {f"sha256 of {package}": digest for package, digest in code.items()}
    return {
        "python": platform.python_version(),
        "machine": platform.machine(),
        **versions,
        **digests,
    }


def save(store: Store, record: Record) -> None:
    with store.locked():
        entrants = [replace(e, source=_storable(store, e.source)) for e in record.entrants]
        plain = asdict(replace(record, entrants=entrants))
        store.save_run(plain | {"seed": str(record.seed)})


def _storable(store: Store, source: Any) -> Any:
    if isinstance(source, Submitted):
        keys = {name: store.save_file(content) for name, content in source.files.items()}
        return replace(source, files=keys)  # type: ignore[arg-type]
    return replace(source, policy=None) if isinstance(source, InMemory) else source


def latest(store: Store) -> Record:
    plain = store.last_run()
    for entrant in plain["entrants"]:
        files = entrant["source"].get("files", {})
        for name, key in files.items():
            if (content := store.file(key)) is None:
                raise store.incomplete()
            files[name] = content
    return TypeAdapter(Record).validate_python(plain | {"seed": int(plain["seed"])})
