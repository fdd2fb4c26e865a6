"""Measure speed and memory, beside other simulators and version 0.1.0, and print Markdown tables.

    python benchmarks/speed.py [peers] [release] [command] [memory] [sandbox] [growth] [class]

The two sides of a ratio take turns. Run it on an idle Linux or macOS machine.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tabulate import tabulate

import classroom
from environments import HERE, peers_python, release_python
from task import HORIZON

ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
PACKAGES = ["tournament", "plugins/tournament_policies", "scenarios/tournament_scenarios"]
RELEASED = """random empirical-means epsilon-greedy ucb1 bayes-ucb thompson gambler-ucb
    gambler-bayes-ucb betting-ucb kl-ucb imed moss ucb-tuned gwa-ucb1 exp3 softmax
    explore-then-commit surplus scout""".split()  # noqa: SIM905
SETTINGS = {
    "classic": {},
    "survival": {"game": "survival", "arms": [0.45] * 8 + [0.525, 0.55], "budget": 10},
    "betting": {"game": "betting", "coins": 10, "horizon": 5000, "episodes": 1000},
    "100 episodes": {"episodes": 100, "horizon": 5000},
    "2 arms": {"arms": [0.5, 0.6], "episodes": 2000},
    "1,000 arms": {"arms": {"count": 1000, "low": 0, "high": 1}, "episodes": 100},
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


def millions(speed: float) -> str:
    return f"{speed / 1e6:.2f}M" if speed >= 1e6 else f"{speed / 1e3:.0f}k"


def peers() -> None:
    rows = []
    for policy, repeats in {"ucb1": 3, "thompson": 3, "kl-ucb": 1, "bayes-ucb": 1}.items():
        sides = {"**bandit-tournament**": partial(ours, policy)}
        if policy == "ucb1":
            sides |= {"JAX": partial(peer, "jax"), "xbandits": partial(peer, "xbandits")}
        found = in_turns(sides | {"pymab": partial(peer, "pymab", policy)}, repeats)
        found["pymab's inner Rust loop"] = found["pymab"] | {"speed": found["pymab"]["inner"]}
        mine = found["**bandit-tournament**"]
        for name, figures in found.items():
            ratio = "" if figures is mine else f"{mine['speed'] / figures['speed']:.1f}"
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
        gains["`Optimist`"] = [gain(file=str(HERE / "optimist.py"), in_process=True)]
    rows = [[name, *(f"{value:.1f}" for value in row)] for name, row in gains.items()]
    show(["times as fast as 0.1.0", *SETTINGS], rows)


def uncompiled_copy(folder: Path) -> dict[str, str]:
    """The environment in which Python finds this project as if it had just been installed."""
    for package in PACKAGES:
        copy = folder / Path(package).name
        shutil.copytree(HERE.parent / package, copy, ignore=shutil.ignore_patterns("*.kernel"))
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
            "`run`, the first after installing": (first, before),
            "`run` of the 19 policies of 0.1.0": (now(top / "d", *same_field), before),
            "`run` of all built-in policies": (now(top / "e", *default), before),
            "`run` again, which plays nothing": (
                now(top / "e", *default),
                then(top / "b", *default),
            ),
            "the README's quick start": (quick_start(now, top / "f"), old_quick_start),
            "the same, right after installing": (quick_start(other, top / "g"), old_quick_start),
            "`--help`": (now(top, "--help"), then(top, "--help")),
            "`list`": (now(top, "list"), then(top, "list")),
        }
    rows = [
        [name, f"{new:.1f}", f"{old:.1f}", f"{new / old:.2f}"] for name, (new, old) in pairs.items()
    ]
    show(["by the clock", "seconds", "with 0.1.0", "share"], rows)


def memory() -> None:
    figures = ours(*RELEASED, arms=[0.4, 0.6], horizon=10, episodes=10**6)
    row = ["19 policies, 1,000,000 episodes of 10 rounds", f"{figures['megabytes']:.0f}"]
    show(["run", "peak MB"], [row])


def sandbox() -> None:
    keys = {"file": str(HERE / "cautious.py"), "episodes": 1000}
    inside, outside = ours(**keys), ours(in_process=True, **keys)
    speeds = [millions(1000 * HORIZON / side["clock"]) for side in (outside, inside)]
    row = [*speeds, f"{outside['clock'] / inside['clock']:.0%}"]
    show(["decisions/s by the clock, in process", "in the sandbox", "kept"], [row])


def growth() -> None:
    def field(size: int) -> dict[str, object]:
        return {"name": "ucb1", "alpha": [1 + n / size for n in range(size)]}

    pairs = {
        "episodes: 5,000 to 50,000": (ours("ucb1"), ours("ucb1", episodes=50_000)),
        "horizon: 1,500 to 15,000": (ours("ucb1"), ours("ucb1", horizon=15_000)),
        "entrants: 15 to 150": tuple(ours(field(n), episodes=1000) for n in (15, 150)),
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
    wide = {"arms": {"count": 1000, "low": 0, "high": 1}, "episodes": 1000, "horizon": 1500}
    large = {
        "1,000 arms, 1,000 episodes, `ucb1`": ours("ucb1", **wide),
        "1,000 arms, 1,000 episodes, `bayes-ucb`": ours("bayes-ucb", **wide),
        "horizon 1,000,000, 100 episodes, `ucb1`": ours("ucb1", horizon=10**6, episodes=100),
    }
    rows = [[name, f"{f['cpu']:.0f}", f"{f['megabytes']:.0f}"] for name, f in large.items()]
    show(["run", "seconds", "peak MB"], rows)


def whole_class() -> None:
    students, rows = classroom.make_class(150), []
    for platform, write in (("canvas", classroom.write_canvas), ("moodle", classroom.write_moodle)):
        with tempfile.TemporaryDirectory() as folder:
            seconds(folder, "new", ".", "--course")
            write(Path(folder), students[1:])
            download = ["run", "--submissions", f"{platform}.zip"]
            first = seconds(folder, *download)
            write(Path(folder), students)
            late = seconds(folder, *download)
            grading = seconds(folder, "grade", "--gradebook", f"{platform}.csv")
        rows.append([platform, f"{first:.0f}", f"{late:.0f}", f"{grading:.0f}"])
    show(["download", "run, 149 students (s)", "again, with a late one (s)", "grade (s)"], rows)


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
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
