"""What `make` does before anything is installed."""

import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT, posix_only, write


@posix_only
def test_too_old_a_python_is_named_and_leaves_nothing_in_a_newer_ones_way():
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, name)
    pretend = "import sys; sys.version_info = (3, 9); exec(sys.argv[1])"
    script = f'[ "$1" = -V ] && echo Python 3.9.0 || exec "{sys.executable}" -c "{pretend}" "$2"'
    write("old", f"#!/bin/sh\n{script}\n").chmod(0o755)
    done = subprocess.run(["make", "run", "PYTHON=./old"], capture_output=True, text=True)
    assert done.returncode
    assert "needs Python 3.11 or newer, and ./old is Python 3.9.0" in done.stdout
    assert "make run PYTHON=" in done.stdout
    assert not Path(".venv").exists()
