"""No built-in fails in a world that it accepts, or does clearly worse than `random`."""

import numpy as np
import pandas as pd
import pytest

from direct import make_scenario, play, started
from tournament.engine.draws import Draws
from tournament.engine.duel import BothSeats
from tournament.engine.rounds import play_rounds
from tournament_policies import tournament_policies

POLICIES = tournament_policies()
CLOSE = {"count": 8, "low": 0.3, "high": 0.6}
TABLE = pd.DataFrame({"a": [0.0, 0.2, 1.0] * 10, "b": [1.0, 0.5, 0.0] * 10, "c": [0.0] * 30})


def playing(scenario):
    return {name: cls for name, cls in POLICIES.items() if cls.accepts(scenario.rules)}


@pytest.mark.parametrize("late", [{}, {"delay": 19}, {"batch": 20}, {"delay": 60}, {"batch": 80}])
@pytest.mark.parametrize(("game", "metric"), [("best-arm", "simple_regret"), ("classic", "regret")])
def test_no_built_in_does_clearly_worse_than_random(game, metric, late):
    episodes = 1000 if game == "best-arm" else 50
    scenario = make_scenario(game, CLOSE, 160, episodes, **late)
    scores = {name: play(cls, scenario)[metric] for name, cls in playing(scenario).items()}
    losses = {name: score - scores["random"] for name, score in scores.items()}
    assert not [n for n, loss in losses.items() if loss.mean() > 4 * loss.std() / episodes**0.5]


@pytest.mark.parametrize("late", [{}, {"delay": 7, "batch": 3}])
@pytest.mark.parametrize(
    ("game", "arms", "keys"),
    [
        ("classic", {"file": TABLE, "order": "listed"}, {}),
        ("classic", {"file": TABLE * 1e5 - 3e4}, {}),
        ("best-arm", {"file": TABLE}, {}),
        ("contextual", {"file": TABLE.assign(c=["x", "y"] * 15), "label": "c"}, {}),
        ("classic", [0.0, 1.0], {"changes": [{"after": 15, "arms": [1.0, 0.0]}]}),
        ("santa", {"count": 4}, {"opponents": "all"}),
    ],
)
def test_no_built_in_fails_on_data_on_changes_or_in_a_duel(game, arms, keys, late):
    scenario = make_scenario(game, arms, 30, 3, **keys, **late)
    for name, cls in playing(scenario).items():
        seats = [started(cls(), scenario.rules, 3, seat) for seat in range(scenario.rules.seats)]
        policy = BothSeats(seats, scenario.rules) if len(seats) == 2 else seats[0]
        metrics = play_rounds(scenario, Draws(0, scenario, 0), policy).metrics
        assert np.isfinite(list(metrics.values())).all(), name
