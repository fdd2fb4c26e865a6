"""The product as pip installs it: a built wheel, in an environment outside the checkout."""

import re
import shutil
import site
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

import tournament
import tournament_policies
import tournament_scenarios
from support import ROOT, cli, needs_confinement

pytestmark = pytest.mark.xdist_group("installed")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """It borrows this environment's libraries, so that nothing has to be downloaded."""
    root = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root], check=True)
    paths = sysconfig.get_paths("venv", {"base": root, "platbase": root})
    borrowed = site.getsitepackages()
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(borrowed))
    python = str(Path(paths["scripts"], "python"))

    def pip(*words):
        options = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed", "-q"]
        subprocess.run([python, "-m", "pip", "install", *options, *map(str, words)], check=True)

    pip(ROOT)
    for package in (tournament, tournament_policies, tournament_scenarios):  # .ci/run compiles
        for kernel in (folder := Path(package.__file__).parent).rglob("*.kernel"):
            shutil.copy(kernel, Path(paths["purelib"], kernel.relative_to(folder.parent)))
    return python, pip, [str(Path(paths["scripts"], "tournament"))], Path(paths["purelib"])


def test_an_installed_wheel_has_every_policy_and_scenario_and_finds_plugins(environment):
    """.ci/run plays them all against each other."""
    python, pip, command, libraries = environment
    where = subprocess.check_output([python, "-c", "import tournament; print(tournament.__file__)"])
    assert where.decode().startswith(str(libraries))
    cli("new", "my-plugin", "--package", command=command)
    subprocess.run(
        [python, "-m", "pytest", "-q", "-p", "no:cacheprovider"], cwd="my-plugin", check=True
    )
    pip("./my-plugin", ROOT / "plugins" / "example")
    listed = cli("list", command=command).stdout
    assert re.search(r"win-stay-lose-shift +tournament-example 0\.1\.0", listed)
    shipped = {path.stem for path in (ROOT / "scenarios").rglob("*.toml")}
    assert {*shipped, "race-to-100", "rotting"} <= set(listed.split())
    words = "run --scenario race-to-100 --episodes 3 --jobs 1 --strict"
    cli(*words.split(), command=command)
    table = pd.read_csv("leaderboards/race-to-100.csv").set_index("policy")
    plugins = {"my-plugin", "win-stay-lose-shift"}
    built_in = set(tournament_policies.tournament_policies())
    assert {*plugins, "ucb1"} < set(table.index) <= built_in | plugins
    assert table.score.notna().all()


@needs_confinement
def test_scenario_files_in_site_packages_are_hidden_from_submissions(environment):
    python, _, _, libraries = environment
    code = (
        "from tournament.catalog.discovery import discover\n"
        "from tournament.catalog.scenarios import file_access\n"
        "from tournament.sandbox.confinement import restrain, Limits\n"
        "restrain(Limits(), file_access(discover(), []))\n"
        f"print(len(open('{libraries}/tournament_scenarios/survival.py').read()) > 0, flush=True)\n"
        f"open('{libraries}/tournament_scenarios/magb.toml')"
    )
    done = subprocess.run(
        [python, "-c", code], capture_output=True, text=True, env={"OPENBLAS_NUM_THREADS": "1"}
    )
    assert done.stdout == "True\n"
    assert "PermissionError" in done.stderr


def test_a_courses_wheel_installs_as_the_same_product(environment, tmp_path):
    _, pip, command, libraries = environment
    cli("new", "course", "--course", command=command)
    pip("--target", tmp_path / "target", *Path("course/vendor").glob("*.whl"))
    for name in (
        "tournament/report/templates/page.js",
        "tournament_scenarios/magb.toml",
        "tournament_policies/ucb.py",
    ):
        assert (tmp_path / "target" / name).read_bytes() == (libraries / name).read_bytes()


def test_importing_the_package_or_asking_for_help_loads_nothing_heavy():
    code = "import sys, tournament.cli.commands; from tournament import Policy; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "typer" in loaded
    assert not loaded & {"pandas", "scipy", "matplotlib", "joblib", "pydantic", "numba"}
