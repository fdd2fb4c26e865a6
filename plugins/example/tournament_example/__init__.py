"""A third-party plugin with a policy, three games and their scenarios."""

from pathlib import Path

from tournament import Game, hookimpl
from tournament_example.collision import Collision
from tournament_example.policy import WinStayLoseShift
from tournament_example.race import Race
from tournament_example.rotting import Rotting


@hookimpl
def tournament_policies() -> dict[str, type]:
    return {"win-stay-lose-shift": WinStayLoseShift}


@hookimpl
def tournament_games() -> dict[str, type[Game]]:
    return {"race": Race, "rotting": Rotting, "collision": Collision}


@hookimpl
def tournament_scenarios() -> list[Path]:
    names = "race-to-100", "rotting", "collision"
    return [Path(__file__).parent / f"{name}.toml" for name in names]
