"""Compile what a confined submission borrows from us, since it could not keep the result itself.

Its process says what it has imported. The referee compiles that before it asks for the first move,
and the child then reads the machine code from disk. Run as a program, this compiles the built-ins.
"""

import importlib
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from enum import IntEnum
from functools import cache
from typing import cast

import numpy as np

from tournament.contracts.compiling import kernel_files
from tournament.contracts.fast_forms.kernel_policy import compile_callers
from tournament.contracts.kernels import Kernel
from tournament.contracts.policy import BatchPolicy, BatchView, Rules
from tournament.contracts.selection import any_outside, best_arms, top_arms
from tournament.records.limits import FileAccess


class Borrows(IntEnum):
    NOTHING = 0
    PICKING = 1
    """A batch policy may pick its arms with our kernels."""
    BUILT_INS = 2


def borrowed_by(cls: type, access: FileAccess | None) -> Borrows:
    """In the child, after the first import."""
    if access and any(package in sys.modules for package in access.packages):
        return Borrows.BUILT_INS
    return Borrows.PICKING if access and issubclass(cls, BatchPolicy) else Borrows.NOTHING


def precompile(borrows: int, rules: Rules, access: FileAccess) -> None:
    if borrows >= Borrows.PICKING:
        _pick_arms()
    for package in access.packages if borrows >= Borrows.BUILT_INS else ():
        _play_built_ins(package, rules)


@contextmanager
def compiling_meanwhile() -> Iterator[None]:
    """Right after installing, let an idle core compile the built-ins, which are needed next."""
    origin = cast(Kernel, any_outside).origin
    if not origin or kernel_files.any_kept(origin) or (os.cpu_count() or 1) < 2:
        yield
        return
    command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere) as helper:
        try:
            yield
        finally:
            helper.kill()  # a kernel's file is either whole or missing


def _play_built_ins(package: str, rules: Rules) -> None:
    for cls in importlib.import_module(package).tournament_policies().values():
        with suppress(Exception):  # whoever needs that one then compiles it
            if cls.accepts(rules):
                _play_a_round(cls, replace(rules, horizon=max(rules.horizon, 2)))


@cache
def _pick_arms() -> None:
    ties, rng = np.zeros((2, 2)), np.random.default_rng(0)
    top_arms(ties, 1, rng)  # first, since best_arms does without numba until that is loaded
    best_arms(ties, rng)
    compile_callers()


@cache
def _play_a_round(cls: type[BatchPolicy], rules: Rules) -> None:
    """With arrays of the kinds that a child's policy is shown."""
    policy = cls()
    policy.rules, policy.rng, policy.n_episodes = rules, np.random.default_rng(0), 2
    policy.start()
    episodes, budget, rewards = np.arange(2), np.full(2, float(rules.budget)), np.ones(2)
    pulls, arms = np.ones((rules.n_arms, 2), np.int64).T, np.zeros(2, np.int64)
    means, context = pulls / 2, np.zeros((2, rules.n_arms, rules.features))
    for array in (episodes, budget, rewards, pulls, arms, means):
        array.setflags(write=False)
    seen = episodes, budget, pulls, means, means, context, arms
    policy.choose(BatchView(rules.horizon - 1, *seen))
    if not rules.features:
        policy.update(episodes, arms, rewards)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(19)
    _play_built_ins("tournament_policies", Rules("survival", 10, 100, budget=10))
