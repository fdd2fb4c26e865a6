"""The key `arms` as a table: means that are drawn afresh for every episode."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tournament import Arms, Floats
from tournament_scenarios.arm_limits import MAX_ARMS, MAX_MEAN, number, only_keys

_NODES = 4096


def read_prior(table: dict[str, Any]) -> dict[str, Any]:
    """The table, checked and with its defaults."""
    if beside_file := [key for key in ("order", "arm", "reward", "label") if key in table]:
        raise ValueError(f"{beside_file[0]} goes with file, and the key 'file' is missing.")
    only_keys(table, ("count", "low", "high", "beta", "normal", "file"))
    if "count" not in table:
        raise ValueError("the key 'count' is missing.")
    count = int(number("count", table["count"], 1, MAX_ARMS, whole=True))
    shapes = [key for key in ("beta", "normal") if key in table]
    if len(shapes) + ("low" in table or "high" in table) > 1:
        raise ValueError("give low and high, or beta, or normal, but only one of these.")
    if not shapes:
        if len(missing := {"low", "high"} - set(table)) == 1:
            raise ValueError(f"the key '{min(missing)}' is missing.")
        low = number("low", table.get("low", 0), -MAX_MEAN, MAX_MEAN)
        high = number("high", table.get("high", 1), -MAX_MEAN, MAX_MEAN)
        if low > high:
            raise ValueError(f"low ({low}) must not be above high ({high}).")
        return {"count": count, "low": low, "high": high}
    pair = table[shapes[0]]
    if not isinstance(pair, list) or len(pair) != 2:
        raise ValueError(
            f"{shapes[0]} must be two numbers, as in beta = [1, 8] or normal = [0, 1]."
        )
    if shapes == ["beta"]:
        return {"count": count, "beta": [number("each number in beta", x, 1e-3, 1e6) for x in pair]}
    centre = number("the mean in normal", pair[0], -MAX_MEAN, MAX_MEAN)
    return {"count": count, "normal": [centre, number("the sd in normal", pair[1], 0, MAX_MEAN)]}


def quantiles(prior: dict[str, Any], uniform: Floats) -> Floats:
    means: Floats
    if "low" in prior:
        means = prior["low"] + (prior["high"] - prior["low"]) * uniform
        return np.asarray(means)
    from scipy.special import betaincinv, ndtri  # slow to load

    if "beta" in prior:
        means = betaincinv(prior["beta"][0], prior["beta"][1], uniform)
    else:
        means = prior["normal"][0] + prior["normal"][1] * ndtri(uniform)
    return means


@dataclass(frozen=True)
class ShapedArms(Arms):
    """Arms from a prior that is not uniform."""

    parameters: tuple[float, ...] = (1.0, 1.0)

    @classmethod
    def of(cls, prior: dict[str, Any]) -> "ShapedArms":
        shape = "beta" if "beta" in prior else "normal"
        first, second = prior[shape]
        ends = (0.0, 1.0) if shape == "beta" else (-np.inf, np.inf) if second else (first, first)
        return cls(prior["count"], ends[0], ends[1], prior=shape, parameters=(first, second))

    @property
    def average(self) -> float:
        first, second = self.parameters
        return first / (first + second) if self.prior == "beta" else first

    @property
    def best(self) -> float:
        """The best of k is at the quantile u^(1/k) for a uniform u. Nodes crowd at both ends."""
        angles = np.pi * (np.arange(_NODES) + 0.5) / _NODES
        levels = np.sin(angles / 2) ** (2 / self.count)
        means = quantiles({self.prior: self.parameters}, levels)
        return float(np.average(means, weights=np.sin(angles)))
