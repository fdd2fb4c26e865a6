"""However a block is played, each episode scores as if it were played alone."""

import importlib
import random
import textwrap

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support import board, policy_file, run, tiny, write
from tournament import BatchPolicy, Policy
from tournament.entrants.playing.ways import Way
from tournament.scheduling import launch

SCENARIO = [tiny(episodes=12, horizon=30)]
SLOW_IMPORT = "END = time.process_time() + 0.22\nwhile time.process_time() < END: pass"

# name: (how the counts are read, how they are stored)
PLACES = {
    "self": ("self.counts", "self.counts = {}"),
    "global": ("COUNTS", "globals()['COUNTS'] = {}"),
    "class": ("Entry.counts", "Entry.counts = {}"),
    "helper": ("helper.counts", "helper.counts = {}"),
    "file": ("json.loads(Path('counts').read_text())", "Path('counts').write_text(json.dumps({}))"),
    "library": ("json.counts", "json.counts = {}"),
}
COUNTING = """
import json, random, numpy as np, helper
from pathlib import Path
from tournament import Policy

class Entry(Policy):
    def start(self):
        {reset}

    def choose(self, view):
        if {chance} < 0.2:
            return view.t % 3
        return int(np.argmax([(wins + {bonus}) / pulls for wins, pulls in {read}]))

    def update(self, arm, reward):
        counts = {read}
        counts[arm] = [counts[arm][0] + reward, counts[arm][1] + 1]
        {store}
"""
CHANCES = ["self.rng.random()", "random.random()", "np.random.random()", "np.random.normal()"]


def regrets(results):
    assert results.failures == {}
    return results.episodes().pivot(index="episode", columns="policy", values="regret")


@pytest.fixture
def ways(monkeypatch):
    """The ways that are tried in child processes."""
    tried, in_child = [], launch._in_child
    monkeypatch.setattr(launch, "_in_child", lambda *a: (tried.append(a[0].way), in_child(*a))[1])
    return tried


@settings(max_examples=2, phases=[Phase.generate])
@given(
    st.floats(0.1, 2),
    st.sampled_from(CHANCES),
    st.sampled_from([{}, {"game": "survival", "budget": 3}]),
    st.permutations([*Way, Way.IN_STEP]),
)
def test_counts_kept_anywhere_score_alike_in_every_way(monkeypatch, bonus, chance, keys, ways):
    write("helper.py", "")
    scenarios, found = [tiny(episodes=9, horizon=20, **keys)], []
    for (name, (read, store)), way in [*zip(PLACES.items(), ways, strict=False)] + [
        (("self", PLACES["self"]), way) for way in Way if way is not ways[0]
    ]:
        reset = store.format("[[0, 1], [0, 1], [0, 1]]")
        code = COUNTING.format(
            read=read, reset=reset, store=store.format("counts"), bonus=bonus, chance=chance
        )
        monkeypatch.setattr(launch, "FIRST_WAY", way)
        path = write(f"{name}.py", f"{code}# {way}")
        found.append(run(path, scenarios=scenarios).episodes().drop(columns="policy"))
    assert set(found[0].status) == {"ok"}
    assert all(found[0].equals(other) for other in found)


@pytest.mark.parametrize(
    ("body", "top", "tried"),
    [
        ("global N; N += 1; return N % 3", "N = -1", [Way.IN_STEP]),
        ("import helper; helper.n += 1; return helper.n % 3", "", [Way.IN_STEP]),
        ("print(1, file=open('log', 'a')); return view.t % 3", "os.mkdir('x')", [Way.IN_STEP]),
        ("return M.setdefault(view.t, view.t % 3)", f"M = {{}}\n{SLOW_IMPORT}", [Way.IN_STEP]),
        (
            "open('n', 'a').write('x'); return (os.path.getsize('n') - 1) % 3",
            "",
            [Way.IN_STEP, Way.IN_TURN],
        ),
        (
            "global N; N = view.t and N + 1; return N % 3",
            SLOW_IMPORT,
            [Way.IN_STEP, Way.IN_TURN_SHARED],
        ),
        (
            "Policy.n = view.t and Policy.n + 1; assert Policy.n == view.t; return Policy.n % 3",
            "",
            [Way.IN_STEP, Way.IN_TURN],
        ),
        ("import table; return view.t % 3", "", [Way.IN_STEP, Way.IN_STEP_SHARED]),
    ],
    ids=["global", "late-import", "log", "memo", "file-size", "slow-global", "raises", "big-late"],
)
def test_each_habit_gets_the_right_score_by_the_quickest_way_that_fits(body, top, tried, ways):
    class Clean(Policy):
        def choose(self, view):
            return view.t % 3

    write("helper.py", "n = -1")
    write("table.py", "import numpy; TABLE = numpy.ones(3_000_000)")
    path, limits = policy_file("mine.py", body, top), {"memory_mb": 512}
    found = regrets(run(path, policies=[Clean], scenarios=SCENARIO, limits=limits))
    assert found.mine.equals(found.Clean)
    assert ways == tried


def test_a_memo_that_the_first_episode_poisons_is_found_on_a_costly_import():
    body = "return M.setdefault(view.t, view.t if view.t < 3 else view.means.argmax())"
    cheap, slow = (
        policy_file(f"{n}.py", body, f"M = {{}}\n{t}") for n, t in enumerate(["", SLOW_IMPORT])
    )
    found = regrets(run(cheap, slow, scenarios=[tiny(episodes=4, horizon=30)]))
    assert found["0"].equals(found["1"])


