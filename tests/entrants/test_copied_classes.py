"""A class or an instance that is passed to `run()` behaves in each copy as the original would."""

import pickle
import subprocess
import sys

import pytest

from support import run, tiny, write
from tournament.entrants.loading.in_memory import pickled_by_value
from tournament.entrants.playing.ways import Way
from tournament.scheduling import launch

SCENARIO = [tiny(arms=[0, 1], horizon=3, episodes=4)]
ONCE = "USED = []\ndef once(): USED.append(1); return len(USED) == 1"
FILES = {
    "kit/__init__.py": "",
    "kit/inner.py": ONCE,
    "kit/outer.py": "def once():\n from .inner import once\n return once()",
    "kit/broken.py": "import not_installed",
}
HEAD = "import functools, threading, numpy as np\nfrom tournament import Policy\n"
ENTRY = """
class Entry(Policy):
    def start(self): self.arm = int(bool({}))
    def choose(self, view): return self.arm
"""
# name: (an earlier cell, an expression that is true in a new process)
HABITS = {
    "cached property": ("class A: x = functools.cached_property(lambda _: 1)", "A().x"),
    "dispatch": ("f = functools.singledispatch(lambda x: 0); f.register(int, abs)", "f(1)"),
    "lock": ("LOCK = threading.Lock()", "LOCK.acquire(False)"),
    "rows": ("T = np.zeros((2, 3)); A, B = T", "not T.any() and not B.fill(1) and T[1].all()"),
    "columns": (
        "A, B = (lambda t: (t[::-1, 1], t[0]))(np.zeros((3, 2), order='F'))",
        "not B.any() and not A.__setitem__(2, 5) and B.tolist() == [0, 5]",
    ),
    "dates": ("D = np.zeros(2, 'M8[D]'); E = D[1:]", "not E.fill(1) and D[0] != D[1]"),
    "table": (
        "import pandas; T = pandas.DataFrame({'a': [0]}); OLD = T.a",
        "not T.iat.__setitem__((0, 0), 1) and OLD[0] == 0",
    ),
    "dict view": ("D = {}; V = D.values()", "not V and not D.update(a=1) and len(V)"),
    "jitclass": (
        "import numba\n@numba.experimental.jitclass\nclass A:\n n: int\n"
        " def __init__(self): self.n = 1",
        "A().n",
    ),
    "ufunc": (
        "import numba; f = numba.vectorize(lambda x: x)",
        "f(1)",
    ),
    "own path": ("import kit", "kit.__file__"),
    "dotted": ("def f():\n import kit.inner\n return kit.inner.once()", "f()"),
    "from package": ("def f():\n from kit import inner\n return inner.once()", "f()"),
    "relative": ("from kit.outer import once", "once()"),
    "optional": ("def f():\n try: import kit.broken\n except ImportError: return 1", "f()"),
}


def cells(code):
    exec(HEAD + code, names := {"__name__": "__main__"})
    return names["Entry"]


def regrets_in_each_way(policy, monkeypatch, scenarios=SCENARIO):
    for way in (Way.IN_STEP, Way.IN_TURN):
        monkeypatch.setattr(launch, "WAYS", [way])
        results = run(policies=[policy], scenarios=scenarios)
        assert results.failures == {}
        yield results.episodes().regret.tolist()


@pytest.fixture
def right():
    return run(policies=[cells(ENTRY.format(1))], scenarios=SCENARIO).episodes().regret.tolist()


@pytest.fixture
def kit(monkeypatch):
    for name, text in FILES.items():
        write(name, text)
    monkeypatch.syspath_prepend(write("cells.py", "").resolve().parent)
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "kit"]:
        del sys.modules[name]


@pytest.mark.usefixtures("kit")
@pytest.mark.parametrize("habit", HABITS)
def test_each_copy_does_what_the_original_would(habit, right, monkeypatch):
    top, is_true = HABITS[habit]
    entry = cells(top + ENTRY.format(is_true))
    assert list(regrets_in_each_way(entry, monkeypatch)) == [right, right]


def test_an_instances_lambda_sees_the_copy_that_plays(right, monkeypatch):
    entry = cells(
        "class Entry(Policy):\n"
        " def __init__(self): self.n, self.arm = 0, lambda: int(self.n == 1)\n"
        " def start(self): self.n += 1\n"
        " def choose(self, view): return self.arm()"
    )
    assert list(regrets_in_each_way(entry(), monkeypatch)) == [right, right]


