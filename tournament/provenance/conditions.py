"""What even a confined process inherits from the one that starts it."""

import os
import sys

_NEEDED_TO_START = ("LD_LIBRARY_PATH", "PYTHONHOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def inherited_variables() -> dict[str, str]:
    return {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}


def inherited_conditions() -> object:
    """Those variables, and whatever `ulimit` has set."""
    limits: list[tuple[int, int]] = []
    if sys.platform != "win32":
        import resource

        names = sorted(name for name in vars(resource) if name.startswith("RLIMIT_"))
        limits = [resource.getrlimit(getattr(resource, name)) for name in names]
    return inherited_variables(), limits
