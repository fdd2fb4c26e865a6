"""Machine code is compiled no more often than needed, and is never stale, damaged or foreign."""

import ast
import enum
import math
import os
import shutil
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core import event
from numba.extending import register_jitable

import tournament
from support import board, posix_only, run, write
from tournament import FormulaPolicy, compiled, formula
from tournament.contracts.compiling import kernel_files
from tournament.contracts.compiling.recipes import recipe_of
from tournament.contracts.kernels import Origin, forget_others_code

CALLER = """
from numba.core import event
from tournament import compiled
from tournament_policies.constants import STEP
@compiled
def bump(x):
    return x + STEP
with event.install_recorder("numba:compile") as compilations:
    print(bump(1), bool(compilations.buffer))
"""


def call(package, step, **variables):
    """A kernel of a package with this name, which rests on a constant in another of its files."""
    write(f"{package}/constants.py", f"STEP = {step}")
    write(f"{package}/caller.py", CALLER.replace("tournament_policies", package))
    write(f"{package}/__init__.py", "")
    command = [sys.executable, "-B", "-c", f"import {package}.caller"]
    variables |= {"TOURNAMENT_CACHE": "spare", "PYTHONPATH": "."}
    return subprocess.check_output(command, env=os.environ | variables, text=True).strip()


def test_our_kernel_is_compiled_again_only_when_a_source_file_changes():
    calls = [call("tournament_policies", step) for step in (1, 1, 2)]
    assert calls == ["2 True", "2 False", "3 True"]
    assert len(list(Path().rglob("*.kernel"))) == 1


def test_another_packages_kernel_is_not_kept_and_is_compiled_whatever_numba_is_told():
    assert call("acme", 1, NUMBA_DISABLE_JIT="1") == "2 True"
    assert not list(Path().rglob("*.kernel"))


def test_thompson_plays_the_same_under_numba_disable_jit():
    code = "from support import *; print(board(run(policies=['thompson'])).score['thompson'])"
    variables = {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(Path(__file__).parents[1])}
    said = subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables)
    assert float(said) == board(run(policies=["thompson"], store="other")).score["thompson"]


def test_the_engines_kernels_rest_on_no_file_outside_their_digest():
    for path in (Path(tournament.__file__).parent / "engine").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        outside = {
            alias.asname or alias.name
            for node in nodes
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tournament")
            if not node.module.startswith(("tournament.contracts", "tournament.engine"))
            for alias in node.names
        }
        for node in nodes:
            if "compiled" in map(ast.unparse, getattr(node, "decorator_list", ())):
                assert not outside & {getattr(each, "id", "") for each in ast.walk(node)}


@pytest.fixture
def origin(monkeypatch):
    monkeypatch.setenv("TOURNAMENT_CACHE", "spare")
    return Origin("package.module", write("package/module.py", "").absolute(), "name", "sources")


def saved(origin, content=b"machine code" * 100):
    kernel_files.write(origin, "variant", content)
    assert kernel_files.read(origin, "variant") == content
    (path,) = Path().rglob("*.kernel")
    return path


@given(st.integers(0, 1231), st.integers(0, 7), st.sampled_from(["flip", "zero", "cut"]))
def test_a_damaged_file_is_not_used(origin, place, bit, damage):
    path = saved(origin)
    content = bytearray(path.read_bytes())
    content[place] ^= 1 << bit
    if damage != "flip":
        content[place:] = bytes(512 * (damage == "zero"))
    path.write_bytes(content)
    assert kernel_files.read(origin, "variant") is None


def test_a_file_serves_no_other_kernel_and_no_other_sources(origin):
    path = saved(origin)
    shutil.copy(path, str(path).replace("variant", "another"))
    assert kernel_files.read(origin, "another") is None
    assert kernel_files.read(origin._replace(sources="edited"), "variant") is None


