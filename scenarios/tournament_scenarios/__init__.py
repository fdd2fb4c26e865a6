"""The built-in games and scenarios: a plugin like anyone's."""

from pathlib import Path

from tournament import Game, hookimpl
from tournament_scenarios.betting import Betting, Classic
from tournament_scenarios.survival import Survival


@hookimpl
def tournament_games() -> dict[str, type[Game]]:
    return {"survival": Survival, "betting": Betting, "classic": Classic}


@hookimpl
def tournament_scenarios() -> list[Path]:
    names = "magb", "magb-hidden", "betting-3", "betting-10", "betting-100", "classic"
    return [Path(__file__).parent / f"{name}.toml" for name in names]
