"""Kernels are compiled once, and never go stale."""

import os
import subprocess
import sys

CALLEE = """
from tournament import compiled
STEP = {step}
@compiled
def bump(x):
    return x + STEP
"""
CALLER = """
import callee
from numba.core import event
from tournament import compiled
@compiled
def twice(x):
    return 2 * callee.bump(x)
with event.install_recorder("numba:compile") as compilations:
    print(twice(1), bool(compilations.buffer))
"""


def call(folder, step):
    (folder / "callee.py").write_text(CALLEE.format(step=step))
    (folder / "caller.py").write_text(CALLER)
    variables = os.environ | {"TOURNAMENT_CACHE": str(folder / "spare")}
    command = [sys.executable, "-B", str(folder / "caller.py")]
    return subprocess.check_output(command, env=variables, text=True).strip()


def test_a_kernel_is_compiled_again_only_when_its_callee_changes(tmp_path):
    assert [call(tmp_path, step) for step in (1, 1, 2)] == ["4 True", "4 False", "6 True"]
    assert not (tmp_path / "spare").exists()


def test_a_copy_that_cannot_be_written_to_is_compiled_once_too(tmp_path):
    (tmp_path / "__pycache__").touch()  # unlike a permission, this stops root as well
    assert [call(tmp_path, 1) for _ in range(2)] == ["4 True", "4 False"]


def test_listing_the_policies_does_not_import_numba():
    code = (
        "import sys, tournament_policies; from tournament import Policy; "
        "tournament_policies.tournament_policies(); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
