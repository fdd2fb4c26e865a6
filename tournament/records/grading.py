"""A grading rule, as `tournament.toml` states it."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class GradingRule:
    """Points for a score that reaches a threshold, or that is as good as a baseline's."""

    points: float
    scenario: str = "overall"
    at_least: float | None = None
    at_most: float | None = None
    baseline: str | None = None
    margin: float = 0.0
    name: str = ""

    def __post_init__(self) -> None:
        tests = (self.at_least, self.at_most, self.baseline)
        if sum(test is not None for test in tests) != 1:
            raise ValueError("give exactly one of at_least, at_most and baseline.")
        for key in ("points", "margin", "at_least", "at_most"):
            if not math.isfinite(getattr(self, key) or 0):
                raise ValueError(f"{key} must be a finite number.")
        if self.points < 0 or self.margin < 0:
            raise ValueError("points and margin must not be negative.")
        if self.margin and self.baseline is None:
            raise ValueError("margin goes with baseline.")

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        if self.baseline is not None:
            within = f", within {self.margin:g}" if self.margin else ""
            return f"{self.scenario}: as good as {self.baseline}{within}"
        bound = "at least" if self.at_most is None else "at most"
        return (
            f"{self.scenario}: {bound} {self.at_least if self.at_most is None else self.at_most:g}"
        )
