"""The records that a competition keeps beside its store."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from tournament.contracts.errors import InputError

T = TypeVar("T")


def read(path: Path, kind: type[T]) -> T:
    try:
        return TypeAdapter(kind).validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        raise InputError(
            f"{path} is missing or damaged. Restore it from git or from a backup."
        ) from None


def write(path: Path, kind: type[Any], value: object) -> None:
    """Whole or not at all."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(TypeAdapter(kind).dump_json(value, indent=2) + b"\n")
    draft.replace(path)
