"""Stack the layers that a scenario's keys call for, and check that they make sense together."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, get_type_hints

import numpy as np

from tournament.catalog.discovery import Catalog, Offer
from tournament.catalog.documents import as_written, build
from tournament.contracts.arms import Arms
from tournament.contracts.errors import InputError
from tournament.contracts.game import Game
from tournament.contracts.world import Layer
from tournament.records.rules import most_waiting, public_rules
from tournament.records.scenario import MAX_WAITING, defines

_WORLD_CHANGES = ("set_up_world", "before_round", "draw_rewards", "after_pulls")


def keys_of(cls: Any) -> Mapping[str, Any]:
    """A game's or a layer's keys, with their types."""
    return _keys_of(cls)


@lru_cache(maxsize=256)
def _keys_of(cls: Any) -> Mapping[str, Any]:
    hints = get_type_hints(cls)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls) if field.init}


def layers_for(catalog: Catalog, keys: Iterable[str]) -> list[Offer[type[Layer]]]:
    """The layers that have these keys. Where several have one, it is the built-in layer's."""
    offers, used = list(catalog.layers.by_name.values()), []
    for key in keys:
        having = [offer for offer in offers if key in keys_of(offer.value)]
        if len(having) > 1 and not having[0].plugin.built_in:
            plugins = " and ".join(str(offer.plugin) for offer in having)
            raise InputError(f"the key '{key}' is offered by {plugins}. Keep one of them.")
        used += having[:1]
    return [offer for offer in offers if offer in used]


def build_stack(classes: Sequence[type[Layer]], keys: Mapping[str, Any]) -> tuple[Layer, ...]:
    return tuple(
        build(cls, {k: v for k, v in keys.items() if k in keys_of(cls)}) for cls in classes
    )


def given_keys(stack: Sequence[Layer]) -> dict[str, Any]:
    """What builds the same layers again."""
    values = {key: getattr(layer, key) for layer in stack for key in keys_of(type(layer))}
    return dict(as_written({key: value for key, value in values.items() if value is not None}))


def checked_arms(name: str, game: Game, stack: Sequence[Layer], horizon: int) -> Arms:
    """Raises ValueError if any layer, or the game, objects to the whole."""
    base, *others = stack
    arms = base.describe_arms()
    assert arms, "the layer that reads the key `arms` comes first"
    rules = public_rules(name, game, stack, arms.count, horizon)
    arms = replace(arms, reward_range=rules.reward_range)
    if any(defines(layer, method) for layer in others for method in _WORLD_CHANGES):
        arms = replace(arms, steady=False, divergences=None)
    for layer in (game, *stack):
        layer.check(arms, horizon)
    drawing = [layer for layer in (*stack, game) if defines(layer, "draw_rewards")]
    for layer in drawing[:-1]:
        if idle := [key for key in given_keys([layer]) if key != "arms"]:
            maker = f"the game {name}" if drawing[-1] is game else "another key"
            raise InputError(f"{maker} makes the rewards, so remove {idle[0]}.")
    if np.isfinite(rules.budget) and (rules.delay or rules.batch > 1):
        key = "delay" if rules.delay else "batch"
        raise InputError(
            f"in the game {name}, the budget shows each reward at once, so remove {key}."
        )
    if (waiting := most_waiting(rules)) > MAX_WAITING:
        raise InputError(
            f"up to {waiting:,} rewards of one episode would be held back at a time; the limit is "
            f"{MAX_WAITING:,}. Let them be seen sooner."
        )
    return arms
