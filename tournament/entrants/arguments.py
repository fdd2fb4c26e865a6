"""Which parameter of somebody's function takes which of our values."""

import inspect
import re
from collections.abc import Callable
from typing import Any, NoReturn

from tournament.contracts.policy import Rules
from tournament.records.failure import Failure, MatchFailed

_COUNT = r"((n|num|nb|nbr|no|number|max|total)_?(of_?)?)"
ARMS = re.compile(
    rf"{_COUNT}?(k_?)?(arm|bandit|action|machine|slot|lever|option|choice)s?"
    rf"_?(count|cnt|num|number|size|total|n|k)?|{_COUNT}[ak]|k|n",
    re.I,
)
_SURE_HORIZON = re.compile(
    rf"((time|the|game|run|episode|known|t)_?|{_COUNT})?hor(i?[sz]\w{{0,3}})?(_?(len|length|size|t))?"
    rf"|{_COUNT}(rounds|(time_?)?steps|trials)|(total|max)_?(time|t)|t_?(max|total)",
    re.I,
)
HORIZON = re.compile(
    rf"{_SURE_HORIZON.pattern}|t|h|time(_?limit)?|duration|(total|max)_?pulls"
    rf"|{_COUNT}?(rounds|(time_?)?steps|trials|turns|iter(s|ations)?)",
    re.I,
)
BATCH = re.compile(r"batch_?(size|sz|len|length)?|bs|b", re.I)
ARM = re.compile(r"((chosen|pulled|selected|last)_?)?(arm|action)_?(index|idx|id)?|a|i", re.I)
REWARD = re.compile(r"(\w+_)?(reward|payoff|outcome)|r", re.I)
"""What people call a parameter that takes each of these."""
_Parameter = inspect.Parameter
_LEAST_HORIZON = 50
_USUAL_NAMES = "num_arms", "horizon", "batch_size"


def named_parameters(function: Callable[..., Any]) -> list[_Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def construct(
    entry: Callable[..., Any], rules: Rules, batched: bool = False, course: bool = True
) -> Any:
    """A size goes only where a name plainly asks for it. By position, it could become epsilon."""
    sizes = {ARMS: rules.n_arms, HORIZON: rules.horizon, BATCH: rules.batch}
    named, chosen = named_parameters(entry), getattr(entry, "keywords", {})  # as in a.py:horizon=9
    takers: dict[re.Pattern[str], str] = {}
    for pattern in sizes:
        first = pattern is ARMS and named[:1]
        free = (p for p in named if p.name not in chosen)
        if fitting := [p for p in free if _takes(p, pattern, batched, [p] == first)]:
            takers[pattern] = max(fitting, key=lambda p: _plainness(p, pattern)).name
    given: dict[str, Any] = {p.name: None for p in named if not p.name.strip("_")}
    given |= {name: sizes[pattern] for pattern, name in takers.items()}
    if unknown := [p.name for p in named if p.default is p.empty and p.name not in given]:
        _refuse(
            f"needs a value for `{unknown[0]}` in its constructor. Give it a default, as in "
            f"{unknown[0]}=0.1, or a value, as in PATH:{unknown[0]}=0.1. If it is the number of "
            "arms or of rounds, call it num_arms or horizon."
        )

    # *args and **kwargs pass on what they get, so they get the rest of the course's own call.
    kinds = {p.kind for p in inspect.signature(entry).parameters.values()}
    usual = dict(zip(list(sizes)[: 2 + batched], _USUAL_NAMES, strict=False))
    placed = [p.name for p in named if p.kind is not p.KEYWORD_ONLY]
    in_order = placed == [takers.get(pattern) for pattern in usual][: len(placed)]
    by_keyword = _Parameter.VAR_KEYWORD in kinds and ARMS not in takers
    is_whole = not (by_keyword and not named) and len(placed) == len(takers)
    if _Parameter.VAR_POSITIONAL in kinds and in_order and is_whole and (course or not placed):
        return entry(*(sizes[pattern] for pattern in usual))
    if by_keyword:
        given |= {n: sizes[p] for p, n in usual.items() if p not in takers and n not in chosen}
    elif ARMS not in takers and placed and type(named[0].default) is int:
        name, default = named[0].name, named[0].default
        if default not in (0, 1, rules.n_arms):  # it would play some other number of arms
            _refuse(
                "has no parameter in its constructor that is plainly the number of arms. If "
                f"`{name}` is, call it num_arms. If not, add num_arms before it."
            )
    return _call(entry, named, given)


def _refuse(reason: str) -> NoReturn:
    raise MatchFailed(Failure("error", reason))


def _takes(parameter: _Parameter, pattern: re.Pattern[str], batched: bool, leads: bool) -> bool:
    """A letter may also be a tuning parameter, as in T=2.0, which its default or its type shows."""
    fit, default = _fit(parameter.name, pattern), parameter.default
    open_ = default is parameter.empty or default is None
    if not fit or (pattern is BATCH and not batched and (not open_ or len(parameter.name) < 3)):
        return False
    if fit > 1:  # but rounds=5 may be those of exploring
        return open_ or pattern is not HORIZON or bool(_fit(parameter.name, _SURE_HORIZON))
    if open_:
        return parameter.annotation not in (float, "float")
    least = _LEAST_HORIZON if pattern is HORIZON else 2
    return (leads or parameter.name.lower() in "kt") and type(default) is int and default >= least


def _plainness(parameter: _Parameter, pattern: re.Pattern[str]) -> tuple[bool, ...]:
    name = parameter.name.lower()
    required = parameter.default is parameter.empty
    return "horizon" in name, required, _fit(name, pattern) > 1, name in "kt"


def takes_batches(entry: Callable[..., Any], tell: Callable[..., Any]) -> bool:
    """Whether a method has one parameter, and a name there or in the constructor says so."""
    told = [p.name for p in named_parameters(tell)[1:]]
    if len(told) != 1:
        return False
    sizes = [p for p in named_parameters(entry) if _fit(p.name, BATCH) > 1]
    has_size = any(p.default is p.empty or not _fit(told[0], REWARD) for p in sizes)
    return has_size or bool(re.search("rewards|batch|dict", told[0], re.I))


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
