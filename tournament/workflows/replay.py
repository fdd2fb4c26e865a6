"""Look into one episode of a stored run."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tournament.catalog.discovery import discover
from tournament.catalog.scenarios import choose_scenarios
from tournament.catalog.settings import Settings
from tournament.contracts.arrays import Floats
from tournament.contracts.errors import InputError, unknown
from tournament.downloads.pseudonyms import find_entrant
from tournament.records.entrant import Entrant, InMemory
from tournament.records.failure import Failure
from tournament.records.results import ScenarioSummary
from tournament.scheduling.referee import Task
from tournament.scheduling.replay import COLUMNS, replay
from tournament.store import keys
from tournament.store.database import Store
from tournament.store.manifest import RunManifest, latest


@dataclass(frozen=True)
class Episode:
    pulls: pd.DataFrame
    """One row for each arm played in each round."""
    means: Floats | None
    """None if they moved. The pulls then have the columns mean and best_arm."""
    stored: dict[str, float]
    replayed: dict[str, float] | Failure
    software_changed: bool
    """Whether anything that can change a result differs from what played the stored one."""
    names: tuple[str, ...] | None = None
    """The arms' names, if they kept the same throughout. The pulls have them in any case."""


@dataclass(frozen=True)
class ReplayedEpisode:
    entrant: Entrant
    scenario: ScenarioSummary
    finding: Episode | Failure


def replay_episode(
    settings: Settings, name: str, board: str | None, episode: int
) -> ReplayedEpisode:
    """A submission is replayed from the store's copy of its files."""
    with Store(settings.store, write=False) as store:
        manifest = latest(store, settings.run_to_read)
        entrant = find_entrant(manifest.entrants, name, store.secret)
        summary = _scenario(manifest, entrant, board)
        match = manifest.matches[summary.name][entrant.name]
        if isinstance(match, Failure):
            return ReplayedEpisode(entrant, summary, match)
        if not 0 <= episode < summary.episodes:
            raise InputError(
                f"{summary.name} has episodes 0 to {summary.episodes - 1}, not {episode}."
            )
        if isinstance(entrant.source, InMemory):
            raise InputError(f"{name} was a class passed to run(), so its code was not stored.")
        (scenario,) = choose_scenarios(
            discover(), [{"name": summary.name, **summary.definition}], summary.episodes
        )
        block, row = divmod(episode, scenario.block_size)
        if (played := store.block(match[block])) is None:
            raise store.incomplete()
    again = replay(Task(scenario, entrant.source, block, manifest.seed, manifest.sandbox), row)
    whole = dict.fromkeys(("round", "arm", "coins", "best_arm"), np.int64)
    pulls = pd.DataFrame(again.pulls, columns=COLUMNS).astype(whole)
    if again.means is not None:
        pulls = pulls.drop(columns=["mean", "best_arm"])
    if np.isinf(scenario.rules.budget):
        del pulls["budget"]
    if again.names:
        played_arms = zip(pulls["round"], pulls["arm"], strict=True)
        pulls.insert(2, "name", [again.names[t - 1][arm] for t, arm in played_arms])
    names = again.names[0] if len(set(again.names)) == 1 else None
    stored = {metric: float(values[row]) for metric, values in played.metrics.items()}
    key = keys.match_key(scenario, entrant.source, manifest.seed, manifest.sandbox)
    changed = keys.block_key(key, scenario, block) != match[block]
    found = Episode(pulls, again.means, stored, again.result, changed, names)
    return ReplayedEpisode(entrant, summary, found)


def _scenario(manifest: RunManifest, entrant: Entrant, name: str | None) -> ScenarioSummary:
    """Unnamed, it is the only one, or else the first on which the entrant failed."""
    by_name = {summary.name: summary for summary in manifest.scenarios}
    if name is None:
        matches = {board: manifest.matches[board][entrant.name] for board in by_name}
        entered = [s for s, m in matches.items() if not (isinstance(m, Failure) and m.skipped)]
        failed = [board for board in entered if isinstance(matches[board], Failure)]
        if not failed and len(entered) > 1:
            raise InputError(f"pass --scenario with one of: {', '.join(entered)}.")
        name = next(iter(failed or entered or by_name))
    name = name if name in by_name else Path(name).stem
    if name not in by_name:
        raise InputError(f"in the run, {unknown('scenario', name, by_name)}")
    return by_name[name]
