"""The program and the libraries that a competition installs: vendor/ and requirements.txt."""

import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tournament.competition.layout import Layout
from tournament.contracts.errors import InputError
from tournament.provenance.libraries import libraries_of
from tournament.records.entrant import Entrant, Submitted
from tournament.workflows.new.wheel import DECIDING, WHEEL_NAME, own_wheel

REQUIREMENTS, VENDOR = "requirements.txt", "vendor"
_OWN_WHEEL = re.compile(rf"{WHEEL_NAME}-[\w.+]+-py3-none-any\.whl")


def upgrade(layout: Layout) -> Path:
    """Put the running program in place of the vendored one. The libraries stay as they are."""
    name, content = own_wheel()
    if not _OWN_WHEEL.search(_text(layout.root / REQUIREMENTS)):
        raise InputError(
            f"{layout.root / REQUIREMENTS} names no wheel of this program. Add the line "
            f"./{VENDOR}/{name} to it, and repeat the command."
        )
    wheel = layout.root / VENDOR / name
    wheel.parent.mkdir(exist_ok=True)
    wheel.write_bytes(content)
    for path in filter(Path.exists, (layout.root / REQUIREMENTS, layout.root / "README.md")):
        path.write_bytes(re.sub(_OWN_WHEEL.pattern.encode(), name.encode(), path.read_bytes()))
    for old in wheel.parent.iterdir():
        if old != wheel and _OWN_WHEEL.fullmatch(old.name):
            old.unlink()
    return wheel


def installation_for(layout: Layout, entrants: Iterable[Entrant]) -> dict[str, bytes]:
    """The running program, and the versions in use of all that is allowed or imported."""
    name, wheel = own_wheel()
    files, lines = {f"{VENDOR}/{name}": wheel}, [f"./{VENDOR}/{name}"]
    sources = (entrant.source for entrant in entrants if isinstance(entrant.source, Submitted))
    imported = {library for source in sources for library in libraries_of(source)}
    pins = {_pinned(library) for library in (*DECIDING, *imported)}
    for line in _requirements(layout.root / REQUIREMENTS):
        if pin := _pinned(line):
            pins.add(pin)
            continue
        lines.append(line)
        if (path := layout.root / line).parent == layout.root / VENDOR and path.is_file():
            files[f"{VENDOR}/{path.name}"] = path.read_bytes()
    text = "".join(f"{line}\n" for line in (*lines, *sorted(filter(None, pins))))
    return files | {REQUIREMENTS: text.encode()}


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _requirements(path: Path) -> list[str]:
    """Without comments, hashes and the program itself, and with those of the files it includes."""
    found = []
    for line in _text(path).replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)(#|--hash).*", "", line).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line):
            found += _requirements(path.parent / included[1])
        elif line and not _OWN_WHEEL.search(line):
            found.append(line)
    return found


def _pinned(line: str) -> str | None:
    """None for a file, an address, an option, or a library that is not installed."""
    try:
        wanted = Requirement(line)
        version = metadata.version(wanted.name)
    except (InvalidRequirement, metadata.PackageNotFoundError):
        return None
    extras = f"[{','.join(sorted(wanted.extras))}]" if wanted.extras else ""
    return None if wanted.url else f"{canonicalize_name(wanted.name)}{extras}=={version}"
