"""Measure speed and memory, beside other simulators, and print the tables of docs/speed.md.

    python benchmarks/speed.py [--write] [PART ...]

With --write, they replace those on that page. The two sides of a ratio take turns. Run it on an
idle Linux or macOS machine.
"""

import compileall
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import metadata
from pathlib import Path

from tabulate import tabulate

import classroom
import entrants
from environments import HERE, peers_python

ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
PACKAGES = ["tournament", "plugins/tournament_policies", "scenarios/tournament_scenarios"]
PAGE = HERE.parent / "docs" / "speed.md"
GENERAL = """empirical-means epsilon-greedy ucb1 moss ucb-tuned gwa-ucb1 imed knowledge-gradient
    exp3 gittins kl-ucb bayes-ucb thompson surplus random""".split()  # noqa: SIM905
SURVIVAL = {"game": "survival", "arms": [0.45] * 8 + [0.525, 0.55], "budget": 10}
WIDE = {"arms": {"count": 1000, "low": 0, "high": 1}}
SHAPES = {
    "5,000 episodes": {},
    "20 episodes": {"episodes": 20, "horizon": 100_000},
    "survival": SURVIVAL | {"episodes": 10_000},
    "1,000 arms": WIDE | {"episodes": 24, "horizon": 5000},
}
STUDENTS = 30
Figures = dict[str, float]


