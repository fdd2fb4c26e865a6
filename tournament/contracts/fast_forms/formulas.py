"""Write an index for one arm of one episode, and have it compiled for a whole block."""

import inspect
from collections.abc import Callable
from functools import cache, cached_property, lru_cache, update_wrapper
from types import MemberDescriptorType
from typing import Any, ClassVar, cast

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.fast_forms.kernel_policy import KernelPlan, KernelPolicy
from tournament.contracts.kernels import Kernel, compiled, compiled_around
from tournament.contracts.policy import BatchView

# Episodes are innermost, as in memory, so that the processor does several at a time.
_BY_POSITION = """
def outer(scores, {arguments}):
    for arm in range(scores.shape[1]):
        for row in range(scores.shape[0]):
            scores[row, arm] = inner({entries})
"""
_SUBSCRIPTS = "", "[row]", "[row, arm]"
_BY_NAME = """
def outer(t, block):
    at_0, slope, horizon = block.numbers[0], block.numbers[1], int(block.numbers[2])
    {fields}
    (n_arms, n_rows), scores = block.scores.shape, block.scores.flat
    means, totals, pulls = block.means.flat, block.totals.flat, block.pulls.flat
    # One long loop, unless it must tell the episodes apart, serves even a few of them well.
    n_loops, length = (n_arms, n_rows) if {by_row} else (1, n_arms * n_rows)
    for loop in range(n_loops):
        for row in range(length):
            cell = loop * length + row
            scores[cell] = inner({entries})
"""
_NAMED = {
    "mean": "means[cell]",
    "payoff": "slope * means[cell] + at_0",
    "total": "totals[cell]",
    "pulls": "pulls[cell]",
    "t": "t",
    "budget": "block.budget[row]",
    "horizon": "horizon",
    "n_arms": "n_arms",
}
_NAME_TAKEN = "in score(), '{}' comes from the game, so give the policy's own field another name"
_MOST_WHOLE = 2**53
"""Fields reach a kernel as floats, which hold no larger whole number exactly."""
_FLOAT = float, "float"
_KINDS = {bool: (bool, np.bool_), int: (int, np.integer), float: (float, np.floating)}


class formula:
    """Compile a function of numbers into one that gives an (episodes, arms) array.

    Each argument may then be a number, an array with one entry per episode, or an (episodes, arms)
    array, of which there must be at least one.
    """

    def __init__(self, function: Callable[..., float]) -> None:
        function = getattr(function, "__func__", function)  # of a staticmethod
        self._function, self._of_one_arm = function, cast(Kernel, compiled(function))
        self._loop, self._plan = cache(self._make_loop), lru_cache(2048)(self._make_plan)
        self._kernel = cache(self._make_kernel)
        update_wrapper(self, function)

    def __reduce__(self) -> tuple[Any, ...]:
        return formula, (self._function,)

    def __call__(self, *arguments: Any) -> Floats:
        loop, shape = self._plan(*[getattr(x, "shape", ()) for x in arguments])
        scores = np.empty(shape, order="F")
        self._of_one_arm.require_same_constants()
        loop(scores, *arguments)
        return scores

    def _make_plan(self, *shapes: tuple[int, ...]) -> tuple[Kernel, tuple[int, int]]:
        full = max(shapes, key=len, default=())
        if len(full) != 2 or any(shape != full[: len(shape)] for shape in shapes):
            raise ValueError(
                f"{self._function.__name__}() takes numbers, and arrays of shape (episodes,) or "
                f"(episodes, arms) with at least one of the latter, but got the shapes {shapes}"
            )
        return self._loop(*map(len, shapes)), full

    def _make_loop(self, *dimensions: int) -> Kernel:
        arguments = [f"x{number}" for number in range(len(dimensions))]
        entries = [name + _SUBSCRIPTS[n] for name, n in zip(arguments, dimensions, strict=True)]
        source = _BY_POSITION.format(arguments=", ".join(arguments), entries=", ".join(entries))
        return compiled_around(self._of_one_arm, source)

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self._function).parameters.values())

    @cached_property
    def _fields(self) -> list[inspect.Parameter]:
        """The parameters that a policy must supply."""
        return [parameter for parameter in self._parameters if parameter.name not in _NAMED]

    @cached_property
    def _from_game(self) -> list[str]:
        return [parameter.name for parameter in self._parameters if parameter.name in _NAMED]

    def _make_kernel(self, owner: type, *types: type) -> Kernel:
        """It fills a block's scores, for a policy of that class whose fields have these types."""
        declared = getattr(owner, "__dataclass_fields__", {})
        for name in filter(declared.__contains__, self._from_game):
            raise TypeError(_NAME_TAKEN.format(name))
        hints = (getattr(declared.get(field.name), "type", None) for field in self._fields)
        kinds = map(_kind_of, self._fields, types, hints)
        names = {field.name: f"x{n}" for n, field in enumerate(self._fields)}
        fields = [f"x{n} = {kind.__name__}(block.numbers[{n + 3}])" for n, kind in enumerate(kinds)]
        entries = [(_NAMED | names)[parameter.name] for parameter in self._parameters]
        by_row = _NAMED["budget"] in entries
        source = _BY_NAME.format(
            fields="; ".join(fields), entries=", ".join(entries), by_row=by_row
        )
        return compiled_around(self._of_one_arm, source)


