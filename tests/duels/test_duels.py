"""Two seats in one world."""

import importlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT, board, cli, policy_file, run, tiny, write
from tournament import BatchPolicy, Game, InputError, Metric, Policy
from tournament.entrants.playing.ways import Way
from tournament.records.failure import Failure
from tournament.scheduling import launch
from tournament.scheduling.pairings import _leavers
from tournament.testing import check_game

FOLLOWER = "return view.rival_arm if view.t and self.rng.random() < {} else self.rng.integers(6)"
AGENT = """
import random
seen = []

def helper(observation): ...

def agent(observation, configuration):
    assert observation["step"] == observation.step == len(seen) < configuration.episodeSteps - 1
    assert observation.lastActions[observation.agentIndex:][:1] == seen[-1:]
    assert 0 <= observation.reward <= observation.step and type(observation.reward) is int
    assert (configuration["banditCount"], configuration.decayRate) == (6, 0.97)
    follows = seen and random.random() < 0.5
    seen.append(observation.lastActions[1] if follows else random.randrange(6))
    return seen[-1]
"""


def santa(opponents="all", **keys):
    usual = {"game": "santa", "arms": {"count": 6}, "horizon": 30, "episodes": 20}
    return [tiny(**usual | {"opponents": opponents} | keys)]


def always(arm):
    return type(f"Arm{arm}", (BatchPolicy,), {"choose": lambda _, view: view.episodes * 0 + arm})


def test_two_players_on_one_arm_wear_it_twice_and_draw_apart():
    one, other = always(0), type("Twin", (always(0),), {})
    scenarios = santa(arms=[0.8, 0.8], horizon=40, episodes=3000)
    found = run(policies=[one, other], scenarios=scenarios).episodes().query("policy == 'Arm0'")
    chances = np.ceil(80 * 0.97 ** (2 * np.arange(40))) / 101
    spread = np.sqrt((chances * (1 - chances)).sum())
    assert found.payoff.mean() == pytest.approx(chances.sum(), abs=4 * spread / 3000**0.5)
    assert found.margin.std() == pytest.approx(spread * 2**0.5, rel=4 / 6000**0.5)
    assert found.win_share.mean() == pytest.approx(0.5, abs=4 * 0.5 / 3000**0.5)
    assert (found.win_share == (np.sign(found.margin) + 1) / 2).all()


def test_each_seat_sees_its_own_rewards_and_the_others_last_arm():
    class Counts(Policy):
        def choose(self, view):
            assert view.rival_arm == (2 if view.t else -1)
            assert (view.pulls[1], view.pulls.sum()) == (view.t, view.t)
            return 1

    class Watches(BatchPolicy):
        def choose(self, view):
            assert (view.rival_arm == (1 if view.t else -1)).all()
            return np.full(len(view.episodes), 2)

    assert run(policies=[Counts, Watches], scenarios=santa()).failures == {}


def test_a_fixed_field_gives_a_score_that_depends_on_no_other_entrant():
    write("cup/rival.py", AGENT)
    text = 'game = "santa"\narms = { count = 6 }\nhorizon = 30\nepisodes = 20\n'
    scenario = write("cup/tiny.toml", text + 'opponents = ["random", "rival.py"]')
    alone = run(policies=["ucb1"], scenarios=[scenario])
    crowd = run(policies=["thompson", "ucb1"], scenarios=[scenario], store="other")
    for name in ("tiny", "overall"):
        assert board(alone, name).score["ucb1"] == board(crowd, name).score["ucb1"]
    pairs = alone.pairs("tiny")
    assert list(pairs.opponent) == ["random", "rival.py"]
    assert board(alone).score["ucb1"] == pytest.approx(pairs.win_share.mean())
    write("cup/rival.py", AGENT.replace("0.5", "0.6"))
    assert run(policies=["ucb1"], scenarios=[scenario]).blocks_played == 1
    write("cup/rival.py", AGENT.replace("return seen[-1]", "return 9"))
    with pytest.raises(InputError, match=r"against ucb1, the opponent rival\.py chose arm 9"):
        run(policies=["ucb1"], scenarios=[scenario])


def test_a_new_entrant_plays_only_its_own_pairs():
    field = [f"ucb1:alpha={number / 10}" for number in range(20)]
    scenarios = santa(horizon=8, episodes=2)
    assert run(policies=field, scenarios=scenarios).blocks_played == 190
    assert run(policies=["thompson", *field], scenarios=scenarios).blocks_played == 20


