"""Range checks for tuning parameters."""

import math


def require(name: str, value: float, low: float, high: float = math.inf) -> None:
    """Refuse a value that is not a finite number from `low` to `high`."""
    if not (low <= value <= min(high, 1e100)):
        wanted = f"at least {low:g}" if math.isinf(high) else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {wanted}, not {value}")
