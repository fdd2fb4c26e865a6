"""The task that every simulator is timed on."""

import sys

MEANS = [0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.55, 0.5, 0.45]
HORIZON = 1500


def peak_megabytes() -> float:
    import resource  # Windows has none, and the tests import this file.

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20
