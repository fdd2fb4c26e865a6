"""Look into one episode of the last run."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tournament.catalog.discovery import discover
from tournament.catalog.scenarios import choose_scenarios
from tournament.contracts.arrays import Floats
from tournament.contracts.entrant import Entrant, InMemory
from tournament.contracts.errors import Failure, InputError, unknown
from tournament.contracts.results import ScenarioFacts
from tournament.engine import records
from tournament.engine.referee import Task
from tournament.engine.replay import COLUMNS, replay
from tournament.engine.store import Store
from tournament.report.publication import find_entrant


@dataclass(frozen=True)
class Episode:
    pulls: pd.DataFrame
    """One row for each arm played in each round."""
    means: Floats
    stored: dict[str, float]
    replayed: dict[str, float] | Failure


@dataclass(frozen=True)
class Appeal:
    entrant: Entrant
    scenario: ScenarioFacts
    finding: Episode | Failure


def look_into(folder: Path, name: str, scenario: str | None, episode: int) -> Appeal:
    """A submission is replayed from the store's copy of its files."""
    with Store(folder, create=False) as store:
        record = records.latest(store)
        entrant = find_entrant(record.entrants, name, store.secret)
        facts = _scenario(record, entrant, scenario)
        match = record.matches[facts.name][entrant.name]
        if isinstance(match, Failure):
            return Appeal(entrant, facts, match)
        if not 0 <= episode < facts.episodes:
            raise InputError(f"{facts.name} has episodes 0 to {facts.episodes - 1}, not {episode}.")
        if isinstance(entrant.source, InMemory):
            raise InputError(f"{name} was a class passed to run(), so its code was not stored.")
        (setup,) = choose_scenarios(discover(), [{"name": facts.name, **facts.definition}], None)
        block, row = divmod(episode, setup.block_size)
        if (played := store.block(match[block])) is None:
            raise store.incomplete()
    again = replay(Task(setup, entrant.source, block, record.seed, record.terms), row)
    pulls = pd.DataFrame(again.pulls, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[:3], np.int64))
    gaps = again.means.max() - again.means[pulls["arm"].to_numpy()]
    pulls["regret"] = (pulls["coins"] * gaps).cumsum()
    if np.isinf(setup.rules.budget):
        del pulls["budget"]
    stored = {metric: float(values[row]) for metric, values in played.metrics.items()}
    return Appeal(entrant, facts, Episode(pulls, again.means, stored, again.result))


def _scenario(record: records.Record, entrant: Entrant, name: str | None) -> ScenarioFacts:
    """Unnamed, it is the only one, or else the first on which the entrant failed."""
    by_name = {facts.name: facts for facts in record.scenarios}
    if name is None:
        failed = [s for s in by_name if isinstance(record.matches[s][entrant.name], Failure)]
        if not failed and len(by_name) > 1:
            raise InputError(f"pass --scenario with one of: {', '.join(by_name)}.")
        name = next(iter(failed or by_name))
    name = name if name in by_name else Path(name).stem
    if name not in by_name:
        raise InputError(f"in the last run, {unknown('scenario', name, by_name)}")
    return by_name[name]