def test_neither_order_nor_jobs_nor_the_way_changes_a_result(monkeypatch):
    files = [write("agent.py", AGENT), policy_file("plain.py", FOLLOWER.format(0.7))]

    def episodes(step, **options):
        policies = ["decay-ucb", "thompson"][::step]
        found = run(*files[::step], policies=policies, scenarios=santa(episodes=4), **options)
        assert found.failures == {}
        return found.episodes().sort_values(["policy", "episode"], ignore_index=True)

    first = episodes(1, store="a")
    assert first.equals(episodes(-1, jobs=2, store="b"))
    monkeypatch.setattr(launch, "WAYS", [Way.IN_TURN])
    assert first.equals(episodes(1, store="c"))


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("return 1 // 0", "error"),
        ("return 9 * (view.t == 29)", "invalid"),
        ("assert view.t < 29 or view.totals.sum() > 14; return view.t % 6", "error"),
        ("while view.t == 29: pass\nreturn 0", "timeout"),
    ],
)
def test_a_fault_is_its_seats_alone(body, status):
    honest = {"policies": ["random", "ucb1"], "scenarios": santa(episodes=4)}
    without = run(**honest)
    found = run(policy_file("bad.py", body), **honest, limits={"reserve_seconds": 0.1})
    assert {key: fault.status for key, fault in found.failures.items()} == {("tiny", "bad"): status}
    assert found.pairs("tiny").equals(without.pairs("tiny"))
    assert board(found).score.dropna().equals(board(without).score)


@given(st.dictionaries(st.sampled_from(["ab", "ac", "ad", "bc", "bd", "cd"]), st.integers(0, 1)))
def test_those_who_leave_take_every_fault_along(seats):
    faults = {tuple(pair): Failure("error", "", seat=seat) for pair, seat in seats.items()}
    out = set(_leavers(faults))
    assert out == set(_leavers(dict(reversed(faults.items()))))
    assert all(out & set(pair) for pair in faults)
    assert out <= {pair[fault.seat] for pair, fault in faults.items()}


def test_a_fault_that_only_a_leaver_brought_about_does_not_count():
    faults = {("a", "b"): Failure("error", "", seat=0), ("b", "c"): Failure("error", "", seat=0)}
    assert list(_leavers(faults)) == ["b"]


def test_copies_of_one_entry_have_luck_of_their_own():
    paths = [write(f"{name}.py", AGENT) for name in "ab"]
    results = run(*paths, scenarios=santa(episodes=200))
    assert board(results).score["a"] == pytest.approx(0.5, abs=4 * 0.5 / 200**0.5)
    assert results.pairs("tiny").ties.max() < 40
    said = cli("replay", "b", "--episode", 3).stdout
    assert "b on tiny against a, episode 3" in said
    assert "rival_arm" in said
    assert "agrees with the stored result" in said
    assert "the opponent's arm" in next(Path("replays").iterdir()).read_text()


def test_a_round_robin_stands_apart_from_the_overall_board():
    options = {"policies": ["ucb1", "random", "decay-ucb"], "out": False}
    solo = run(scenarios=[tiny("solo")], **options)
    both = run(scenarios=[tiny("solo"), *santa()], **options)
    assert both.overall.equals(solo.overall)


def test_pruning_keeps_a_duels_games_and_opponents():
    scenarios = santa([str(write("rival.py", AGENT))], episodes=2)
    run(policies=["ucb1"], scenarios=scenarios)
    run(policies=["ucb1", "random"], scenarios=scenarios)
    cli("runs", "--prune")
    assert "agrees" in cli("replay", "ucb1").stdout


def test_check_finds_the_game_for_a_kaggle_agent(short_checks):
    said = cli("check", write("a.py", "def agent(obs, conf): return obs.step % 100")).stdout
    assert "santa: ok" in said


