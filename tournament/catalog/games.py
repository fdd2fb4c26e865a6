"""The game that a scenario names, or is given as a class."""

import difflib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tournament.catalog.discovery import Catalog, Offer, Plugin, game_fault
from tournament.catalog.documents import typed
from tournament.contracts.errors import InputError, unknown
from tournament.contracts.game import Game

PASSED = " (a class passed to run())"


@dataclass(frozen=True)
class ChosenGame:
    name: str
    cls: type[Game]
    choice: str
    """What the record of a run calls it."""
    formulas: tuple[str, ...]
    offer: Offer[type[Game]] | None
    """None for a class that is not installed, which has the next two instead."""
    live_modules: tuple[str, ...] = ()
    token: str = ""

    @property
    def built_in(self) -> bool:
        return bool(self.offer and self.offer.plugin.built_in)


def choose_game(
    catalog: Catalog, keys: Mapping[str, Any], written: object, asking: Plugin | None
) -> ChosenGame:
    """`written` is the value of the key `game` as it was given."""
    if isinstance(written, Game):
        raise InputError(
            f"game must be the class {type(written).__name__}, not an instance. Give its fields "
            "as keys of the scenario."
        )
    if isinstance(written, type):
        offer = next((o for o in catalog.games.by_name.values() if o.value is written), None)
        if offer is None:
            return _passed(written)
    else:
        offer = catalog.games.find(_name_in(keys), asking)
    return ChosenGame(
        offer.name, offer.value, catalog.games.name_of(offer), _formulas(offer.value), offer
    )


def _formulas(cls: type[Game]) -> tuple[str, ...]:
    """Noted here, because a pickled class forgets what it has only named again."""
    return tuple(name for name in ("scale", "ceiling", "lai_robbins") if name in vars(cls))


def _name_in(keys: Mapping[str, Any]) -> str:
    if "game" not in keys:
        near = difflib.get_close_matches("game", [key.lower() for key in keys], n=1, cutoff=0.7)
        written = next((key for key in keys if [key.lower()] == near), None)
        raise InputError(
            unknown("key", written, ["game"]) if written else "the key 'game' is missing."
        )
    name: str = typed("game", keys["game"], str)
    if name.endswith(PASSED):
        raise InputError(
            f"its game {name.removesuffix(PASSED)} was a class passed to run(), so its code was "
            "not stored. To replay or repeat such a run, install the game as a plugin."
        )
    return name


def _passed(cls: type[Any]) -> ChosenGame:
    if fault := game_fault(cls):
        raise InputError(f"the game is {cls.__name__}, {fault}")
    homes = {
        parent.__module__.partition(".")[0] for parent in cls.__mro__[: cls.__mro__.index(Game)]
    }
    name, live = cls.__name__, tuple(sorted(homes - {"tournament_scenarios"}))
    return ChosenGame(name, cls, name + PASSED, _formulas(cls), None, live, secrets.token_hex(16))
