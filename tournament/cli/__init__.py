"""The command line: the only code that prints."""

import atexit
import gc
import io
import os
import sys

from tournament.provenance.import_path import Hidden, working_folders


def main(words: list[str] | None = None) -> None:
    # Cores are shared out by --jobs. Threads for linear algebra would only spin, waiting for one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # collecting what the libraries hold would delay the exit by 0.3 s
    gc.set_threshold(50_000)  # nor need it be searched again and again while they load
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file or a pipe can take every name, and an old console must not crash on one.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    with Hidden(working_folders()):
        from tournament.cli.commands import app

        try:
            app(words, prog_name="tournament")
        except Exception as error:
            from tournament.cli.terminal import warn
            from tournament.contracts.errors import InputError

            if not isinstance(error, InputError | OSError):
                raise
            warn(f"error: {error}")
            sys.exit(2)