@pytest.mark.parametrize("seed", range(5))
def test_a_choice_made_on_a_costly_import_is_each_episodes_own(seed, monkeypatch):
    top = "ARM = np.random.randint(2)"
    own = regrets(run(policy_file("a.py", "return ARM", top), scenarios=SCENARIO, seed=seed))
    monkeypatch.setattr(launch, "FIRST_WAY", Way.IN_STEP_SHARED)
    assert regrets(run("a.py", scenarios=SCENARIO, seed=seed, store="other")).equals(own)


def test_a_class_passed_to_run_behaves_as_in_its_authors_own_loop():
    class Veteran(Policy):
        episodes = 0

        def start(self):
            Veteran.episodes += 1

        def choose(self, view):
            return Veteran.episodes % 3

    class Twin(BatchPolicy):
        def choose(self, view):
            return (view.episodes + 1) % 3

    class Carries(BatchPolicy):
        blocks = 0

        def start(self):
            Carries.blocks += 1

        def choose(self, view):
            return (view.episodes + Carries.blocks) % 3

    for horizon in (5, 6):  # the second block finds the classes used
        scenarios = [tiny("other", horizon=7, episodes=12), tiny(horizon=horizon, episodes=12)]
        Veteran.episodes = Carries.blocks = 0
        episodes = run(policies=[Veteran, Twin, Carries], scenarios=scenarios).episodes()
        assert episodes.groupby(["scenario", "episode"]).regret.nunique().max() == 1


def test_a_class_passed_to_run_is_called_once_per_decision():
    log = []

    class Logs(Policy):
        def choose(self, view):
            log.append(view.t)
            return random.randrange(3) * np.random.default_rng().integers(2)

    assert board(run(policies=[Logs], scenarios=SCENARIO)).status["Logs"] == "ok"
    assert len(log) == 12 * 30


RANDOM = {
    "numpy": "np.random.randint(3)",
    "stdlib": "randrange(3)",
    "unseeded": "RNG.integers(3)",
    "unseeded-stdlib": "OWN.randrange(3)",
    "numba": "pick(3)",
}
SEEDS_ON_IMPORT = """
import random; from random import randrange
np.random.seed(0); random.seed(0); RNG, OWN = np.random.default_rng(), random.Random()
"""
COMPILED = "import numba\n@numba.njit\ndef pick(n):\n    return np.random.randint(0, n)"


@pytest.mark.parametrize("name", RANDOM)
def test_every_generator_repeats_under_one_seed_yet_differs_between_episodes(name):
    path = policy_file(
        "a.py", f"return {RANDOM[name]}", COMPILED if name == "numba" else SEEDS_ON_IMPORT
    )
    scenario = [tiny(arms=[0, 0, 1], horizon=200, episodes=4 if name == "numba" else 12)]
    first, again = (regrets(run(path, scenarios=scenario, store=store)).a for store in "ab")
    assert first.equals(again)
    assert first.nunique() > len(first) / 2


def test_a_library_with_its_own_generator_is_seeded_once_it_is_imported(tmp_path, monkeypatch):
    stand_in = """
        import random, types
        own = random.Random(random.SystemRandom().random())
        default_generator = types.SimpleNamespace(manual_seed=own.seed)
    """
    monkeypatch.syspath_prepend(
        write(tmp_path / "site-packages/torch/__init__.py", stand_in).parents[1]
    )
    path = policy_file("a.py", "return torch.own.randrange(3)", "import torch")
    first, again = (regrets(run(path, scenarios=SCENARIO, store=store)).a for store in "ab")
    assert first.equals(again)
    assert first.nunique() > 3


def test_a_helper_that_compiles_in_each_copy_is_compiled_once_for_the_block(ways):
    top = """
        DONE = []
        def compile_once():
            END = time.process_time() + 0.2 * (not DONE)
            while time.process_time() < END: pass
            DONE.append(1)
    """
    path = policy_file("a.py", "compile_once(); return 0", textwrap.dedent(top))
    assert run(path, scenarios=[tiny(episodes=200, horizon=3)]).failures == {}
    assert ways == [Way.IN_STEP, Way.IN_STEP_SHARED]


def test_a_full_block_can_log_and_keep_files_open():
    top = "import logging\nLOG = logging.getLogger('a')\nLOG.addHandler(logging.FileHandler('log'))"
    body = "LOG.error('x'); import statistics\nassert len(LOG.handlers) == 1\nreturn 0"
    results = run(policy_file("a.py", body, top), scenarios=[tiny(episodes=1000, horizon=2)])
    assert results.failures == {}


def test_a_class_is_played_as_it_is_now_not_as_a_worker_remembers_it(monkeypatch):
    monkeypatch.syspath_prepend(".")
    policy_file("edited_policy.py", "return ARM", "ARM = 0")
    module = importlib.import_module("edited_policy")
    statuses = []
    for module.ARM in (0, 99):
        results = run(policies=[module.Entry, "random"], jobs=2, store=str(module.ARM))
        statuses.append(board(results).status["Entry"])
    assert statuses == ["ok", "invalid"]
