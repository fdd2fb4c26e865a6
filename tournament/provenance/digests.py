"""Fingerprints of code, for the result store and for comparing machines."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from tournament.provenance.locations import package_paths

_DECIDING = ("contracts", "records", "provenance", "entrants", "sandbox", "engine", "scheduling")
"""The parts of this product that run while a block is played, and so can change a result."""


def digest_files(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(f"{name!a} {len(files[name])}\n".encode() + files[name])
    return digest.hexdigest()


def package_files(package: str) -> dict[str, bytes]:
    """Its code and its data, by path from the folder that it is installed in."""
    files = {}
    for root in package_paths(package):
        for path in root.rglob("*") if root.is_dir() else [root]:
            parts = path.relative_to(root.parent).parts
            if path.is_file() and not any(p == "__pycache__" or p[0] == "." for p in parts):
                files[Path(*parts).as_posix()] = path.read_bytes()
    return files


def digest_on_disk(package: str) -> str:
    """Empty if the package is not installed."""
    files = package_files(package)
    if package == "tournament":
        files = {name: text for name, text in files.items() if name.split("/")[1] in _DECIDING}
    return digest_files(files) if files else ""


digest_as_loaded = cache(digest_on_disk)
"""For code that runs in this process, where later edits on disk have no effect."""
