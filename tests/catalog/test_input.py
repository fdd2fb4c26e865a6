"""Bad input gets one message that names the cause; files as people save them just work."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TINY_TOML, board, cli, contents, eventually, run, tiny, write
from tournament import InputError, api
from tournament.catalog.lineup import line_up
from tournament.catalog.settings import load_settings
from tournament.cli import progress
from tournament.records.limits import Limits


def refusal(**options):
    with pytest.raises(InputError) as caught:
        run(**{"policies": ["ucb1"]} | options)
    assert not Path(".tournament").exists()
    return str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("horizon", "horizn", "Did you mean 'horizon'?"),
        ("game", "gaem", "Did you mean 'game'?"),
        ("classic", "clasic", "Did you mean 'classic'?"),
        ("0.8", "1.2", "arms must be from 0 to 1, not 1.2"),
        ("0.8", "nan", "NaN"),
        ("0.8", '"0.8"', "arms must be a valid number"),
        ("120", "0", "horizon must be greater than or equal to 1, not 0"),
        ("120", "10_000_001", "10,000,000"),
        ("120", "10.000", "whole number"),
        ("120", "true", "whole number"),
        ("120", "[]", "empty list"),
        ("40", "10_000_001", "episodes must be less than or equal to 10,000,000"),
        ("[0.2, 0.5, 0.8]", "[]", "1 to 100,000 means"),
        ("[0.2, 0.5, 0.8]", "[" + "0," * 100_001 + "]", "1 to 100,000 means"),
        ("[0.2, 0.5, 0.8]", "{count = 100001, low = 0, high = 1}", "100,000"),
        ("[0.2, 0.5, 0.8]", "{count = 3, low = 0.9, high = 0.1}", "must not be above"),
        ("[0.2, 0.5, 0.8]", "{count = 3, low = 0.1, hihg = 0.9}", "Did you mean 'high'?"),
        ("0.8]", "0.8", "not valid TOML"),
        ('"classic"', '"survival"', "'budget' is missing"),
        ('"classic"', '"survival"\nbudget = 0', "budget must be from 1"),
        ('"classic"', '"survival"\nbudget = 5\nrewards = "gaussian"', "rewards from 0 to 1"),
        ('"classic"', '"classic"\ncoins = 3', "coins goes with the game betting, and this"),
        ('"classic"', '"classic"\ndealy = 3', "for the game classic: unknown key 'dealy'"),
        ('"classic"', '"classic"\nrank_by = "payof"', "Did you mean 'payoff'?"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_scenario_is_refused_with_its_file_and_its_key(old, new, words):
    message = refusal(scenarios=[write("bad.toml", TINY_TOML.replace(old, new))])
    assert message.startswith("bad.toml: ")
    assert words in message


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("tompson", "Did you mean 'thompson'?"),
        ("ucb1:alpah=1", "Did you mean 'alpha'?"),
        ("ucb1:alpha=-1", "alpha must be at least 0"),
        ("ucb1:alpha=nan", "valid number"),
        ("ucb1:alpha=0,5", "valid number"),
        ("ucb1:0.5", "NAME:key=value"),
        ("ucb1:alpha=1,alpha=2", "given twice"),
        ("exp3:gamma=high", "valid number"),
        ("imed:alpha=1", "none to choose from"),
        ("epsilon-greedy:epsilon=10", "from 0 to 1"),
    ],
)
def test_a_bad_policy_is_refused(policy, words):
    assert words in refusal(policies=[policy])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("episods = 5", "Did you mean 'episodes'?"),
        ('policy = ["ucb1"]', "Did you mean 'policies'?"),
        ("jobs = 0", "jobs must be"),
        ("scenarios = [3]", "scenarios must hold"),
        ("[limits]\nmemory_mb = 10", "limits: memory_mb must be greater than or equal to 512"),
        ("[limits]\ndecison_ms = 10", "Did you mean 'decision_ms'?"),
        ("[[grading]]\npoints = 1", "grading rule 1: give exactly one of"),
        ("[[grading]]\npoints = 1\nout_of = 5", "out_of belongs at the top"),
        ("late_penalty = 20", "late_penalty must be less than or equal to 1"),
        ('layout = "canvass"', "layout must be 'canvas'"),
        ('[students."7"]\npoints = -1', "students: 7: points must"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_bad_tournament_file_is_refused(text, words):
    write("tournament.toml", text)
    message = refusal()
    assert message.startswith("tournament.toml: ")
    assert words in message


@pytest.mark.parametrize("name", ["../up", "/abs", "a\\b", "overall", "README", "Index", "", "nul"])
def test_a_scenarios_name_cannot_leave_out_or_take_a_reserved_file(name):
    assert "Rename the scenario" in refusal(scenarios=[tiny(name)], out="out")


def test_two_scenarios_cannot_share_a_file_on_any_system():
    assert "two different scenarios" in refusal(scenarios=[tiny("a"), tiny("A", horizon=5)])


def test_bad_input_exits_with_2_and_one_message_and_leaves_the_leaderboards():
    write("tiny.toml", TINY_TOML)
    run(policies=["ucb1"], out="leaderboards")
    before = contents("leaderboards")
    for words in (
        ["--policy", "ucb"],
        ["--episodes", "0"],
        ["missing.py"],
        ["--scenario", "no.toml"],
    ):
        done = cli("run", "--scenario", "tiny.toml", *words, status=2)
        assert done.stdout == ""
        (message,) = done.stderr.splitlines()
        assert message.startswith("error: ")
    assert contents("leaderboards") == before


def test_crlf_a_byte_order_mark_and_the_order_of_the_arms_change_nothing():
    write("a/tiny.toml", TINY_TOML)
    saved = TINY_TOML.replace("0.2, 0.5", "0.5, 0.2").replace("\n", "\r\n")
    write("b/tiny.toml", saved.encode("utf-8-sig"))
    clean, messy = (
        run(policies=["ucb1"], scenarios=[f"{f}/tiny.toml"], store=f"s{f}") for f in "ab"
    )
    assert clean["tiny"].equals(messy["tiny"])


def test_a_file_in_utf_16_gets_a_message():
    assert "Save it as UTF-8" in refusal(scenarios=[write("x.toml", TINY_TOML.encode("utf-16"))])


def test_flags_win_and_paths_are_relative_to_the_tournament_file():
    write("course/tiny.toml", TINY_TOML)
    write(
        "course/t.toml",
        'scenarios = ["tiny.toml"]\npolicies = ["ucb1"]\nepisodes = 7\nout = "site"',
    )
    results = run(config="course/t.toml", scenarios=None, policies=None, episodes=9, out=None)
    assert board(results).episodes.to_dict() == {"ucb1": 9}
    assert Path("course/site/tiny.csv").exists()


def test_numpy_values_are_as_good_as_plain_ones():
    scenario = tiny(arms=np.array([0.2, 0.5, 0.8]), horizon=np.int64(120))
    plain = run(policies=["ucb1"], store="other")
    assert run(policies=["ucb1"], scenarios=[scenario], seed=np.int64(0))["tiny"].equals(
        plain["tiny"]
    )


def test_lists_are_swept_and_plotted():
    write(
        "tournament.toml",
        """
        policies = [{ name = "ucb1", alpha = [0.1, 2] }]
        [[scenarios]]
        name = "bet"
        game = "betting"
        arms = [0.2, 0.8]
        coins = [1, 4]
        horizon = 50
        episodes = 20
        """,
    )
    results = run(scenarios=None, policies=None, out="out")
    assert list(results) == ["overall", "bet-coins-1", "bet-coins-4"]
    assert set(results.overall.policy) == {"ucb1:alpha=0.1", "ucb1:alpha=2"}
    plots = b"".join(contents("out/plots", "overall.sweep-*.svg").values())
    assert b"regret against coins" in plots
    assert b"regret against alpha" in plots


def test_rank_by_picks_the_metric_and_its_direction():
    table = run(policies=["random", "ucb1"], scenarios=[tiny(rank_by="payoff")])["tiny"]
    assert table.policy.tolist() == ["ucb1", "random"]
    assert table.score[0] > table.score[1]
    assert set(table.better) == {"higher"}


VALUES = st.recursive(
    st.integers(-2, 50) | st.floats() | st.booleans() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["count", "low", "name", "path"]), inner)
    ),
    max_leaves=4,
)


@given(st.sampled_from(["game", "arms", "horizon", "episodes", "rank_by", "concentration"]), VALUES)
def test_any_value_in_a_scenario_is_accepted_or_explained(key, value):
    try:
        lineup = line_up(load_settings(policies=["ucb1"], scenarios=[tiny(**{key: value})]))
    except InputError as error:
        message = str(error)
    else:
        message = None
        assert all(
            scenario.horizon >= 1 and 0 <= scenario.arms.low <= 1 for scenario in lineup.scenarios
        )
    assert message is None or message.startswith("scenario 'tiny': ")


@given(
    st.sampled_from(
        ["policies", "scenarios", "paths", "submissions", "limits", "grading", "entry"]
    ),
    VALUES,
)
def test_any_value_in_the_settings_is_accepted_or_explained(key, value):
    try:
        settings = load_settings(**{"policies": ["ucb1"], "scenarios": ["magb"], key: value})
    except InputError as error:
        message = str(error)
    else:
        message = key
        assert isinstance(getattr(settings, key), {"limits": Limits, "entry": str}.get(key, list))
        with suppress(InputError):  # and no other exception
            assert all(entrant.name.strip() for entrant in line_up(settings).entrants)
    assert message.startswith(key)
    assert "\n" not in message


def test_an_unknown_setting_lists_each_valid_one_once():
    listed = refusal(zzz=1).partition("Choose from: ")[2].rstrip(".").split(", ")
    assert len(listed) == len(set(listed))
    assert {"seed", "policies", "limits"} <= set(listed)


def test_config_true_insists_on_the_usual_file():
    assert "tournament.toml: the file cannot be read" in refusal(config=True)
    write("tournament.toml", "episodes = 7")
    assert load_settings(True).episodes == 7


def test_help_lists_every_flag_and_imports_no_large_library():
    code = "import sys; from tournament.cli import main\ntry: main(['run', '--help'])\n"
    code += "finally: print('loaded:', {'numpy', 'numba', 'pandas'} & set(sys.modules))"
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert shown.endswith("loaded: set()\n")
    for flag in ("--policy", "--scenario", "--real-names", "--submissions", "--config", "--trust"):
        assert flag in shown


def test_a_wait_before_play_is_shown_where_stderr_is_no_terminal(monkeypatch):
    real = api.summarise

    def slow(scenario):
        eventually(lambda: "Preparing the scenarios: 0:00:" in sys.stderr.getvalue())
        return real(scenario)

    monkeypatch.setattr(api, "summarise", slow)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.05)
    done = cli("run", "--scenario", write("tiny.toml", TINY_TOML), "--policy", "ucb1")
    assert "elapsed" in done.stderr
    assert "elapsed" not in done.stdout
