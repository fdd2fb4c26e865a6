"""Measure speed and memory, beside other simulators and version 0.1.0, and print Markdown tables.

    python benchmarks/speed.py [peers] [release] [command] [memory] [sandbox] [growth] [class]

The two sides of a ratio take turns. Run it on an idle Linux or macOS machine.
"""

import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tabulate import tabulate

import classroom
import entrants
from environments import HERE, peers_python, release_python

ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
PACKAGES = ["tournament", "plugins/tournament_policies", "scenarios/tournament_scenarios"]
RELEASED = """random empirical-means epsilon-greedy ucb1 bayes-ucb thompson gambler-ucb
    gambler-bayes-ucb betting-ucb kl-ucb imed moss ucb-tuned gwa-ucb1 exp3 softmax
    explore-then-commit surplus scout""".split()  # noqa: SIM905
SURVIVAL = {"game": "survival", "arms": [0.45] * 8 + [0.525, 0.55], "budget": 10}
WIDE = {"arms": {"count": 1000, "low": 0, "high": 1}}
SETTINGS = {
    "classic": {"episodes": 2000},
    "survival": SURVIVAL | {"episodes": 3000},
    "betting": {"game": "betting", "coins": 10, "episodes": 2000},
    "100 episodes": {"episodes": 100, "horizon": 5000},
    "2 arms": {"arms": [0.5, 0.6], "episodes": 1000},
    "1,000 arms": WIDE | {"episodes": 30},
}
Figures = dict[str, float]


@contextmanager
def timer(python: object = sys.executable) -> Iterator[Callable[..., Figures]]:
    """One process that times runs on request."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, HERE / "ours.py"], env=os.environ | ONE_THREAD, **pipes) as side:

        def measure(*policies: object, **keys: object) -> Figures:
            print(json.dumps({"policies": policies, **keys}), file=side.stdin, flush=True)
            return json.loads(side.stdout.readline())

        yield measure


def ours(*policies: object, **keys: object) -> Figures:
    with timer() as measure:
        return measure(*policies, **keys)


def peer(*words: str) -> Figures:
    command = [peers_python(), HERE / "peers.py", *words]
    return json.loads(subprocess.check_output(command, env=os.environ | ONE_THREAD))


def in_turns(sides: dict[str, Callable[[], Figures]], repeats: int) -> dict[str, Figures]:
    """Noise only ever slows a run, so each side's fastest counts."""
    turns = [{name: side() for name, side in sides.items()} for _ in range(repeats)]
    return {name: max((turn[name] for turn in turns), key=lambda f: f["speed"]) for name in sides}


def seconds(folder: object, *words: object, python: object = sys.executable, **env: str) -> float:
    Path(folder).mkdir(exist_ok=True)
    began = time.perf_counter()
    command = [python, "-m", "tournament", *map(str, words)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, env=os.environ | env)
    return time.perf_counter() - began


def show(headings: list[str], rows: list[list[object]]) -> None:
    print(tabulate(rows, headings, "pipe", disable_numparse=True), end="\n\n", flush=True)


def show_beside_release(pairs: dict[str, tuple[float, float]]) -> None:
    rows = [
        [name, f"{new:.1f}", f"{old:.1f}", f"{new / old:.2f}"] for name, (new, old) in pairs.items()
    ]
    show(["by the clock", "seconds", "with 0.1.0", "share"], rows)


def millions(speed: float) -> str:
    return f"{speed / 1e6:.2f}M" if speed >= 1e6 else f"{speed / 1e3:.0f}k"


