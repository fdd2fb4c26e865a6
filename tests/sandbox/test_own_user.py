"""Confinement as root on a system without Landlock, as in many containers."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support import (
    COMMAND,
    GREEDY,
    ROOT,
    TINY_TOML,
    needs_confinement,
    policy_file,
    without_landlock,
    write,
)

pytestmark = needs_confinement


def test_the_guards_hold(tmp_path):
    words = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'inner'}"]
    tests = [ROOT / "tests/sandbox/test_confinement.py", "-k", "every_guard or memory_of_others"]
    done = without_landlock(tmp_path, sys.executable, "-m", "pytest", *words, *tests)
    assert "2 passed" in done.stdout, done.stdout


def test_secrets_that_any_user_can_read_are_refused_until_the_advice_is_followed(
    tmp_path, monkeypatch
):
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.chdir(folder)
        Path(folder).chmod(0o755)
        secret = write("tiny.toml", TINY_TOML).resolve()
        write("class/honest.py", GREEDY)
        policy_file("class/thief.py", "return 0", f"open('{secret}')")
        words = "run --submissions class --scenario tiny.toml --policy random --jobs 1"
        refused = without_landlock(tmp_path, *COMMAND, *words.split())
        advice = re.search("`(chmod go-rwx .*)`", refused.stderr)
        assert (refused.returncode, bool(advice)) == (2, True), refused.stderr
        subprocess.run(advice[1], shell=True, check=True)
        shown = without_landlock(tmp_path, *COMMAND, *words.split()).stdout
    assert "Failed: 1 of 3" in shown
    assert "thief [error on tiny] raised PermissionError" in shown
