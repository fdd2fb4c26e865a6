"""However a block is played, each episode scores as if it were played alone."""

import importlib
import random
import re
import subprocess
import sys
import textwrap
from functools import partial

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from direct import make_scenario, watch
from support import GREEDY, board, cli, policy_file, run, tiny, write
from tournament import BatchPolicy, InputError, Policy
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
    """The ways in which whole blocks are played."""
    taken, attempt = [], launch.Launch._attempt

    def noted(self, way, only=None):
        made = attempt(self, way, only)
        taken.extend([made.way] * (not only and self.sources[0].kind == "submitted"))
        return made

    monkeypatch.setattr(launch.Launch, "_attempt", noted)
    return taken


# place: (at the top of the file, an expression that is true only the first time)
MEMORIES = {
    "global": ("USED = False", "not USED and not globals().update(USED=True)"),
    "class attribute": ("", "not Agent.used and not Agent.used.append(1)"),
    "default argument": ("def once(used=[]): used.append(1); return len(used) == 1", "once()"),
    "closure": ("once = (lambda used: lambda: not used and not used.add(1))(set())", "once()"),
    "cache": (
        "remember = functools.cache(lambda: [])",
        "not remember() and not remember().append(1)",
    ),
    "iterator": ("TICKETS = iter([True])", "next(TICKETS, False)"),
    "generator": ("TICKETS = (True for _ in 'x')", "next(TICKETS, False)"),
    "helper module": ("import helper", "helper.once()"),
    "late helper": ("", "late_helper().once()"),
    "file": ("", "not os.path.exists('used') and not open('used', 'w').close()"),
    "open file": ("F = open('n', 'ab', 0)", "F.write(b'x') and os.path.getsize('n') == 1"),
}
HELPER = "USED = []\ndef once(): USED.append(1); return len(USED) == 1"
SECOND_THOUGHTS = """
import functools, os
TABLE = bytearray({table})
{top}

def late_helper():
    import helper
    return helper

class Agent:
    used = []

    def __init__(self, num_arms, horizon):
        self.t, self.arm, self.losses = 0, 0, 0

    def give_pull(self):
        return self.arm

    def get_reward(self, arm, reward):
        self.t, self.losses = self.t + 1, 0 if reward else self.losses + 1
        if self.t > {after} and self.losses == {losses} and {first_time}:
            self.arm = 1
"""
OWN_LOOP = """
import sys
sys.path.insert(0, "")
from agent import Agent
agent, pulls = Agent(2, 24), [0, 0]
for _ in range(24):
    arm = agent.give_pull()
    agent.get_reward(arm, int(sys.argv[1 + arm][pulls[arm]]))
    pulls[arm] += 1
print(*pulls)
"""
RARE = {"game": "classic", "arms": [0.5, 0.75], "horizon": 24, "episodes": 16}


def regrets_in_new_processes(files, folder):
    """The n-th pull of an arm pays the same for everyone, so the rewards can be listed first."""
    seen = [watch(make_scenario(**RARE), [arm]) for arm in (0, 1)]
    for episode in range(RARE["episodes"]):
        for name, text in files.items():
            write(folder / str(episode) / name, text)
        rewards = ["".join(f"{r:.0f}" for r in arm.rewards[:, episode]) for arm in seen]
        command = [sys.executable, "-IS", "-c", OWN_LOOP, *rewards]
        pulls = subprocess.check_output(command, cwd=folder / str(episode)).split()
        yield float((0.75 - seen[0].means[0, episode]) @ list(map(int, pulls)))


@pytest.mark.parametrize("place", MEMORIES)
@settings(max_examples=3, phases=[Phase.generate])
@given(after=st.integers(0, 18), losses=st.integers(3, 4))
def test_state_in_a_rare_or_late_branch_scores_as_in_a_new_process(
    tmp_path_factory, place, after, losses
):
    top, first_time = MEMORIES[place]
    code = partial(
        SECOND_THOUGHTS.format, top=top, after=after, losses=losses, first_time=first_time
    )
    files = {"agent.py": code(table=0), "helper.py": HELPER}
    expected = list(regrets_in_new_processes(files, tmp_path_factory.mktemp("alone")))
    for name, table in {"cheap": 0, "costly": 9 << 20}.items():  # sixteen of those would not fit
        write(f"{name}/agent.py", code(table=table))
        write(f"{name}/helper.py", HELPER)
    found = regrets(run("cheap", "costly", scenarios=[tiny(**RARE)], limits={"memory_mb": 512}))
    assert found.cheap.tolist() == found.costly.tolist() == expected


