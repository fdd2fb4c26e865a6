"""A third-party plugin that uses all three hooks."""

from pathlib import Path

from tournament import Game, hookimpl
from tournament_example.policy import WinStayLoseShift
from tournament_example.race import Race


@hookimpl
def tournament_policies() -> dict[str, type]:
    return {"win-stay-lose-shift": WinStayLoseShift}


@hookimpl
def tournament_games() -> dict[str, type[Game]]:
    return {"race": Race}


@hookimpl
def tournament_scenarios() -> list[Path]:
    return [Path(__file__).parent / "race-to-100.toml"]
