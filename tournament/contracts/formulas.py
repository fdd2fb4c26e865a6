"""`@formula`: write an index for one arm of one episode, and get it for all of them."""

from collections.abc import Callable
from functools import cache, lru_cache, wraps
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats
from tournament.contracts.kernels import compiled

# Episodes are innermost, as in memory, so that the processor does several at a time.
_LOOP = """
def for_every_arm(scores, {arguments}):
    for arm in range(scores.shape[1]):
        for row in range(scores.shape[0]):
            scores[row, arm] = of_one_arm({entries})
"""
_SUBSCRIPTS = "", "[row]", "[row, arm]"


def formula(function: Callable[..., float]) -> Callable[..., Floats]:
    """Compile a function of numbers into one that gives an (episodes, arms) array.

    Each argument may then be a number, an array with one entry per episode, or an (episodes, arms)
    array, of which there must be at least one.
    """
    of_one_arm = compiled(function)

    @cache
    def loop(*dimensions: int) -> Callable[..., None]:
        arguments = [f"x{number}" for number in range(len(dimensions))]
        entries = [name + _SUBSCRIPTS[n] for name, n in zip(arguments, dimensions, strict=True)]
        source = _LOOP.format(arguments=", ".join(arguments), entries=", ".join(entries))
        names: dict[str, Any] = {"__name__": function.__module__, "of_one_arm": of_one_arm}
        exec(compile(source, function.__code__.co_filename, "exec"), names)
        kernel: Callable[..., None] = compiled(names["for_every_arm"])
        return kernel

    @lru_cache(maxsize=1024)
    def plan(*shapes: tuple[int, ...]) -> tuple[Callable[..., None], tuple[int, ...]]:
        full = max(shapes, key=len, default=())
        if len(full) != 2 or any(shape != full[: len(shape)] for shape in shapes):
            raise ValueError(
                f"{function.__name__}() takes numbers, and arrays of shape (episodes,) or "
                f"(episodes, arms) with at least one of the latter, but got the shapes {shapes}"
            )
        return loop(*map(len, shapes)), full

    @wraps(function)
    def for_every_arm(*arguments: Any) -> Floats:
        kernel, shape = plan(*[getattr(argument, "shape", ()) for argument in arguments])
        scores = np.empty(shape, order="F")
        kernel(scores, *arguments)
        return scores

    return for_every_arm