def test_reading_the_rival_beats_knowing_the_decay_which_beats_not_knowing_it():
    policies = ["rival-reader", "decay-ucb", "ucb1"]
    scenarios = santa(arms={"count": 100}, horizon=1999, episodes=100)
    shares = run(policies=policies, scenarios=scenarios).pairs("tiny")
    shares = shares.set_index(["policy", "opponent"]).win_share
    assert min(shares[policies[i], policies[i + 1]] for i in (0, 1)) > 0.5 + 3 * 0.5 / 100**0.5


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"opponents": None}, 'Add opponents = "all"'),
        ({"opponents": ["ucb1", "ucb1"]}, "two opponents are called ucb1"),
        ({"opponents": ["ucb2"]}, "Did you mean 'ucb1'"),
        ({"opponents": ["none.py"]}, "no such file"),
        ({"game": "classic"}, "has one seat, so remove opponents"),
        ({"rank_by": "payoff"}, "ranked by win_share"),
    ],
)
def test_a_duel_that_cannot_be_meant_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        run(policies=["ucb1"], scenarios=santa(**keys))


def test_no_game_can_favour_a_seat():
    @dataclass(frozen=True)
    class FirstComeFirstServed(Game):
        seats = 2

        def draw_rewards(self, world, pulls):
            return np.arange(len(pulls.arms)) % 2 == 0

    scenarios = santa(game=FirstComeFirstServed, horizon=2, episodes=1000)
    share = board(run(policies=["random", "ucb1"], scenarios=scenarios)).score["ucb1"]
    assert share == pytest.approx(0.5, abs=4 * 0.5 / 1000**0.5)


def test_check_game_covers_two_seats(monkeypatch):
    @dataclass(frozen=True)
    class Pooled(Game):
        seats = 2

        def draw_rewards(self, world, pulls):
            return pulls.uniform < pulls.means.mean()

    @dataclass(frozen=True)
    class Measures(Game):
        seats, metrics = 2, (Metric("x", "higher"),)

    monkeypatch.syspath_prepend(ROOT / "plugins/example")
    check_game("santa")
    check_game(importlib.import_module("tournament_example.collision").Collision)
    with pytest.raises(AssertionError, match="differently alone than among others"):
        check_game(Pooled)
    with pytest.raises(AssertionError, match="cannot define metrics"):
        check_game(Measures)


def test_a_fault_in_one_round_robin_changes_no_overall_score():
    class Tires(BatchPolicy):
        def choose(self, view):
            return view.episodes * 0 + 9 * (view.t == 20)

    scenarios = [*santa(name="short", horizon=20), *santa(name="long")]
    without = run(policies=["random", "ucb1", "thompson"], scenarios=scenarios)
    found = run(policies=["random", "ucb1", "thompson", Tires], scenarios=scenarios)
    assert found.failures["long", "Tires"].status == "invalid"
    for name in ("overall", "short", "long"):
        assert board(found, name).score.dropna().equals(board(without, name).score)


@pytest.mark.parametrize("private", [{}, {"opponents": ["random"]}])
@pytest.mark.parametrize("tires_in", ["public", "private"])
def test_a_private_scenario_changes_no_public_round_robin(private, tires_in):
    class Tires(BatchPolicy):
        def choose(self, view):
            return view.episodes * 0 + 9 * (view.t == 25)

    horizons = {name: 30 if name == tires_in else 20 for name in ("public", "private")}
    public = [*santa(name="short", horizon=20), *santa(name="other", horizon=horizons["public"])]
    hidden = santa(name="hidden", horizon=horizons["private"], private=True, **private)
    alone, both = (
        run(policies=["random", "ucb1", Tires], scenarios=scenarios)
        for scenarios in (public, public + hidden)
    )
    assert both.failures
    assert all(both.public()[name].equals(alone[name]) for name in alone)


def test_the_same_rewards_in_another_order_are_a_tie():
    @dataclass(frozen=True)
    class ByNumber(Game):
        seats = 2

        def draw_rewards(self, world, pulls):
            return np.array([0.1, 0.2, 0.3, 0, 0, 0])[pulls.arms]

    def playing(*arms):
        return type(str(arms), (Policy,), {"choose": lambda _, view: arms[view.t]})

    assert 0.1 + 0.2 + 0.3 != 0.3 + 0.2 + 0.1
    pair = [playing(0, 1, 2), playing(2, 1, 0)]
    found = run(policies=pair, scenarios=santa(game=ByNumber, horizon=3)).pairs("tiny")
    assert (list(found.ties), list(found.margin)) == ([20, 20], [0, 0])


def test_the_name_of_a_file_changes_no_game():
    rival = policy_file("rival.py", FOLLOWER.format(0.2))
    paths = [policy_file(f"{name}.py", FOLLOWER.format(0.7)) for name in "abcde"]
    assert len({board(run(rival, p, scenarios=santa())).payoff["rival"] for p in paths}) == 1
