"""What the settings say about marks: grading rules, and exceptions for single students."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from tournament.contracts.errors import InputError, unknown

MODEL_SOLUTION = "the model solution"
"""All that a student learns of the instructor's own files."""
_FILES = re.compile(r"[^:=]*(:[/\\][^:=]*)?(\.py|\.ipynb|\.zip|[/\\])(:.*)?")


@dataclass(frozen=True)
class GradingRule:
    """Points for a score that reaches a threshold or a baseline's, or points given by hand."""

    points: float
    scenario: str = "overall"
    """Or the name of a sweep, whose scenarios each count for an equal share."""
    at_least: float | None = None
    at_most: float | None = None
    baseline: str | None = None
    margin: float = 0.0
    name: str = ""
    part: str = ""
    zero_at: float | None = None
    """The score at which partial credit has fallen to nothing."""
    ratio: float | None = None
    """The threshold as a multiple of the baseline's score."""
    matches: str | None = None
    """Like `baseline`, but a score that is clearly better fails too."""
    from_: Path | None = None
    """A CSV file of points that were given by hand."""

    def __post_init__(self) -> None:
        tests = (self.at_least, self.at_most, self.baseline, self.matches, self.from_)
        if sum(test is not None for test in tests) != 1:
            raise ValueError("give exactly one of at_least, at_most, baseline, matches and from.")
        for key in ("points", "margin", "at_least", "at_most", "zero_at", "ratio"):
            if not math.isfinite(getattr(self, key) or 0):
                raise ValueError(f"{key} must be a finite number.")
        if self.points < 0 or self.margin < 0:
            raise ValueError("points and margin must not be negative.")
        if self.margin and self.reference is None:
            raise ValueError("margin goes with baseline or matches.")
        if self.ratio is not None and (self.baseline is None or self.margin or self.ratio <= 0):
            raise ValueError("ratio must be above 0, and goes with baseline in place of margin.")
        if self.zero_at is not None and (self.matches is not None or self.from_):
            raise ValueError("zero_at goes with at_least, at_most or baseline.")
        if self.from_ and (self.part or self.scenario != GradingRule.scenario):
            raise ValueError("points from a file have no part and no scenario.")
        if self.zero_at is not None and self.at_most is not None and self.zero_at <= self.at_most:
            raise ValueError("zero_at must be above at_most.")
        if self.zero_at is not None and self.at_least is not None and self.zero_at >= self.at_least:
            raise ValueError("zero_at must be below at_least.")

    @property
    def reference(self) -> str | None:
        """The policy whose score sets the standard."""
        return self.matches if self.baseline is None else self.baseline

    @property
    def model(self) -> str:
        """The reference, if that is a file or a folder of the instructor's: PATH[:Class]."""
        return self.reference if self.reference and _FILES.fullmatch(self.reference) else ""

    @property
    def reference_label(self) -> str:
        return MODEL_SOLUTION if self.model else self.reference or ""

    def part_among(self, names: list[str]) -> str:
        """Which part it marks. An assignment without parts has one, with no name."""
        if self.part and self.part not in names:
            raise InputError(unknown("part", self.part, filter(None, names)))
        if not self.part and len(names) > 1:
            raise InputError(f'say which part it marks, as in part = "{names[0]}".')
        return self.part or names[0]

    @property
    def title(self) -> str:
        if self.name or self.from_:
            return self.name or "Marked by hand"
        where = ", ".join(dict.fromkeys(filter(None, (self.part, self.scenario))))
        if self.ratio is not None:
            return f"{where}: {self.ratio:g} times the score of {self.reference_label}"
        if self.reference is not None:
            how = "as good as" if self.matches is None else "scores like"
            within = f", within {self.margin:g}" if self.margin else ""
            return f"{where}: {how} {self.reference_label}{within}"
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
    late_penalty: Annotated[float, Field(ge=0, le=1)] | None = None
    """In place of the class's. It applies whether or not the download says that they were late."""
    bonus: bool | None = None
    """Allows a mark above the maximum."""

    def __post_init__(self) -> None:
        if not 0 <= (self.points or 0) < math.inf:
            raise ValueError("points must be a number, and not negative.")


@dataclass(frozen=True)
class Marking:
    """The keys of a settings file that are about marks."""

    grading: list[GradingRule] = field(default_factory=list)
    late_penalty: Annotated[float, Field(ge=0, le=1)] = 0.0
    out_of: Annotated[float, Field(gt=0, le=10**6, allow_inf_nan=False)] | None = None
    groups: Path | None = None
    starter: Path | None = None
    students: dict[str, Adjustment] = field(default_factory=dict)
