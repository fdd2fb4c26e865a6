"""Other people's plugins, through real entry points."""

import pytest

from support import board, cli, run, tiny
from tournament import InputError

GOOD = """
class Steady(Policy):
    def __init__(self, arm=0):
        self.arm = arm

    def choose(self, view):
        return self.arm

@hookimpl
def tournament_policies():
    return {"%s": Steady}
"""
GAME = """
from dataclasses import dataclass

@dataclass(frozen=True)
class Rent(Game):
    budget: float
    rent: float = 0.75
    metrics = (Metric("days", "higher", curve=True),)

    def settle(self, budget, money, t):
        return budget + money - self.rent

    def measure(self, outcome):
        return {"days": %s}

    def scale(self, arms, horizon):
        return 0, horizon

@hookimpl
def tournament_games():
    return {"rent": Rent}

@hookimpl
def tournament_scenarios():
    return [Scenario("flat", game="rent", arms=[0, 0], budget=3, horizon=10, episodes=5)]
"""


def test_a_plugins_game_gets_a_leaderboard(install):
    install("acme-games", GAME % "outcome.rounds")
    results = run(policies=["ucb1", "scout"], scenarios=["flat", tiny()], out="out", jobs=2)
    assert board(results, "flat").score.tolist() == [4, 4]  # 3 / 0.75
    assert board(results, "overall").scaled_flat.tolist() == [0.4, 0.4]


@pytest.mark.parametrize(
    ("days", "words"), [("1 / 0", "acme_faulty.py, line"), ("[1]", "one finite")]
)
def test_a_faulty_game_is_named(install, days, words):
    install("acme-faulty", GAME % days)
    with pytest.raises(InputError, match=f"the game 'rent'.*{words}"):
        run(policies=["ucb1"], scenarios=["flat"])


def test_a_game_that_raises_on_its_own_scenario_costs_only_that_scenario(install):
    broken = "    def check(self, arms, horizon):\n        arms.oops\n\n    def settle"
    install("acme-check", (GAME % "0").replace("    def settle", broken))
    listed = cli("list")
    assert "magb-hidden" in listed.stdout
    assert "(acme-check 0.3): scenario 'flat': its game raised AttributeError" in listed.stderr


def test_broken_plugins_are_reported_by_name_while_the_others_play(install):
    install("a-import", "import no_such_module")
    install("b-exit", "raise SystemExit(0)")
    install("c-hook", "@hookimpl\ndef tournament_policies():\n    raise KeyError('oops')")
    install("d-typo", "@hookimpl\ndef tournament_polices():\n    return {}")
    install("e-unmarked", "def tournament_policies():\n    return {}")
    install("f-class", "@hookimpl\ndef tournament_policies():\n    return {'x': 3}")
    install("g-file", "@hookimpl\ndef tournament_scenarios():\n    return ['gone.toml']")
    install("z-good", GOOD % "steady")
    with pytest.warns(UserWarning, match="plugin") as warned:
        results = run(policies=None, scenarios=[tiny(episodes=3, horizon=5)])
    assert board(results).status["steady"] == "ok"
    listed = cli("list")
    assert ["steady", "z-good", "0.3", "arm=0"] in [
        line.split() for line in listed.stdout.splitlines()
    ]
    problems = listed.stderr.splitlines()
    expected = [
        ("a-import", "no_such_module"),
        ("b-exit", "SystemExit"),
        ("c-hook", "oops"),
        ("d-typo", "Did you mean 'tournament_policies'?"),
        ("e-unmarked", "@tournament.hookimpl"),
        ("f-class", "not a policy class"),
        ("g-file", "gone.toml"),
    ]
    for problem, (package, words) in zip(problems, expected, strict=True):
        assert f"({package} 0.3)" in problem
        assert words in problem
    assert len(warned) == 6


@pytest.mark.parametrize(
    ("hook", "answer", "words"),
    [
        ("policies", "[]", "return a dict"),
        ("policies", "{'a:b': Policy}", "without a colon"),
        ("scenarios", "'one.toml'", "return a list"),
        ("layers", "{'x': int}", "derives from tournament.Layer"),
        ("games", "{'x': int}", "derives from tournament.Game"),
        ("games", "{'x': game(Metric('a b', 'lower'))}", "letters, digits"),
        ("games", "{'x': game(Metric('score', 'lower'))}", "a standard column"),
        ("games", "{'x': game(Metric('a', 'lower'), tie_breaks=('b',))}", "tie_breaks must be"),
    ],
)
def test_a_hook_that_offers_the_wrong_thing_is_told_what_is_right(install, hook, answer, words):
    code = f"""
    from dataclasses import make_dataclass
    def game(*metrics, **more):
        return make_dataclass("G", [], bases=(Game,), namespace=dict(metrics=metrics, **more))
    @hookimpl
    def tournament_{hook}():
        return {answer}
    """
    install("acme-wrong", code)
    assert words in cli("list").stderr


def test_namesakes_both_play_under_qualified_names(install):
    install("acme-one", GOOD % "steady")
    install("acme-two", GOOD % "steady")
    install("acme-copy", GOOD % "ucb1")
    names = set(run(policies=None, scenarios=[tiny(episodes=3, horizon=5)]).overall.policy)
    assert {
        "acme-one.steady",
        "acme-two.steady",
        "acme-copy.ucb1",
        "bandit-tournament.ucb1",
    } <= names
    with pytest.raises(InputError, match=r"acme-one\.steady or acme-two\.steady"):
        run(policies=["steady"])
    assert run(policies=["ucb1"]).overall.baseline.all()


def test_a_plugin_plays_in_a_child_with_its_parameters_and_cannot_end_the_run(install):
    install("acme-steady", GOOD % "steady")
    install("acme-exit", (GOOD % "quits").replace("return self.arm", "import os; os._exit(0)"))
    table = board(run(policies=["steady:arm=2", "steady:arm=3", "quits"]))
    assert table.status.to_dict() == {
        "steady:arm=2": "ok",
        "steady:arm=3": "invalid",
        "quits": "error",
    }


def test_a_plugins_class_attributes_are_not_shared_between_episodes(install):
    code = """
    class Leaky(Policy):
        turn = [0]
        def choose(self, view):
            self.turn[0] += 1
            return int(self.turn[0] != view.t + 1)
    class Steady(Policy):
        def choose(self, view):
            return 0
    @hookimpl
    def tournament_policies():
        return {"leaky": Leaky, "steady": Steady}
    """
    install("acme-leaky", code)
    assert run(policies=["leaky", "steady"])["tiny"]["rank"].tolist() == [1, 1]


def test_editing_a_plugins_helper_module_plays_it_again(install):
    path = install(
        "acme-edit",
        "import acme_arm\n" + (GOOD % "edited").replace("self.arm\n\n@", "acme_arm.ARM\n\n@"),
    )
    statuses = []
    for arm in (0, 99):
        path.with_name("acme_arm.py").write_text(f"ARM = {arm}")
        statuses.append(board(run(policies=["edited"])).status["edited"])
    assert statuses == ["ok", "invalid"]
