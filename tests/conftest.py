import gc
import os
import runpy
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

# The tests start many processes, and run beside each other.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(50_000, 20, 100)  # each full collection walks all of numba and pandas


def pytest_addoption(parser):
    parser.addoption(
        "--not-linux",
        action="store_true",
        help="take the branches for other systems: no fork server, no confinement, the other clock",
    )


def pytest_configure(config):
    from tournament.sandbox.process import confinement_problem

    # First, so that --not-linux cannot hide it.
    if sys.platform == "linux" and os.environ.get("CI") and (problem := confinement_problem()):
        raise pytest.UsageError(f"confinement is broken, so no test may use --trust: {problem}")
    if config.getoption("--not-linux") and sys.platform == "linux":
        folder = Path(__file__).with_name("not_linux")
        runpy.run_path(str(folder / "sitecustomize.py"))
        paths = [str(folder), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for variable in ("CI", "TOURNAMENT_SEED"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture(autouse=True)
def no_progress(monkeypatch):
    """Whether it showed would depend on how busy the machine is."""
    monkeypatch.setattr("tournament.cli.progress.QUIET_SECONDS", 3600)


@pytest.fixture
def no_plots(monkeypatch):
    """For tests that publish boards and never look at the plots, which are slow to draw."""
    monkeypatch.setattr("tournament.report.plots.all_plots", lambda *_: [])


@pytest.fixture
def short_checks(monkeypatch):
    """`tournament check` plays for as long as a person will wait."""
    monkeypatch.setattr("tournament.workflows.check.MAX_HORIZON", 60)
    monkeypatch.setattr("tournament.workflows.check._EPISODES", (4, 16))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a one-module plugin with real entry points, for this process and its children."""
    site, modules = tmp_path / "site", []
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv(
        "PYTHONPATH", str(site), prepend=os.pathsep if "PYTHONPATH" in os.environ else None
    )

    def install(package, code):
        module = package.replace("-", "_")
        modules.append(module)
        (site / f"{module}.py").write_text("from tournament import *\n" + textwrap.dedent(code))
        info = site / f"{module}-0.3.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 0.3\n")
        (info / "entry_points.txt").write_text(f"[tournament]\nmain = {module}\n")
        monkeypatch.syspath_prepend(site)  # which also clears the import system's caches
        return site / f"{module}.py"

    yield install
    for module in modules:
        sys.modules.pop(module, None)
