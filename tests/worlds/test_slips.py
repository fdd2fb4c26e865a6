"""A game's slip can neither hurt the engine nor mislead a board."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from direct import catalog, make_scenario, play, watch
from support import GREEDY, TINY_TOML, board, cli, run, tiny, write
from tournament import Game, InputError, Metric, World
from tournament.catalog.scenarios import installed_scenarios
from tournament.engine.draws import Draws
from tournament.engine.references import UniformPlay, try_briefly
from tournament.engine.rounds import play_rounds
from tournament.scheduling.summary import summarise
from tournament_policies.bayesian import Thompson
from tournament_scenarios.bandit import Bandit
from tournament_scenarios.betting import Classic
from tournament_scenarios.contextual import Contextual
from tournament_scenarios.survival import Survival

ARMS = [0.2, 0.5, 0.8]


def slip(parent=Classic, **members):
    return dataclass(frozen=True)(type("Slip", (parent,), {"__module__": __name__, **members}))


def tells(**changes):
    return {"tell_policy": lambda self, rules: replace(rules, **changes)}


def shows(context):
    return {"before_round": lambda self, world: setattr(world, "context", context(world))}


MOVING = {"before_round": lambda self, world: None}
SLIPS = [
    ({"check_pulls": lambda s, w, pulls: pulls.arms.fill(9)}, "read-only"),
    ({"after_pulls": lambda s, w, pulls: pulls.episodes.fill(9)}, "read-only"),
    ({"draw_rewards": lambda s, w, pulls: pulls.means.fill(1)}, "read-only"),
    ({"seen_after": lambda s, w, pulls, due: pulls.arms.fill(9)}, "read-only"),
    ({"settle": lambda s, budget, money, t: budget.fill(9)}, "read-only"),
    ({"ended": lambda s, budget, t: budget.fill(9)}, "read-only"),
    ({"measure": lambda s, outcome: outcome.coins.fill(0)}, "read-only"),
    ({"before_round": lambda s, world: setattr(world, "t", 0)}, "world.t is read-only"),
    ({"before_round": lambda s, world: world.lots.fill(0)}, "read-only"),
    ({"check_pulls": lambda s, w, pulls: w.means.fill(0), **MOVING}, "only in before_round"),
    ({"measure": lambda s, o: o.world.means.fill(0), **MOVING}, "only in before_round"),
    ({"settle": lambda s, budget, money, t: money * np.nan}, "NaN from settle"),
    ({"ended": lambda s, budget, t: budget}, "True or False"),
    ({"measure": lambda s, outcome: {}}, "must measure 'regret'"),
    ({"metrics": (Metric("payoff", "higher", "rate"),)}, "other than 0 or 1"),
    ({"tell_policy": lambda s, rules: None}, "must return the rules"),
    (tells(n_arms=5), "must stay the scenario's"),
    (tells(horizon=5), "must stay the scenario's"),
    (tells(coins=1.5), "coins must be a whole number"),
    (tells(plays=2), "plays must equal coins"),
    (tells(budget=np.nan), "budget must be a number"),
    (tells(payoffs=(1,)), "payoffs must be two"),
    ({"payoffs": (0, -1)}, "payoffs must have the lower first"),
    (tells(reward_range=(1, 0)), "the lower first"),
    (tells(reward_range=(0.1, 0.9)), "made a reward of [01] "),
    (tells(features=4), "must set world.context"),
    (tells(features=4) | shows(lambda w: w.luck.uniform(3, 2)), "finite and of shape"),
    ({"scale": lambda s, arms, horizon: (np.nan, 0)}, "finite numbers from scale"),
]


@pytest.mark.parametrize(("members", "words"), SLIPS)
def test_a_slip_is_blamed_on_the_game(members, words):
    def try_it():
        scenario = make_scenario(slip(**members), ARMS, 8, 4)
        summarise(scenario)
        play(Thompson, scenario)

    with pytest.raises(ValueError, match=words):
        try_it()


def test_a_write_that_gets_past_the_flag_changes_nothing():
    def overwrite(self, world, pulls):
        pulls.arms.setflags(write=True)
        pulls.arms[:] = 10**6

    honest, forced = slip(check_pulls=lambda *_: None), slip(check_pulls=overwrite)
    first, second = (play(Thompson, make_scenario(g, ARMS, 8, 4)) for g in (honest, forced))
    assert first["regret"].tolist() == second["regret"].tolist()


def test_weights_of_the_wrong_shape_do_not_reach_the_contextual_kernel():
    game = slip(Contextual, set_up_world=lambda self, world: None)  # 3 means, for 9 weights
    with pytest.raises(ValueError, match="broadcast"):
        try_briefly(make_scenario(game, {"count": 3}, 8, 4, features=9))


def test_a_metric_must_say_which_way_is_better():
    with pytest.raises(ValueError, match="'higher' or 'lower', not 'high'"):
        Metric("wealth", "high")


def test_a_formula_holds_only_for_the_class_that_names_it():
    def summary(parent, keys, **members):
        return summarise(make_scenario(slip(parent, **members), ARMS, 8, 4, **keys))

    income = summary(Survival, {"budget": 2}, settle=lambda s, b, money, t: b + money + 0.1)
    assert (income.ceiling, income.scale) == (None, (0, 0))
    assert summary(Classic, {}).lai_robbins is None
    named = summary(Classic, {}, scale=Classic.scale)
    assert (named.scale, named.lai_robbins) == (pytest.approx((8 * 0.3, 0)), None)


def test_no_formula_holds_under_a_plugins_layer(install):
    install(
        "acme-gift",
        """