def peers() -> None:
    rows = []
    for policy in ("ucb1", "thompson", "kl-ucb", "bayes-ucb"):
        sides = {"**bandit-tournament**": partial(ours, policy)}
        if policy == "ucb1":
            sides |= {"JAX": partial(peer, "jax"), "xbandits": partial(peer, "xbandits")}
        sides["pymab"] = partial(peer, "pymab", policy)
        found = in_turns(sides, repeats=2 if policy in ("ucb1", "thompson") else 1)
        found["pymab's inner Rust loop"] = found["pymab"] | {"speed": found["pymab"]["inner"]}
        mine = found["**bandit-tournament**"]
        for name, figures in found.items():
            ratio = "" if figures is mine else f"{mine['speed'] / figures['speed']:.2f}"
            memory, regret = f"{figures['megabytes']:.0f}", f"{figures['regret']:.0f}"
            rows.append([policy, name, millions(figures["speed"]), ratio, memory, regret])
    show(["policy", "simulator", "decisions/s", "we are faster by", "peak MB", "regret"], rows)


def release() -> None:
    with timer() as now, timer(release_python()) as then:

        def gain(*policies: str, **keys: object) -> float:
            return now(*policies, **keys)["speed"] / then(*policies, **keys)["speed"]

        gains = {name: [gain(name, **keys) for keys in SETTINGS.values()] for name in RELEASED}
        columns = list(zip(*gains.values(), strict=True))
        gains["**least**"] = list(map(min, columns))
        gains["**geometric mean**"] = list(map(statistics.geometric_mean, columns))
        opening = {"name": "thompson", "warm_up": True}  # which 0.1.0 always did
        gains["thompson:warm_up=true"] = [
            now(opening, **keys)["speed"] / then("thompson", **keys)["speed"]
            for keys in SETTINGS.values()
        ]
        gains["`Optimist`"] = [gain(file=str(HERE / "optimist.py"), in_process=True)]
    rows = [[name, *(f"{value:.2f}" for value in row)] for name, row in gains.items()]
    show(["times as fast as 0.1.0", *SETTINGS], rows)


def uncompiled_copy(folder: Path) -> dict[str, str]:
    """The environment in which Python finds this project as if it had just been installed."""
    for package in PACKAGES:
        copy = folder / Path(package).name
        shutil.copytree(HERE.parent / package, copy, ignore=shutil.ignore_patterns("*.kernel"))
    compileall.compile_dir(folder, quiet=1)  # as pip does
    return {"PYTHONPATH": str(folder), "TOURNAMENT_CACHE": str(folder / "cache")}


def command() -> None:
    then = partial(seconds, python=release_python())
    default = ["run", "--seed", 0]
    same_field = [*default, *(word for name in RELEASED for word in ("--policy", name))]

    def quick_start(side: Callable[..., float], folder: Path) -> float:
        run = "run mine.py --scenario magb --episodes 1000"
        return sum(side(folder, *line.split()) for line in ("new mine", "check mine.py", run))

    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        now, other = (partial(seconds, **uncompiled_copy(top / name)) for name in ("one", "two"))
        first, before = now(top / "a", *default), then(top / "b", *default)
        assert any((top / "one").rglob("*.kernel")), "the uncompiled copy did not play"
        old_quick_start = quick_start(then, top / "c")
        pairs = {
            "`run` of all built-ins, the first after installing": (first, before),
            "`run` of the 19 policies of 0.1.0": (now(top / "d", *same_field), before),
            "`run` again, which plays nothing": (
                now(top / "a", *default),
                then(top / "b", *default),
            ),
            "the README's quick start": (quick_start(now, top / "f"), old_quick_start),
            "the same, right after installing": (quick_start(other, top / "g"), old_quick_start),
            "`--help`": (now(top, "--help"), then(top, "--help")),
            "`list`": (now(top, "list"), then(top, "list")),
        }
    show_beside_release(pairs)


def memory() -> None:
    figures = ours(*RELEASED, arms=[0.4, 0.6], horizon=5, episodes=10**6)
    row = ["19 policies, 1,000,000 episodes of 5 rounds", f"{figures['megabytes']:.0f}"]
    show(["run", "peak MB"], [row])


