"""The software that decides a result."""

import platform
import sys
from dataclasses import dataclass
from functools import cache
from importlib import metadata

from tournament.contracts.errors import InputError
from tournament.provenance.digests import digest_as_loaded, digest_on_disk
from tournament.provenance.libraries import libraries_of
from tournament.records.entrant import Installed, Source, Submitted, plays_in_child
from tournament.records.limits import SandboxConfig
from tournament.records.scenario import ResolvedScenario

_LOADED = ("python", "numpy", "scipy", "numba")


@dataclass(frozen=True)
class SoftwareFingerprint:
    """The software that decides a result. A machine with other software must not play."""

    versions: dict[str, str]
    loaded: dict[str, str]
    """Digests of the packages that run in the referee's process."""
    on_disk: dict[str, str]
    """Digests of those that a child process imports."""

    @classmethod
    def of(
        cls, scenario: ResolvedScenario, source: Source | None, sandbox: SandboxConfig
    ) -> "SoftwareFingerprint":
        found = cls({name: _version(name) for name in _LOADED}, dict(scenario.code), {})
        found.loaded["tournament"] = digest_as_loaded("tournament")
        if isinstance(source, Submitted):
            found.versions.update({name: _installed(name) for name in libraries_of(source)})
        if isinstance(source, Installed):
            found.versions.update(source.requires)
            (found.on_disk if plays_in_child(source) else found.loaded).update(source.code)
        if source:  # any entrant may build on the built-in policies
            found.loaded.update({name: digest_as_loaded(name) for name in sandbox.access.packages})
        return found

    def check(self) -> None:
        here = f"the worker on {platform.node()}"
        remedy = "Install the same on every machine, restart the workers, and run again."
        for name, wanted in self.versions.items():
            if (found := _version(name) if name in _LOADED else _installed(name)) != wanted:
                raise InputError(f"{here} has {name} {found}, not {wanted}. {remedy}")
        for digests, digest in ((self.loaded, digest_as_loaded), (self.on_disk, digest_on_disk)):
            for package, wanted in digests.items():
                if (found := digest(package)) != wanted:
                    fault = "has different code in" if found else "lacks"
                    raise InputError(f"{here} {fault} the package {package}. {remedy}")


@cache
def _version(name: str) -> str:
    if name == "python":
        return "{}.{}".format(*sys.version_info)
    return _installed(name)


def _installed(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "missing"