@posix_only
@pytest.mark.parametrize("opening", [0o020, 0o002, "owner"])
@pytest.mark.parametrize("of_folder", [False, True])
def test_a_file_that_another_user_can_write_is_not_used(origin, opening, of_folder):
    path = saved(origin).parent if of_folder else saved(origin)
    if opening != "owner":
        path.chmod(path.stat().st_mode | opening)
    elif os.geteuid():
        pytest.skip("only root can give a file away")
    else:
        os.chown(path, 4321, -1)
    assert kernel_files.read(origin, "variant") is None
    kernel_files.write(origin, "variant", b"new")
    assert kernel_files.read(origin, "variant") == b"new"


def test_an_install_that_cannot_be_written_to_uses_the_users_cache(origin):
    write("package/__pycache__", "")  # unlike a permission, this stops root as well
    assert saved(origin).parts[0] == "spare"


ALPHA = 2.0


def test_a_formula_follows_its_constant_from_one_run_to_the_next(monkeypatch):
    class Optimist(FormulaPolicy):
        score = formula(lambda mean, pulls, log_t: mean + math.sqrt(ALPHA * log_t / pulls))

        def arguments(self, view):
            return view.means, view.pulls, math.log(view.t)

    def regret(alpha, store):
        monkeypatch.setitem(globals(), "ALPHA", alpha)
        return board(run(policies=[Optimist], store=store)).score["Optimist"]

    assert regret(0.1, "a") < regret(50.0, "b")


def helper_of(value):
    return register_jitable(lambda: value)


def module_of(**names):
    vars(module := types.ModuleType("helper")).update(names)
    return module


HOLDERS = {
    "held": lambda value: value,
    "held[0][1]": lambda value: (np.array([0, value]),),
    "held()": lambda value: compiled(lambda: value),
    "held() * 1": helper_of,
    "held.ALPHA.value": lambda value: enum.Enum("Tuning", {"ALPHA": value}),
    "held.inner.ALPHA": lambda value: module_of(inner=module_of(ALPHA=value)),
}


@pytest.mark.parametrize("expression", HOLDERS)
def test_a_function_follows_whatever_it_rests_on(expression):
    names = {}
    function = compiled(eval(f"lambda: {expression}", names))
    for value in (0.5, 50.0):
        names["held"] = HOLDERS[expression](value)
        forget_others_code()
        assert function() == value


@pytest.mark.parametrize("expression", ["read(config)", "config.ALPHA"])
def test_a_function_follows_a_module_that_is_edited_in_place(expression):
    names = {"config": module_of(), "read": compiled(lambda module: module.ALPHA)}
    function = compiled(eval(f"lambda: {expression}", names))
    for value in (0.5, 50.0):
        names["config"].ALPHA = value
        forget_others_code()
        assert function() == value


def test_values_that_are_only_equal_have_different_recipes():
    values = [1, 1.0, True, 0.0, -0.0, math.nan, -math.nan, np.float32(1), (1,), (1.0,)]
    for source in ("lambda: x", "(lambda y: lambda: y)(x)", "lambda y=x: y", "lambda *, y=x: y"):
        recipes = {recipe_of(eval(source, {"x": value})) for value in values * 2}
        assert len(recipes - {None}) == len(values)


MODULE = """
import math, numpy as np
from tournament import compiled
TABLE = np.arange(3.0) * {scale}
@compiled
def root(x): return math.sqrt(x)
@compiled
def look_up(i): return root(TABLE[i])
"""


def test_the_copies_of_a_module_share_their_machine_code():
    def fresh_copy(scale):
        exec(MODULE.format(scale=scale), names := {})
        with event.install_recorder("numba:compile") as compilations:
            return names["look_up"](1), bool(compilations.buffer)

    assert list(map(fresh_copy, [9, 9, 16, 9])) == [(3, True), (3, False), (4, True), (3, False)]


def test_a_recipe_says_whether_a_function_may_draw_random_numbers():
    assert recipe_of(lambda: np.random.normal()).draws
    assert not recipe_of(lambda: np.sqrt(math.pi)).draws


def test_listing_the_policies_does_not_import_numba():
    code = (
        "import sys, tournament_policies; from tournament import Policy; "
        "tournament_policies.tournament_policies(); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
