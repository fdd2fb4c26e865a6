"""Refuse, before any play, a run whose results could not be ranked in this machine's memory."""

from contextlib import suppress
from pathlib import Path

import psutil

from tournament.contracts.errors import InputError
from tournament.records.results import ScenarioSummary
from tournament.standings.settling import most_episodes

_WORKING_BYTES = 120
"""For each episode of the longest scenario, while one entrant's values are worked on."""
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def bytes_needed(scenarios: list[ScenarioSummary], players: dict[str, int]) -> int:
    """At most. `players` counts the entrants of a scenario, to which the oracle is added."""
    kept = sum(
        most_episodes(s) * (players[s.name] + 1) * (1 if metric.unit == "rate" else 8)
        for s in scenarios
        for metric in s.metrics
    )
    return kept + _WORKING_BYTES * max(map(most_episodes, scenarios))


def bytes_free() -> int:
    """The least that the machine, a container and `ulimit -v` leave."""
    process = psutil.Process()
    used, free = process.memory_info(), [psutil.virtual_memory().available]
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is no container, or it has no limit
            free.append(int(Path(limit).read_text()) - used.rss)
    if hasattr(process, "rlimit") and (most := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(most - used.vms)
    return max(min(free), 0)


def require_memory(scenarios: list[ScenarioSummary], players: dict[str, int]) -> None:
    if (needed := bytes_needed(scenarios, players)) > (free := bytes_free()):
        remedy = "Lower --max-episodes" if scenarios[0].settling else "Play fewer --episodes"
        raise InputError(
            f"ranking this run takes up to {needed / 1e9:,.2f} GB of memory, and only "
            f"{free / 1e9:,.2f} GB is free. {remedy}, or split the entrants or scenarios."
        )
