"""`pytest --not-linux` reaches every branch on the system, and hides no broken confinement."""

import re
import subprocess
import sys

import pytest

from support import ROOT, linux_only

pytestmark = linux_only("it is Linux that is disguised")


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_the_product_is_deceived_and_other_code_is_not(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests" / "not_linux"))
    head = "import sys; from tournament.sandbox.process import confinement_problem"
    said = python(f"{head}; print(confinement_problem(), sys.platform == 'linux')")
    assert said.stdout == "it needs Linux True\n", said.stderr


def test_the_product_asks_for_the_system_only_in_ways_that_can_be_deceived():
    other_ways = re.compile(r"\bsys\.platform(?! [=!]= )|platform\.system\(")
    files = (ROOT / "tournament").rglob("*.py")
    assert [file for file in files if other_ways.search(file.read_text("utf-8"))] == []


@pytest.mark.parametrize("flags", [[], ["--not-linux"]])
def test_broken_confinement_stops_the_tests_under_ci(flags, monkeypatch):
    monkeypatch.setenv("CI", "true")
    broken = "from tournament.sandbox import process; process.confinement_problem = lambda: 'leak'"
    words = [*flags, "--collect-only", __file__]
    done = python(f"{broken}; import pytest; raise SystemExit(pytest.main({words}))")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "confinement is broken" in done.stderr
