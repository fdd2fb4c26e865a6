"""Check a scenario, and unfold its sweeps."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, get_origin, get_type_hints

from pydantic import Field

from tournament.adapters.tracebacks import failure_from
from tournament.catalog.discovery import Catalog, Plugin
from tournament.catalog.documents import about, as_written, build, read_toml, typed
from tournament.contracts.errors import InputError, unknown
from tournament.contracts.game import Arms
from tournament.contracts.scenario import Scenario
from tournament.provenance.digests import digest_as_loaded
from tournament.provenance.locations import package_paths
from tournament.records.limits import FileAccess
from tournament.records.scenario import ResolvedScenario, Sweep

MAX_ARMS = 10_000
MAX_SWEEP = 1000
Count = Annotated[int, Field(ge=1, le=10**7)]
Mean = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
ScenarioChoice = str | Path | Scenario | Mapping[str, Any]

_RESERVED = re.compile(r"overall|readme|index|plots|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)


@dataclass(frozen=True)
class _Keys:
    game: str
    arms: Any
    horizon: Count
    episodes: Count = 1000
    description: str = ""
    concentration: Annotated[float, Field(ge=1e-3, le=1e6, allow_inf_nan=False)] | None = None
    rank_by: str | None = None


@dataclass(frozen=True)
class _DrawnArms:
    count: Annotated[int, Field(ge=1, le=MAX_ARMS)]
    low: Mean
    high: Mean


_COMMON = tuple(field.name for field in dataclasses.fields(_Keys))


def choose_scenarios(
    catalog: Catalog, choices: Iterable[ScenarioChoice] | None, episodes: int | None
) -> list[ResolvedScenario]:
    """The named scenarios, or every installed one that works; the rest join catalog.problems."""
    scenarios: list[ResolvedScenario] = []
    for choice in catalog.scenarios.by_name if choices is None else choices:
        try:
            scenarios += [s for s in _resolve(catalog, choice) if s not in scenarios]
        except InputError as error:
            if choices is not None:
                raise
            plugin = catalog.scenarios.find(str(choice)).plugin
            catalog.problems.append(f"plugin {plugin.entry.name} ({plugin}): {error}")
    if not scenarios:
        raise InputError("there are no scenarios to play. Name one with --scenario.")
    seen = set()
    for scenario in scenarios:
        if scenario.name.casefold() in seen:
            raise InputError(f"two different scenarios are called '{scenario.name}'. Rename one.")
        seen.add(scenario.name.casefold())
    return (
        [replace(scenario, episodes=episodes) for scenario in scenarios] if episodes else scenarios
    )


def is_file_choice(choice: object) -> bool:
    return isinstance(choice, Path) or (
        isinstance(choice, str) and bool(re.search(r"[/\\]|\.toml$", choice, re.I))
    )


def _resolve(catalog: Catalog, choice: ScenarioChoice) -> list[ResolvedScenario]:
    name, plugin = None, None
    if isinstance(choice, str) and not is_file_choice(choice):
        if choice not in catalog.scenarios.by_name and Path(choice).is_file():
            return _resolve(catalog, Path(choice))
        offer = catalog.scenarios.find(choice)
        name, plugin, choice = choice, offer.plugin, offer.value
    if isinstance(choice, Scenario):
        name, keys, subject = name or choice.name, choice.keys, f"scenario '{choice.name}'"
    elif isinstance(choice, Mapping):
        keys = dict(choice)
        name = typed("a scenario's name", keys.pop("name", None), str)
        subject = f"scenario '{name}'"
    else:
        name, keys, subject = name or Path(choice).stem, read_toml(Path(choice)), str(choice)
    with about(subject):
        try:
            return _unfold(catalog, name, as_written(keys), plugin)
        except ValueError:
            raise
        except Exception as error:  # a game's own code runs in there
            raise InputError(f"its game {failure_from(error, 'on these keys').reason}") from None


def _unfold(
    catalog: Catalog, name: str, keys: dict[str, Any], plugin: Plugin | None
) -> list[ResolvedScenario]:
    _check_name(name)
    if "game" not in keys:
        near = [key for key in keys if "'game'?" in unknown("key", key, _COMMON)]
        raise InputError(unknown("key", near[0], _COMMON) if near else "the key 'game' is missing.")
    offer = catalog.games.find(typed("game", keys["game"], str), plugin)
    hints = get_type_hints(offer.value)
    own = tuple(field.name for field in dataclasses.fields(offer.value))  # type: ignore[arg-type]
    if stray := [key for key in keys if key not in (*_COMMON, *own)]:
        raise InputError(f"for the game {offer.name}: {unknown('key', stray[0], _COMMON + own)}")
    scalars = [key for key in own if (get_origin(hints[key]) or hints[key]) not in (list, tuple)]
    swept = {k: v for k, v in keys.items() if k in ("horizon", "concentration", *scalars)}
    code = {module: digest_as_loaded(module) for module in offer.plugin.modules(offer.value)}
    scenarios = []
    for values in combinations(swept):
        merged = keys | values
        common = build(_Keys, {k: v for k, v in merged.items() if k in _COMMON})
        game = build(offer.value, {k: v for k, v in merged.items() if k not in _COMMON})
        arms = _arms(common.arms, common.concentration)
        game.check(arms, common.horizon)
        metrics = [metric.name for metric in game.metrics]
        if common.rank_by not in (None, *metrics):
            raise InputError(f"rank_by: {unknown('metric', common.rank_by or '', metrics)}")
        full_name = "-".join([name, *(f"{key}-{value}" for key, value in values.items())])
        _check_name(full_name)
        scenarios.append(
            ResolvedScenario(
                name=full_name,
                game_name=offer.name,
                game=game,
                arms=arms,
                horizon=common.horizon,
                episodes=common.episodes,
                game_keys=as_written({key: getattr(game, key) for key in own}),
                description=common.description,
                rank_by=common.rank_by,
                sweep=Sweep(name, values) if values else None,
                code=code,
            )
        )
    return scenarios


def combinations(keys: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One table for each combination of the values of those keys that hold a list."""
    lists = {key: value for key, value in keys.items() if isinstance(value, list)}
    if empty := [key for key, values in lists.items() if not values]:
        raise InputError(f"{empty[0]} is an empty list. Give it at least one value.")
    if (size := math.prod(map(len, lists.values()))) > MAX_SWEEP:
        raise InputError(f"the sweep has {size:,} combinations; the limit is {MAX_SWEEP:,}.")
    return [dict(zip(lists, row, strict=True)) for row in itertools.product(*lists.values())]


