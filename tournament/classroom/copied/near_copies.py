"""How much two pieces of code share, by their runs of syntax tokens, in whatever order."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from tournament.classroom.copied.code_shapes import Shape

RUN = 6
"""Tokens in a row: about one small expression."""
NEAR = 0.7


def nearest_pairs(
    codes: Sequence[Iterable[Shape]], given: Iterable[Shape]
) -> dict[tuple[int, int], float]:
    """Each code with the one most like it, where Dice's coefficient of their runs reaches NEAR.

    Runs that everyone was `given` do not count.
    """
    common, columns = _runs(given), dict[Shape, int]()
    held = [[columns.setdefault(run, len(columns)) for run in _runs(c) - common] for c in codes]
    sizes = np.array([len(runs) for runs in held])
    if not columns:
        return {}
    places = np.repeat(np.arange(len(held)), sizes), np.array([c for runs in held for c in runs])
    table = csr_array((np.ones(sizes.sum()), places), shape=(len(held), len(columns)))
    holders, pairs = table.T.tocsr(), {}
    for one in np.flatnonzero(sizes).tolist():
        shares = 2 * holders[held[one]].sum(axis=0) / (sizes + sizes[one])
        shares[one] = 0
        if shares[other := int(shares.argmax())] >= NEAR:
            pairs[min(one, other), max(one, other)] = float(shares[other])
    return pairs


def _runs(shapes: Iterable[Shape]) -> set[Shape]:
    """All of the author's names are alike here, since one more variable renumbers the rest."""
    blanked = (tuple("#" if token[:1] == "#" else token for token in shape) for shape in shapes)
    return {shape[i : i + RUN] for shape in blanked for i in range(max(len(shape) - RUN, 0) + 1)}
