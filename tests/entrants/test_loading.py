"""Hand-ins load as they do for their authors, and the advice for those that cannot works."""

import json
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import GREEDY, board, make_zip, policy_file, run, tiny, write
from tournament import Policy
from tournament.catalog.lineup import line_up
from tournament.catalog.settings import load_settings
from tournament.entrants.reading.notebooks import without_magics
from tournament.scheduling.referee import Task, referee

SMALL = [tiny(episodes=4, horizon=20)]


class GreedyTwin(Policy):
    def choose(self, view):
        return view.t if view.t < self.rules.n_arms else view.means.argmax()


def notebook(*cells):
    made = [{"cell_type": "markdown", "metadata": {}, "source": "not ( code"}]
    for text in cells:
        source = text.splitlines(keepends=True)
        made.append({"cell_type": "code", "metadata": {}, "outputs": [], "source": source})
    return json.dumps({"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": made})


HAND_INS = {
    "deep-package": {
        "code/__init__.py": "ONE = 1",  # the name of a standard module
        "code/sums.py": "from . import ONE",
        "code/mine/__init__.py": "",
        "code/mine/p.py": "from ..sums import ONE\n" + GREEDY,
    },
    "mixed-imports": {
        "agent/__init__.py": "SEEN = []",
        "agent/p.py": "import agent\nfrom . import SEEN\nassert SEEN is agent.SEEN\n" + GREEDY,
    },
    "data-from-both": {
        "data/a.txt": "1",
        "src/b.txt": "2",
        "src/p.py": "open('data/a.txt'), open('b.txt'), open('src/b.txt'), open('../data/a.txt')\n"
        + GREEDY,
    },
    "data-by-its-folder": {"src/t.txt": "", "src/p.py": "open('src/t.txt')\n" + GREEDY},
    "glob-from-the-top": {
        "a.txt": "",
        "src/p.py": "import glob\nassert glob.glob('*.txt')\n" + GREEDY,
    },
    "path-from-the-top": {
        "lib/h.py": "",
        "src/t.txt": "",
        "src/p.py": "import sys\nsys.path.append('lib')\nimport h\nopen('t.txt')\n" + GREEDY,
    },
    "wraps-stdout": {
        "p.py": "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nprint()\n"
        + GREEDY
    },
    "once-per-process": {
        "p.py": "import multiprocessing\nmultiprocessing.set_start_method('spawn')\n" + GREEDY
    },
    "asyncio": {"p.py": "import asyncio\nasyncio.run(asyncio.sleep(0))\n" + GREEDY},
    "exported-writefile": {
        "n.py": "get_ipython().run_cell_magic('writefile', 'h.py', 'N = 1')\nfrom h import N\n"
        f"get_ipython().run_cell_magic('time', '', {GREEDY!r})\n"
    },
    "empty-folder": {"logs/": "", "p.py": "open('logs/run.txt', 'w')\n" + GREEDY},
    "exported": {
        "p.py": "!pip install 'x\n%matplotlib inline\nif 1:\n    !ls\nfiles = !ls\n"
        "get_ipython().run_line_magic('load_ext', 'x')\n"
        "get_ipython().run_cell_magic('time', '', 'N = 7\\n')\nassert (N\n% 4) == 3\n" + GREEDY
    },
    "notebook": {
        "Home work.ipynb": notebook(
            "!pip install numpy\n%load_ext autoreload",
            "%%writefile helper.py\nONE = 1",
            "%%bash\nls | wc",
            "%%time\nfrom helper import ONE",
            "%time assert ONE == 1",
            "from __future__ import annotations",
            "ls -l",
            "  display(ONE)\n  del ONE",
            "%run helper.py\nONE",
            GREEDY,
        )
    },
    "written-by-notebook": {"n.ipynb": notebook(f"%%writefile policy.py\n{GREEDY}")},
    "notebook-beside": {"p.py": GREEDY, "old.ipynb": notebook(GREEDY.replace("argmax", "argmin"))},
    "scratch-work": {
        "t.txt": "",
        "p.py": "import shutil, sqlite3, numpy\nshutil.copy2('t.txt', 'u.txt')\n"
        "shutil.copytree('.', '../home/copy')\nnumpy.memmap('m', mode='w+', shape=2).flush()\n"
        "with sqlite3.connect('d') as db: db.execute('create table t (a)')\n" + GREEDY,
    },
}


@pytest.mark.parametrize("name", HAND_INS)
def test_a_hand_in_plays_as_for_its_author(name):
    results = run(make_zip("a.zip", HAND_INS[name]), policies=[GreedyTwin], scenarios=SMALL)
    assert results.failures == {}
    assert board(results).score.nunique() == 1


