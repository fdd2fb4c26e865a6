"""The other simulators, which are installed once under benchmarks/.venv."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = ["xbandits==0.0.1.dev0", "pymab==2.0.1", "jax"]


def peers_python() -> Path:
    return python_with("peers", PEERS)


def python_with(name: str, *installs: list[str]) -> Path:
    """Each of `installs` is the arguments of one `pip install`."""
    folder = HERE / ".venv" / name
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for arguments in installs:
            subprocess.run([python, "-m", "pip", "install", "-q", *arguments], check=True)
        done.touch()
    return python
