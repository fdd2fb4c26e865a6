"""Measure speed and memory, beside xbandits and pymab, and print Markdown tables.

    python benchmarks/speed.py [peers] [sandbox] [command] [growth] [class]

The peers are installed in benchmarks/.venv. Run it on an idle Linux or macOS machine.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tabulate import tabulate

import classroom

HERE = Path(__file__).resolve().parent
PEERS = ["xbandits==0.0.1.dev0", "pymab==2.0.1"]
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
Figures = dict[str, float]


def best_of(repeats: int, *command: object) -> Figures:
    """Each repeat is a new process. Noise only ever slows a run, so the fastest counts."""
    words, environment = list(map(str, command)), os.environ | ONE_THREAD
    runs = [json.loads(subprocess.check_output(words, env=environment)) for _ in range(repeats)]
    return max(runs, key=lambda figures: figures["speed"])


def ours(*policies: object, repeats: int = 3, **keys: object) -> Figures:
    settings = json.dumps({"policies": policies, **keys})
    return best_of(repeats, sys.executable, HERE / "ours.py", settings)


def seconds(folder: str, *words: object) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "tournament", *map(str, words)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began


def show(headings: list[str], rows: list[list[object]]) -> None:
    print(tabulate(rows, headings, "pipe", disable_numparse=True), end="\n\n", flush=True)


def millions(speed: float) -> str:
    return f"{speed / 1e6:.2f}M" if speed >= 1e6 else f"{speed / 1e3:.0f}k"


def peers() -> None:
    python = HERE / ".venv" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", HERE / ".venv"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", *PEERS], check=True)
    rows, own = [], {}
    for policy in ("ucb1", "thompson", "kl-ucb", "bayes-ucb"):
        own[policy] = mine = ours(policy)
        pymab = best_of(3, python, HERE / "peers.py", "pymab", policy)
        rivals = {"pymab": pymab, "pymab's inner loop": pymab | {"speed": pymab["inner"]}}
        if policy == "ucb1":
            rivals = {"xbandits": best_of(3, python, HERE / "peers.py", "xbandits"), **rivals}
        for name, figures in {"**bandit-tournament**": mine, **rivals}.items():
            ratio = "" if figures is mine else f"{mine['speed'] / figures['speed']:.1f}"
            memory, regret = f"{figures['megabytes']:.0f}", f"{figures['regret']:.0f}"
            rows.append([policy, name, millions(figures["speed"]), ratio, memory, regret])
    show(["policy", "simulator", "decisions/s", "we are faster by", "peak MB", "regret"], rows)
    rows = []
    for name, keys in {
        "classic": {},
        "survival, budget 2,000": {"game": "survival", "budget": 2000},
    }.items():
        parent, gambler = (
            ours(policy, **keys)["speed"] for policy in ("bayes-ucb", "gambler-bayes-ucb")
        )
        rows.append([name, millions(parent), millions(gambler), f"{gambler / parent:.2f}"])
    show(["game", "bayes-ucb", "gambler-bayes-ucb", "ratio"], rows)


def sandbox() -> None:
    keys = {"file": str(HERE / "cautious.py"), "episodes": 1000}
    inside, outside = ours(**keys), ours(in_process=True, **keys)
    kept = [f"{outside[kind] / inside[kind]:.0%}" for kind in ("cpu", "clock")]
    row = [millions(outside["speed"]), millions(inside["speed"]), *kept]
    show(["in process", "in the sandbox", "kept, by CPU time", "kept, by the clock"], [row])


def command() -> None:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        one, two = seconds(first, "run", "--jobs", 1), seconds(second, "run", "--jobs", 2)
        again, helping = seconds(second, "run"), seconds(second, "--help")
        papers = [
            [f"reproduce {p}", f"{seconds(first, 'reproduce', p):.0f}"] for p in ("magb", "betting")
        ]
    rows = [
        ["run --jobs 1", f"{one:.0f}"],
        ["run --jobs 2", f"{two:.0f} ({one / two:.2f} times as fast)"],
        ["run, a second time", f"{again:.1f}"],
        ["--help", f"{helping:.2f}"],
    ]
    show(["tournament ...", "seconds"], rows + papers)


def growth() -> None:
    def field(size: int) -> dict[str, object]:
        return {"name": "ucb1", "alpha": [1 + n / size for n in range(size)]}

    pairs = {
        "episodes: 5,000 to 50,000": (ours("ucb1"), ours("ucb1", episodes=50_000)),
        "horizon: 1,500 to 15,000": (ours("ucb1"), ours("ucb1", horizon=15_000)),
        "entrants: 15 to 150": tuple(ours(field(n), episodes=1000, repeats=1) for n in (15, 150)),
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
        "1,000 arms, 1,000 episodes, `ucb1`": ours("ucb1", repeats=1, **wide),
        "1,000 arms, 1,000 episodes, `bayes-ucb`": ours("bayes-ucb", repeats=1, **wide),
        "horizon 1,000,000, 100 episodes, `ucb1`": ours(
            "ucb1", repeats=1, horizon=10**6, episodes=100
        ),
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
    "sandbox": sandbox,
    "command": command,
    "growth": growth,
    "class": whole_class,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
