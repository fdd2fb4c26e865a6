"""The limits of the built-in keys, and one way of saying that a value is outside them."""

import difflib
import json
from collections.abc import Iterable, Sequence

MAX_ARMS = 100_000
MAX_MEAN = 10**6


def number(key: str, value: object, low: float, high: float, whole: bool = False) -> float:
    shown = json.dumps(value, default=str, ensure_ascii=False)[:60]
    if isinstance(value, bool) or not isinstance(value, int if whole else int | float):
        raise ValueError(f"{key} must be a {'whole' if whole else 'valid'} number, not {shown}.")
    assert isinstance(value, int | float)
    if not low <= value <= high:
        raise ValueError(f"{key} must be from {low:,.10g} to {high:,.10g}, not {shown}.")
    return float(value)


def only_keys(table: Iterable[str], known: Sequence[str]) -> None:
    for key in table:
        if key not in known:
            near = difflib.get_close_matches(key.lower(), known, n=1)
            hint = f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(known)}."
            raise ValueError(f"unknown key '{key}'. {hint}")
