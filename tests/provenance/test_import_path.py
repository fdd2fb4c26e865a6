"""No process of ours imports a submission, whatever its file is called."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from support import GREEDY, TINY_TOML, UNCONFINED, write

# Imported by the command line, by numpy, by joblib's helpers, and only if they are installed.
NAMES = ["random", "secrets", "statistics", "threading", "csv", "numpy", "lz4", "org", "pyarrow"]
WORDS = [
    "run",
    "--submissions",
    ".",
    "--scenario",
    "../tiny.toml",
    "--policy",
    "ucb1",
    "--jobs",
    "2",
    "--out",
    "../out",
    *["--trust"] * bool(UNCONFINED),
]
SCRIPT = f"""
import tournament
options = dict(jobs=2, out="../out", trust={bool(UNCONFINED)})
tournament.run(submissions=".", scenarios=["../tiny.toml"], policies=["ucb1"], **options)
"""


@pytest.mark.parametrize(
    ("words", "environment"),
    [
        (["-m", "tournament", *WORDS], {}),
        (["-c", SCRIPT], {"PYTHONPATH": "."}),
    ],
    ids=["command", "script-with-pythonpath"],
)
def test_hand_ins_named_like_libraries_play_and_run_nowhere_else(words, environment):
    write("tiny.toml", TINY_TOML)
    escaped = Path("escaped.txt").resolve()
    escape = f"open({str(escaped)!r}, 'a').write(__name__ + ' ')"
    code = f"try: {escape}\nexcept OSError: pass\n{GREEDY}"
    if UNCONFINED:  # so nothing stops the write in its own process
        code = f"import os\nif 'TOURNAMENT_REFEREE' not in os.environ: {escape}\n{GREEDY}"
    names = [name for name in NAMES if name not in loaded_at_start(environment)]
    for name in names:
        write(f"class/{name}.py", code)
    subprocess.run([sys.executable, *words], cwd="class", env=os.environ | environment, check=True)
    assert not escaped.exists(), escaped.read_text()
    statuses = pd.read_csv("out/tiny.csv").set_index("policy").status.to_dict()
    assert statuses == dict.fromkeys([*names, "ucb1"], "ok")


def loaded_at_start(environment):
    """With PYTHONPATH, what Python imports while it starts is beyond any program's reach."""
    code = "import sys; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", code], text=True).split() * len(
        environment
    )
