"""Which parameter of somebody's function takes which of our values."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from tournament.contracts.policy import Rules
from tournament.records.failure import Failure, MatchFailed

_COUNT = r"((n|num|nb|nbr|no|number|max|total)_?(of_?)?)"
ARMS = re.compile(
    rf"{_COUNT}?(k_?)?(arm|bandit|action|machine|slot|lever)s?_?(count|num|number|n)?|k|n", re.I
)
HORIZON = re.compile(
    rf"(time_?|the_?|{_COUNT})?hor(i[sz][oe]n)?(_?(len|length|size))?|t|h"
    rf"|{_COUNT}?(rounds|(time_?)?steps|trials)|(total|max)_?(time|pulls|t)",
    re.I,
)
BATCH = re.compile(r"batch_?(size|sz|len|length)?", re.I)
ARM = re.compile(r"((chosen|pulled|selected|last)_?)?(arm|action)_?(index|idx|id)?|a|i", re.I)
REWARD = re.compile(r"(\w+_)?(reward|payoff|outcome)|r", re.I)
"""What people call a parameter that takes each of these."""
_Parameter = inspect.Parameter
_LEAST_HORIZON = 50


def named_parameters(function: Callable[..., Any]) -> list[_Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def construct(entry: Callable[..., Any], rules: Rules, batched: bool = False) -> Any:
    """A size goes only where a name plainly asks for it. By position, it could become epsilon."""
    sizes = {ARMS: rules.n_arms, HORIZON: rules.horizon, BATCH: rules.batch}
    named, every = named_parameters(entry), inspect.signature(entry).parameters.values()
    if not named and every:  # it passes on whatever it gets, so call it as the course does
        usual = dict(zip(("num_arms", "horizon", "batch_size"), sizes.values(), strict=True))
        usual = dict(list(usual.items())[: 2 + batched])
        by_keyword = any(p.kind is p.VAR_KEYWORD for p in every)
        return entry(**usual) if by_keyword else entry(*usual.values())
    chosen = getattr(entry, "keywords", {})  # as in policy.py:horizon=100
    given: dict[str, Any] = {p.name: None for p in named if not p.name.strip("_")}
    for pattern, size in sizes.items():
        fitting = [p for p in named if p.name not in chosen and _takes(p, pattern, batched)]
        if fitting:
            given[max(fitting, key=lambda p: _plainness(p, pattern)).name] = size
    if unknown := [p.name for p in named if p.default is p.empty and p.name not in given]:
        reason = (
            f"needs a value for `{unknown[0]}` in its constructor. Give it a default, as in "
            f"{unknown[0]}=0.1, or a value, as in PATH:{unknown[0]}=0.1. If it is the number of "
            "arms or of rounds, call it num_arms or horizon."
        )
        raise MatchFailed(Failure("error", reason))
    return _call(entry, named, given)


def _takes(parameter: _Parameter, pattern: re.Pattern[str], batched: bool) -> bool:
    """A letter may also be a tuning parameter, as in T=2.0, which its default or its type shows."""
    fit, default = _fit(parameter.name, pattern), parameter.default
    open_ = default is parameter.empty or default is None
    if fit != 1:
        return bool(fit) and (open_ or batched or pattern is not BATCH)
    if open_:
        return parameter.annotation not in (float, "float")
    least = _LEAST_HORIZON if pattern is HORIZON else 2
    return parameter.name.lower() in "kt" and type(default) is int and default >= least


def _plainness(parameter: _Parameter, pattern: re.Pattern[str]) -> tuple[bool, ...]:
    name = parameter.name.lower()
    required = parameter.default is parameter.empty
    return _fit(name, pattern) > 1, "horizon" in name, required, name in "kt"


def teller(method: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    """`method` as one that takes an arm and its reward, in whichever order its names say."""
    named, kinds = named_parameters(method), inspect.signature(method).parameters.values()
    if not named and any(p.kind is p.VAR_KEYWORD for p in kinds):
        return lambda arm, reward: method(arm_index=arm, reward=reward)
    if len(named) < 2 and any(p.kind is p.VAR_POSITIONAL for p in kinds):
        return method
    required = [p.name for p in named if p.default is p.empty][:2]
    one, other = [*required, "", ""][:2]
    if _fit(one, REWARD) + _fit(other, ARM) > 1 and not _fit(one, ARM) + _fit(other, REWARD):
        one, other = other, one
    optional = [p.name for p in named if p.name not in required]
    one = one or next((name for name in optional if _fit(name, ARM) > 1), "")
    other = other or next((name for name in optional if _fit(name, REWARD) > 1), "")
    if [one, other] == [p.name for p in named[:2] if p.kind is not p.KEYWORD_ONLY]:
        return method
    return lambda *values: method(**{n: v for n, v in zip((one, other), values, strict=True) if n})


def _call(function: Callable[..., Any], named: list[_Parameter], given: dict[str, Any]) -> Any:
    by_place = [given.pop(p.name, p.default) for p in named if p.kind is p.POSITIONAL_ONLY]
    return function(*by_place, **given)


def _fit(name: str, pattern: re.Pattern[str]) -> int:
    """2 for a name that is spelt out, and 1 for a letter, which could mean anything."""
    bare = name.strip("_")
    return min(len(bare), 2) if pattern.fullmatch(bare) else 0
