"""The other simulators, which are installed once under benchmarks/.venv."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = ["xbandits==0.0.1.dev0", "pymab==2.0.1", "jax"]


def peers_python() -> Path:
    folder = HERE / ".venv" / "peers"
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS], check=True)
        done.touch()
    return python
