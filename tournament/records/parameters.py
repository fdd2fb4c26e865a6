"""An entrant's parameters as they are written after its name: NAME:key=value,key=value."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from tournament.contracts.errors import InputError


def spell(name: str, parameters: Mapping[str, Any]) -> str:
    written = ",".join(f"{key}={value}" for key, value in parameters.items())
    return f"{name}:{written}" if written else name


def parse_parameters(written: str) -> dict[str, Any]:
    """A value is what it would be in a settings file: a number, a list, a table or text."""
    parameters = {}
    for pair in re.split(r",(?=\s*\w+\s*=)", written) if written.strip() else ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError("write parameters as NAME:key=value,key=value.")
        if key in parameters:
            raise InputError(f"{key} is given twice.")
        try:
            parameters[key] = json.loads(json.dumps(ast.literal_eval(text)))
        except (ValueError, SyntaxError, TypeError):
            parameters[key] = {"true": True, "false": False}.get(text, text)
    return parameters


def unswept(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """As a table in a settings file, where a bare list would be a sweep."""
    return {key: [value] if isinstance(value, list) else value for key, value in parameters.items()}
