"""The final's scenarios and opponents, as they were sealed."""

import tempfile
from dataclasses import replace
from pathlib import Path

from tournament.catalog.discovery import discover
from tournament.catalog.lineup import Lineup, fixed_fields
from tournament.catalog.opponents import with_opponents_in
from tournament.catalog.policies import choose_policies
from tournament.catalog.scenarios import choose_scenarios, file_access
from tournament.catalog.settings import Settings
from tournament.contracts.errors import InputError
from tournament.records.failure import Failure
from tournament.records.limits import SandboxConfig
from tournament.scheduling.referee import Task, referee


def final_lineup(settings: Settings, archives: dict[str, bytes]) -> Lineup:
    """Without entrants. `archives` are those of the opponents, by the paths in the settings."""
    catalog = discover()
    with tempfile.TemporaryDirectory() as scratch:  # gone before anybody plays
        for name, archive in archives.items():
            Path(scratch, name).parent.mkdir(exist_ok=True)
            Path(scratch, name).write_bytes(archive)
        keys = [with_opponents_in(each, Path(scratch)) for each in settings.scenarios or ()]
        scenarios = choose_scenarios(catalog, keys, settings.episodes, settings.suite)
        fields = fixed_fields(catalog, scenarios, settings)
    sandbox = SandboxConfig(settings.limits, settings.trust, file_access(catalog, []))
    return Lineup(scenarios, [], sandbox, catalog.problems, [], [], {}, opponents=fields)


def try_opponents(lineup: Lineup) -> None:
    """One game each. A fault that first showed at the reveal could be mended only by a new seal."""
    (anyone,) = choose_policies(discover(), ["random"])
    for scenario in lineup.scenarios:
        for opponent in lineup.opponents.get(scenario.name, ()):
            game = Task(replace(scenario, episodes=1), opponent.source, 0, 0, lineup.sandbox)
            if isinstance(fault := referee(replace(game, rival=anyone.source)), Failure):
                raise InputError(
                    f"in {scenario.name}, the opponent {opponent.name} {fault.reason} Mend it, or "
                    "take it out of `opponents`."
                )
