"""A game passed as a class, and arms that a game or a plugin's layer supplies."""

from dataclasses import dataclass

import numpy as np
import pytest

from direct import watch
from support import board, cli, run, tiny
from tournament import Arms, Game, InputError, Metric, Scenario
from tournament.catalog.discovery import discover
from tournament.catalog.scenarios import choose_scenarios
from tournament_scenarios.betting import Classic

BONUS = {"now": 0}


@dataclass(frozen=True)
class Bonus(Game):
    times: int = 1
    metrics = (Metric("payoff", "higher"),)

    def measure(self, outcome):
        return {"payoff": self.times * outcome.payoff + BONUS["now"]}


def test_a_class_plays_as_it_is_now_on_any_number_of_workers(monkeypatch):
    scenarios = [tiny(game=Bonus, arms=[1.0], times=2, horizon=5, episodes=2)]
    for bonus, jobs in ((0, 1), (100, 1), (200, 2)):
        monkeypatch.setitem(BONUS, "now", bonus)
        results = run(scenarios=scenarios, policies=["random"], jobs=jobs)
        assert board(results).score.item() == 10 + bonus
    assert "Bonus was a class passed to run()" in cli("replay", "random", status=2).stderr
    assert "cannot repeat the run, since it lacks the class Bonus." in cli("export").stdout


def test_a_class_meets_the_same_luck_in_every_run_and_an_installed_one_is_itself():
    def scores(game):
        return run(scenarios=[tiny(game=game, horizon=9)], policies=["ucb1"]).episodes().payoff

    assert scores(Bonus).equals(scores(Bonus))
    assert scores(Classic).equals(scores("classic"))


@pytest.mark.parametrize(
    ("game", "words"), [(Bonus(), "not an instance"), (int, "not a dataclass")]
)
def test_what_is_no_game_class_is_refused(game, words):
    with pytest.raises(InputError, match=words):
        run(scenarios=[tiny(game=game)], policies=["random"])


@dataclass(frozen=True)
class TwoDoors(Classic):
    def describe_arms(self):
        return Arms(2, 0.0, 1.0, (1.0, 0.0), names=("prize", "goat"))


def test_a_game_may_supply_the_arms():
    (scenario,) = choose_scenarios(discover(), [Scenario("doors", game=TwoDoors, horizon=2)], 9)
    assert (scenario.arms.means, scenario.arms.names) == ((0, 1), ("goat", "prize"))
    assert set(watch(scenario).rewards.ravel()) == {0, 1}
    with pytest.raises(InputError, match="TwoDoors supplies the arms, so remove arms"):
        run(scenarios=[tiny(game=TwoDoors)], policies=["random"])


LADDER = """
from dataclasses import dataclass
from tournament import Arms, Layer

@dataclass(frozen=True)
class Ladder(Layer):
    rungs: int

    def describe_arms(self):
        return Arms(self.rungs, 1, self.rungs, tuple(range(1, self.rungs + 1)))

@hookimpl
def tournament_layers():
    return {"ladder": Ladder}
"""


def test_a_plugins_layer_may_supply_the_arms_for_any_game_and_rewards(install):
    install("acme-ladder", LADDER)
    ladder = Scenario("ladder", game="classic", rungs=3, rewards="gaussian", sd=0, horizon=3)
    played = run(scenarios=[ladder], policies=["ucb1"], episodes=5).episodes()
    assert np.array_equal(played.payoff, [1 + 2 + 3] * 5)
    assert "agrees" in cli("replay", "ucb1").stdout
