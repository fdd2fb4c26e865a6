"""The command line: the only code that prints."""

import io
import sys

from tournament.cli.commands import app
from tournament.contracts.errors import InputError


def main(words: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a name must not crash an old console
    try:
        app(words, prog_name="tournament")
    except (InputError, OSError) as error:
        from tournament.cli.terminal import warn

        warn(f"error: {error}")
        sys.exit(2)
