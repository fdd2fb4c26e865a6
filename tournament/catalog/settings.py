"""The settings of a run: defaults, then `tournament.toml`, then flags or arguments."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date, time
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from tournament.catalog.documents import about, build, read_toml, typed
from tournament.catalog.scenarios import Count, is_file_choice
from tournament.contracts.errors import InputError
from tournament.provenance.import_path import Hidden
from tournament.records.grading import GradingRule
from tournament.records.limits import Limits
from tournament.submissions.hand_ins import HandIn

DEFAULT_CONFIG = Path("tournament.toml")
_Positive = Annotated[float, Field(gt=0, le=10**6, allow_inf_nan=False)]
_LISTS = ("paths", "submissions", "policies", "scenarios")


@dataclass(frozen=True)
class _LimitKeys:
    load_seconds: _Positive = Limits.load_seconds
    decision_ms: _Positive = Limits.decision_ms
    memory_mb: Annotated[int, Field(ge=512, le=10**7)] = Limits.memory_mb  # less hangs scipy
    output_kb: Annotated[int, Field(ge=0, le=10_000)] = Limits.output_kb


@dataclass(frozen=True)
class _Keys:
    """The keys that hold one plain value."""

    entry: str = ""
    episodes: Count | None = None
    seed: Annotated[int, Field(ge=0)] | None = None
    jobs: Annotated[int, Field(ge=1, le=1024)] | None = None
    scheduler: str | None = None
    trust: bool = False
    strict: bool = False
    pseudonyms: bool = False
    store: Path = Path(".tournament")
    out: Path | None = Path("leaderboards")


@dataclass(frozen=True)
class Settings(_Keys):
    paths: list[HandIn] = field(default_factory=list)
    submissions: list[Path] = field(default_factory=list)
    policies: list[Any] | None = None
    scenarios: list[Any] | None = None
    limits: Limits = field(default_factory=Limits)
    grading: list[GradingRule] = field(default_factory=list)
    config: Path | None = None

    @property
    def secrets(self) -> list[Path]:
        """What no submission may read or take along as a helper file."""
        files = [Path(choice) for choice in self.scenarios or () if is_file_choice(choice)]
        return [self.store, *files, *([self.config] if self.config else [])]

    @property
    def hand_ins(self) -> list[Path]:
        return [*self.submissions, *(hand_in.path for hand_in in self.paths)]

    def safe_imports(self) -> Hidden:
        """A context in which nothing is imported from a folder that holds submissions."""
        homes = [path.resolve() for path in self.hand_ins]
        inside = [e for e in sys.path if any(map(Path(e).resolve().is_relative_to, homes))]
        return Hidden([*(str(home.parent) for home in homes), *inside])

    def require_private(self, folder: Path) -> None:
        """Refuse a folder for marks, means or the seed that would be published."""
        if self.out and folder.resolve().is_relative_to(self.out.resolve()):
            raise InputError(
                f"{folder} is private, so it cannot be inside {self.out}, which is for publishing."
            )


def load_settings(config: str | Path | bool | None = None, **given: Any) -> Settings:
    """A value of None in `given` counts as not given. `config=False` reads no file."""
    settings = Settings()
    if config is None and DEFAULT_CONFIG.exists():
        config = DEFAULT_CONFIG
    if isinstance(config, str | Path):
        path = Path(config)
        keys = read_toml(path)
        with about(path):
            settings = _anchored(_merged(Settings(config=path), keys), path.parent, keys)
    return _merged(settings, {key: value for key, value in given.items() if value is not None})


def _merged(settings: Settings, keys: Mapping[str, Any]) -> Settings:
    keys = dict(keys)
    changes: dict[str, Any] = {key: _listed(key, keys.pop(key)) for key in _LISTS if key in keys}
    if "submissions" in changes:
        changes["submissions"] = typed("submissions", changes["submissions"], list[Path])
    if "paths" in changes:
        with about("paths"):
            changes["paths"] = [
                HandIn.parse(item) if isinstance(item, str | Path) else build(HandIn, _table(item))
                for item in changes["paths"]
            ]
    if keys.get("out") is False:
        keys["out"] = None
    if "limits" in keys:
        with about("limits"):
            written = _table(keys.pop("limits"))
            changes["limits"] = Limits(**vars(build(_LimitKeys, vars(settings.limits) | written)))
    if "grading" in keys:
        changes["grading"] = []
        for number, rule in enumerate(_listed("grading", keys.pop("grading")), 1):
            with about(f"grading rule {number}"):
                changes["grading"].append(build(GradingRule, _table(rule)))
    known = tuple(f.name for f in fields(Settings) if f.name != "config")
    plain = build(_Keys, keys, also_known=known)
    return replace(settings, **changes, **{key: getattr(plain, key) for key in keys})


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"expected a table of keys, not {value!r}.")
    return dict(value)


def _listed(key: str, value: Any) -> list[Any]:
    items = list(value) if isinstance(value, list | tuple) else [value]
    for item in items:
        if isinstance(item, int | float | list | date | time):
            raise InputError(f"{key} must hold text in quotes or tables, not {item}.")
    return items


def _anchored(settings: Settings, folder: Path, written: Mapping[str, Any]) -> Settings:
    """A path in a file is relative to that file."""
    scenarios = settings.scenarios and [
        folder / choice if is_file_choice(choice) else choice for choice in settings.scenarios
    ]
    return replace(
        settings,
        paths=[replace(hand_in, path=folder / hand_in.path) for hand_in in settings.paths],
        submissions=[folder / path for path in settings.submissions],
        scenarios=scenarios,
        store=folder / settings.store if "store" in written else settings.store,
        out=folder / settings.out if "out" in written and settings.out else settings.out,
    )
