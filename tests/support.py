"""What many tests need: small scenarios, files, and the command line."""

import io
import os
import shutil
import sqlite3
import subprocess
import sys
import textwrap
import time
import zipfile
from contextlib import closing, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

import tournament
from tournament import Scenario
from tournament.cli import main
from tournament.sandbox.process import confinement_problem

ROOT = Path(__file__).parents[1]
DATABASE = Path(".tournament/results.sqlite")
COMMAND = [sys.executable, "-P", "-m", "tournament"]
TINY_TOML = 'game = "classic"\narms = [0.2, 0.5, 0.8]\nhorizon = 120\nepisodes = 40\n'
GREEDY = """
from tournament import Policy

class Greedy(Policy):
    def choose(self, view):
        return view.t if view.t < self.rules.n_arms else view.means.argmax()
"""

UNCONFINED = confinement_problem()
"""Why the tests must play with --trust. Under CI on Linux, conftest.py allows no such reason."""
needs_confinement = pytest.mark.skipif(bool(UNCONFINED), reason=f"no confinement: {UNCONFINED}")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and links")
needs_odd_file_names = pytest.mark.skipif(sys.platform == "win32", reason="needs < in a file name")


def is_private(path):
    """Windows has no modes, and leaves this to the folder above."""
    return sys.platform == "win32" or Path(path).stat().st_mode & 0o077 == 0


def linux_only(reason):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"needs Linux: {reason}")


def needs_program(name):
    """Under CI, a missing program fails the test."""
    missing = not shutil.which(name) and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"needs {name}")


def tiny(name="tiny", **changes):
    keys = {"game": "classic", "arms": [0.2, 0.5, 0.8], "horizon": 120, "episodes": 40}
    return Scenario(name, **keys | changes)


def run(*paths, **options):
    defaults = {"scenarios": [tiny()], "policies": [], "seed": 0, "jobs": 1, "out": False}
    return tournament.run(*paths, **defaults | {"trust": bool(UNCONFINED) or None} | options)


def board(results, name="tiny"):
    return results[name].set_index("policy")


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
    return path


def policy_file(path, body, top=""):
    """A plain policy whose choose() has this body, which begins on line 5 if `top` is one line."""
    body = textwrap.indent(textwrap.dedent(body).strip(), " " * 8)
    head = (
        f"import os, sys, time, numpy as np; from tournament import Policy\n{textwrap.dedent(top)}"
    )
    return write(
        path, f"{head}\nclass Entry(Policy):\n    def choose(self, view):\n{body}\n".encode()
    )


def make_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def cli(*words, status=0, command=None, **options):
    """In this process, on one core. Pass `command` where a real process is the point."""
    words = list(map(str, words))
    if UNCONFINED and words[0] in ("run", "check", "replay"):
        words.append("--trust")
    if command:
        done = subprocess.run([*command, *words], capture_output=True, encoding="utf-8", **options)
    else:
        if words[0] in ("run", "reproduce") and "--jobs" not in words:
            words += ["--jobs", "1"]
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
            main(words)
        done = subprocess.CompletedProcess(words, ended.value.code, out.getvalue(), err.getvalue())
    assert done.returncode == status, done.stdout + done.stderr
    return done


def contents(folder, pattern="*"):
    files = (path for path in Path(folder).rglob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def sql(statement):
    with closing(sqlite3.connect(DATABASE, timeout=60)) as db, db:
        return db.execute(statement).fetchall()


def blocks():
    try:
        return sql("SELECT count(*) FROM blocks")[0][0] if DATABASE.exists() else 0
    except sqlite3.OperationalError:
        return 0


def without_landlock(spare, *command, **environment):
    """Run a command where Landlock's calls fail. `spare` is a folder for its own use."""
    if UNCONFINED or os.geteuid():
        pytest.skip("needs root on Linux")
    done = subprocess.run(
        [sys.executable, ROOT / "tests/sandbox/without_landlock.py", *command],
        env=os.environ | environment | {"OPEN_HOMES_IN": str(spare)},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode == 77:
        pytest.skip("this Python lies in a folder that only root may enter")
    return done
