"""Points as numbers that people write and read."""

import re
from decimal import ROUND_HALF_UP, Decimal

_GROUPED = {
    ".": re.compile(r"-?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d+)?"),
    ",": re.compile(r"-?[1-9]\d{0,2}([.'’\s]\d{3})+(,\d+)?"),
}
_PLAIN = re.compile(r"-?(\d+([.,]\d*)?|[.,]\d+)(E[-+]\d\d)?")


def meanings(text: str) -> dict[str, float]:
    """What a cell may mean, by its decimal mark: 2,5 is one number, but 1,000 may be two."""
    found = {}
    for mark, other in (".,", ",."):
        if _GROUPED[mark].fullmatch(text) or (_PLAIN.fullmatch(text) and other not in text):
            found[mark] = float(re.sub(rf"[^-\dE{mark}]", "", text).replace(",", "."))
    return found


def rounded(points: float) -> float:
    """To two decimals, with a half going up. The digits past the ninth are float's own error."""
    return float(Decimal(f"{points:.9f}").quantize(Decimal("0.01"), ROUND_HALF_UP))


def shown(points: float) -> str:
    return f"{rounded(points):.10g}"