class FormulaPolicy(KernelPolicy):
    """An index policy whose index is one `formula`, named `score`. The fastest form.

    The formula's parameters are filled by name: `mean`, `payoff`, `total`, `pulls`, `t`, `budget`,
    `horizon`, `n_arms`, and the policy's own fields.
    """

    score: ClassVar[formula]
    """The index of one arm. It takes no `self`."""

    def arguments(self, view: BatchView) -> tuple[Any, ...]:
        """Define it to say in each round what `score` is called with, in place of the names."""
        raise NotImplementedError

    def index(self, view: BatchView) -> Floats:
        return super().index(view) if self.__by_name else self.score(*self.arguments(view))

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        """A formula needs nothing but the view."""

    def kernel_plan(self) -> KernelPlan:
        score, (low, high) = self.__formula(), self.rules.payoffs
        values = [getattr(self, field.name, field.default) for field in score._fields]
        kernel = score._kernel(type(self), *map(type, values))
        for name in score._from_game:
            own = getattr(self, name, None)
            if own is None or not isinstance(own, int | float | np.number):
                continue
            if name not in ("horizon", "n_arms") or own != getattr(self.rules, name):
                raise TypeError(_NAME_TAKEN.format(name))
        for field, value in zip(score._fields, values, strict=True):
            if abs(value) > _MOST_WHOLE and isinstance(value, _KINDS[int]):
                raise ValueError(f"'{field.name}' is a whole number beyond 2**53. Make it a float")
        return KernelPlan(kernel, (low, high - low, self.rules.horizon, *values))

    def _needs_no_python(self) -> bool:
        if not super()._needs_no_python():
            return False
        for field in self.__formula()._fields:  # a property or the like may differ each round
            stored = inspect.getattr_static(self, field.name, field.default)
            if hasattr(stored, "__get__") and not isinstance(stored, MemberDescriptorType):
                return False
        return not hasattr(self, "__getattr__")

    def _inherits(self, method: str, owner: type | None = None) -> bool:
        return self.__by_name and super()._inherits(method, FormulaPolicy)

    @property
    def __by_name(self) -> bool:
        return super()._inherits("arguments", FormulaPolicy)

    def __formula(self) -> formula:
        score = getattr(self, "score", None)
        if not isinstance(score, formula):
            raise TypeError("a FormulaPolicy needs a function `score`, decorated with @formula")
        return score


def _kind_of(field: inspect.Parameter, given: type, hint: object) -> type:
    for kind, types in _KINDS.items():
        if issubclass(given, types):
            return float if field.annotation in _FLOAT or hint in _FLOAT else kind
    if given is type(field.empty):
        raise TypeError(
            f"score() cannot be given '{field.name}'. Its parameters are filled by name: "
            f"{', '.join(_NAMED)}, and the policy's own fields"
        )
    raise TypeError(
        f"score() takes only numbers, but '{field.name}' is of type {given.__name__}. Set "
        "it to a number in start(), or pass arrays from a method arguments(self, view)"
    )
