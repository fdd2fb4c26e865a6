"""Print plain text and tables. Users' text is never taken for markup or for escape codes."""

import re
import shlex
import sys
from collections.abc import Collection, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tournament.records.failure import Failure

_PLAIN_SYMBOLS = str.maketrans(
    {"↑": "(^)", "↓": "(v)", "–": "-", "∞": "inf", "…": "...", "≥": ">="}
)
_EXPANDED_ON_WINDOWS = re.compile('[$`%!"“”„]')


def harmless(text: str) -> str:
    if sys.platform == "win32" and not sys.stdout.isatty():  # a shell may recode what we write
        text = text.translate(_PLAIN_SYMBOLS)
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def say(text: str = "", style: str = "") -> None:
    Console(soft_wrap=True).print(Text(harmless(text), style))


def warn(text: str) -> None:
    Console(stderr=True, soft_wrap=True).print(Text(harmless(text)))


def command(*words: object) -> str:
    """A command that is safe to paste, whatever a name holds."""
    return " ".join(map(quoted, ["tournament", *words]))


def quoted(word: object) -> str:
    """On Windows for both cmd and PowerShell, which share no way to escape a few characters."""
    if sys.platform != "win32":
        return shlex.quote(str(word))
    text = _EXPANDED_ON_WINDOWS.sub("_", str(word))
    return text if re.fullmatch(r"[\w./\\:-]+", text) else '"{}"'.format(text.rstrip("\\"))


def table(
    headings: Sequence[str], cells: Sequence[Sequence[str]], left: Collection[int], keep: int = 99
) -> None:
    """No cell is ever cut. Where the terminal is narrow, columns after the first `keep` go, but
    for the last. `left` numbers the columns that hold words."""
    rows = [[harmless(cell) for cell in row] for row in (headings, *cells)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    shown = [i for i in range(len(headings)) if any(row[i] for row in rows[1:])]
    console = Console(soft_wrap=True)
    optional = [i for i in shown if keep <= i < len(headings) - 1]
    while console.is_terminal and optional and sum(widths[i] + 2 for i in shown) > console.width:
        shown.remove(optional.pop())

    def line(row: list[str]) -> str:
        gaps = {i: " " * (widths[i] - cell_len(row[i])) for i in shown}
        return "  ".join(
            row[i] + gaps[i] if i in left else gaps[i] + row[i] for i in shown
        ).rstrip()

    console.print(Text(line(rows[0]), "bold"))
    sys.stdout.write("".join(f"{line(row)}\n" for row in rows[1:]))


def explain(failure: Failure) -> None:
    if failure.traceback:
        say(f"\n{failure.traceback.rstrip()}")
    if failure.output.strip():
        say("\nIts output:", "bold")
        say(failure.output.replace("\r\n", "\n").rstrip())