@pytest.mark.parametrize("place", [place for place in MEMORIES if "file" not in place])
def test_a_class_passed_to_run_has_its_episodes_as_far_apart(place, monkeypatch, tmp_path):
    top, first_time = MEMORIES[place]
    code = SECOND_THOUGHTS.format(table=0, top=top, after=0, losses=4, first_time=first_time)
    files = {"agent.py": code, "helper.py": HELPER}
    for name, text in files.items():
        write(name, text)
        monkeypatch.setitem(sys.modules, name[:-3], None)
        monkeypatch.delitem(sys.modules, name[:-3])  # and so it is forgotten after the test
    monkeypatch.syspath_prepend(".")
    agent = importlib.import_module("agent").Agent
    if place == "generator":
        with pytest.raises(InputError, match=r"Agent cannot be copied.*Make that object in start"):
            run(policies=[agent])
        return
    expected = list(regrets_in_new_processes(files, tmp_path / "alone"))
    for way in (Way.IN_STEP, Way.IN_TURN):
        monkeypatch.setattr(launch, "WAYS", [way])
        assert regrets(run(policies=[agent], scenarios=[tiny(**RARE)])).Agent.tolist() == expected
    assert (agent.used, getattr(sys.modules.get("helper"), "USED", [])) == ([], [])


