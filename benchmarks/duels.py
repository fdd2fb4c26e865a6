"""Steps of `santa` per CPU second, beside kaggle-environments, and print a Markdown table.

python benchmarks/duels.py
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from environments import python_with

STEPS = 1999
AGENT = """
import random

def agent(observation, configuration):
    return random.randrange(configuration.banditCount)
"""
KAGGLE = """
from kaggle_environments import make
for _ in range({games}):
    make("mab").run(["a.py", "b.py"])
"""
OURS = """
import tournament
found = tournament.run({who}, suite="duels", episodes={games}, jobs=1, out=False, store="s{games}")
assert not found.failures
"""


def cpu_seconds(python: Path | str, code: str) -> float:
    """Of a process and all its children."""
    with tempfile.TemporaryDirectory() as folder:
        for name in "ab":
            Path(folder, f"{name}.py").write_text(AGENT)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([python, "-c", code], cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def speed(python: Path | str, code: str, games: int, who: str = "") -> float:
    """The time of one game's run is taken off, so that neither side's start-up counts."""
    *_, few, many = (cpu_seconds(python, code.format(who=who, games=n)) for n in (1, 1, 1 + games))
    return games * STEPS / (many - few)


if __name__ == "__main__":
    # Its other games need gigabytes of libraries, and are passed over without them.
    needs = ["jsonschema", "numpy", "requests"], ["--no-deps", "kaggle-environments==1.33.3"]
    theirs = speed(python_with("kaggle", *needs), KAGGLE, 4)
    ours = {
        "two confined Kaggle agents": ("'a.py', 'b.py', policies=[]", 200),
        "`decay-ucb` against `rival-reader`": ("policies=['decay-ucb', 'rival-reader']", 999),
        "`ucb1` against `thompson`": ("policies=['ucb1', 'thompson']", 999),
    }
    found = {"two agents in kaggle-environments": theirs}
    found |= {name: speed(sys.executable, OURS, games, who) for name, (who, games) in ours.items()}
    rows = [[name, f"{each:,.0f}", f"{each / theirs:.0f}"] for name, each in found.items()]
    print(tabulate(rows, ["", "steps per CPU second", "times Kaggle's"], "pipe"))
