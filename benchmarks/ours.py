"""Time one `tournament.run()` on a fresh store. Takes its settings as JSON, and prints JSON."""

import json
import os
import runpy
import sys
import tempfile
import time

from task import HORIZON, MEANS, peak_megabytes
from tournament import Scenario, run


def cpu_seconds() -> float:
    """This process's, and those of the entrants' processes that have ended."""
    return sum(os.times()[:4])


def measure(
    policies: list[object], file: str = "", in_process: bool = False, **keys: object
) -> dict[str, float]:
    keys = {"game": "classic", "arms": MEANS, "horizon": HORIZON, "episodes": 5000} | keys
    paths = [file] if file and not in_process else []
    policies = [runpy.run_path(file)["Cautious"]] if in_process else policies
    with tempfile.TemporaryDirectory() as store:
        options = {"store": store, "out": False, "config": False, "seed": 0, "jobs": 1}
        # Imports are not timed for the peers either.
        warm = Scenario("warm-up", **keys | {"horizon": 1, "episodes": 1})
        run(policies=["random"], scenarios=[warm], **options)
        cpu, clock = cpu_seconds(), time.perf_counter()
        results = run(*paths, policies=policies, scenarios=[Scenario("task", **keys)], **options)
        cpu, clock = cpu_seconds() - cpu, time.perf_counter() - clock
    board = results["task"]
    assert not results.failures, results.failures
    rounds = board["lifetime"] if "lifetime" in board else keys["horizon"]
    decisions = float((board["episodes"] * rounds).sum())
    return {
        "speed": decisions / cpu,
        "cpu": cpu,
        "clock": clock,
        "regret": float(board["score"][0]),
        "megabytes": peak_megabytes(),
    }


if __name__ == "__main__":
    print(json.dumps(measure(**json.loads(sys.argv[1]))))
