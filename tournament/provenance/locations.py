"""Where packages are on this machine, and whose code a file is."""

import importlib.util
import sys
import sysconfig
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType

DISTRIBUTION = "bandit-tournament"
PRODUCT = Path(__file__).resolve().parents[1]
_CYTHON = (".pyx", ".pxd", ".pxi")  # compiled libraries name their sources by relative paths


@cache
def standard_library() -> tuple[Path, ...]:
    return tuple(Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib"))


def site_packages() -> tuple[Path, ...]:
    folders = map(Path, sys.path)
    return tuple(f.resolve() for f in folders if f.name in ("site-packages", "dist-packages"))


def package_paths(name: str) -> list[Path]:
    """The folders of a top-level package, or the file of a module. Nothing is imported."""
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:  # imported, but not from a file: a script's or a notebook's __main__
        return []
    if spec is None:
        return []
    found = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
    return [Path(path).resolve() for path in found]


@lru_cache(maxsize=8192)
def is_library(filename: str) -> bool:
    """Whether a file belongs to Python, to an installed package or to this product."""
    folders = (PRODUCT, *standard_library(), *site_packages())
    made_up = filename.startswith(("<frozen", "<string>")) or filename.endswith(_CYTHON)
    return made_up or _within(filename, folders)


def is_users(module: ModuleType) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(file, str) and file.endswith(".py") and not is_library(file)


def is_third_party(filename: str) -> bool:
    return _within(filename, site_packages()) and not _within(filename, (PRODUCT,))


def _within(filename: str, folders: tuple[Path, ...]) -> bool:
    path = Path(filename)
    return path.is_absolute() and any(map(path.resolve().is_relative_to, folders))