def test_a_function_taken_from_random_draws_from_the_episodes_stream(monkeypatch):
    scenarios = [tiny(arms=[0, 1], horizon=3, episodes=20)]
    taken = cells("from random import random" + ENTRY.format("random() < 0.5"))
    named = cells("import random" + ENTRY.format("random.random() < 0.5"))
    expected = list(regrets_in_each_way(named, monkeypatch, scenarios))
    assert list(regrets_in_each_way(taken, monkeypatch, scenarios)) == expected


def test_a_compiled_helper_follows_a_constant_that_was_edited_between_runs(right):
    top = "import numba\n@numba.njit\ndef arm(n): return arm(n - 1) if n else ARM"
    entry, found = cells(top + ENTRY.format("arm(2)")), []
    for entry.start.__globals__["ARM"] in (0, 1):
        found.append(run(policies=[entry], scenarios=SCENARIO).episodes().regret.tolist())
    assert found == [[3 - regret for regret in right], right]


def test_a_ufunc_is_not_compiled_for_every_copy():
    entry = cells("import numba; f = numba.vectorize(lambda x: x)" + ENTRY.format("f(1)"))
    pickled = pickled_by_value(entry)
    first, second = (pickle.loads(pickled)[0].start.__globals__["f"] for _ in range(2))
    assert first is second


KINDS = "import enum\nclass Stage(enum.Enum): LATE = 1"
LOAD = "pickle.loads(b'ckit.kinds\\nStage\\n(I1\\ntR.')"


@pytest.mark.usefixtures("kit")
@pytest.mark.parametrize("handler", ["raise", "return None"])
def test_a_class_may_not_unpickle_the_users_types_in_play(handler):
    write("kit/kinds.py", KINDS)
    top = "import pickle\nfrom kit.kinds import Stage\n"
    top += f"def load():\n try: return {LOAD}\n except Exception: {handler}"
    results = run(policies=[cells(top + ENTRY.format("load() is Stage.LATE"))], scenarios=SCENARIO)
    (failure,) = results.failures.values()
    assert failure.reason.startswith("unpickled your own Stage during play")


@pytest.mark.usefixtures("kit")
@pytest.mark.parametrize(
    "top",
    [
        f"from kit.kinds import Stage\nHELD = {LOAD}\ndef f(): return HELD is Stage.LATE",
        f"def f():\n from kit.kinds import Stage\n return {LOAD} is Stage.LATE",
        "def f(): return pickle.loads(pickle.dumps(np.ones(1)))[0]",
    ],
    ids=["before the run", "from a module that is copied whole", "a library's"],
)
def test_what_else_it_unpickles_is_of_the_right_type(top, right, monkeypatch):
    write("kit/kinds.py", KINDS)
    entry = cells("import pickle\n" + top + ENTRY.format("f()"))
    assert list(regrets_in_each_way(entry, monkeypatch)) == [right, right]


@pytest.mark.usefixtures("kit")
def test_each_seat_of_a_duel_imports_its_own_copy_of_a_helper():
    entry = (
        "from tournament import BatchPolicy\nclass Entry(BatchPolicy):\n"
        " def choose(self, view):\n"
        "  from kit.inner import USED\n"
        "  USED.append(1)\n"
        "  assert len(USED) == view.t + 1\n"
        "  return np.zeros(len(view.episodes), int)"
    )
    first, second = cells(entry), cells(entry)
    second.__name__ = "Other"
    duel = tiny(game="santa", arms={"count": 3}, horizon=3, episodes=4, opponents="all")
    results = run(policies=[first, second], scenarios=[duel])
    assert results["tiny"].status.tolist() == ["ok", "ok"]


COMPILING = """
import random, numba, tournament
{before}

@numba.njit
def pick():
    return int(random.random() < 0.5)

class Entry(tournament.Policy):
    def choose(self, view):
        return pick()

scenario = tournament.Scenario("s", game="classic", arms=[0, 1], horizon=99, episodes=6)
options = dict(policies=[Entry], scenarios=[scenario], seed=0, jobs=1, out=False)
first, again = (tournament.run(**options).episodes().regret for _ in range(2))
assert first.equals(again) and first.nunique() > 2
assert numba.njit(lambda: random.random())() < 1
"""


@pytest.mark.parametrize("before", ["", "numba.njit(lambda: 0)()"], ids=["first", "later"])
def test_a_compiled_helper_plays_whenever_numba_first_compiled(before):
    subprocess.run([sys.executable, write("a.py", COMPILING.format(before=before))], check=True)
