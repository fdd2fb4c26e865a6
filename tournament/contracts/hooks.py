"""The plugin hooks. They run at discovery only."""

from collections.abc import Mapping, Sequence
from os import PathLike

import pluggy

from tournament.contracts.game import Game
from tournament.contracts.scenario import Scenario
from tournament.contracts.world import Layer

GROUP = "tournament"
hookimpl = pluggy.HookimplMarker(GROUP)
"""A decorator that marks a plugin's function as a hook, such as `tournament_policies`."""
hookspec = pluggy.HookspecMarker(GROUP)


class Hooks:
    @hookspec
    def tournament_policies(self) -> Mapping[str, type]:
        """Policy classes by name."""
        raise NotImplementedError

    @hookspec
    def tournament_games(self) -> Mapping[str, type[Game]]:
        """Game classes by name."""
        raise NotImplementedError

    @hookspec
    def tournament_layers(self) -> Mapping[str, type[Layer]]:
        """Layer classes by name. Their fields become keys that any scenario may use."""
        raise NotImplementedError

    @hookspec
    def tournament_scenarios(self) -> Sequence[str | PathLike[str] | Scenario]:
        """Paths of scenario files, or scenarios."""
        raise NotImplementedError


def manager_for(plugin: object) -> pluggy.PluginManager:
    """A manager with this plugin alone, so that its faults cost nobody else anything."""
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(Hooks)
    manager.register(plugin)
    return manager
