"""vendor/ and requirements.txt, in a competition and in its reveal."""

import io
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from support import cli, contents, write
from tournament.competition.layout import Layout
from tournament.competition.program import installation_for
from tournament.records.entrant import Entrant, Submitted
from tournament.workflows.new import wheel


@pytest.fixture
def build(monkeypatch):
    """Stands in for the program's own files."""

    def build(code):
        monkeypatch.setattr(wheel, "package_files", lambda name: {f"{name}/__init__.py": code})
        return wheel.own_wheel()

    build(b"")
    return build


def test_a_wheel_has_the_real_version_and_no_other_build_has_the_same(build):
    name, content = build(b"one")
    assert build(b"one") == (name, content)
    assert build(b"two")[0] != name
    version = name.split("-")[1]
    assert version.split("+")[0] == metadata.version("bandit-tournament").split("+")[0]
    about = zipfile.Path(io.BytesIO(content), f"bandit_tournament-{version}.dist-info/")
    assert metadata.PathDistribution(about).version == version


def test_an_upgrade_replaces_the_program_and_nothing_else(build, monkeypatch):
    old, _ = build(b"old")
    cli("new", "cup", "--competition")
    monkeypatch.chdir("cup")
    write("vendor/game-1-py3-none-any.whl", "mine")
    before = contents(".")
    new, content = build(b"new")
    cli("competition", "upgrade")
    del before[f"vendor/{old}"]
    renamed = {name: text.replace(old.encode(), new.encode()) for name, text in before.items()}
    assert contents(".") == renamed | {f"vendor/{new}": content}


def test_a_reveal_pins_what_was_allowed_or_imported(build):
    allowed = "./vendor/bandit_tournament-0.1.0-py3-none-any.whl", "numpy==1.0", "PyYAML>=3 # mine"
    write("requirements.txt", "\r\n".join([*allowed, "./vendor/game.whl", "-r more.txt"]))
    write("more.txt", "not-installed-here==2\n")
    write("vendor/game.whl", "mine")
    entrant = Entrant("a", Submitted({"a.py": b"import tabulate"}, "a.py", "A"))
    files = installation_for(Layout(Path("tournament.toml")), [entrant])
    own, *lines = files["requirements.txt"].decode().split()
    pinned = "numba", "numpy", "pyyaml", "scipy", "tabulate"
    pins = [f"{name}=={metadata.version(name)}" for name in pinned]
    assert lines == ["./vendor/game.whl", "not-installed-here==2", *pins]
    assert files[own.removeprefix("./")] == wheel.own_wheel()[1]
    assert files["vendor/game.whl"] == b"mine"
