"""Time `tournament.run()` on a fresh store, for each line of JSON that comes in."""

import importlib
import json
import sys
import tempfile
import time
from pathlib import Path

from task import HORIZON, MEANS, peak_megabytes
from tournament import Scenario, run


def measure(
    policies: list[object], file: str = "", in_process: bool = False, **keys: object
) -> dict[str, float]:
    keys = {"game": "classic", "arms": MEANS, "horizon": HORIZON, "episodes": 5000} | keys
    paths = [file] if file and not in_process else []
    if in_process:
        sys.path.insert(0, str(Path(file).parent))
        name = Path(file).stem
        policies = [getattr(importlib.import_module(name), name.title().replace("_", ""))]
    with tempfile.TemporaryDirectory() as store:
        options = {"store": store, "out": False, "config": False, "seed": 0, "jobs": 1}
        # Imports and compilation are not timed for the peers either.
        arms = keys["arms"] if "count" not in keys["arms"] else keys["arms"] | {"count": 5}
        warm = Scenario("warm-up", **keys | {"arms": arms, "horizon": 30, "episodes": 20})
        run(*paths, policies=policies, scenarios=[warm], **options)
        cpu, clock = time.process_time(), time.perf_counter()
        results = run(*paths, policies=policies, scenarios=[Scenario("task", **keys)], **options)
        cpu, clock = time.process_time() - cpu, time.perf_counter() - clock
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
    for line in sys.stdin:
        print(json.dumps(measure(**json.loads(line))), flush=True)