@settings(max_examples=2, phases=[Phase.generate])
@given(
    st.floats(0.1, 2),
    st.sampled_from(CHANCES),
    st.sampled_from([{}, {"game": "survival", "budget": 3}]),
    st.permutations([*Way, *Way]),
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
        monkeypatch.setattr(launch, "WAYS", list(Way)[list(Way).index(way) :])
        path = write(f"{name}.py", f"{code}# {way}")
        found.append(run(path, scenarios=scenarios).episodes().drop(columns="policy"))
    assert set(found[0].status) == {"ok"}
    assert all(found[0].equals(other) for other in found)


@pytest.mark.parametrize(
    ("body", "top", "tried"),
    [
        ("global N; N += 1; return N % 3", "N = -1", [Way.IN_STEP]),
        ("import helper; helper.n += 1; return helper.n % 3", "", [Way.IN_STEP]),
        ("return view.t % 3", "open('log', 'a').write('x'); os.mkdir('x')", [Way.IN_STEP]),
        ("print(1, file=open('log', 'a')); return view.t % 3", "", [Way.IN_STEP, Way.IN_TURN]),
        ("return view.t % 3", SLOW_IMPORT, [Way.IN_TURN]),
        (
            "Policy.n = view.t and Policy.n + 1; assert Policy.n == view.t; return Policy.n % 3",
            "",
            [Way.IN_STEP, Way.IN_TURN],
        ),
        ("Policy.n = getattr(Policy, 'n', -1) + 1; return min(Policy.n, 30) % 3", "", list(Way)),
        ("return view.t % 3", "assert not hasattr(os, 'x'); os.x = open('a', 'w')", list(Way)),
    ],
    ids=["global", "late-import", "set-up", "log", "slow", "library", "left-over", "only-once"],
)
def test_each_habit_gets_the_right_score_by_the_quickest_way_that_fits(body, top, tried, ways):
    class Clean(Policy):
        def choose(self, view):
            return view.t % 3

    write("helper.py", "n = -1")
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


@pytest.mark.parametrize("draw", ["np.random.randint(2)", "np.random.default_rng().integers(2)"])
def test_a_choice_made_on_import_is_each_episodes_own(draw, monkeypatch):
    path = policy_file("a.py", "return ARM", f"ARM = {draw}; np.random.seed(0)")
    own = regrets(run(path, scenarios=SCENARIO))
    monkeypatch.setattr(launch, "WAYS", [Way.IN_TURN])
    assert regrets(run(path, scenarios=SCENARIO, store="other")).equals(own)


def test_an_import_that_nothing_changes_serves_every_episode(monkeypatch):
    top = """
        import abc, dataclasses, enum, functools, logging, random, re, typing
        from collections import defaultdict, namedtuple
        from random import choice
        from scipy.special import betaincinv
        np.random.seed(0); random.seed(0); print('imported')
        LOG, WORD, TABLE = logging.getLogger('a'), re.compile('a'), np.ones((9, 9)).T
        Pair, Side, EMPTY = namedtuple('Pair', 'a b'), enum.Enum('Side', 'a b'), defaultdict(list)

        @dataclasses.dataclass
        class Part(abc.ABC):
            size: typing.Optional[int] = dataclasses.field(default_factory=int)
            half = property(lambda self: self.size / 2)
            whole = functools.cached_property(lambda self: self.size)
            make = classmethod(lambda cls: cls())
    """
    body = "self.part = Part.make(); self.part.whole; LOG.info('x'); self.n = choice([0, 1])\n"
    body += "assert view.t < 29 or self.rng.bit_generator.seed_seq.entropy[1] < 11\nreturn 0"
    monkeypatch.setattr(launch, "WAYS", [Way.IN_TURN])
    failure = run(policy_file("a.py", body, top), scenarios=SCENARIO).failures["tiny", "a"]
    assert failure.output.count("imported") <= 2  # once more if a library drew as it was imported


def test_a_batch_class_passed_to_run_begins_each_block_as_it_was():
    class Carries(BatchPolicy):
        blocks = 0

        def start(self):
            Carries.blocks += 1

        def choose(self, view):
            assert Carries.blocks == 1
            return view.episodes % 3

    assert run(policies=[Carries], scenarios=[tiny(horizon=2, episodes=2500)]).failures == {}


@pytest.mark.parametrize(
    "own", [np.random.default_rng(0), np.random.RandomState(), random.Random()]
)
def test_a_generator_made_before_the_run_gives_each_episode_luck_of_its_own(own):
    class Lucky(Policy):
        def choose(self, view):
            return int(own.random() * 3)

    scenario = [tiny(arms=[0, 0, 1], horizon=200, episodes=12)]
    first, again = (regrets(run(policies=[Lucky], scenarios=scenario)).Lucky for _ in range(2))
    assert first.equals(again)
    assert first.nunique() > 6


POOLING = """
from tournament import BatchPolicy

class Pooling(BatchPolicy):
    def choose(self, view):
        assert (self.n_episodes, view.episodes.tolist(), view.means.shape) == (1, [0], (1, 3))
        return view.means.argmax(axis=1) if view.t > 2 else [view.t]

    def update(self, episodes, arms, rewards):
        assert episodes.shape == arms.shape == rewards.shape == (1,)
"""


def test_a_hand_in_never_sees_two_episodes_at_once():
    path, twin = write("class/student-01.py", POOLING), write("twin.py", GREEDY)
    for options in ({"submissions": "class"}, {"paths": [{"path": path, "id": 1}]}):
        found = regrets(run(policies=[], scenarios=SCENARIO, **options))
        assert found["student-01"].equals(regrets(run(twin, scenarios=SCENARIO)).twin)
    assert run(path, scenarios=SCENARIO, singly=True).failures == {}
    assert run(path, scenarios=SCENARIO).failures  # a file of one's own keeps its block


def test_check_names_randomness_from_outside_and_the_cost_of_a_slow_import(monkeypatch):
    monkeypatch.setattr("tournament.workflows.check._EPISODES", (3,))
    write(
        "tournament.toml", "scenarios = [{name='s', game='classic', arms=[0.1, 0.9], horizon=40}]"
    )
    said = cli("check", policy_file("a.py", "return os.urandom(1)[0] % 2")).stdout
    assert "takes randomness from outside" in said
    said = cli(
        "check", policy_file("b.py", "N.append(1); return 0", f"N = []\n{SLOW_IMPORT}")
    ).stdout
    assert "imported again for each episode: about 0." in " ".join(said.split())
    said = cli("check", policy_file("c.py", "return np.random.randint(2)")).stdout
    assert not re.search("outside|again|library", said)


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
        import numpy, random, types
        own = random.Random(random.SystemRandom().random())
        state = lambda: numpy.array(own.getstate()[1])
        default_generator = types.SimpleNamespace(manual_seed=own.seed, get_state=state)
    """
    monkeypatch.syspath_prepend(
        write(tmp_path / "site-packages/torch/__init__.py", stand_in).parents[1]
    )
    path = policy_file("a.py", "return torch.own.randrange(3)", "import torch")
    first, again = (regrets(run(path, scenarios=SCENARIO, store=store)).a for store in "ab")
    assert first.equals(again)
    assert first.nunique() > 3


def test_what_each_import_must_compute_again_does_not_use_up_the_reserve(ways):
    top = """
        DONE = []
        def compile_once():
            END = time.process_time() + 0.1 * (not DONE)
            while time.process_time() < END: pass
            DONE.append(1)
    """
    path = policy_file("a.py", "compile_once(); return 0", textwrap.dedent(top))
    options = {"scenarios": [tiny(episodes=12, horizon=3)], "limits": {"reserve_seconds": 0.4}}
    assert run(path, **options).failures == {}
    assert ways == [Way.IN_STEP, Way.IN_TURN]
    body = "END = time.process_time() + 0.05\nwhile time.process_time() < END: pass"
    slow = policy_file("slow.py", f"{body}\nN.append(1); return 0", "N = []")
    assert run(slow, **options).failures["tiny", "slow"].status == "timeout"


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


BEST_BY_NAME = 2


def test_a_class_finds_the_globals_that_it_names_in_text():
    class Asks(Policy):
        def choose(self, view):
            return eval("BEST_BY_NAME")

    class Knows(Policy):
        def choose(self, view):
            return 2

    scores = board(run(policies=[Asks, Knows], scenarios=[tiny(horizon=5)])).score
    assert scores["Asks"] == scores["Knows"]
