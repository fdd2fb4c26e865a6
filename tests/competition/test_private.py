"""What a private scenario must not give away."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import GREEDY, TINY_TOML, cli, contents, policy_file, run, tiny, write
from tournament import InputError, Policy
from tournament.records.entrant import Submitted
from tournament.records.failure import Failure
from tournament.workflows.privacy import without_its_words

FINAL = 'game = "classic"\nprivate = true\narms = {}\nhorizon = {}\nepisodes = {}\n'
PLAY = "run --scenario tiny.toml --scenario final.toml --policy ucb1 --policy thompson --seed 1"


class Fragile(Policy):
    def choose(self, view):
        assert self.rules.n_arms != 4
        return 0


@pytest.mark.parametrize("settle", [{}, {"settle": 3, "max_episodes": 160}])
def test_a_private_scenarios_numbers_change_no_published_byte(settle, with_plots):
    def published(*private, **more):
        policies = ["ucb1", "random", Fragile]
        run(scenarios=[*private, tiny(horizon=30)], policies=policies, out="out", **settle, **more)
        return contents("out")

    close = tiny("final", private=True, arms=[0.49, 0.5], episodes=5, horizon=30)
    fatal = tiny("final", private=True, arms=[0.1, 0.2, 0.3, 0.9], episodes=50)
    with nullcontext() if settle else with_plots():  # index.html holds the same curves
        alone = published()
        assert published(close) == alone
        shutil.rmtree("out")
        assert published(fatal) == alone
        revealed = published(fatal, reveal=True)
        assert b"Fragile,error" in revealed["final.csv"]
        assert b"scaled_final" in revealed["overall.csv"]
        assert settle or "plots/final.regret.svg" in revealed
        assert published(fatal) == alone


def test_with_only_private_scenarios_the_page_says_so():
    results = run(scenarios=[tiny(private=True)], policies=["ucb1"], out="out")
    assert results["tiny"].status.tolist() == ["ok"]
    assert b"until the reveal" in contents("out")["index.html"]
    assert not any(b"tiny" in content for content in contents("out").values())


def test_the_terminal_shows_a_private_board_but_a_ci_log_does_not(monkeypatch):
    write("tiny.toml", TINY_TOML)
    write("final.toml", FINAL.format([0.1, 0.9], 50, 30))
    assert "left out of leaderboards until --reveal: final" in cli(*PLAY.split()).stdout
    monkeypatch.setenv("CI", "true")
    log = cli(*PLAY.split()).stdout
    write("final.toml", FINAL.format([0.3, 0.4, 0.5], 60, 1030))
    assert cli(*PLAY.split()).stdout == log
    assert "final" not in log
    assert "\nfinal\n" in cli(*PLAY.split(), "--reveal").stdout


def test_students_get_only_the_place_and_the_type_of_a_private_failure():
    rule = "[[grading]]\nat_least = 0.5\npoints = 1\n"
    write("tournament.toml", f'scenarios = ["final.toml"]\npolicies = ["ucb1"]\n{rule}')
    write("final.toml", FINAL.format([0.1, 0.9], 50, 20).replace("true", "false"))
    tell = "if view.t < 9: return view.t % 2\nsaid = 'LEAR' + 'NT'; print(said)\n"
    policy_file("class/message.py", tell + "raise KeyError(said)")
    policy_file("class/named.py", tell + "raise type(said, (KeyError,), {})")
    policy_file("class/placed.py", tell + "exec(compile('1 / 0', said + '.py', 'exec'))")
    policy_file("class/moved.py", tell + "return 271828")
    policy_file("class/early.py", "return 0", "import no_such_helper")
    write("class/good.py", GREEDY)
    cli("run", "--submissions", "class")
    write("final.toml", FINAL.format([0.1, 0.9], 50, 20))
    assert "final has changed since the run" in cli("grade", status=2).stderr
    cli("run", "--submissions", "class")
    cli("grade")
    told = {name: content.decode() for name, content in contents("grades").items()}
    knowing = [name for name, text in told.items() if "LEARNT" in text or "271828" in text]
    assert knowing == ["grades.csv"]  # which is the instructor's own
    assert "raised KeyError during play (message.py, line 7)." in told["feedback/message.html"]
    assert "raised KeyError during play (named.py, line 7)." in told["feedback/named.html"]
    assert "raised ZeroDivisionError during play." in told["feedback/placed.html"]
    assert "made an invalid move" in told["feedback/moved.html"]
    assert "no_such_helper" in told["feedback/early.html"]
    assert "LEARNT" in cli("replay", "message").stdout

    cli("run", "class/message.py")
    cli("grade", "--gradescope", "results.json", "--to", "one")
    results = json.loads(text := Path("results.json").read_text())
    assert "LEARNT" not in text
    assert results["tests"][0]["visibility"] == "visible"
    assert "(message.py, line 7)" in results["tests"][0]["output"]


@given(st.text(), st.sampled_from(["a.py", "0.1 0.9.py"]) | st.text(), st.integers())
def test_a_forged_failure_can_only_choose_among_words_fixed_before_play(words, file, line):
    source = Submitted({"code/a.py": b"one\ntwo\n"}, "code/a.py", "A")
    forged = Failure("error", words, words, words, True, True, f"0.{words}", file, line)
    assert without_its_words(forged, source) in [
        Failure("error", f"failed during play{place}. Only the organiser sees the details.")
        for place in ("", " (a.py, line 1)", " (a.py, line 2)")
    ]


def test_the_environment_gives_the_seed_unless_one_is_named(monkeypatch):
    monkeypatch.setenv("TOURNAMENT_SEED", " 77\n")
    assert run(policies=["random"], seed=None).run.seed == 77
    assert run(policies=["random"], seed=5).run.seed == 5
    monkeypatch.setenv("TOURNAMENT_SEED", "12x34")
    with pytest.raises(InputError, match="TOURNAMENT_SEED is not a whole number") as error:
        run(policies=["random"], seed=None)
    assert "12x34" not in str(error.value)
