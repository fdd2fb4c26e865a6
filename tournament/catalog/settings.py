"""The settings of a run: defaults, then `tournament.toml`, then flags or arguments."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date, time
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from pydantic import Field

from tournament.catalog.contest import Contest, deadline
from tournament.catalog.data.files import data_paths, located
from tournament.catalog.documents import T, about, build, read_toml, typed
from tournament.catalog.marking import Adjustment, GradingRule, Marking
from tournament.catalog.options import FLAGS, Options
from tournament.catalog.scenarios import is_file_choice
from tournament.contracts.errors import InputError, unknown
from tournament.downloads.hand_ins import HandIn
from tournament.downloads.students import Part
from tournament.provenance.import_path import Hidden
from tournament.records.limits import Limits
from tournament.records.parameters import parse_parameters, unswept

DEFAULT_CONFIG = Path("tournament.toml")
SEED_VARIABLE = "TOURNAMENT_SEED"
_WEB_ADDRESS = re.compile(r"(https?://[^\s/?#]\S*)?", re.IGNORECASE)
_RUN_NAME = re.compile(r"\w[^/\\:]{0,99}")
_Positive = Annotated[float, Field(gt=0, le=10**6, allow_inf_nan=False)]


@dataclass(frozen=True)
class _LimitKeys:
    load_seconds: _Positive = Limits.load_seconds
    decision_ms: _Positive = Limits.decision_ms
    reserve_seconds: _Positive = Limits.reserve_seconds
    memory_mb: Annotated[int, Field(ge=512, le=10**7)] = Limits.memory_mb  # less hangs scipy
    output_kb: Annotated[int, Field(ge=0, le=10_000)] = Limits.output_kb


@dataclass(frozen=True)
class Settings(Options):
    """The options, and the settings that have no flag."""

    title: str = ""
    url: str = ""
    """With `title`, for the top of the published pages. It leads to the rules."""
    paths: list[HandIn] = field(default_factory=list)
    limits: Limits = field(default_factory=Limits)
    parts: list[Part] = field(default_factory=list)
    marking: Marking = field(default_factory=Marking)
    """Its keys stand at the top of the file, like the others."""
    contest: Contest = field(default_factory=Contest)
    config: Path | None = None

    @property
    def run_name(self) -> str:
        """What a run with these settings is called."""
        return self.run or (self.config or DEFAULT_CONFIG).stem

    @property
    def run_to_read(self) -> str | None:
        """None, for the last run of any name, where neither a flag nor a file names one."""
        return self.run_name if self.run or self.config else None

    @property
    def scenario_files(self) -> list[Path]:
        return [Path(choice) for choice in self.scenarios or () if is_file_choice(choice)]

    @property
    def secrets(self) -> list[Path]:
        """What no submission may read or take along as a helper file."""
        by_hand = (self.beside(rule.from_) for rule in self.marking.grading if rule.from_)
        files = filter(None, (self.config, self.marking.groups, *by_hand))
        data = (path for choice in self.scenarios or () for path in data_paths(choice))
        return [self.store, *self.scenario_files, *data, *files, *self.model_paths]

    @property
    def off_limits(self) -> set[Path]:
        """What is no part of a hand-in that it lies in or beside."""
        others = [*self.secrets, *self.hand_ins, *self.adapters, self.out]
        return {path.resolve() for path in others if path}

    @property
    def model_paths(self) -> list[Path]:
        """The instructor's own solutions."""
        models = (rule.model for rule in self.marking.grading if rule.model)
        return list(dict.fromkeys(self.beside(HandIn.parse(model).path) for model in models))

    def beside(self, path: Path) -> Path:
        """Where a path leads that stands in a grading rule."""
        return (self.config or DEFAULT_CONFIG).parent / path

    @property
    def adapters(self) -> list[Path]:
        return list(filter(None, (self.adapter, *(part.adapter for part in self.parts))))

    @property
    def hand_ins(self) -> list[Path]:
        return [*self.submissions, *self.late, *(hand_in.path for hand_in in self.paths)]

    def safe_imports(self) -> Hidden:
        """A context in which nothing is imported from a folder that holds submissions."""
        homes = [path.resolve() for path in self.hand_ins]
        inside = [e for e in sys.path if any(map(Path(e).resolve().is_relative_to, homes))]
        return Hidden([*(str(home.parent) for home in homes), *inside])

    def seen_from_store(self, path: Path) -> str:
        """A path in the form that a run records, which stays true when the whole course moves."""
        path, store = path.resolve(), self.store.resolve()
        return Path(os.path.relpath(path, store) if path.drive == store.drive else path).as_posix()

    def require_private(self, folder: Path) -> None:
        """Refuse a folder for marks, means or the seed that would be published."""
        if self.out and folder.resolve().is_relative_to(self.out.resolve()):
            raise InputError(
                f"{folder} is private, so it cannot be inside {self.out}, which is for publishing."
            )


_SECTIONS = {"marking": Marking, "contest": Contest}
"""The fields of Settings that gather several keys, which a run itself does not need."""
_KINDS = {
    key: kind
    for cls in (Settings, *_SECTIONS.values())
    for key, kind in get_type_hints(cls, include_extras=True).items()
    if key not in ("config", *_SECTIONS)
}
KEYS = tuple(_KINDS)


