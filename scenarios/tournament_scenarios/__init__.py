"""The built-in games, layers and scenarios: a plugin like anyone's."""

from pathlib import Path

from tournament import Game, Layer, hookimpl
from tournament_scenarios.bandit import Bandit
from tournament_scenarios.best_arm import BestArm
from tournament_scenarios.betting import Betting, Classic
from tournament_scenarios.changes import Changes, Drift, Switching
from tournament_scenarios.contextual import Contextual
from tournament_scenarios.data import Columns, Labelled, Log, Rounds
from tournament_scenarios.multi_play import MultiPlay
from tournament_scenarios.santa import Santa
from tournament_scenarios.survival import Survival
from tournament_scenarios.waiting import Batches, Delay


@hookimpl
def tournament_games() -> dict[str, type[Game]]:
    return {
        "survival": Survival,
        "betting": Betting,
        "classic": Classic,
        "multi-play": MultiPlay,
        "best-arm": BestArm,
        "contextual": Contextual,
        "santa": Santa,
    }


@hookimpl
def tournament_layers() -> dict[str, type[Layer]]:
    return {
        "bandit": Bandit,
        "drift": Drift,
        "switching": Switching,
        "changes": Changes,
        "columns": Columns,
        "rounds": Rounds,
        "log": Log,
        "labelled": Labelled,
        "delay": Delay,
        "batches": Batches,
    }


@hookimpl
def tournament_scenarios() -> list[Path]:
    here = Path(__file__).parent
    names = "magb", "magb-hidden", "betting-3", "betting-10", "betting-100", "classic"
    in_suites = sorted(here.glob("suites/*/*.toml"), key=lambda path: (path.parent, path.stem))
    return [*(here / f"{name}.toml" for name in names), *in_suites]
