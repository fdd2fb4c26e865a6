"""Find the installed plugins. One that is broken is reported, and costs the others nothing."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass
from functools import cache
from importlib import metadata
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any, Generic, TypeVar, get_type_hints

from tournament.contracts.errors import InputError, unknown
from tournament.contracts.game import DUEL_METRICS, Game
from tournament.contracts.hooks import GROUP, manager_for
from tournament.contracts.scenario import Scenario
from tournament.contracts.world import Layer
from tournament.entrants.interfaces import is_policy_class
from tournament.provenance.imports import neighbours
from tournament.provenance.locations import is_library, package_paths

DISTRIBUTION = "bandit-tournament"
HOOKS = ("tournament_policies", "tournament_games", "tournament_scenarios", "tournament_layers")
_COLUMNS = re.compile(
    r"(rank|score)(_low|_high)?|policy|status|episodes?|baseline|impossible|metric|better|scenario"
    r"|scores"
)
T = TypeVar("T")


@dataclass(frozen=True)
class Plugin:
    entry: metadata.EntryPoint
    distribution: metadata.Distribution
    package: str
    version: str

    def __str__(self) -> str:
        return f"{self.package} {self.version}"

    @property
    def built_in(self) -> bool:
        return self.package == DISTRIBUTION

    @property
    def top_module(self) -> str:
        return self.entry.module.partition(".")[0]

    def modules(self, cls: type) -> list[str]:
        """The top-level modules that one of its classes may depend on."""
        names = {self.top_module, cls.__module__.partition(".")[0]}
        if not self.built_in:
            files = [file for file in self.distribution.files or () if file.suffix == ".py"]
            names |= {file.parts[0].removesuffix(".py") for file in files}
            for path in package_paths(self.top_module):
                if not is_library(str(path)):  # an editable install lists none of its files
                    names |= {found.stem for found in neighbours(path, lambda _: True)}
        return sorted(n for n in names - {"tournament"} if n.isidentifier() and package_paths(n))

    def requirements(self) -> dict[str, str]:
        versions = {}
        for requirement in () if self.built_in else self.distribution.requires or ():
            name = re.split(r"[^\w.-]", requirement)[0]
            with suppress(metadata.PackageNotFoundError):
                if "extra" not in requirement.partition(";")[2]:
                    versions[name] = metadata.version(name)
        return versions


@dataclass(frozen=True)
class Offer(Generic[T]):
    name: str
    value: T
    plugin: Plugin


class Registry(Generic[T]):
    """Offers by name. Where a name is taken twice, each is called package.name."""

    def __init__(self, kind: str, offers: list[Offer[T]]) -> None:
        self._kind, self._offers = kind, offers
        uses = Counter(offer.name.casefold() for offer in offers)
        in_package = Counter((offer.plugin.package, offer.name.casefold()) for offer in offers)
        self.by_name: dict[str, Offer[T]] = {}
        for offer in offers:
            parts = [offer.name]
            if in_package[offer.plugin.package, offer.name.casefold()] > 1:
                parts.insert(0, offer.plugin.entry.name)
            if uses[offer.name.casefold()] > 1:
                parts.insert(0, offer.plugin.package)
            self.by_name[".".join(parts)] = offer

    def find(self, name: str, asking: Plugin | None = None) -> Offer[T]:
        """A bare name means the asker's own, or else the built-in one, whatever is installed."""
        if name in self.by_name:
            return self.by_name[name]
        same = [o for o in self._offers if name in (o.name, f"{o.plugin.package}.{o.name}")]
        own = [o for o in same if asking and o.plugin.package == asking.package]
        if len(chosen := own or [o for o in same if o.plugin.built_in] or same) == 1:
            return chosen[0]
        if same:
            names = " or ".join(key for key, offer in self.by_name.items() if offer in same)
            raise InputError(f"several plugins offer the {self._kind} '{name}'. Write {names}.")
        raise InputError(unknown(self._kind, name, self.by_name))

    def name_of(self, offer: Offer[T]) -> str:
        """The name by which anyone finds an offer."""
        full = next(name for name, other in self.by_name.items() if other is offer)
        return offer.name if offer.plugin.built_in else full


@dataclass(frozen=True)
class Catalog:
    policies: Registry[type]
    games: Registry[type[Game]]
    scenarios: Registry[Path | Scenario]
    layers: Registry[type[Layer]]
    problems: list[str] = field(default_factory=list)


