"""Pack the installed product as a wheel, so that an autograder runs the instructor's version."""

import base64
import hashlib
import re
from importlib import metadata

from tournament.catalog.discovery import DISTRIBUTION
from tournament.provenance.digests import digest_files, package_files
from tournament.workflows.export import zipped

WHEEL_NAME = DISTRIBUTION.replace("-", "_")
DECIDING = ("numba", "numpy", "scipy")
"""The libraries whose versions can change any result."""
_WHEEL = "Wheel-Version: 1.0\nGenerator: tournament\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def installation() -> dict[str, bytes]:
    """The wheel, and a requirements.txt that also fixes the libraries that decide a result."""
    name, wheel = own_wheel()
    pins = [f"{each}=={metadata.version(each)}" for each in DECIDING]
    lines = "".join(f"{line}\n" for line in (f"./vendor/{name}", *pins))
    return {f"vendor/{name}": wheel, "requirements.txt": lines.encode()}


def own_wheel() -> tuple[str, bytes]:
    """Its version ends in a digest of its contents, so that pip tells any two builds apart."""
    distribution = metadata.distribution(DISTRIBUTION)
    release, files = distribution.version.partition("+")[0], dict[str, bytes]()
    for package in sorted({entry.module.partition(".")[0] for entry in distribution.entry_points}):
        files |= package_files(package)
    about = {"WHEEL": _WHEEL.encode()}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        about[name] = (distribution.read_text(name) or "").encode()
    about["METADATA"] = _with_version(about["METADATA"], release)
    version = f"{release}+b{digest_files(files | about)[:10]}"  # pip would drop a leading zero
    about["METADATA"] = _with_version(about["METADATA"], version)
    stem = f"{WHEEL_NAME}-{version}"
    files |= {f"{stem}.dist-info/{name}": content for name, content in about.items()}
    lines = [f"{name},sha256={_hash(files[name])},{len(files[name])}" for name in sorted(files)]
    record = f"{stem}.dist-info/RECORD"
    files[record] = "\n".join([*lines, f"{record},,\n"]).encode()
    return f"{stem}-py3-none-any.whl", zipped(files)


def _with_version(text: bytes, version: str) -> bytes:
    return re.sub(rb"(?m)^Version: .*", f"Version: {version}".encode(), text, count=1)


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
