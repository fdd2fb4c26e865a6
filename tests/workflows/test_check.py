"""`tournament new` and `tournament check`. Every check has a broken policy that trips it."""

from pathlib import Path

import pytest

from support import UNCONFINED, cli, policy_file, write
from tournament import Policy
from tournament.testing import check_policy

pytestmark = pytest.mark.usefixtures("short_checks")
HEAD = "from tournament import *\nclass Mine(Policy):\n"
CHOOSES = "    def choose(self, view): return 0\n"


def test_a_new_policy_passes_in_every_game_beside_baselines():
    cli("new", "my-idea")
    shown = cli("check", "my-idea.py").stdout
    assert all(f"{game}: ok" in shown for game in ("survival", "betting", "classic"))
    assert shown.count("of the limit of 5 ms") == shown.count("thompson") == 3
    assert "already exists" in cli("new", "my-idea", status=2).stderr


def test_a_failed_check_exits_with_1_and_says_where():
    policy_file("mine.py", "return int(view.budget) % 2")
    shown = cli("check", "mine.py", status=1).stdout
    assert "survival: ok" in shown
    assert (
        "OverflowError: cannot convert float infinity to integer in round 1 (mine.py, line 5)"
        in shown
    )
    assert "Did you mean 'ucb1'?" in cli("check", "ucb", status=2).stderr


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (HEAD + "    def chose(self, view): return 0", "check its spelling"),
        (
            HEAD + "    def __init__(self, k): pass\n" + CHOOSES,
            "Give every constructor parameter a default",
        ),
        (
            HEAD + "    def __init__(self): self.rules.n_arms\n" + CHOOSES,
            r"line 3\)\. self.rules is set after",
        ),
        (HEAD + "    def choose(self, view): view.means[0] = 1", "change a copy"),
        (
            HEAD + "    def choose(self, view): return self.rules.n_arms",
            r"arms are 0 to 9.*mine.py, line 3",
        ),
        (HEAD + "    def choose(self, view): return [1] + [0] * 9", "allows exactly 3"),
        (
            HEAD + "    def choose(self, view): return 0 if view.t < 55 else None",
            "None in round 56",
        ),
        (HEAD + "def choose(self, view): return 0", "line 3"),
        ("import absent\n" + HEAD + CHOOSES, "Hand the module in"),
        ("class Mine:\n" + CHOOSES, "mine.py:Mine needs a base class"),
        (
            HEAD.replace("Policy", "IndexPolicy") + "    def index(self, v): return v.means[0]",
            "one score per episode and arm",
        ),
        ("from tournament import *\nclass Mine(BatchPolicy):\n" + CHOOSES, "integer arms of shape"),
    ],
)
def test_each_mistake_is_explained(code, words):
    with pytest.raises(AssertionError, match=words):
        check_policy(write("mine.py", code), trust=bool(UNCONFINED))


def test_a_policy_that_cannot_start_is_told_so_once():
    write("mine.py", HEAD + "    def chose(self, view): return 0")
    assert cli("check", "mine.py", status=1).stdout.count("check its spelling") == 1


def test_a_policy_that_only_fits_in_the_reserve_is_too_slow():
    write("short.toml", 'game = "classic"\narms = [0.1, 0.9]\nhorizon = 20')
    write("tournament.toml", 'scenarios = ["short.toml"]\nlimits.reserve_seconds = 0.4')
    body = "end = time.process_time() + 0.008\nwhile time.process_time() < end: pass\nreturn 0"
    policy_file("mine.py", body)
    assert "the limit is 5 ms per decision" in cli("check", "mine.py", status=1).stdout


def test_check_policy_takes_classes_and_names_and_writes_nothing():
    class Fine(Policy):
        def choose(self, view):
            return view.t % self.rules.n_arms

    check_policy(Fine)
    check_policy("ucb1:alpha=0.5")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("body", "warned"),
    [
        ("return 0", True),
        ("return self.rng.integers(3)", True),
        ("return self.rng.beta(1 + view.totals, 1 + view.pulls - view.totals).argmax()", False),
    ],
)
def test_a_policy_that_does_not_learn_is_told_so(body, warned):
    write("s.toml", 'game = "classic"\narms = [0.1, 0.1, 0.9]\nhorizon = 100')
    write("tournament.toml", 'scenarios = ["s.toml"]')
    shown = cli("check", policy_file("mine.py", body)).stdout
    assert ("no better than random" in shown) == warned
