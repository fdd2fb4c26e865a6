"""Code that plays through an adapter gets the score of its native twin."""

import pytest

from support import board, run, write

RULE = "max(range(len(wins)), key=lambda a: (wins[a] + {bonus}) / (pulls[a] + 1) + random.random())"
NATIVE = """
import random
from tournament import Policy
class Twin(Policy):
    def choose(self, view):
        wins, pulls = view.totals, view.pulls
        return {rule}
"""
CLASS = """
import random
class Agent:
    def __init__(self, n_arms{more}):
        self.wins, self.pulls, self.bonus = [0] * n_arms, [0] * n_arms, {bonus}
    def select_arm(self):
        wins, pulls = self.wins, self.pulls
        return {rule}
    def update(self, arm, reward):
        self.wins[arm] += reward
        self.pulls[arm] += 1
"""
CLASS_ADAPTER = """from tournament import Adapter
class Course(Adapter):
    def start(self):
        self.agent = self.entry(self.rules.n_arms{more})
    def choose(self, view):
        return self.agent.select_arm()
    def update(self, arm, reward):
        self.agent.update(arm, reward)
"""
FUNCTION = """
import random
wins, pulls = [0] * 3, [0] * 3
def Agent(last):
    if last:
        wins[last[0]] += last[1]
        pulls[last[0]] += 1
    return {rule}
"""
FUNCTION_ADAPTER = """from tournament import Adapter
class Course(Adapter):
    last = None
    def choose(self, view):
        return self.entry(self.last)
    def update(self, arm, reward):
        self.last = arm, reward
"""
PLAIN, OWN = RULE.format(bonus=2), RULE.format(bonus="self.bonus")


@pytest.mark.parametrize(
    ("code", "adapter"),
    [
        (CLASS.format(more="", bonus=2, rule=OWN), CLASS_ADAPTER.format(more="")),
        (CLASS.format(more=", c", bonus="c", rule=OWN), CLASS_ADAPTER.format(more=", 2")),
        (FUNCTION.format(rule=PLAIN), FUNCTION_ADAPTER),
    ],
    ids=["select_arm", "extra argument", "function with globals"],
)
def test_an_adapter_of_ten_lines_gives_the_score_of_the_native_twin(code, adapter):
    assert len(adapter.splitlines()) <= 10
    twin = board(run(write("twin.py", NATIVE.format(rule=PLAIN)))).score["twin"]
    played = run(write("own.py", code), adapter=write("adapter.py", adapter), entry="Agent")
    assert board(played).score["own"] == twin < 30


@pytest.mark.parametrize(
    ("text", "words"), [("class (", "syntax error"), ("", "tournament.Adapter")]
)
def test_a_broken_adapter_is_the_organisers_error_and_no_students(text, words):
    with pytest.raises(ValueError, match=f"adapter.py: .*{words}"):
        run(write("own.py", ""), adapter=write("adapter.py", text))


def test_an_adapter_that_imports_a_neighbour_is_told_so_and_not_the_student():
    write("kit.py", "")
    adapter = write("adapter.py", "import kit\nfrom tournament import Adapter")
    (failure,) = run(write("own/own.py", "def act(): ..."), adapter=adapter).failures.values()
    assert "An adapter is one file" in failure.reason