def sandbox() -> None:
    with timer() as measure, tempfile.TemporaryDirectory() as folder:

        def speed(state: str, episodes: int, **keys: object) -> float:
            path = Path(folder, "cautious.py")
            path.write_text(entrants.cautious(state))
            clock = measure(file=str(path), episodes=episodes, horizon=500, **keys)["clock"]
            return episodes * 500 / clock

        pairs = {
            "in the sandbox, beside in process (1,000 episodes)": (
                speed("self", 1000),
                speed("self", 1000, in_process=True),
            )
        }
        on_self = speed("self", 100)
        pairs["state in globals, beside on `self` (100 episodes)"] = speed("globals", 100), on_self
        pairs["played in turn, beside on `self` (100 episodes)"] = speed("library", 100), on_self
    rows = [[name, millions(a), millions(b), f"{a / b:.2f}"] for name, (a, b) in pairs.items()]
    show(["a plain policy, by the clock", "decisions/s", "beside", "share"], rows)


def growth() -> None:
    def field(size: int) -> dict[str, object]:
        return {"name": "ucb1", "alpha": [1 + n / size for n in range(size)]}

    usual = ours("ucb1", episodes=2000)
    pairs = {
        "episodes: 2,000 to 20,000": (usual, ours("ucb1", episodes=20_000)),
        "horizon: 1,500 to 15,000": (usual, ours("ucb1", episodes=2000, horizon=15_000)),
        "entrants: 15 to 150": tuple(ours(field(n), episodes=200) for n in (15, 150)),
    }
    rows = [
        [
            name,
            f"{large['cpu'] / small['cpu']:.1f}",
            f"{small['megabytes']:.0f} to {large['megabytes']:.0f}",
        ]
        for name, (small, large) in pairs.items()
    ]
    show(["ten times the", "times the time", "peak MB"], rows)
    ruinous = SURVIVAL | {"arms": [0.3, 0.4], "horizon": 10**7, "episodes": 100}
    large = {
        "1,000 arms, 200 episodes": ours("ucb1", **WIDE, episodes=200),
        "horizon 100,000, 100 episodes": ours("ucb1", horizon=10**5, episodes=100),
        "the survival ceiling at horizon 10,000,000": ours("ucb1", **ruinous),
    }
    rows = [[name, f"{f['cpu']:.1f}"] for name, f in large.items()]
    with tempfile.TemporaryDirectory() as folder:
        keys = f"game = 'classic'\narms = [0.4, 0.6]\nhorizon = {[*range(10, 110)]}\nepisodes = 20"
        Path(folder, "tiny.toml").write_text(keys)
        sweep = seconds(folder, "run", "--scenario", "tiny.toml", "--policy", "ucb1")
    rows.append(["a sweep of 100 tiny scenarios, with its reports, by the clock", f"{sweep:.1f}"])
    show(["`ucb1` with", "seconds"], rows)


@contextmanager
def course() -> Iterator[Callable[..., tuple[float, float]]]:
    """Times a command today and with version 0.1.0, in the course that version 0.1.0 writes."""
    then = partial(seconds, python=release_python())
    with tempfile.TemporaryDirectory() as temporary:
        new, old = Path(temporary, "new"), Path(temporary, "old")
        then(old, "new", ".", "--course")
        (old / "slow.py").write_text(entrants.SLOW_IMPORT)
        shutil.copytree(old, new)

        def both(*words: str, students: Sequence[classroom.Student] = ()) -> tuple[float, float]:
            for folder in (new, old) if students else ():
                classroom.write_canvas(folder, list(students))
            return seconds(new, *words), then(old, *words)

        yield both


def whole_class() -> None:
    with course() as both:
        both("run")  # the baselines
        slow = both("run", "slow.py")
        played = both("run", "--submissions", "canvas.zip", students=classroom.make_class(150))
        graded = both("grade", "--gradebook", "canvas.csv")
    show_beside_release(
        {
            "a policy with a one-second import": slow,
            "`run`, 150 students": played,
            "`grade`": graded,
        }
    )


PARTS: dict[str, Callable[[], None]] = {
    "peers": peers,
    "release": release,
    "command": command,
    "memory": memory,
    "sandbox": sandbox,
    "growth": growth,
    "class": whole_class,
}

if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the installed release has its bytecode
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
