"""What the settings say about marks: grading rules, and exceptions for single students."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field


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


@dataclass(frozen=True)
class Marking:
    """The keys of a settings file that only `grade` reads."""

    grading: list[GradingRule] = field(default_factory=list)
    late_penalty: Annotated[float, Field(ge=0, le=1)] = 0.0
    out_of: Annotated[float, Field(gt=0, le=10**6, allow_inf_nan=False)] | None = None
    groups: Path | None = None
    starter: Path | None = None
    students: dict[str, Adjustment] = field(default_factory=dict)
