"""The other sides of the benchmarks, each installed once under benchmarks/.venv."""

import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
RELEASE = "1e8745e"
PEERS = ["xbandits==0.0.1.dev0", "pymab==2.0.1", "jax"]


def _installed(name: str, *requirements: object) -> Path:
    folder = HERE / ".venv" / name
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *requirements], check=True)
        done.touch()
    return python


def peers_python() -> Path:
    return _installed("peers", *PEERS)


def release_python() -> Path:
    """A Python that has version 0.1.0 of this project installed."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.tar.gz")
        command = ["git", "archive", "--prefix", "release/", "-o", archive, RELEASE]
        subprocess.run(command, cwd=HERE.parent, check=True)
        return _installed("release", archive)
