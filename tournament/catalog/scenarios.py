"""Check a scenario, and unfold its sweeps."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_origin

from pydantic import Field

from tournament.catalog.data.files import data_paths, keys_in, loaded
from tournament.catalog.discovery import Catalog, Offer, Plugin
from tournament.catalog.documents import about, as_written, build, typed
from tournament.catalog.games import ChosenGame, choose_game
from tournament.catalog.layers import build_stack, given_keys, keys_of, layers_for
from tournament.catalog.opponents import Opponents, checked, name_of
from tournament.contracts.errors import InputError, unknown
from tournament.contracts.game import Game
from tournament.contracts.scenario import Scenario
from tournament.contracts.table import file_in
from tournament.contracts.world import Layer
from tournament.engine.own_luck import watch_on
from tournament.entrants.tracebacks import failure_from
from tournament.provenance.digests import digest_as_loaded
from tournament.provenance.locations import package_paths
from tournament.provenance.named_files import named_files
from tournament.records.limits import FileAccess
from tournament.records.scenario import ResolvedScenario, Sweep

MAX_DECISIONS = 10**12
MAX_SWEEP = 1000
Count = Annotated[int, Field(ge=1, le=10**7)]
ScenarioChoice = str | Path | Scenario | Mapping[str, Any]

_RESERVED = re.compile(r"overall|readme|index|plots|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)


@dataclass(frozen=True)
class _Keys:
    game: str
    horizon: Count
    episodes: Count = 1000
    description: str = ""
    rank_by: str | None = None
    suite: str | None = None
    private: bool = False
    opponents: Opponents = None


_COMMON = tuple(field.name for field in dataclasses.fields(_Keys))


def choose_scenarios(
    catalog: Catalog,
    choices: Iterable[ScenarioChoice] | None,
    episodes: int | None,
    suites: Sequence[str] = (),
) -> list[ResolvedScenario]:
    """The named scenarios and suites or, with neither, the installed scenarios in no suite."""
    found = [scenario for choice in choices or () for scenario in _resolve(catalog, choice)]
    if suites or choices is None:
        installed = installed_scenarios(catalog)
        known = {scenario.suite for scenario in installed if scenario.suite}
        if stray := [suite for suite in suites if suite not in known]:
            raise InputError(unknown("suite", stray[0], known))
        found += [s for suite in suites or [""] for s in installed if s.suite == suite]
    if not found:
        raise InputError("there are no scenarios to play. Name one with --scenario.")
    by_name: dict[str, ResolvedScenario] = {}
    for scenario in found:
        if by_name.setdefault(scenario.name.casefold(), scenario) != scenario:
            raise InputError(f"two different scenarios are called '{scenario.name}'. Rename one.")
    return [replace(s, episodes=episodes) if episodes else s for s in by_name.values()]


def installed_scenarios(catalog: Catalog) -> list[ResolvedScenario]:
    """Every one that works, in a suite or not. The rest join catalog.problems."""
    scenarios = []
    for name, offer in catalog.scenarios.by_name.items():
        try:
            scenarios += _resolve(catalog, name)
        except InputError as error:
            catalog.problems.append(f"plugin {offer.plugin.entry.name} ({offer.plugin}): {error}")
    return scenarios


def scenario_of(catalog: Catalog, game: type[Game], keys: Mapping[str, Any]) -> ResolvedScenario:
    """A scenario of a game that need not be installed. Of a sweep, the first."""
    return _resolve(catalog, {"name": "test", **keys, "game": game})[0]


def require_playable_size(scenarios: Iterable[ResolvedScenario], n_entrants: int) -> None:
    sizes = {s.name: s.episodes * s.horizon * s.games_for_each(n_entrants) for s in scenarios}
    if (total := n_entrants * sum(sizes.values())) > MAX_DECISIONS:
        largest = max(sizes, key=sizes.__getitem__)
        raise InputError(
            f"the run has {total:,} decisions (entrants x episodes x horizon, in all scenarios); "
            f"the limit is {MAX_DECISIONS:,}. The largest scenario is {largest}, with "
            f"{sizes[largest]:,} for each entrant. Lower its horizon, or pass fewer --episodes."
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
        name, keys, subject = name or Path(choice).stem, keys_in(Path(choice)), str(choice)
    with about(subject):
        try:
            return _unfold(catalog, name, loaded(keys), plugin, keys.get("game"))
        except ValueError:
            raise
        except Exception as error:  # a game's own code runs in there
            raise InputError(
                f"its game {failure_from(error, 'on these keys', Game).reason}"
            ) from None


def _unfold(
    catalog: Catalog, name: str, keys: dict[str, Any], plugin: Plugin | None, written_game: object
) -> list[ResolvedScenario]:
    _check_name(name)
    chosen = choose_game(catalog, keys, written_game, plugin)
    layers, own = _layers(catalog, chosen, keys), _own_keys(chosen.cls)
    classes = [*(layer.value for layer in layers), chosen.cls]
    hints = {key: hint for cls in classes for key, hint in keys_of(cls).items()}
    sweepable = {"horizon", *(key for key, hint in hints.items() if not _takes_lists(hint))}
    swept = {key: value for key, value in keys.items() if key in sweepable - {"arms"}}
    offers: list[Offer[Any]] = [*filter(None, [chosen.offer]), *layers[::-1]]
    modules = {
        m: offer.plugin.built_in for offer in offers for m in offer.plugin.modules(offer.value)
    }
    code = {module: digest_as_loaded(module) for module in sorted(modules)}
    outside = (*(module for module in code if not modules[module]), *chosen.live_modules)
    built_in = [*(layer.plugin.built_in for layer in layers), chosen.built_in]
    scenarios = []
    for values in combinations(swept):
        merged = keys | values
        common = build(_Keys, {k: v for k, v in merged.items() if k in _COMMON})
        with watch_on(chosen.name, outside, classes):
            game = build(chosen.cls, {k: v for k, v in merged.items() if k in own})
            rest = {k: v for k, v in merged.items() if k not in own}
            stack = build_stack(chosen.name, game, classes[:-1], rest, common.horizon)
        metrics = [metric.name for metric in game.metrics]
        if common.rank_by not in (None, *metrics):
            raise InputError(f"rank_by: {unknown('metric', common.rank_by or '', metrics)}")
        full_name = "-".join([name, *(f"{key}-{value}" for key, value in values.items())])
        _check_name(full_name)
        game_keys = as_written({key: getattr(game, key) for key in own})
        if chosen.built_in:  # so that a key which a later release adds moves no result
            game_keys = given_keys([game])
        built = zip((*stack.layers, game), built_in, strict=True)
        outside_keys = [given_keys([part]) for part, ours in built if not ours]
        scenarios.append(
            scenario := ResolvedScenario(
                name=full_name,
                game_name=chosen.name,
                game=game,
                arms=stack.arms,
                horizon=common.horizon,
                episodes=common.episodes,
                layers=stack.layers,
                game_keys=game_keys,
                layer_keys=stack.keys,
                description=common.description,
                rank_by=common.rank_by,
                sweep=Sweep(name, values) if values else None,
                suite=common.suite or "",
                private=common.private,
                code=code,
                outside_code=outside,
                game_choice=chosen.choice,
                named_files=named_files(outside_keys),
                table=file_in(keys),
                formulas=chosen.formulas,
                token=chosen.token,
            )
        )
        if opponents := checked(common.opponents, scenario.rules, common.rank_by):
            scenarios[-1] = replace(scenario, opponents={name_of(o): o for o in opponents})
    return scenarios


def _layers(
    catalog: Catalog, game: ChosenGame, keys: Mapping[str, Any]
) -> list[Offer[type[Layer]]]:
    """With the game, they must know every key."""
    own = _own_keys(game.cls)
    layers = layers_for(catalog, {k: v for k, v in keys.items() if k not in (*_COMMON, *own)})
    offered = [key for layer in catalog.layers.by_name.values() for key in keys_of(layer.value)]
    known = list(dict.fromkeys([*_COMMON, *own, *offered]))
    if stray := [key for key in keys if key not in known]:
        games = catalog.games.by_name.items()
        if homes := [name for name, other in games if stray[0] in _own_keys(other.value)]:
            raise InputError(
                f"{stray[0]} goes with the game {' or '.join(homes)}, and this game is "
                f"{game.name}. Change the game, or remove {stray[0]}."
            )
        raise InputError(f"for the game {game.name}: {unknown('key', stray[0], known)}")
    return layers


def _own_keys(game: type[Game]) -> list[str]:
    """These go to the game, even if a layer has a key of the same name."""
    return [key for key in keys_of(game) if key != "arms"]


def _takes_lists(hint: Any) -> bool:
    return (get_origin(hint) or hint) in (list, tuple)


def combinations(keys: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One table for each combination of the values of those keys that hold a list."""
    lists = {key: value for key, value in keys.items() if isinstance(value, list)}
    if empty := [key for key, values in lists.items() if not values]:
        raise InputError(f"{empty[0]} is an empty list. Give it at least one value.")
    if (size := math.prod(map(len, lists.values()))) > MAX_SWEEP:
        raise InputError(f"the sweep has {size:,} combinations; the limit is {MAX_SWEEP:,}.")
    return [dict(zip(lists, row, strict=True)) for row in itertools.product(*lists.values())]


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


def file_access(
    catalog: Catalog, secrets: Iterable[Path], scenarios: Iterable[ResolvedScenario] = ()
) -> FileAccess:
    """Hide these paths, the files that games read and all installed scenarios, and show the
    built-in policies."""
    named = (Path(name).expanduser() for scenario in scenarios for name in scenario.named_files)
    hidden, in_packages = {path.resolve() for path in (*secrets, *named)}, set()
    roots_of = cache(package_paths)
    for offer in catalog.scenarios.by_name.values():
        package = offer.plugin.top_module
        paths = data_paths(offer.value)
        if isinstance(offer.value, Scenario):  # its means are in the plugin's code
            in_packages |= {(name, "") for name in offer.plugin.modules(Scenario)}
        else:
            paths.append(offer.value)
        for path in map(Path.resolve, paths):
            hidden.add(path)
            for root in roots_of(package):
                if path.is_relative_to(root):
                    in_packages.add((package, path.relative_to(root).as_posix()))
    plugins = [offer.plugin for offer in catalog.policies.by_name.values()]
    shown = {plugin.top_module for plugin in plugins if plugin.built_in}
    return FileAccess(tuple(shown), tuple(sorted(map(str, hidden))), tuple(sorted(in_packages)))
