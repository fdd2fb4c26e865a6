"""What the settings say about marks: parts, grading rules, and exceptions for single students."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from tournament.records.scenario import Sweep


@dataclass(frozen=True)
class Part:
    """One of the things that each student hands in."""

    name: str
    entry: str = ""
    scenarios: list[str] | None = None
    """By name, or by the name of a sweep. None stands for all of the run's."""
    adapter: Path | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w .-]{0,39}", self.name):
            raise ValueError("name must be 1 to 40 letters, digits, spaces, dots or hyphens.")
        if self.scenarios == []:
            raise ValueError("scenarios is empty. Name one, or leave the key out for all.")

    def plays(self, scenario: str, sweep: Sweep | None) -> bool:
        names = {scenario, sweep.family if sweep else scenario}
        return self.scenarios is None or not names.isdisjoint(self.scenarios)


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
    part: str = ""
    zero_at: float | None = None
    """The score at which partial credit has fallen to nothing."""

    def __post_init__(self) -> None:
        tests = (self.at_least, self.at_most, self.baseline)
        if sum(test is not None for test in tests) != 1:
            raise ValueError("give exactly one of at_least, at_most and baseline.")
        for key in ("points", "margin", "at_least", "at_most", "zero_at"):
            if not math.isfinite(getattr(self, key) or 0):
                raise ValueError(f"{key} must be a finite number.")
        if self.points < 0 or self.margin < 0:
            raise ValueError("points and margin must not be negative.")
        if self.margin and self.baseline is None:
            raise ValueError("margin goes with baseline.")
        if self.zero_at is not None and self.at_most is not None and self.zero_at <= self.at_most:
            raise ValueError("zero_at must be above at_most.")
        if self.zero_at is not None and self.at_least is not None and self.zero_at >= self.at_least:
            raise ValueError("zero_at must be below at_least.")

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        where = f"{self.part}, {self.scenario}" if self.part else self.scenario
        if self.baseline is not None:
            within = f", within {self.margin:g}" if self.margin else ""
            return f"{where}: as good as {self.baseline}{within}"
        if self.at_most is None:
            return f"{where}: at least {self.at_least:g}"
        return f"{where}: at most {self.at_most:g}"


@dataclass(frozen=True)
class Adjustment:
    """The instructor's exception for one student or group."""

    late: bool | None = None
    """False grants an extension."""
    points: float | None = None
    """The final mark, whatever the rules and lateness say."""
    note: str = ""
    name: str = ""
    """The name in the gradebook, where the download has another."""

    def __post_init__(self) -> None:
        if not 0 <= (self.points or 0) < math.inf:
            raise ValueError("points must be a number, and not negative.")