from dataclasses import dataclass, replace
from tournament import Layer

@dataclass(frozen=True)
class Gift(Layer):
    gift: int

    def tell_policy(self, rules):
        return replace(rules, budget=rules.budget + self.gift)

@hookimpl
def tournament_layers():
    return {"gift": Gift}
""",
    )
    scenario = tiny(game="survival", budget=1, gift=50, horizon=20)
    (summary,) = run(policies=["random"], scenarios=[scenario]).run.scenarios
    assert (summary.ceiling, summary.scale) == (None, (1, 1))


def test_a_subclass_with_its_own_rewards_does_not_inherit_the_binary_shortcut():
    scenario = make_scenario(slip(), [1.0], 8, 4)
    halves = slip(Bandit, draw_rewards=lambda self, world, pulls: pulls.means / 2)([1.0])
    assert play(Thompson, replace(scenario, layers=(halves,)))["payoff"].tolist() == [4] * 4
    assert watch(scenario).rewards.min() == 1


FROM_FILE = """
from dataclasses import dataclass
from pathlib import Path
import numpy as np
from tournament_scenarios.betting import Classic

@dataclass(frozen=True)
class FromFile(Classic):
    files: list[str]
    edits: bool = False

    def set_up_world(self, world):
        path = Path(self.files[0])
        path = path / "mean.txt" if path.is_dir() else path
        world.means = np.full(world.base.shape, float(path.read_text()))
        if self.edits:
            path.write_text(path.read_text() + " ")

@hookimpl
def tournament_games():
    return {"from-file": FromFile}
"""


@pytest.mark.parametrize("named", ["data/mean.txt", "data"])
def test_editing_a_file_that_a_key_names_plays_the_scenario_again(install, named):
    install("acme-files", FROM_FILE)
    scenarios = [tiny(game="from-file", files=[named], horizon=5, episodes=2)]
    for mean, played in ((0, True), (1, True), (0, False)):
        write("data/mean.txt", str(mean))
        results = run(policies=["random"], scenarios=scenarios)
        assert (board(results).payoff.item(), bool(results.blocks_played)) == (5 * mean, played)


def test_grade_notices_an_edit_to_a_file_that_a_key_names(install):
    install("acme-files", FROM_FILE)
    write("mean.txt", "1")
    write("class/student-01.py", GREEDY)
    write("s.toml", TINY_TOML.replace("classic", "from-file") + 'files = ["mean.txt"]')
    rule = '[[grading]]\nscenario = "s"\nat_most = 1\npoints = 1'
    write("tournament.toml", f'scenarios = ["s.toml"]\nsubmissions = "class"\n{rule}')
    run(scenarios=None)
    cli("grade")
    write("mean.txt", "0")
    assert "has changed since the run" in cli("grade", status=2).stderr


def test_neither_an_export_nor_a_seal_pretends_to_hold_a_file_that_a_key_names(install):
    install("acme-files", FROM_FILE)
    write("mean.txt", "1")
    write("s.toml", TINY_TOML.replace("classic", "from-file") + 'files = ["mean.txt"]')
    write("tournament.toml", 'scenarios = ["s.toml"]')
    run(scenarios=None, policies=["random"])
    assert "since it lacks the file mean.txt." in cli("export").stdout
    assert "reads mean.txt for itself" in cli("competition", "seal", status=2).stderr


def test_a_file_that_changes_during_the_run_stops_it(install):
    install("acme-files", FROM_FILE)
    write("mean.txt", "1")
    scenarios = [tiny(game="from-file", files=["mean.txt"], edits=True)]
    with pytest.raises(InputError, match=r"mean\.txt changed during the run"):
        run(policies=["random"], scenarios=scenarios)


def test_the_built_in_layers_pass_each_other_only_what_the_world_declares():
    for scenario in installed_scenarios(catalog()):
        if scenario.game_name != "classic":  # a game may keep attributes for itself
            continue
        few = replace(scenario, horizon=2, episodes=1)
        draws = Draws(0, few, 0)
        play_rounds(few, draws, UniformPlay(few, 0))
        assert vars(draws.world).keys() <= World.__annotations__.keys()


def test_a_game_that_remembers_earlier_plays_is_refused_before_anyone_plays():
    rounds = []

    @dataclass(frozen=True)
    class Tiring(Game):
        metrics = (Metric("payoff", "higher"),)

        def before_round(self, world):
            rounds.append(world.t)
            world.means = world.base / len(rounds)

        def measure(self, outcome):
            return {"payoff": outcome.payoff}

    with pytest.raises(InputError, match="plays differently a second time"):
        run(policies=["ucb1"], scenarios=[tiny(game=Tiring)])
