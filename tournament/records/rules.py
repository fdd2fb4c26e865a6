"""The rules that a game and its layers tell a policy. The engine sizes its tables by them."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from tournament.contracts.errors import InputError
from tournament.contracts.game import Game
from tournament.contracts.policy import Rules
from tournament.contracts.world import Layer

_MAX_COUNT = 10**9
_LEAST_COUNTS = {"coins": 1, "plays": 1, "batch": 1, "delay": 0, "features": 0}


def public_rules(
    name: str, game: Game, layers: Sequence[Layer], n_arms: int, horizon: int
) -> Rules:
    coins, budget = getattr(game, "coins", 1), getattr(game, "budget", math.inf)
    rules = Rules(name, n_arms, horizon, coins, budget, game.payoffs, seats=game.seats)
    for layer in (*layers, game):
        if not isinstance(rules := layer.tell_policy(rules), Rules):
            raise InputError(f"{type(layer).__name__}.tell_policy must return the rules.")
    if fault := _fault(rules, n_arms, horizon):
        raise InputError(f"in the rules of the game '{name}', {fault}. Correct the game.")
    return rules


def _fault(rules: Rules, n_arms: int, horizon: int) -> str | None:
    if (rules.n_arms, rules.horizon) != (n_arms, horizon):
        return f"n_arms and horizon must stay the scenario's, {n_arms} and {horizon}"
    for name, least in _LEAST_COUNTS.items():
        value = getattr(rules, name)
        if not (isinstance(value, Integral) and least <= int(value) <= _MAX_COUNT):
            return f"{name} must be a whole number from {least} to {_MAX_COUNT:,}, not {value!r}"
    if rules.plays > 1 and not rules.coins == rules.plays <= n_arms:
        return f"plays must equal coins and be at most the {n_arms} arms, not {rules.plays}"
    if rules.seats not in (1, 2):
        return f"seats must be 1 or 2, not {rules.seats!r}"
    if rules.seats == 2 and (rules.coins > 1 or rules.recommends or rules.budget != math.inf):
        return "two seats go with one coin a round, no budget and no recommendation"
    if not _is_number(rules.budget):
        return f"budget must be a number, not {rules.budget!r}"
    if not (_is_pair(rules.payoffs) and all(map(math.isfinite, rules.payoffs))):
        return f"payoffs must be two finite numbers, not {rules.payoffs!r}"
    if rules.payoffs[0] > rules.payoffs[1]:  # regret and every policy take a high mean for good
        return f"payoffs must have the lower first, not {rules.payoffs!r}, so count a loss as 0"
    if not (_is_pair(rules.reward_range) and rules.reward_range[0] <= rules.reward_range[1]):
        return f"reward_range must be two numbers, the lower first, not {rules.reward_range!r}"
    return None


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not math.isnan(value)


def _is_pair(values: object) -> bool:
    return isinstance(values, tuple | list) and len(values) == 2 and all(map(_is_number, values))


def most_waiting(rules: Rules) -> int:
    """The most rewards that one episode waits for at a time."""
    return min(rules.delay + rules.batch, rules.horizon) * min(rules.coins, rules.n_arms)
