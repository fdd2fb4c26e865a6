"""Read a TOML file, and check its keys against a dataclass."""

import dataclasses
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from tournament.contracts.errors import InputError, unknown

MAX_FILE_BYTES = 1 << 20
T = TypeVar("T")


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put the file or the thing at fault in front of any complaint."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{subject}: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    with about(path):
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError("the file is larger than the limit of 1 MB.")
            return tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"the file cannot be read ({error.strerror}).") from None
        except UnicodeDecodeError:
            raise InputError("the file is not UTF-8 text. Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"not valid TOML: {error}.") from None


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def as_written(value: Any) -> Any:
    """A value from Python as it would come from a file: lists, tables, numbers and text."""
    return json.loads(json.dumps(value, default=_plain))


@lru_cache(maxsize=256)
def _kept_adapter(annotation: Any, _written: str) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def _adapter(annotation: Any) -> TypeAdapter[Any]:
    """Slow to build. Unions are equal in any order, which their messages are not."""
    try:
        return _kept_adapter(annotation, repr(annotation))
    except TypeError:  # not hashable
        return TypeAdapter(annotation)


def typed(key: str, value: Any, annotation: Any) -> Any:
    """Strictly, so that 10.000 is not taken for ten, nor true for one."""
    text = json.dumps(value, default=_plain, ensure_ascii=False)
    try:
        return _adapter(annotation).validate_json(text, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        wanted = re.sub(r"\d{5,}", lambda n: f"{int(n[0]):,}", first["msg"])
        wanted = wanted.removeprefix("Input ").replace("a valid integer", "a whole number")
        shown = json.dumps(first["input"], default=_plain, ensure_ascii=False)[:60]
        raise InputError(f"{key} {wanted.replace('should', 'must')}, not {shown}.") from None


def build(cls: type[T], keys: Mapping[str, Any], also_known: tuple[str, ...] = ()) -> T:
    """An instance of a dataclass from a table, with one plain message for the first fault."""
    declared = dataclasses.fields(cls)  # type: ignore[arg-type]
    fields = {f.name.removesuffix("_"): f for f in declared if f.init}  # from_ is the key `from`
    if stray := [key for key in keys if key not in fields]:
        raise InputError(unknown("key", stray[0], [*fields, *also_known]))
    for name, field in fields.items():
        if name not in keys and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"the key '{name}' is missing.")
    hints = get_type_hints(cls, include_extras=True)
    names = {key: fields[key].name for key in keys}
    return cls(
        **{
            name: keys[key] if hints[name] is Any else typed(key, keys[key], hints[name])
            for key, name in names.items()
        }
    )
