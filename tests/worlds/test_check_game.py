"""`check_game` passes honest games, and each of its checks has a game that trips it."""

import re
import sys
from dataclasses import dataclass, replace
from types import ModuleType

import numpy as np
import pytest

from support import ROOT
from tournament import Game, Metric
from tournament.testing import check_game


@dataclass(frozen=True)
class Honest(Game):
    metrics = (Metric("regret", "lower", curve=True),)

    def measure(self, outcome):
        return {"regret": outcome.regret}


def variant(**members):
    return dataclass(frozen=True)(type("Variant", (Honest,), {"__module__": __name__, **members}))


@pytest.mark.parametrize(
    ("game", "keys"),
    [
        ("classic", {"arms": {"count": 5, "normal": [0, 1]}, "rewards": "gaussian"}),
        ("betting", {"coins": 3, "delay": 2}),
        ("survival", {"budget": 3}),
        ("multi-play", {"plays": 2, "arms": [0.1, 0.5, 0.7]}),
        ("best-arm", {"switch_every": 7}),
        ("contextual", {"features": 9, "drift": 0.01}),
    ],
)
def test_the_built_in_games_pass(game, keys):
    check_game(game, horizon=30, **keys)


def test_what_a_game_keeps_on_the_world_does_not_stand_for_the_engines_regret():
    def set_up_world(self, world):
        world.regret = np.full(len(world.base), -1.0)

    def measure(self, outcome):
        assert (outcome.regret >= 0).all()
        return {"regret": outcome.regret}

    check_game(variant(set_up_world=set_up_world, measure=measure))


def test_the_games_in_the_docs_and_the_example_plugin_pass(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "plugins" / "example")
    from tournament_example import Race, Rotting

    module = ModuleType("from_the_docs")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    page = (ROOT / "docs" / "games.md").read_text(encoding="utf-8")
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, vars(module))
    check_game(module.Weather, rain=0.4, horizon=30)
    check_game(module.Rent, horizon=30)
    check_game(Rotting, decay=0.05, horizon=30)
    check_game(Race, target=10, arms=[0.3, 0.7])


calls = []


def remembers(self, world):
    calls.append(1)
    world.means = world.base / len(calls)


def sets(means):
    return lambda self, world: setattr(world, "means", means(world))


def measures(unit):
    return {"metrics": (Metric("regret", "lower", unit),)}


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"metrics": ()}, "metrics must have different names"),
        ({"before_round": lambda self, world: 1 / 0}, "ZeroDivisionError"),
        ({"check_pulls": lambda self, world, pulls: {}["typo"]}, "KeyError"),
        ({"set_up_world": remembers}, "differently a second time"),
        ({"before_round": sets(lambda w: np.random.random(w.base.shape))}, "draws from np.random"),
        ({"set_up_world": sets(lambda w: w.base / w.base.max())}, "alone than among"),
        ({"set_up_world": sets(lambda w: np.sort(w.base))}, "favours arm 2"),
        ({"set_up_world": sets(lambda w: w.base[:, :2])}, "one per episode and arm"),
        ({"set_up_world": sets(lambda w: w.base + 1)}, "made a mean of 1.* set reward_range"),
        ({"before_round": lambda self, w: setattr(w, "context", [1] * 3)}, "first axis"),
        ({"draw_rewards": lambda self, w, p: p.uniform}, "average is not the arm's mean"),
        ({"draw_rewards": lambda self, w, p: p.means + 1}, "made a reward of 1"),
        ({"draw_rewards": lambda self, w, p: p.means * np.nan}, "made a reward of nan"),
        ({"draw_rewards": lambda self, w, p: 0.5}, "one reward for each pull"),
        ({"draw_rewards": lambda self, w, p: w.means.fill(0) or p.means}, "only in before_round"),
        ({"seen_after": lambda self, w, p, due: due - 1}, "none that is past"),
        ({"ended": lambda self, budget, t: [False] * 3}, "each live episode from ended"),
        (measures("rate"), "other than 0 or 1"),
        (measures("share"), "outside 0 to 1"),
        ({"scale": lambda self, arms, horizon: (horizon, 0)}, "scale that begins at 30"),
        ({"scale": lambda self, arms, horizon: (5.4, 20)}, "worse than uniform"),
        ({"ceiling": lambda self, arms, horizon: 20}, "ceiling of 20"),
    ],
)
def test_each_fault_is_named(members, words):
    with pytest.raises(AssertionError, match=words):
        check_game(variant(**members), horizon=30)


def test_a_game_may_bring_its_own_rewards_and_their_range():
    exponential = variant(
        tell_policy=lambda self, rules: replace(rules, reward_range=(0, np.inf)),
        draw_rewards=lambda self, world, pulls: -pulls.means * np.log(pulls.uniform),
    )
    check_game(exponential, arms=[1, 2, 5], horizon=30)
    with pytest.raises(AssertionError, match="makes the rewards, so remove rewards"):
        check_game(exponential, rewards="poisson")