def discover() -> Catalog:
    offers: dict[str, list[Offer[Any]]] = {hook: [] for hook in HOOKS}
    problems = []
    identify = cache(lambda dist: itemgetter("Name", "Version")(dist.metadata))  # slow to parse
    plugins = [
        Plugin(entry, entry.dist, *identify(entry.dist))
        for entry in metadata.entry_points(group=GROUP)
        if entry.dist
    ]
    for plugin in sorted(plugins, key=lambda p: (not p.built_in, p.package, p.entry.name)):
        for problem in _collect(plugin, offers):
            problems.append(f"plugin {plugin.entry.name} ({plugin}) {problem}")
    policies, games, scenarios, layers = (offers[hook] for hook in HOOKS)
    return Catalog(
        Registry("policy", policies),
        Registry("game", games),
        Registry("scenario", scenarios),
        Registry("layer", layers),
        problems,
    )


def _collect(plugin: Plugin, offers: dict[str, list[Offer[Any]]]) -> list[str]:
    """Add what a plugin offers, and return what is wrong with it."""
    try:
        loaded = plugin.entry.load()
        manager = manager_for(loaded)
    except (Exception, SystemExit) as error:
        return [f"could not be loaded: {type(error).__name__}: {error}"]
    marked = [caller.name for caller in manager.get_hookcallers(loaded) or ()]
    problems = [f"has an {unknown('hook', name, HOOKS)}" for name in marked if name not in HOOKS]
    for hook in HOOKS:
        if hook not in marked and callable(getattr(loaded, hook, None)):
            problems.append(f"defines {hook} without @tournament.hookimpl above it.")
        try:
            for answer in getattr(manager.hook, hook)():
                for name, value in _named(hook, answer):
                    if fault := _fault(hook, name, value):
                        problems.append(f"offers {name!r}, {fault}")
                    else:
                        offers[hook].append(Offer(name, value, plugin))
        except (Exception, SystemExit) as error:
            problems.append(f"failed in {hook}: {type(error).__name__}: {error}")
    if not marked and not problems:
        problems.append(f"has none of the hooks {', '.join(HOOKS)}.")
    return problems


def _named(hook: str, answer: Any) -> list[tuple[str, Any]]:
    if hook != "tournament_scenarios":
        if not isinstance(answer, Mapping):
            raise TypeError("return a dict from names to classes")
        return list(answer.items())
    if isinstance(answer, str | PathLike | Mapping | Scenario):
        raise TypeError("return a list of paths or Scenario objects")
    return [(s.name, s) if isinstance(s, Scenario) else (Path(s).stem, Path(s)) for s in answer]


def _fault(hook: str, name: object, value: Any) -> str | None:
    if not (isinstance(name, str) and name.strip() and name.isprintable() and ":" not in name):
        return "but a name must be printable text without a colon."
    if hook == "tournament_policies" and not is_policy_class(value):
        return "which is not a policy class."
    if hook == "tournament_layers":
        if not _is_dataclass_of(value, Layer):
            return "which is not a dataclass that derives from tournament.Layer."
        get_type_hints(value)  # every scenario reads them, so a bad one must raise here
    return game_fault(value) if hook == "tournament_games" else None


def _is_dataclass_of(value: Any, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base) and is_dataclass(value)


def game_fault(value: Any) -> str | None:
    """What keeps a class from being a game, as a clause that follows its name."""
    if not _is_dataclass_of(value, Game):
        return "which is not a dataclass that derives from tournament.Game."
    names = [metric.name for metric in getattr(value, "metrics", ())]
    if not names or not all(map(str.isidentifier, names)) or len(set(names)) < len(names):
        return "whose metrics must have different names, made of letters, digits and _."
    if taken := list(filter(_COLUMNS.fullmatch, names)):
        return f"whose metric '{min(taken)}' has the name of a standard column."
    if set(value.tie_breaks) - set(names):
        return "whose tie_breaks must be names of its metrics."
    methods = ("measure", "settle", "ended", "check_pulls")
    own = [name for name in methods if getattr(value, name) is not getattr(Game, name)]
    if value.seats == 2 and (own or value.metrics != DUEL_METRICS):
        return f"which has two seats, so it cannot define {(*own, 'metrics')[0]}."
    if value.seats != 2 and "measure" not in own:
        return "which does not define measure()."
    return None
