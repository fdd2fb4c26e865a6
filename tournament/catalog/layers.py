"""Stack the layers that a scenario's keys call for, and check that they make sense together."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import itemgetter
from typing import Any, get_type_hints

import numpy as np

from tournament.catalog.discovery import Catalog, Offer
from tournament.catalog.documents import as_written, build
from tournament.contracts.arms import Arms
from tournament.contracts.errors import InputError
from tournament.contracts.game import Game
from tournament.contracts.policy import Rules
from tournament.contracts.world import Layer
from tournament.records.rules import most_waiting, public_rules
from tournament.records.scenario import MAX_WAITING, defines

_MOVES = ("set_up_world", "before_round", "after_pulls")


def keys_of(cls: Any) -> Mapping[str, Any]:
    """A game's or a layer's keys, with their types."""
    return _keys_of(cls)


@lru_cache(maxsize=256)
def _keys_of(cls: Any) -> Mapping[str, Any]:
    hints = get_type_hints(cls)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls) if field.init}


def layers_for(catalog: Catalog, keys: Mapping[str, Any]) -> list[Offer[type[Layer]]]:
    """The layers that have these keys. Where several have one, it is the built-in layer's.

    The first is always the one that deals the arms' means.
    """
    offers = list(catalog.layers.by_name.values())
    used = [offer for offer in offers if "arms" in keys and offer.value.reads_arms(keys["arms"])]
    for key in ("arms", *keys):
        having = [offer for offer in offers if key in keys_of(offer.value)]
        if len(having) > 1 and not having[0].plugin.built_in:
            plugins = " and ".join(str(offer.plugin) for offer in having)
            raise InputError(f"the key '{key}' is offered by {plugins}. Keep one of them.")
        used += having[:1]
    return [offer for offer in offers if offer in used]


@dataclass(frozen=True)
class Stack:
    """The layers that come before a game."""

    layers: tuple[Layer, ...]
    arms: Arms
    keys: dict[str, Any]
    """What builds the same layers again."""


def build_stack(
    name: str, game: Game, classes: Sequence[type[Layer]], keys: Mapping[str, Any], horizon: int
) -> Stack:
    """Raises ValueError if any layer, or the game, objects to the whole."""

    def built(cls: type[Layer], keys: Mapping[str, Any]) -> Layer:
        return build(cls, {key: value for key, value in keys.items() if key in keys_of(cls)})

    others = [built(cls, keys) for cls in classes[1:]]
    supplier, supplied = _supplied_arms([*others, game], "arms" in keys)
    dealer = built(classes[0], {**keys, "arms": _as_key(supplied)} if supplied else keys)
    arms, layers = dealer.describe_arms(), (dealer, *others)
    assert arms, "the first layer deals the means"
    if supplied:
        arms = _with_particulars(arms, supplied)
    rules = public_rules(name, game, layers, arms.count, horizon)
    arms = replace(arms, reward_range=rules.reward_range)
    for layer in others:
        methods = _MOVES if layer is supplier else (*_MOVES, "draw_rewards")
        if any(defines(layer, method) for method in methods):
            arms = replace(arms, steady=False, divergences=None)
    for layer in (game, *layers):
        layer.check(arms, horizon)
    _check_rewards(name, game, layers, supplier)
    _check_waiting(rules)
    given = given_keys(layers)
    return Stack(layers, arms, {k: v for k, v in given.items() if k != "arms" or "arms" in keys})


def _supplied_arms(parts: Sequence[Layer], written: bool) -> tuple[Layer | None, Arms | None]:
    """The one of these that supplies the arms, if any does."""
    found = [(part, arms) for part in parts if (arms := part.describe_arms())]
    names = [type(part).__name__ for part, _ in found]
    if len(found) > 1:
        raise InputError(f"{' and '.join(names)} both supply the arms. Use only one of them.")
    if not (found or written):
        raise InputError("the key 'arms' is missing.")
    if found and written and (isinstance(found[0][0], Game) or not hasattr(found[0][0], "arms")):
        raise InputError(f"{names[0]} supplies the arms, so remove arms.")
    return found[0] if found else (None, None)


def _as_key(arms: Arms) -> Any:
    if arms.means is None:
        return as_written({"count": arms.count, "low": arms.low, "high": arms.high})
    if any(len(each) != arms.count for each in (arms.means, arms.names or arms.means)):
        raise InputError(f"describe_arms must give a mean, and any name, for {arms.count} arms.")
    return as_written(list(arms.means))


def _with_particulars(dealt: Arms, supplied: Arms) -> Arms:
    """The means are dealt from the lowest up, and the names follow them."""
    means = () if supplied.means is None else supplied.means
    pairs = sorted(zip(means, supplied.names or (), strict=False), key=itemgetter(0))
    arms = replace(dealt, steady=supplied.steady, features=supplied.features)
    if supplied.rewards != Arms.rewards:
        arms = replace(arms, rewards=supplied.rewards, divergences=supplied.divergences)
    return replace(arms, names=tuple(name for _, name in pairs) or None)


def given_keys(stack: Sequence[Layer]) -> dict[str, Any]:
    """What builds the same layers again."""
    values = {key: getattr(layer, key) for layer in stack for key in keys_of(type(layer))}
    return dict(as_written({key: value for key, value in values.items() if value is not None}))


def _check_rewards(name: str, game: Game, layers: Sequence[Layer], supplier: Layer | None) -> None:
    *overruled, last = (layer for layer in (*layers, game) if defines(layer, "draw_rewards"))
    maker = "these arms bring" if last is supplier else "another key makes"
    maker = f"the game {name} makes" if last is game else maker
    for layer in overruled:
        if idle := [key for key in given_keys([layer]) if key != "arms"]:
            raise InputError(f"{maker} the rewards, so remove {idle[0]}.")
        if layer is supplier:
            raise InputError(f"{maker} the rewards, so arms cannot bring theirs. List the means.")


def _check_waiting(rules: Rules) -> None:
    if np.isfinite(rules.budget) and (rules.delay or rules.batch > 1):
        key = "delay" if rules.delay else "batch"
        raise InputError(
            f"in the game {rules.game}, the budget shows each reward at once, so remove {key}."
        )
    if (waiting := most_waiting(rules)) > MAX_WAITING:
        raise InputError(
            f"up to {waiting:,} rewards of one episode would be held back at a time; the limit is "
            f"{MAX_WAITING:,}. Let them be seen sooner."
        )
