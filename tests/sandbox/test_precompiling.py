"""A confined submission finds what it borrows from us already compiled."""

import pytest

from support import run, tiny, write

BORROWER = """
from numba.core import event
from tournament_policies.{module} import {parent}

class Borrower({parent}):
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


@pytest.mark.parametrize(("module", "parent"), [("bayesian", "Thompson"), ("scout", "Scout")])
def test_a_subclass_of_a_built_in_compiles_nothing(module, parent):
    path = write("borrower.py", BORROWER.format(module=module, parent=parent))
    assert not run(path, scenarios=[tiny(game="betting", coins=2)]).failures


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
