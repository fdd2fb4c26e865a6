"""Keep folders that may hold submissions off Python's import path.

A hand-in called random.py or lz4.py would otherwise be imported, unconfined, by any library that
asks for that name. This module imports only what Python has loaded before any program starts.
"""

import os
import sys


def working_folders() -> list[str]:
    """What Python puts on the path unasked: the current folder, and the running script's."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    return [os.curdir, *([os.path.dirname(os.path.realpath(script))] if script else [])]


def without(folders: list[str], entries: list[str]) -> list[str]:
    """Entries from the standard library onwards stay: they hold what has been installed."""
    unwanted = {os.path.realpath(folder) for folder in folders}
    real = [os.path.realpath(entry) for entry in entries]
    library = os.path.realpath(os.path.dirname(os.__file__))
    installed = real.index(library) if library in real else len(real)
    return [entry for i, entry in enumerate(entries) if i >= installed or real[i] not in unwanted]


class Hidden:
    """A context in which neither this process nor one that it starts imports from `folders`."""

    def __init__(self, folders: list[str]) -> None:
        self._folders = folders

    def __enter__(self) -> None:
        self._path = list(sys.path)
        self._variables = {name: os.environ.get(name) for name in ("PYTHONPATH", "PYTHONSAFEPATH")}
        sys.path[:] = without(self._folders, sys.path)
        os.environ["PYTHONSAFEPATH"] = "1"  # joblib starts its helpers with python -m and -c
        if inherited := self._variables["PYTHONPATH"]:
            entries = without(self._folders, inherited.split(os.pathsep))
            os.environ["PYTHONPATH"] = os.pathsep.join(entries)

    def __exit__(self, *_: object) -> None:
        sys.path[:] = [*self._path, *(entry for entry in sys.path if entry not in self._path)]
        for name, value in self._variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
