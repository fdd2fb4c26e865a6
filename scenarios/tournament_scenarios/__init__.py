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
    return sorted(Path(__file__).parent.glob("*.toml"))
