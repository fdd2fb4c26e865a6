"""Kernels are compiled once, and never go stale."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tournament import best_arms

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


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    arrays.arrays(
        np.float64,
        arrays.array_shapes(min_dims=2, max_dims=2, max_side=20),
        elements=st.sampled_from([-np.inf, -1.0, 0.0, 0.5, np.inf]),
    )
)
def test_best_arms_have_the_highest_score(scores):
    arms = best_arms(scores, np.random.default_rng(0))
    assert (scores[np.arange(len(scores)), arms] == scores.max(axis=1)).all()


def test_best_arms_refuses_nan():
    with pytest.raises(ValueError, match="NaN"):
        best_arms(np.array([[1.0, 2.0], [3.0, np.nan]]), np.random.default_rng(0))
