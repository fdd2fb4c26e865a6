"""Fill the HTML templates. Everything that goes in is escaped."""

import base64
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def _data_url(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def render(template: str, package: str = __package__, /, **values: Any) -> bytes:
    """Another package's templates may include those of this one."""
    return _environment(package).get_template(template).render(values).encode()


@cache
def _environment(package: str) -> Environment:
    """It keeps the templates that it has compiled."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_url"] = _data_url
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
