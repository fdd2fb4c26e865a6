"""Turn `NAME:key=value`, a table with sweeps, or a class into entrants."""

import inspect
import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from tournament.catalog.discovery import Catalog, Offer
from tournament.catalog.documents import about, as_written, typed
from tournament.catalog.scenarios import combinations
from tournament.contracts.errors import InputError, unknown
from tournament.contracts.policy import BatchPolicy, Policy
from tournament.entrants.interfaces import is_policy_class
from tournament.entrants.loading.in_memory import pickled_by_value
from tournament.provenance.digests import digest_as_loaded, digest_on_disk
from tournament.records.entrant import Entrant, InMemory, Installed
from tournament.records.parameters import parse_parameters, spell
from tournament.records.scenario import Sweep

PolicyChoice = str | Mapping[str, Any] | type | Policy | BatchPolicy
_PLAIN_TYPES = {"int": int, "float": float, "bool": bool, "str": str}


def choose_policies(catalog: Catalog, choices: Iterable[PolicyChoice] | None) -> list[Entrant]:
    """The named policies, or every installed one."""
    entrants: dict[object, Entrant] = {}
    for choice in catalog.policies.by_name if choices is None else choices:
        if isinstance(choice, str):
            name, _, written = choice.partition(":")
            offer = catalog.policies.find(name.strip())
            with about(f"policy '{choice}'"):
                entrants[choice] = _entrant(choice, offer, parse_parameters(written))
        elif isinstance(choice, Mapping):
            entrants |= {entrant.name: entrant for entrant in _swept(catalog, as_written(choice))}
        elif is_policy_class(choice) or isinstance(choice, Policy | BatchPolicy):
            source = InMemory(secrets.token_hex(16), pickled_by_value(choice))
            entrants[id(choice)] = Entrant(_name_of(choice), source)
        else:
            raise InputError(f"{choice!r} is neither a policy's name nor a policy.")
    return list(entrants.values())


def _name_of(policy: Any) -> str:
    if isinstance(policy, type):
        return policy.__name__
    own = fields(policy) if is_dataclass(policy) else ()
    return spell(type(policy).__name__, {f.name: getattr(policy, f.name) for f in own if f.init})


def _swept(catalog: Catalog, table: dict[str, Any]) -> list[Entrant]:
    name = typed("a policy's name", table.pop("name", None), str)
    offer = catalog.policies.find(name)
    with about(f"policy '{name}'"):
        return [_entrant(own, offer, keys, sweep) for own, keys, sweep in settings_of(name, table)]


def settings_of(
    name: str, table: Mapping[str, Any]
) -> Iterator[tuple[str, dict[str, Any], Sweep | None]]:
    """A name and parameters for each combination of those values that are lists."""
    for values in combinations(table):
        family = spell(name, {key: value for key, value in table.items() if key not in values})
        parameters = {**table, **values}
        yield spell(name, parameters), parameters, Sweep(family, values) if values else None


def _entrant(
    name: str, offer: Offer[type], parameters: dict[str, Any], sweep: Sweep | None = None
) -> Entrant:
    plugin = offer.plugin
    digest = digest_as_loaded if plugin.built_in else digest_on_disk
    source = Installed(
        plugin=plugin.entry.value,
        policy=offer.name,
        code={module: digest(module) for module in plugin.modules(offer.value)},
        built_in=plugin.built_in,
        parameters=_checked(offer.value, parameters) if parameters else {},
        requires=plugin.requirements(),
    )
    return Entrant(name, source, origin=str(plugin), sweep=sweep)


def parameters_of(cls: type) -> dict[str, inspect.Parameter]:
    return {
        name: parameter
        for name, parameter in inspect.signature(cls).parameters.items()
        if parameter.default is not parameter.empty
    }


def _checked(cls: type, given: dict[str, Any]) -> dict[str, Any]:
    known, checked = parameters_of(cls), {}
    for key, value in given.items():
        if key not in known:
            raise InputError(unknown("parameter", key, known))
        annotation, default = known[key].annotation, known[key].default
        spelled = annotation.__name__ if isinstance(annotation, type) else str(annotation)
        if kind := _PLAIN_TYPES.get(spelled.removesuffix(" | None")):
            value = None if value is default is None else typed(key, value, kind)
        elif type(default) in (int, float):
            typed(key, value, float)
        checked[key] = value
    if issubclass(cls, Policy | BatchPolicy):
        try:
            cls(**checked)
        except ValueError:
            raise
        except (Exception, SystemExit):  # not about the values, so it fails in its own match
            pass
    return checked
