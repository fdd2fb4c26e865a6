"""The keys of a world: what is refused, what is stored, and what plugins may add."""

import tracemalloc

import pytest

from direct import catalog, make_scenario, play, watch
from support import blocks, board, run, tiny
from tournament import BatchPolicy, InputError
from tournament.catalog.scenarios import choose_scenarios, installed_scenarios
from tournament.scheduling.summary import summarise

TABLE = {"values": [0, 1], "chances": [0.5, 0.5]}
SURVIVAL = {"game": "survival", "budget": 3}
RELEASED = ([1, 1, 1, 0, 0, 0, 1, 1], [0.381220207, 0.873405798])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"rewards": "gaussian", "sd": -1}, "sd must be from 0 to 1,000,000, not -1"),
        ({"rewards": "gaussian", "sd": float("nan")}, "sd must be"),
        ({"arms": [{"mean": 0, "sd": -1}]}, "an arm's sd must be from 0"),
        ({"sd": 2}, 'sd goes with rewards = "gaussian"'),
        ({"rewards": "poisson", "concentration": 2}, 'concentration goes with rewards = "beta"'),
        ({"rewards": "normal"}, "rewards must be .*'gaussian'"),
        ({"rewards": "poisson", "arms": [-1, 2]}, "must be at least 0, not -1"),
        ({"arms": {"count": 3, "normal": [0, 1]}}, "not drawn from a normal prior"),
        ({"arms": {"count": 3, "beta": [1, 8], "low": 0}}, "only one of these"),
        ({"arms": {"count": 3, "beta": [0, 8]}}, "each number in beta must be from 0.001"),
        ({"arms": {"count": 3, "beta": 8}}, "beta must be two numbers"),
        ({"arms": {"count": 3, "low": 0.5}}, "'high' is missing"),
        ({"arms": [TABLE | {"chances": [0.5, 0.4]}]}, "must sum to 1, but .* sum to 0.9"),
        ({"arms": [TABLE | {"chances": [1]}]}, "the same length"),
        ({"arms": [TABLE | {"mean": 1}]}, "mean and sd, or values and chances"),
        ({"arms": [TABLE], "rewards": "gaussian"}, "remove rewards"),
        ({"arms": [TABLE], "drift": 0.1}, "remove drift"),
        (SURVIVAL | {"rewards": "gaussian"}, "survival needs rewards from 0 to 1"),
        (SURVIVAL | {"arms": [TABLE | {"values": [0, 2]}]}, "survival needs rewards from 0 to 1"),
        (SURVIVAL | {"delay": 2}, "the budget shows each reward at once, so remove delay"),
        (SURVIVAL | {"delay": 0, "batch": 2}, "so remove batch"),
        ({"delay": -1}, "delay must be from 0 to 100,000"),
        ({"delay": 1.5}, "delay must be a whole number"),
        ({"batch": 0}, "batch must be from 1"),
        ({"switch_every": 0}, "switch_every must be from 1"),
        ({"drift": -0.1}, "drift must be from 0"),
        ({"dealy": 1}, "Did you mean 'delay'"),
        ({"game": "multi-play", "plays": 4}, "at most the 3 arms"),
        ({"game": "contextual", "features": 2}, r"Write arms = \{ count = 3 \}"),
        ({"game": "contextual", "features": 101}, "features must be from 1 to 100"),
        (
            {
                "game": "betting",
                "coins": 99,
                "arms": {"count": 99},
                "delay": 10**5,
                "horizon": 10**6,
            },
            "would be held back at a time",
        ),
        ({"horizon": 10**7, "episodes": 10**7}, "has 100,000,000,004,800 decisions"),
    ],
)
def test_keys_that_make_no_sense_get_one_message_before_any_play(keys, words):
    with pytest.raises(InputError, match=words):
        run(policies=["ucb1"], scenarios=[tiny("fine"), tiny(**keys)])
    assert blocks() == 0


def test_a_stored_definition_rebuilds_its_scenario():
    odd = [
        make_scenario("classic", [0.6, TABLE, {"mean": 1, "sd": 2}], 5, 1, delay=0),
        make_scenario("classic", {"count": 2}, 5, 1, rewards="beta"),
    ]
    for scenario in (*installed_scenarios(catalog()), *odd):
        stored = {"name": scenario.name, **summarise(scenario).definition}
        (again,) = choose_scenarios(catalog(), [stored], None)
        assert (again.identity, again.rules) == (scenario.identity, scenario.rules)


