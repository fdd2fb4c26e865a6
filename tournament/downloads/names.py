"""Compare people's names and ids across a download, a gradebook and the settings."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"0*(\d+)([.,]0+)?")


def plain_id(text: str) -> str:
    """The same whether or not a spreadsheet took it for a number."""
    number = _WHOLE_NUMBER.fullmatch(text.strip())
    return number[1] if number else text.strip().casefold()


def words(name: str) -> list[str]:
    """In lower case, without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    kept = (c for c in letters if not unicodedata.category(c).startswith("M") and c not in "'’�")
    return re.findall(r"[^\W_]+", "".join(kept))


def squeezed(name: str) -> str:
    """As Canvas writes a name: in one word."""
    return "".join(words(name))


def agree(in_download: str, in_gradebook: str) -> bool:
    """Whether one name is the other, in any order, but for some further names.

    Letters outside ASCII may be missing from either: some servers drop them from file names, and
    an old spreadsheet may have saved them in another encoding.
    """
    names = in_download, in_gradebook
    ascii_only = (unicodedata.normalize("NFC", n).encode("ascii", "ignore").decode() for n in names)
    one, other = ascii_only
    lost = in_download.isascii() or "�" in in_gradebook
    return _fit(*names) or (lost and _fit(one, other))


def _fit(in_download: str, in_gradebook: str) -> bool:
    left, all_found = squeezed(in_download), True
    if left == squeezed(in_gradebook):
        return True
    for word in sorted(words(in_gradebook), key=len, reverse=True):
        all_found &= word in left
        left = left.replace(word, "", 1)
    return not left or (all_found and not left.isdigit())
