"""A notebook or a package that runs for its author plays here."""

import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import GREEDY, board, run, tiny, write
from tournament.entrants.reading.stand_ins import with_stand_ins

SMALL = [tiny(horizon=20, episodes=3)]
STUBBORN = GREEDY.replace("return view.t if", "return 0 #")
CHOOSE = "def choose(self, view):\n    return view.t if view.t < 3 else view.means.argmax()"
START = "from tournament import Policy\nclass Mine(Policy):\n    def start(self): pass"


def notebook(*cells):
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [code | {"source": cell} for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


HAND_INS = {
    "beside its namesake": ("hw.ipynb", {"hw.ipynb": notebook(GREEDY), "hw.py": STUBBORN}),
    "imports its namesake": (
        "hw.ipynb",
        {"hw.ipynb": notebook("from hw import ONE", GREEDY), "hw.py": "ONE = 1"},
    ),
    "writes its namesake": (
        "hw.ipynb",
        {"hw.ipynb": notebook(f"%%writefile hw.py\n{GREEDY}", "import hw")},
    ),
    "named like a module": (
        "",
        {"fractions.ipynb": notebook("from fractions import *\nFraction", GREEDY)},
    ),
    "named like a library": (
        "",
        {"tabulate.ipynb": notebook("from tabulate import tabulate", GREEDY)},
    ),
    "class across cells": (
        "",
        {"a.ipynb": notebook(START, "class Mine(Mine):\n    " + CHOOSE.replace("\n", "\n    "))},
    ),
    "method in a later cell": (
        "",
        {"a.ipynb": notebook(START + "\n    choose = None", CHOOSE, "Mine.choose = choose")},
    ),
    "colab": (
        "",
        {
            "a.ipynb": notebook(
                "from google.colab import drive, files\ndrive.mount('/content/drive')",
                "for name in files.upload().keys(): print(name)",
                "from IPython.display import *\nimport os, IPython.display as shown",
                "display(Markdown(os.sep)); shown.clear_output(wait=True)",
                "try:\n    import google.colab\n    os.chdir('/content')\nexcept ImportError: pass",
                GREEDY,
            )
        },
    ),
    "top folder in the entry": ("HW 1/p.py:Greedy", {"HW 1/p.py": GREEDY, "HW 1/q.py": STUBBORN}),
    "needless import in the package": (
        "p.py",
        {
            "lib/__init__.py": "from .deep import net",
            "lib/deep.py": "import not_installed_anywhere",
            "lib/sub/__init__.py": "import not_installed_anywhere",
            "lib/base.py": "ONE = 1",
            "lib/sub/p.py": f"from ..base import ONE\n{GREEDY}",
        },
    ),
}


@pytest.mark.parametrize("kind", HAND_INS)
def test_it_plays_like_the_plain_file(kind):
    entry, files = HAND_INS[kind]
    for name, text in files.items():
        write(f"work/{name}", text.encode())
    write("plain.py", GREEDY)
    results = run({"path": "work", "entry": entry}, "plain.py", scenarios=SMALL)
    assert results.failures == {}
    assert board(results).score.nunique() == 1


def test_a_trusted_file_may_have_dots_in_its_name():
    path = write("policy.v1.2.py", GREEDY)
    assert board(run(path, scenarios=SMALL, trust=True)).status.tolist() == ["ok"]


def test_a_missing_module_that_the_policy_does_need_is_named():
    write("lib/__init__.py", "from not_installed_anywhere import ONE")
    write("lib/p.py", f"from . import ONE\n{GREEDY}")
    assert "'not_installed_anywhere'" in run("lib/p.py").failures["tiny", "p"].reason


def test_a_syntax_error_shows_its_line():
    write("a.ipynb", notebook("x = 1", "if x:\n    y = x +* 2\n" + GREEDY))
    failure = run("a.ipynb").failures["tiny", "a"]
    assert "code cell 2, line 2" in failure.reason
    assert failure.traceback == "y = x +* 2\n       ^\n"


IMPORTS = ["import IPython", "from IPython import (a,\n b)", "import os, ipywidgets as w", "é = 1"]


@given(st.lists(st.tuples(st.sampled_from(IMPORTS), st.sampled_from(["; ", "\n", "\r\n"]))))
def test_stand_ins_move_no_line(statements):
    source = "".join(text + end for text, end in statements) + "last = 1"
    replaced = with_stand_ins(source.encode())
    assert b"import IPython" not in replaced
    assert ast.parse(replaced).body[-1].lineno == ast.parse(source).body[-1].lineno


def test_only_a_call_of_input_is_told_not_to_call_it():
    write("a.py", f"import pickle; pickle.loads(b'')\n{GREEDY}")
    write("b.py", f"input()\n{GREEDY}")
    failures = run("a.py", "b.py").failures.values()
    assert ["input()" in failure.reason for failure in failures] == [False, True]
