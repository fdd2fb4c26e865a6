"""A confined submission finds what it borrows from us already compiled."""

import shutil
from pathlib import Path

import pytest

import tournament
import tournament_policies
from support import COMMAND, TINY_TOML, cli, needs_confinement, run, tiny, write

BORROWER = """
import importlib
from numba.core import event

home = importlib.import_module("{module}")

class Borrower(getattr(home, "{parent}")):
    def index(self, view):
        return super().index(view) if "_" in home.__name__ else view.means

    def choose(self, view):
        with event.install_recorder("numba:compile") as compilations:
            answer = super().choose(view)
        assert not compilations.buffer, compilations.buffer[0][1].data
        return answer

    def update(self, *feedback):
        with event.install_recorder("numba:compile") as compilations:
            super().update(*feedback)
        assert not compilations.buffer, compilations.buffer[0][1].data
"""


@needs_confinement
@pytest.mark.parametrize(
    ("module", "parent", "missing"),
    [("tournament", "IndexPolicy", "selection"), ("tournament_policies.ucb", "UCBTuned", "ucb")],
)
def test_what_it_borrows_is_compiled_for_it(module, parent, missing, tmp_path, monkeypatch):
    """In a copy of the product that lacks that machine code."""
    for package in (tournament, tournament_policies):
        folder, lacking = (
            Path(package.__file__).parent,
            shutil.ignore_patterns(f"{missing}.*.kernel"),
        )
        shutil.copytree(folder, tmp_path / "site-packages" / folder.name, ignore=lacking)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path / "cache"))
    write("class/student-01.py", BORROWER.format(module=module, parent=parent))
    write("tiny.toml", TINY_TOML)
    write("tournament.toml", 'policies = []\nscenarios = ["tiny.toml"]\nout = false\n')
    words = "run --submissions class --entry Borrower --episodes 3 --jobs 1 --strict"
    cli(*words.split(), command=COMMAND)
    assert list((tmp_path / "site-packages").rglob(f"{missing}.*.kernel"))


def test_a_plain_policys_process_does_not_import_numba():
    """The policy looks for its compiler, since a file that names numba gets it imported."""
    code = """
import sys
from tournament import Policy

class Plain(Policy):
    def choose(self, view):
        assert "llvmlite" not in sys.modules
        return 0
"""
    assert not run(write("plain.py", code), scenarios=[tiny()]).failures


def test_nor_does_an_index_policys_on_a_short_job():
    code = """
import sys
from tournament import IndexPolicy

class Greedy(IndexPolicy):
    def index(self, view):
        assert "llvmlite" not in sys.modules
        return view.means
"""
    assert not run(write("greedy.py", code), scenarios=[tiny()]).failures