def test_how_a_scenario_is_spelt_changes_no_draw():
    def identity(arms, **keys):
        return make_scenario("classic", arms, 5, 1, **keys).identity

    assert identity([0.25, 1]) == identity([1.0, {"mean": 0.25}], rewards="bernoulli")
    assert identity([1, 0], rewards="beta") == identity([0, 1], concentration=10)
    assert identity([0.1, TABLE]) == identity([TABLE, 0.1]) != identity([0.1, 0.5])
    assert identity([0, 1], delay=1) != identity([0, 1], delay=2)
    assert identity([0, 1], rewards="gaussian") != identity([0, 1], rewards="poisson")


def test_scenarios_of_the_first_release_keep_their_draws():
    """Stored results are replayed from these, so the values come from that release."""
    assert (
        watch(make_scenario("classic", [0.2, 0.5, 0.8], 8, 1)).rewards.ravel().tolist()
        == RELEASED[0]
    )
    drawn = {"count": 2, "low": 0.0, "high": 1.0}
    beta = watch(make_scenario("classic", drawn, 2, 1, concentration=2)).rewards
    assert beta.ravel() == pytest.approx(RELEASED[1])


def test_suites_are_played_only_when_asked_for():
    def names(choices, *suites):
        return {s.name for s in choose_scenarios(catalog(), choices, None, suites)}

    assert names(None) == {
        "magb",
        "magb-hidden",
        "betting-3",
        "betting-10",
        "betting-100",
        "classic",
    }
    assert names(None, "textbook") == {"testbed", "testbed-drifting"}
    assert names(["magb", "testbed"], "textbook") == {"magb", "testbed", "testbed-drifting"}
    with pytest.raises(InputError, match="Did you mean 'wide'"):
        names(None, "wid")


def test_any_world_key_can_be_swept():
    swept = choose_scenarios(catalog(), [tiny(delay=[0, 5], rewards=["beta", "poisson"])], None)
    assert [(s.rules.delay, s.rules.reward_range[1] > 1) for s in swept] == [
        (0, False),
        (0, True),
        (5, False),
        (5, True),
    ]


PLUGIN = """
from dataclasses import dataclass

@dataclass(frozen=True)
class Discount(Layer):
    discount: float
    def set_up_world(self, world):
        world.means *= 1 - self.discount

@dataclass(frozen=True)
class Toll(Game):
    delay: int = 0
    metrics = (Metric("payoff", "higher"),)
    def measure(self, outcome):
        return {"payoff": outcome.payoff - self.delay}

@hookimpl
def tournament_layers():
    return {"discount": Discount}

@hookimpl
def tournament_games():
    return {"toll": Toll}
"""


def test_a_plugin_adds_a_key_to_every_game_and_a_game_keeps_its_own_keys(install):
    install("acme-worlds", PLUGIN)
    scenarios = [tiny(discount=1.0), tiny("toll", game="toll", arms=[1.0], delay=7, horizon=10)]
    results = run(policies=["random"], scenarios=scenarios)
    assert board(results).score.tolist() == [0]
    assert board(results, "toll").score.tolist() == [3]


@pytest.mark.parametrize("fault", [("discount: float", "discount: 'Flaot'"), ("(Layer)", "")])
def test_a_broken_layer_costs_other_scenarios_nothing(install, fault):
    install("acme-broken", PLUGIN.replace(*fault))
    with pytest.warns(UserWarning, match="acme-broken"):
        assert board(run(policies=["ucb1"])).status.tolist() == ["ok"]


def test_memory_does_not_grow_with_the_horizon():
    class First(BatchPolicy):
        def choose(self, view):
            return 0 * view.episodes

    def peak(horizon):
        keys = {"features": 2, "drift": 0.01, "switch_every": 9, "delay": 5, "batch": 3}
        scenario = make_scenario("contextual", {"count": 2}, horizon, 20, **keys)
        tracemalloc.start()
        play(First, scenario)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(20)  # loads the kernels
    assert peak(1500) < 1.3 * peak(300)