def test_one_file_of_a_package_takes_the_package_along():
    for name, text in HAND_INS["deep-package"].items():
        write(name, text)
    assert run("code/mine/p.py", scenarios=SMALL).failures == {}


def test_a_pickle_made_by_running_the_file_loads():
    top = """
import pickle
class Prior: pass
if __name__ == '__main__':
    pickle.dump(Prior(), open('prior.pkl', 'wb'))
assert type(pickle.load(open('prior.pkl', 'rb'))) is Prior
"""
    write("a/p.py", top + GREEDY)
    subprocess.run([sys.executable, "p.py"], cwd="a", check=True)
    with pytest.raises(AttributeError):
        pickle.loads(Path("a/prior.pkl").read_bytes())
    assert run("a", scenarios=SMALL).failures == {}


@pytest.mark.parametrize(("fault", "line"), [("x = 1\n1 / 0", 2), ("x = 1\n\nx = (", 3)])
def test_a_fault_in_a_notebook_is_placed_by_cell_and_line(fault, line):
    failure = run(write("n.ipynb", notebook(GREEDY, fault))).failures["tiny", "n"]
    assert f"(n.ipynb, code cell 2, line {line})" in failure.reason


@given(
    st.lists(st.sampled_from(["x = (1\n% 2)", "s = '''\n!a\n%b\n'''", "y = 1 != 2"]), max_size=4)
)
def test_python_that_only_looks_like_a_magic_is_kept(statements):
    code = "".join(f"{each}\n" for each in statements).encode()
    assert without_magics(code) == code
    assert without_magics(b"!ls\n" + code + b"%who\n") == b"pass\n" + code + b"pass\n"


def test_a_fault_inside_a_library_names_the_students_own_line():
    for body in ("np.random.choice(3, 9, replace=False)", "import statistics; statistics.mean([])"):
        assert "(a.py, line 5)" in run(policy_file("a.py", body)).failures["tiny", "a"].reason


def test_script_code_that_runs_a_tournament_plays_once_it_is_guarded():
    script = "import tournament; tournament.run(policies=[Greedy])"
    reason = run(write("a.py", GREEDY + script)).failures["tiny", "a"].reason
    guard = re.search("`(if .*:)`", reason)[1]
    assert run(write("a.py", f"{GREEDY}{guard} {script}"), scenarios=SMALL).failures == {}


OTHER_INTERFACES = {
    "class": """
        class Agent:
            def __init__(self, k, c=2):
                self.counts, self.sums = [0] * k, [0] * k
            def select_arm(self):
                if 0 in self.counts:
                    return self.counts.index(0)
                means = [s / n for s, n in zip(self.sums, self.counts)]
                return means.index(max(means))
            def update(self, chosen_arm, reward):
                self.counts[chosen_arm] += 1
                self.sums[chosen_arm] += reward
    """,
    "function": """
        def helper(x):
            return x
        def agent(state, settings):
            if state.step < settings.banditCount:
                return state.step
            return state.means.argmax()
    """,
}


@pytest.mark.parametrize("name", OTHER_INTERFACES)
def test_the_suggested_adapter_makes_another_interface_play(name):
    reason = run(write("a.py", OTHER_INTERFACES[name])).failures["tiny", "a"].reason
    advice, _, adapter = reason.partition("\n\n")
    write("adapter.py", adapter)
    entry = re.search(r"--entry (\w+)", advice)[1]
    for options in ({"entry": entry}, {})[: 1 + (name == "class")]:
        results = run(
            "a.py", adapter="adapter.py", policies=[GreedyTwin], scenarios=SMALL, **options
        )
        assert results.failures == {}
        assert board(results).score.nunique() == 1


def test_a_file_name_that_the_system_cannot_hold_fails_only_its_hand_in():
    lineup = line_up(load_settings(paths=[write("a.py", GREEDY)], policies=[], scenarios=SMALL))
    source = lineup.entrants[0].source
    source.files["x" * 300] = b""  # as `what?.txt` is on Windows
    task = Task(lineup.scenarios[0], source, 0, 0, replace(lineup.sandbox, trust=True))
    assert "whose name this system cannot hold" in referee(task).reason


def test_a_helper_named_like_one_of_pythons_modules_is_pointed_out():
    make_zip("a.zip", {"p.py": "from types import ONE\n" + GREEDY, "types.py": "ONE = 1"})
    assert "Rename your file types.py" in run("a.zip").failures["tiny", "a"].reason


def test_importing_every_name_loads_nothing_heavy():
    heavy = "{'pandas', 'llvmlite', 'scipy'} & set(sys.modules)"
    path = policy_file("mine.py", f"assert not {heavy}; return 0", "from tournament import *")
    assert run(path).failures == {}
