import os
import subprocess
from unittest import mock

import numpy as np
import pytest

from tournament.contracts.compiling import kernel_files
from tournament.contracts.selection import any_outside
from tournament.sandbox.precompiling import compiling_meanwhile


@pytest.fixture
def helpers(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    return started


def test_no_helper_starts_once_machine_code_is_kept(helpers):
    any_outside(np.zeros(1, np.int64), 1)
    with compiling_meanwhile():
        assert not helpers


def test_the_helper_ends_with_an_interrupted_check(helpers):
    cold = mock.patch.object(kernel_files, "any_kept", return_value=False)
    with cold, pytest.raises(KeyboardInterrupt), compiling_meanwhile():
        raise KeyboardInterrupt
    assert helpers[0].returncode not in (None, 0, 1)
