"""The installed libraries that a submission imports."""

import sys
from collections.abc import Mapping
from functools import lru_cache
from importlib import metadata

from tournament.provenance.imports import imported_names
from tournament.provenance.locations import site_packages
from tournament.records.entrant import Submitted

_COUNTED_ANYWAY = {"numpy", "scipy", "numba", "tournament", "tournament_policies"}


def libraries_of(source: Submitted) -> list[str]:
    """By the names of their distributions."""
    texts = [text for name, text in source.files.items() if name.lower().endswith(".py")]
    names = {name for text in (*texts, source.adapter or b"") for name in imported_names(text)}
    own = {part.removesuffix(".py") for name in source.files for part in name.split("/")}
    if not names - own - sys.stdlib_module_names - _COUNTED_ANYWAY:
        return []
    known = _distributions(tuple((f, f.stat().st_mtime_ns) for f in site_packages() if f.exists()))
    return sorted({each for name in names - _COUNTED_ANYWAY for each in known.get(name, ())})


@lru_cache(maxsize=1)
def _distributions(folders_and_times: object) -> Mapping[str, list[str]]:
    """Slow, so it is kept until something is installed."""
    return metadata.packages_distributions()
