"""Decide what a submission's process may touch."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from tournament.contracts.kernels import user_cache
from tournament.provenance.locations import PRODUCT, package_paths, site_packages, standard_library
from tournament.records.limits import FileAccess, Limits
from tournament.sandbox import linux
from tournament.sandbox.lifeline import exit_with

SCRATCH_BYTES = 256 << 20
_OPEN_FILES = 4096  # every episode of a block may keep a log or two open
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
    *("/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu"),  # for joblib's count of the cores
)


def restrain(limits: Limits, access: FileAccess | None) -> None:
    """Apply what this system offers to this process, whose folder lies in its scratch folder."""
    if sys.platform != "win32":
        import resource

        linux.cap_at(resource.RLIMIT_NOFILE, _OPEN_FILES)
    if sys.platform == "linux":
        linux.die_with_parent()
        linux.limit_resources(limits.memory_mb << 20)
    elif sys.platform == "win32":
        exit_with(int(os.environ["TOURNAMENT_REFEREE"]))
    if access is not None:
        if sys.platform != "linux":
            raise OSError("it needs Linux")
        readable, listable = _visible(access)
        linux.confine(readable, listable, Path.cwd().parent, SCRATCH_BYTES)
        # Python 3.15 lists every one of them to explain a missing module.
        sys.path[:] = filter(_can_list, sys.path)


def _can_list(folder: str) -> bool:
    try:
        os.scandir(folder).close()
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def libraries(access: FileAccess) -> list[Path]:
    """Not all of sys.path, which may hold a project's whole folder, and so its store."""
    packages = (path for name in access.packages for path in package_paths(name))
    return [*standard_library(), *site_packages(), PRODUCT, *packages]


def secrets(access: FileAccess) -> list[Path]:
    hidden = [Path(path).resolve() for path in access.hidden]
    for package, inside in access.hidden_in_packages:
        for path in package_paths(package):
            hidden.append(path / inside)
            if path.is_file():
                hidden.extend(path.parent.glob(f"__pycache__/{path.stem}.*"))
    return hidden


def _visible(access: FileAccess) -> tuple[list[Path], list[Path]]:
    roots = [*map(Path, _SYSTEM), Path(sys.base_prefix, "lib"), *libraries(access)]
    roots += [user_cache(package) for package in (PRODUCT.name, *access.packages)]
    return _around(secrets(access), {root.resolve() for root in roots})


def _around(hidden: list[Path], roots: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """Landlock can only allow, so a folder that holds a secret is allowed entry by entry."""
    secrets, holders = set(hidden), {parent for path in hidden for parent in path.parents}
    readable, listable, pending = [], [], list(roots)
    while pending:
        path = pending.pop()
        if path in secrets or path.is_symlink():
            continue
        if path in holders and path.is_dir():
            listable.append(path)
            pending.extend(path.iterdir())
        else:
            readable.append(path)
    return readable, listable
