"""Pack the installed product as a wheel, so that an autograder runs the instructor's version."""

import base64
import hashlib
import io
import zipfile
from importlib import metadata

from tournament.catalog.discovery import DISTRIBUTION
from tournament.provenance.digests import package_files

_WHEEL = "Wheel-Version: 1.0\nGenerator: tournament\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def installation() -> dict[str, bytes]:
    """The wheel, and a requirements.txt that also fixes the libraries that decide a result."""
    name, wheel = own_wheel()
    pins = [f"{each}=={metadata.version(each)}" for each in ("numba", "numpy", "scipy")]
    lines = "".join(f"{line}\n" for line in (f"./vendor/{name}", *pins))
    return {f"vendor/{name}": wheel, "requirements.txt": lines.encode()}


def own_wheel() -> tuple[str, bytes]:
    distribution = metadata.distribution(DISTRIBUTION)
    stem = f"{DISTRIBUTION.replace('-', '_')}-{distribution.version}"
    files = {f"{stem}.dist-info/WHEEL": _WHEEL.encode()}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        files[f"{stem}.dist-info/{name}"] = (distribution.read_text(name) or "").encode()
    for package in sorted({entry.module.partition(".")[0] for entry in distribution.entry_points}):
        files |= package_files(package)
    lines = [f"{name},sha256={_hash(content)},{len(content)}" for name, content in files.items()]
    record = f"{stem}.dist-info/RECORD"
    files[record] = "\n".join([*lines, f"{record},,\n"]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return f"{stem}-py3-none-any.whl", buffer.getvalue()


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