def load_settings(config: str | Path | bool | None = None, **given: Any) -> Settings:
    """A value of None in `given` counts as not given.

    `config=False` reads no file, and `config=True` insists on tournament.toml.
    """
    settings = Settings()
    if config is True or (config is None and DEFAULT_CONFIG.exists()):
        config = DEFAULT_CONFIG
    if config is not None and config is not False:
        path = typed("config", config, Path)
        keys = read_toml(path)
        with about(path):
            settings = _merged(Settings(config=path), keys, path.parent)
    given = {key: value for key, value in given.items() if value is not None}
    if given.keys() & {"scenarios", "suite"}:  # either replaces all the scenarios of the file
        settings = replace(settings, scenarios=None, suite=[])
    settings = _merged(settings, given, Path())
    if settings.seed is None and SEED_VARIABLE in os.environ:
        return replace(settings, seed=secret_seed(os.environ[SEED_VARIABLE], SEED_VARIABLE))
    return settings


def terms_of_entry(config: Path) -> dict[str, str]:
    """A digest of each key that decides what plays for a student, and of the adapters' code."""
    keys = read_toml(config)
    own = _merged(Settings(), keys, config.parent)
    deciding = ("submissions", "late", "paths", "layout", "entry", "adapter", "parts", "limits")
    terms = {f"`{key}`": repr(keys[key]).encode() for key in deciding if key in keys}
    terms["an adapter"] = b"".join(path.read_bytes() for path in own.adapters if path.is_file())
    return {what: hashlib.sha256(text).hexdigest() for what, text in terms.items()}


def secret_seed(text: str, origin: object) -> int:
    """The message does not repeat the text, because it may end up in a public log."""
    if not re.fullmatch(r"[0-9]{1,1000}", text.strip()):
        fault = "is not a whole number" if text.strip() else "is empty"
        raise InputError(f"{origin} {fault}. It must hold the seed's digits, and nothing else.")
    return int(text)


def _merged(settings: Settings, keys: Mapping[str, Any], folder: Path) -> Settings:
    """Paths among `keys` are relative to `folder`."""
    if stray := [key for key in keys if key not in KEYS]:
        raise InputError(unknown("key", stray[0], KEYS))
    values = {key: _value(settings, key, keys[key], folder) for key in keys}
    for name, cls in _SECTIONS.items():
        own = {each.name: values.pop(each.name) for each in fields(cls) if each.name in values}
        values[name] = replace(getattr(settings, name), **own)
    return replace(settings, **values)


def _value(settings: Settings, key: str, value: Any, folder: Path) -> Any:
    match key:
        case "policies":
            return _listed(key, value)
        case "scenarios":
            return [
                folder / s if is_file_choice(s) else located(s, folder) for s in _listed(key, value)
            ]
        case "suite":
            return typed(key, _listed(key, value), list[str])
        case "paths":
            return [_hand_in(item, folder) for item in _listed(key, value)]
        case "limits":
            with about(key):
                return Limits(**vars(_built(_LimitKeys, vars(settings.limits) | _table(value))))
        case "grading":
            return _tables(GradingRule, "grading rule", _listed(key, value))
        case "parts":
            return _parts(_listed(key, value), folder)
        case "students":
            return _adjustments(value)
        case "closes":
            return deadline(value)
        case "owners":
            with about(key):
                _refuse_lost(owners := _table(value))
                return {
                    name: typed(name, _listed(name, owners[name]), list[str]) for name in owners
                }
        case "run" if not _RUN_NAME.fullmatch(typed(key, value, str)):
            raise InputError(
                "run must be a name that starts with a letter or a digit, without / \\ or :."
            )
        case "url" if not _WEB_ADDRESS.fullmatch(typed(key, value, str)):
            raise InputError(
                "url must begin with https:// or http:// and hold no space, "
                f'as in "https://example.org/cup", not {value!r}.'
            )
        case "out" if value is False:
            return None
    kind = _KINDS[key]
    if key in FLAGS:
        kind, flag = FLAGS[key]
        if flag.least is not None or flag.most is not None:
            kind = Annotated[kind, Field(ge=flag.least, le=flag.most)]
    if kind == list[Path]:
        return [folder / path for path in typed(key, _listed(key, value), kind)]
    value = typed(key, value, kind)
    return folder / value if isinstance(value, Path) else value


def _hand_in(item: Any, folder: Path) -> HandIn:
    with about("paths"):
        if isinstance(item, Mapping) and isinstance(text := item.get("parameters"), str):
            item = {**item, "parameters": unswept(parse_parameters(text))}
        found = HandIn.parse(item) if isinstance(item, str | Path) else build(HandIn, _table(item))
    return replace(found, path=folder / found.path)


def _parts(items: list[Any], folder: Path) -> list[Part]:
    parts: list[Part] = _tables(Part, "part", items)
    names = [part.name.casefold() for part in parts]
    if twice := [part.name for part in parts if names.count(part.name.casefold()) > 1]:
        raise InputError(f"parts: two are called '{twice[0]}'. Rename one.")
    return [replace(part, adapter=part.adapter and folder / part.adapter) for part in parts]


def _adjustments(value: Any) -> dict[str, Adjustment]:
    found = {}
    with about("students"):
        for who, table in _table(value).items():
            with about(who):
                found[str(who)] = _built(Adjustment, _table(table))
    return found


def _tables(cls: type, noun: str, items: list[Any]) -> list[Any]:
    built: list[Any] = []
    for number, item in enumerate(items, 1):
        with about(f"{noun} {number}"):
            built.append(_built(cls, _table(item)))
    return built


def _built(cls: type[T], keys: dict[str, Any]) -> T:
    _refuse_lost(key for key in keys if key not in get_type_hints(cls))
    return build(cls, keys)


def _refuse_lost(keys: Iterable[str]) -> None:
    """TOML puts a key that was added at the end of the file into the last table."""
    if lost := [key for key in keys if key in KEYS]:
        raise InputError(f"{lost[0]} belongs at the top of the file, above the first [table].")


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
