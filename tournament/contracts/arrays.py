"""Names for the array types in signatures, and views that cannot be written to."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
"""A numpy array of `float64`."""
Ints = NDArray[np.int64]
"""A numpy array of `int64`."""
Bools = NDArray[np.bool_]
"""A numpy array of `bool`."""
Array = TypeVar("Array", Ints, Floats)


def read_only(array: Array) -> Array:
    view = array.view()
    view.setflags(False)  # type: ignore[call-arg]  # write=False costs twice as much
    return view