@contextmanager
def timer() -> Iterator[Callable[..., Figures]]:
    """One process that times runs on request."""
    command = [sys.executable, HERE / "ours.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | ONE_THREAD, **pipes) as side:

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


def seconds(folder: object, *words: object, **env: str) -> float:
    Path(folder).mkdir(exist_ok=True)
    began = time.perf_counter()
    command = [sys.executable, "-m", "tournament", *map(str, words)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, env=os.environ | env)
    return time.perf_counter() - began


def table(headings: list[str], rows: list[list[object]]) -> str:
    return tabulate(rows, headings, "pipe", disable_numparse=True) + "\n\n"


def timings(heading: str, times: dict[str, float]) -> str:
    return table([heading, "seconds"], [[name, f"{time:.1f}"] for name, time in times.items()])


def millions(speed: float) -> str:
    return f"{speed / 1e6:.1f}M" if speed >= 1e6 else f"{speed / 1e3:.0f}k"


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    described = cpuinfo.read_text() if cpuinfo.exists() else ""
    named = re.search(r"model name\s*: (.*)", described)
    cpu = (named[1] if named else platform.processor()) + " with AVX-512" * ("avx512f" in described)
    tools = " and ".join(f"{name} {metadata.version(name)}" for name in ("numpy", "numba"))
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"The figures are from {os.cpu_count()} cores ({cpu}), {system}, {tools}.\n\n"


def peers() -> str:
    rows = []
    for policy in ("ucb1", "thompson", "kl-ucb", "bayes-ucb"):
        sides = {"**bandit-tournament**": partial(ours, policy, episodes=20_000)}
        if policy == "ucb1":
            own = {"file": str(HERE / "fast_optimist.py"), "in_process": True}
            sides["the same as a formula of your own"] = partial(ours, **own, episodes=20_000)
            sides |= {"JAX": partial(peer, "jax"), "xbandits": partial(peer, "xbandits")}
        sides["pymab"] = partial(peer, "pymab", policy)
        found = in_turns(sides, repeats=3 if policy == "ucb1" else 1)
        found["pymab's inner Rust loop"] = found["pymab"] | {"speed": found["pymab"]["inner"]}
        mine = found["**bandit-tournament**"]
        for name, figures in found.items():
            ratio = "" if figures is mine else f"{mine['speed'] / figures['speed']:.2f}"
            memory, regret = f"{figures['megabytes']:.0f}", f"{figures['regret']:.0f}"
            rows.append([policy, name, millions(figures["speed"]), ratio, memory, regret])
    return table(
        ["policy", "simulator", "decisions/s", "we are faster by", "peak MB", "regret"], rows
    )


def policies() -> str:
    with timer() as measure:

        def speeds(*names: str, **own: object) -> list[str]:
            return [millions(measure(*names, **own, **keys)["speed"]) for keys in SHAPES.values()]

        rows = [[f"`{name}`", *speeds(name)] for name in GENERAL]
        rows.append(["`Optimist`", *speeds(file=str(HERE / "optimist.py"), in_process=True)])
    return table(["decisions/s", *SHAPES], rows)


def uncompiled_copy(folder: Path) -> dict[str, str]:
    """The environment in which Python finds this project as if it had just been installed."""
    for package in PACKAGES:
        copy = folder / Path(package).name
        shutil.copytree(HERE.parent / package, copy, ignore=shutil.ignore_patterns("*.kernel"))
    compileall.compile_dir(folder, quiet=1)  # as pip does
    return {"PYTHONPATH": str(folder), "TOURNAMENT_CACHE": str(folder / "cache")}


def command() -> str:
    def quick_start(side: Callable[..., float], folder: Path) -> float:
        run = "run mine.py --scenario magb --episodes 1000"
        return sum(side(folder, *line.split()) for line in ("new mine", "check mine.py", run))

    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        timed = partial(seconds, **uncompiled_copy(top / "install"))
        times = {"the README's quick start, right after installing": quick_start(timed, top / "a")}
        assert any((top / "install").rglob("*.kernel")), "the uncompiled copy did not play"
        times["the same, in another folder afterwards"] = quick_start(timed, top / "b")
        timed(top / "c", "run", "--episodes", 2)
        times["`run` of all built-ins"] = timed(top / "d", "run", "--seed", 0)
        times["`run` again, which plays nothing"] = timed(top / "d", "run", "--seed", 0)
        times |= {"`--help`": timed(top, "--help"), "`list`": timed(top, "list")}
    return timings("by the clock", times)


def sandbox() -> str:
    with timer() as measure, tempfile.TemporaryDirectory() as folder:

        def speed(path: Path, episodes: int, **keys: object) -> str:
            clock = measure(file=str(path), episodes=episodes, horizon=1500, **keys)["clock"]
            return millions(episodes * 1500 / clock)

        def plain(code: str, episodes: int = 200, **keys: object) -> str:
            Path(folder, "cautious.py").write_text(code)
            return speed(Path(folder, "cautious.py"), episodes, **keys)

        on_self = entrants.cautious("self")
        rows = [
            ["plain, state on `self`", 200, plain(on_self), plain(on_self, in_process=True)],
            ["plain, state in globals", 200, plain(entrants.cautious("globals")), ""],
            ["plain, played in turn", 200, plain(entrants.slow_import(0.1)), ""],
            ["plain, state on a library", 50, plain(entrants.cautious("library"), 50), ""],
        ]
        for name, file in ("`IndexPolicy`", "optimist.py"), ("`FormulaPolicy`", "fast_optimist.py"):
            both = (speed(HERE / file, 1000, in_process=here) for here in (False, True))
            rows.append([name, "1,000", *both])
    return table(["decisions/s by the clock", "episodes", "as a file", "passed to `run()`"], rows)


def growth() -> str:
    def field(size: int) -> dict[str, object]:
        return {"name": "ucb1", "alpha": [1 + n / size for n in range(size)]}

    usual = ours("ucb1", episodes=10_000)
    pairs = {
        "episodes: 10,000 to 100,000": (usual, ours("ucb1", episodes=100_000)),
        "horizon: 1,500 to 15,000": (usual, ours("ucb1", episodes=10_000, horizon=15_000)),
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
    tenfold = table(["ten times the", "times the time", "peak MB"], rows)
    ruinous = SURVIVAL | {"arms": [0.3, 0.4], "horizon": 10**7, "episodes": 100}
    large = {
        "1,000 arms, 200 episodes": ours("ucb1", **WIDE, episodes=200),
        "horizon 100,000, 100 episodes": ours("ucb1", horizon=10**5, episodes=100),
        "the survival ceiling at horizon 10,000,000": ours("ucb1", **ruinous),
    }
    times = {name: figures["cpu"] for name, figures in large.items()}
    with tempfile.TemporaryDirectory() as folder:
        keys = f"game = 'classic'\narms = [0.4, 0.6]\nhorizon = {[*range(10, 110)]}\nepisodes = 20"
        Path(folder, "tiny.toml").write_text(keys)
        sweep = seconds(folder, "run", "--scenario", "tiny.toml", "--policy", "ucb1")
    times["a sweep of 100 tiny scenarios, with its reports, by the clock"] = sweep
    return tenfold + timings("`ucb1` with", times)


def memory() -> str:
    figures = ours(*GENERAL, arms=[0.4, 0.6], horizon=5, episodes=10**6)
    row = [
        f"{len(GENERAL)} policies, 1,000,000 episodes of 5 rounds",
        f"{figures['megabytes']:.0f}",
    ]
    return table(["run", "peak MB"], [row])


def a_class() -> str:
    with tempfile.TemporaryDirectory() as temporary:
        timed = partial(seconds, temporary)
        timed("new", ".", "--course")
        timed("run")  # the baselines
        Path(temporary, "slow.py").write_text(entrants.slow_import(1))
        classroom.write_canvas(Path(temporary), list(classroom.make_class(STUDENTS)))
        times = {
            "a policy with a one-second import": timed("run", "slow.py"),
            f"`run`, {STUDENTS} students": timed("run", "--submissions", "canvas.zip"),
            "`grade`": timed("grade", "--gradebook", "canvas.csv"),
        }
    return timings("by the clock", times)


PARTS: dict[str, Callable[[], str]] = {
    "machine": machine,
    "peers": peers,
    "policies": policies,
    "command": command,
    "memory": memory,
    "growth": growth,
    "sandbox": sandbox,
    "class": a_class,
}


def write(part: str, text: str) -> None:
    before, opening, rest = PAGE.read_text(encoding="utf-8").partition(f"<!-- {part} -->\n\n")
    PAGE.write_text(before + opening + text + rest[rest.index("<!-- end -->") :], encoding="utf-8")


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an install has its bytecode
    for part in [word for word in sys.argv[1:] if word != "--write"] or PARTS:
        print(text := PARTS[part](), end="", flush=True)
        if "--write" in sys.argv:
            write(part, text)