def _arms(written: Any, concentration: float | None) -> Arms:
    if isinstance(written, dict):
        with about("arms"):
            drawn = build(_DrawnArms, written)
            if drawn.low > drawn.high:
                raise InputError(f"low ({drawn.low}) must not be above high ({drawn.high}).")
        return Arms(drawn.count, drawn.low, drawn.high, None, concentration)
    if not isinstance(written, list):
        raise InputError("arms must be a list of means, or { count = 10, low = 0.3, high = 0.7 }.")
    if not 1 <= len(written) <= MAX_ARMS:
        raise InputError(f"arms must hold 1 to {MAX_ARMS:,} means, not {len(written):,}.")
    means = sorted(typed("each mean in arms", written, list[Mean]))
    return Arms(len(means), means[0], means[-1], tuple(means), concentration)


def _check_name(name: str) -> None:
    """The name becomes a file name in --out, on any system."""
    if _RESERVED.fullmatch(name):
        raise InputError(f"the name '{name}' is reserved. Rename the scenario.")
    legal = name.isprintable() and not re.search(r'[/\\:*?"<>|]|^[. ]|[. ]$', name)
    if not legal or not 1 <= len(name.encode(errors="replace")) <= 120:
        raise InputError(
            'a name must be 1 to 120 bytes, without any of / \\ : * ? " < > | and without a dot '
            "or a space at either end. Rename the scenario."
        )


def file_access(catalog: Catalog, secrets: Iterable[Path]) -> FileAccess:
    """Hide these paths and all installed scenarios, and show the built-in policies."""
    hidden, in_packages = {path.resolve() for path in secrets}, set()
    for offer in catalog.scenarios.by_name.values():
        package = offer.plugin.top_module
        if isinstance(offer.value, Scenario):  # its means are in the plugin's code
            in_packages |= {(name, "") for name in offer.plugin.modules(Scenario)}
            continue
        path = offer.value.resolve()
        hidden.add(path)
        for root in package_paths(package):
            if path.is_relative_to(root):
                in_packages.add((package, path.relative_to(root).as_posix()))
    plugins = [offer.plugin for offer in catalog.policies.by_name.values()]
    shown = {plugin.top_module for plugin in plugins if plugin.built_in}
    return FileAccess(tuple(shown), tuple(sorted(map(str, hidden))), tuple(sorted(in_packages)))
