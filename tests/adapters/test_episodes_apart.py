"""Episodes played in step must score as if each were played alone."""

import functools
import importlib

import pytest

from support import board, policy_file, run, tiny, write
from tournament import BatchPolicy, Policy

# Each walks round the arms, keeping its place somewhere else. With 3 arms and 30 episodes, a
# shared place would be back at its start after every round.
PLACES = {
    "global": ("global N; N = (N + 1) % 3; return N", "N = -1"),
    "attribute": ("Entry.n = (getattr(Entry, 'n', -1) + 1) % 3; return Entry.n", ""),
    "default": ("return step()", "def step(n=[-1]):\n    n[0] = (n[0] + 1) % 3\n    return n[0]"),
    "array": ("N[:] = (N + 1) % 3; return int(N[0])", "N = np.array([-1])"),
    "iterator": ("return next(ARMS)", "ARMS = (n % 3 for n in range(10**9))"),
    "in-helper": ("helper.n = (helper.n + 1) % 3; return helper.n", "import helper"),
    "late-import": ("import helper; helper.n = (helper.n + 1) % 3; return helper.n", ""),
}
SLOW_IMPORT = (
    "\nwhile time.process_time() < globals().setdefault('END', time.process_time() + 0.3): pass"
)
SCENARIO = [tiny(episodes=30, horizon=100)]


def test_state_in_modules_and_classes_is_each_episodes_own():
    write("helper.py", "n = -1")
    paths = [policy_file(f"{name}.py", *code) for name, code in PLACES.items()]
    episodes = run(
        policy_file("clean.py", "return view.t % 3"), *paths, scenarios=SCENARIO
    ).episodes()
    payoffs = episodes.pivot(index="episode", columns="policy", values="payoff")
    assert [name for name in PLACES if not payoffs[name].equals(payoffs["clean"])] == []


@pytest.mark.parametrize("name", PLACES)
def test_code_too_slow_to_copy_fails_by_name_if_it_shares_state(name):
    write("helper.py", "n = -1")
    body, top = PLACES[name]
    failure = run(policy_file("slow.py", body, top + SLOW_IMPORT), scenarios=SCENARIO).failures[
        "tiny", "slow"
    ]
    assert "keeps state in" in failure.reason
    assert "import once per episode" in failure.reason


@pytest.mark.parametrize("top", [SLOW_IMPORT, "TABLE = np.ones(10**7)", "os.mkdir('once')"])
def test_code_that_cannot_be_copied_plays_if_it_shares_nothing(top):
    body = "return np.random.randint(3)"
    table = run(policy_file("a.py", body), policy_file("b.py", body, top), scenarios=SCENARIO)[
        "tiny"
    ]
    assert table.status.tolist() == ["ok", "ok"]
    assert table.score[0] == table.score[1]


TURN = 0


def test_a_class_passed_to_run_fails_by_name_if_it_shares_state():
    class Counts(Policy):
        wins = [0, 0, 0]  # noqa: RUF012

        def choose(self, view):
            return self.wins.index(max(self.wins))

        def update(self, arm, reward):
            self.wins[arm] += 2 * reward - 1

    class Turns(Policy):
        def choose(self, view):
            global TURN
            TURN = (TURN + 1) % 3
            return TURN

    failures = run(policies=[Counts, Turns], scenarios=SCENARIO).failures
    assert "the class attribute `Counts.wins`" in failures["tiny", "Counts"].reason
    assert "the global `TURN`" in failures["tiny", "Turns"].reason


def test_a_log_and_a_cache_are_not_state():
    log = []

    @functools.cache
    def arm_for(t):
        return t % 3

    class Logs(Policy):
        def choose(self, view):
            log.append(view.t)
            return arm_for(view.t)

    assert board(run(policies=[Logs], scenarios=SCENARIO)).status["Logs"] == "ok"
    assert len(log) == 3000


RANDOM = {
    "numpy": ("return np.random.randint(3)", ""),
    "stdlib": ("return random.randrange(3)", "import random"),
    "seeded-on-import": ("return np.random.randint(3)", "np.random.seed(0)"),
    "unseeded-generator": ("return RNG.integers(3)", "RNG = np.random.default_rng()"),
    "unseeded-stdlib": ("return RNG.randrange(3)", "import random; RNG = random.Random()"),
}


def test_global_generators_repeat_under_one_seed_yet_differ_between_episodes():
    paths = [policy_file(f"{name}.py", *code) for name, code in RANDOM.items()]
    scenario = [tiny(arms=[0, 0, 1], episodes=30)]  # so that only the policy's own luck shows
    first, again, other = (
        run(*paths, scenarios=scenario, seed=seed, store=f"s{i}").episodes()
        for i, seed in enumerate((1, 1, 2))
    )
    assert first.equals(again)
    assert not first.equals(other)
    assert (first.groupby("policy").regret.nunique() > 6).all()


def test_library_generators_and_late_imports_are_not_state():
    top = "from numpy.random import randint\nfrom scipy.stats import beta\nTABLE = np.ones(10**6)"
    write("helper.py", "def first(x): return x")
    path = policy_file(
        "a.py", "import helper; return helper.first(randint(3)) * (beta is not None)", top
    )
    assert board(run(path, scenarios=SCENARIO)).status["a"] == "ok"


@pytest.mark.parametrize("cache", [functools.cache, functools.lru_cache])
def test_state_hidden_in_a_cache_or_behind_add_is_found(cache):
    @cache
    def tally():
        return {"n": 0}

    class Counter:
        n = 0

        def add(self):
            self.n += 1
            return self.n

    counter = Counter()

    class Cached(Policy):
        def choose(self, view):
            tally()["n"] += 1
            return 0

    class Adds(Policy):
        def choose(self, view):
            return counter.add() % 3

    class Carries(BatchPolicy):
        blocks = 0

        def choose(self, view):
            Carries.blocks += 1
            return view.episodes * 0

    failures = run(policies=[Cached, Adds, Carries], scenarios=SCENARIO).failures
    for name, words in (
        ("Cached", "tally() has cached"),
        ("Adds", "`counter`"),
        ("Carries", "blocks"),
    ):
        assert words in failures["tiny", name].reason


def test_state_on_the_base_class_is_found():
    path = policy_file("a.py", "Policy.last = view.t; return 0")
    assert "`Policy.last`" in run(path, scenarios=SCENARIO).failures["tiny", "a"].reason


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
        statuses.append(
            board(run(policies=[module.Entry, "ucb1"], jobs=2, store=str(module.ARM))).status[
                "Entry"
            ]
        )
    assert statuses == ["ok", "invalid"]
