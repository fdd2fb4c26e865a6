"""Look into one episode of a stored run."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from tournament.catalog.discovery import discover
from tournament.catalog.scenarios import choose_scenarios
from tournament.catalog.settings import Settings
from tournament.contracts.arrays import Floats
from tournament.contracts.errors import InputError, unknown
from tournament.contracts.policy import Rules
from tournament.downloads.pseudonyms import find_entrant
from tournament.records.entrant import Entrant, InMemory
from tournament.records.failure import Failure
from tournament.records.results import ScenarioSummary
from tournament.scheduling.referee import Task
from tournament.scheduling.replay import (
    COLUMNS,
    DUEL_COLUMNS,
    Replay,
    one_episode,
    replay,
    replay_duel,
)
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
    opponent: str = ""


@dataclass(frozen=True)
class ReplayedEpisode:
    entrant: Entrant
    scenario: ScenarioSummary
    finding: Episode | Failure


def replay_episode(
    settings: Settings, name: str, board: str | None, episode: int, against: str | None = None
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
        seated, seat, blocks = [entrant], 0, match
        if summary.name in manifest.pairings:
            seated, seat, blocks = _duel(manifest, summary, entrant, against, store.secret)
        for each in (each for each in seated if isinstance(each.source, InMemory)):
            raise InputError(
                f"{each.name} was a class passed to run(), so its code was not stored."
            )
        written = {"name": summary.name, **summary.definition}
        (scenario,) = choose_scenarios(discover(), [written], summary.episodes)
        block, row = divmod(episode, scenario.block_size)
        if (played := store.block(blocks[block])) is None:
            raise store.incomplete()
    first, *rival = sources = [each.source for each in seated]
    sandbox = replace(manifest.sandbox, trust=manifest.sandbox.trust or settings.trust)
    task = Task(scenario, first, block, manifest.seed, sandbox, None, *rival)
    key = keys.joined(
        [keys.match_key(scenario, s, manifest.seed, manifest.sandbox) for s in sources]
    )
    changed = keys.block_key(key, scenario, block) != blocks[block]
    again = replay_duel(task, row, seat) if rival else replay(task, row)
    pulls = _frame(again, DUEL_COLUMNS if rival else COLUMNS, scenario.rules)
    names = again.names[0] if len(set(again.names)) == 1 else None
    stored, opponent = one_episode(played, row, seat), seated[1 - seat].name if rival else ""
    found = Episode(pulls, again.means, stored, again.result, changed, names, opponent)
    return ReplayedEpisode(entrant, summary, found)


def _frame(again: Replay, columns: tuple[str, ...], rules: Rules) -> pd.DataFrame:
    whole = {"round", "arm", "rival_arm", "coins", "best_arm"}.intersection(columns)
    pulls = pd.DataFrame(again.pulls, columns=columns).astype(dict.fromkeys(whole, np.int64))
    if again.means is not None:
        pulls = pulls.drop(columns=["mean", "best_arm"])
    if np.isinf(rules.budget):
        pulls = pulls.drop(columns="budget", errors="ignore")
    if again.names:
        played_arms = zip(pulls["round"], pulls["arm"], strict=True)
        pulls.insert(2, "name", [again.names[t - 1][arm] for t, arm in played_arms])
    return pulls


def _duel(
    manifest: RunManifest, summary: ScenarioSummary, entrant: Entrant, name: str | None, secret: int
) -> tuple[list[Entrant], int, list[str]]:
    """Who is in the two seats, which is the entrant's, and their blocks."""
    rivals = {e.name: e for e in manifest.opponents.get(summary.name, manifest.entrants)}
    met = {}
    for pairing in manifest.pairings[summary.name]:
        if pairing.first == entrant.name:
            met[pairing.second] = [entrant, rivals[pairing.second]], 0, pairing.blocks
        elif pairing.second == entrant.name and summary.is_round_robin:
            met[pairing.first] = [rivals[pairing.first], entrant], 1, pairing.blocks
    if name is None and len(met) > 1:
        raise InputError(f"pass --against with one of: {', '.join(sorted(met))}.")
    name = find_entrant(list(rivals.values()), name, secret).name if name else next(iter(met))
    if name not in met:
        raise InputError(f"{entrant.name} has no games against {name} that count.")
    return met[name]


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
