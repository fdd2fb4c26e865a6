"""Kaggle's agents, as people write them."""

import json

import pytest

from support import run, tiny, write
from tournament.entrants.reading.finding import Choice, find_policy

RIGHT, WRONG = "def {}(obs, conf): return 1\n", "def {}(obs, conf): return 99\n"
CALLED = "class Mine:\n    def {}(self, obs, conf): return 1\n"
SOURCES = {
    "helper": "def agent(obs, conf): return last(obs) - 98\ndef last(obs): return 99\n",
    "unused": RIGHT.format("agent") + "def show(obs): return 99\n",
    "main": RIGHT.format("agent") + "def main(): agent(1, 2)\n",
    "alias": RIGHT.format("good") + WRONG.format("bad") + "agent = good\n",
    "made": WRONG.format("bad") + "def make(k): return lambda obs, conf: k\nact = make(1)\n",
    "called": WRONG.format("bad") + CALLED.format("__call__") + "agent = Mine()\n",
    "method": WRONG.format("bad") + CALLED.format("act") + "mine = Mine()\nagent = mine.act\n",
    "wrapped": CALLED.format("__call__") + "def f(obs): return agent(obs, 0)\nagent = Mine()\n",
    "decorated": "def timed(f): return lambda *a: f(*a)\n@timed\n" + RIGHT.format("agent"),
    "partial": "from functools import partial\ndef f(obs, c, k=99): return k\ng = partial(f, k=1)",
    "unusual": "def play(state, rules): return len(state['lastActions'])\n",
}


def notebook(*cells):
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1}
    cells = [code | {"source": cell} for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def test_the_agent_that_was_meant_plays():
    paths = [write(f"as_{name}.py", source) for name, source in SOURCES.items()]
    cells = [f"%%writefile {name}.py\n" for name in ("submission", "rival")]
    cells = [cells[0] + RIGHT.format("agent"), cells[1] + WRONG.format("a"), WRONG.format("b")]
    paths.append(write("kernel.ipynb", notebook(*cells)))
    duel = tiny(game="santa", arms={"count": 3}, horizon=3, episodes=2, opponents=["random"])
    assert run(*paths, policies=["ucb1"], scenarios=[duel]).failures == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "".join(map(RIGHT.format, ["agent", "other", "agent"]))),
        ("a.ipynb", notebook("%%writefile b.py\n" + RIGHT.format("b"), RIGHT.format("c"))),
    ],
)
def test_where_either_may_be_meant_neither_plays(name, text):
    assert "several policies" in find_policy({name: text.encode()}, Choice(name)).failure.reason


def test_a_rival_does_not_stand_in_for_an_agent_that_cannot_be_read():
    files = {"submission.py": b"def agent(obs, conf)\n", "rival.py": RIGHT.format("agent").encode()}
    assert "syntax error (submission.py" in find_policy(files, Choice()).failure.reason


def test_a_helper_that_takes_observations_is_no_agent():
    source = b"def mean(observations): return 0\nclass Mine:\n    def pick(self): return 0\n"
    assert "has no policy" in find_policy({"a.py": source}, Choice()).failure.reason
