"""`tournament list`."""

import inspect

from tournament.catalog.discovery import discover
from tournament.catalog.policies import parameters_of
from tournament.catalog.scenarios import choose_scenarios
from tournament.cli.terminal import say, table, warn
from tournament.contracts.errors import InputError


def _idea(cls: type) -> str:
    line = inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]
    return "" if line.startswith(f"{cls.__name__}(") else line  # a dataclass's made-up docstring


def _defaults(cls: type) -> str:
    return ",".join(f"{name}={p.default}" for name, p in parameters_of(cls).items())


def show() -> None:
    catalog = discover()
    policies = [
        [name, str(offer.plugin), _defaults(offer.value), _idea(offer.value), ""]
        for name, offer in catalog.policies.by_name.items()
    ]
    games = [
        [name, str(offer.plugin), offer.value.metrics[0].name, _idea(offer.value), ""]
        for name, offer in catalog.games.by_name.items()
    ]
    scenarios = []
    for name, offer in catalog.scenarios.by_name.items():
        try:
            swept = choose_scenarios(catalog, [name], None)
        except InputError as error:
            catalog.problems.append(f"plugin {offer.plugin.entry.name} ({offer.plugin}): {error}")
            continue
        first, size = swept[0], f"{sum(each.episodes for each in swept):,}"
        scenarios.append(
            [name, str(offer.plugin), first.suite, first.game_name, size, first.description, ""]
        )
    table(["policy", "package", "parameters", "idea", ""], policies, left=range(5), keep=3)
    say()
    table(["game", "package", "ranked by", "rules", ""], games, left=range(5), keep=3)
    say()
    headings = ["scenario", "package", "suite", "game", "episodes", "description", ""]
    table(headings, scenarios, left=(0, 1, 2, 3, 5), keep=5)
    for problem in catalog.problems:
        warn(f"warning: {problem}")
