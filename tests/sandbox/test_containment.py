"""No entrant can break the run."""

import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import (
    COMMAND,
    GREEDY,
    TINY_TOML,
    board,
    cli,
    eventually,
    policy_file,
    posix_only,
    run,
    tiny,
    write,
)
from tournament import IndexPolicy, Policy, Rules
from tournament.engine.legality import legal_pulls
from tournament.entrants.playing.ways import Way
from tournament.records.failure import MatchFailed
from tournament.records.moves import single_moves
from tournament.sandbox.protocol import Kind
from tournament.scheduling import launch

CRASH = "import ctypes; ctypes.c_char.from_address(8).value"  # in a call, Windows would raise
# name: (the body of choose(), code at the top of the file, status, words of the reason)
ZOO = {
    "raises": ("return 1 // 0", "", "error", "ZeroDivisionError"),
    "exits": ("sys.exit(0)", "", "error", "SystemExit"),
    "hard-exit": ("os._exit(0)", "", "error", "exit code 0"),
    "segfault": (CRASH, "", "error", "segfault.py, line 5"),
    "loops-on-import": (
        "return 0",
        "while True: pass",
        "timeout",
        "while loading (loops-on-import.py, line 2)",
    ),
    "loops-late": (
        "while view.t == 99: pass\nreturn 0",
        "",
        "timeout",
        "round 100 (loops-late.py, line 5)",
    ),
    "sleeps-for-ever": ("time.sleep(999)", "", "timeout", "round 1 (sleeps-for-ever.py, line 5)"),
    "library-without-memory": (
        "raise RuntimeError('DefaultCPUAllocator: can\\'t allocate memory')",
        "",
        "memory",
        "memory_mb",
    ),
    "slow": ("sum(range(5 * 10**6)); return 0", "", "timeout", "5 ms per decision"),
    "reads-stdin": ("return int(input())", "", "error", "input()"),
    "minus-one": ("return -1", "", "invalid", "arm -1"),
    "fraction": ("return 2.5", "", "invalid", "returned 2.5"),
    "not-a-number": ("return np.nan", "", "invalid", "returned nan"),
    "nothing": ("return None", "", "invalid", "returned None"),
    "greedy-bet": (
        "return [2, 1, 1]",
        "",
        "invalid",
        "returned a number for each arm in round 1",
    ),
    "syntax": ("return (0", "", "error", "syntax error (syntax.py, line 5)"),
    "chatty": ("print('x' * 5000); return 0", "", "ok", ""),
}
if sys.platform == "linux":  # elsewhere short sleeps, and memory that is never used, are free
    ZOO["sleeps"] = "time.sleep(0.05); return 0", "", "timeout", "5 ms per decision"
    ZOO["leaks"] = "HOARD.append(np.empty(10**6)); return 0", "HOARD = []", "memory", "memory"
if sys.platform == "win32":  # which has no signal to make a process say where it is stuck
    for name in ("loops-on-import", "loops-late", "sleeps-for-ever"):
        ZOO[name] = *ZOO[name][:3], ZOO[name][3].partition(" (")[0]


def test_every_kind_of_failure_is_contained(no_plots):
    write("tiny.toml", TINY_TOML)
    write("tournament.toml", "[limits]\nload_seconds = 1\nreserve_seconds = 0.3\nmemory_mb = 512")
    honest = write("honest.py", GREEDY)
    paths = [policy_file(f"{name}.py", body, top) for name, (body, top, *_) in ZOO.items()]
    options = ["--scenario", "tiny.toml", "--policy", "random", "--seed", 0, "--strict"]
    lines = cli("run", honest, *paths, *options, status=1).stdout.splitlines()
    table = pd.read_csv("leaderboards/tiny.csv").set_index("policy")
    for name, (_, _, status, words) in ZOO.items():
        assert table.status[name] == status
        if status != "ok":
            assert table["rank"][name] == 4
            assert words in next(line for line in lines if line.startswith(f"{name} [{status}"))
    assert table.score["honest"] == pytest.approx(
        board(run(honest, store="alone")).score["honest"], rel=1e-14
    )


def test_failing_in_bad_episodes_gives_no_score_at_all():
    quitter = policy_file("quitter.py", "assert view.t < 100 or view.means[0] > 0.3\nreturn 0")
    results = run(quitter, policies=["random"], scenarios=[tiny(), tiny("short", horizon=50)])
    for name in ("tiny", "overall"):
        row = board(results, name).loc["quitter"]
        assert (row["rank"], row.status, np.isnan(row.score)) == (2, "error", True)
    assert board(results, "short").status["quitter"] == "ok"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failed_matchs_remaining_blocks_are_skipped(jobs):
    results = run(policy_file("bad.py", "return -1"), scenarios=[tiny(episodes=30000)], jobs=jobs)
    assert results.blocks_played <= jobs


def test_a_failure_in_a_short_block_does_not_skip_a_longer_match():
    code = "import tournament\nclass P(tournament.BatchPolicy):\n"
    write("p.py", code + "    def choose(s, v): return v.episodes * 0 - (s.n_episodes == 5)")
    results = run("p.py", scenarios=[tiny(episodes=5), tiny("long", episodes=2000)])
    assert list(results.failures) == [("tiny", "p")]


def test_the_referee_watches_memory_where_the_system_sets_no_limit():
    """Not even Linux counts a shared mapping."""
    body = "import mmap; big = mmap.mmap(-1, 520 << 20); np.frombuffer(big)[::512] = 1"
    path = policy_file("big.py", f"{body}; time.sleep(60)")
    failure = run(path, limits={"memory_mb": 512, "reserve_seconds": 30}).failures["tiny", "big"]
    assert "ran out of memory (512 MB)" in failure.reason


def test_output_is_capped_and_its_end_is_kept():
    path = policy_file(
        "loud.py", "print('x' * 999)\nassert view.t < 9, print('last words')\nreturn 0"
    )
    output = run(path, limits={"output_kb": 2}).failures["tiny", "loud"].output
    assert output.endswith("last words\n")
    assert "earlier bytes dropped" in output
    assert len(output) < 2100


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (b"garbage" * 9, "wrote to the referee's channel"),
        (struct.pack("<BQ", Kind.ARMS, 1 << 60), "wrote to the referee's channel"),
        (struct.pack("<BQ", Kind.ARMS, 16) + bytes(16), "wrote to the referee's channel"),
        (struct.pack("<BQ", Kind.ARMS, 8) + b"\xff" * 8, "chose arm -1"),
        (struct.pack("<BQ", Kind.FAILED, 2) + b"[]", "wrote to the referee's channel"),
        (struct.pack("<BQ", Kind.DONE, 0), "wrote to the referee's channel"),
        (struct.pack("<BQ", Kind.WRONG_WAY, 0), "wrote to the referee's channel"),
        (struct.pack("<BQB", Kind.STAGE, 1, 1) * 4, "wrote to the referee's channel"),
    ],
    ids=["garbage", "huge", "size", "illegal", "failure", "done", "wrong-way", "more-time"],
)
def test_the_referee_believes_no_forged_frame(frame, words, monkeypatch):
    monkeypatch.setattr(launch, "WAYS", [Way.IN_TURN, Way.ALONE])
    path = policy_file("forger.py", f"os.write(4, {frame!r}); time.sleep(60)")
    assert words in run(path).failures["tiny", "forger"].reason


def test_a_crash_report_is_not_passed_off_as_the_entrants_output():
    path = policy_file("é.py", f"print('mine'); {CRASH}")
    failure = run(path).failures["tiny", "é"]
    assert failure.output == "mine\n"
    assert failure.reason.startswith("crashed")
    assert "(é.py, line 5)" in failure.reason


def test_classes_in_this_process_fail_alone_too():
    class Exits(Policy):
        def choose(self, view):
            raise SystemExit

    class Writes(Policy):
        def choose(self, view):
            view.means[0] = 1

    class NotANumber(IndexPolicy):
        def index(self, view):
            return view.means * np.nan

    failures = run(policies=[Exits, Writes, NotANumber, "ucb1"]).failures
    assert [failure.status for failure in failures.values()] == ["error", "error", "invalid"]
    assert "read-only" in failures["tiny", "Writes"].reason
    assert "NaN" in failures["tiny", "NotANumber"].reason


RULES = Rules("betting", 3, 10, coins=2)
NUMBERS = st.integers(-1, 3) | st.sampled_from(
    [2**63 - 1, 2**64, 1.0, 0.5, np.nan, np.inf, True, None, "1"]
)


@given(NUMBERS | st.lists(NUMBERS, min_size=2, max_size=4))
def test_a_move_is_valid_exactly_when_the_contract_says(answer):
    if isinstance(answer, list):
        whole = all(type(n) in (int, float, bool) and n in (0, 1, 2) for n in answer)
        valid = whole and len(answer) == 3 and sum(answer) == 2 and set(map(type, answer)) != {bool}
    else:
        valid = type(answer) is int and 0 <= answer < 3
    try:
        legal_pulls(single_moves([answer, np.int8(1)], RULES, 0), 2, RULES, 0)
    except MatchFailed as failed:
        status = failed.failure.status
    else:
        status = "ok"
    assert status == ("ok" if valid else "invalid")


def test_coins_that_wrap_round_to_the_right_sum_are_refused():
    with pytest.raises(MatchFailed):
        legal_pulls(np.array([[2**63 - 1, 2**63 - 1, 4]]), 1, RULES, 0)


@posix_only
@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_no_process_and_no_scratch_folder_outlives_the_tournament(how, jobs, tmp_path):
    write("tiny.toml", TINY_TOML.replace("40", "2000"))
    write("tournament.toml", "[limits]\ndecision_ms = 1000")
    stubborn = """
        import signal, subprocess
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        subprocess.Popen(['sleep', '300'])
        open('stuck', 'w').close()
        return sum(range(10**15))
    """
    policy_file("stuck.py", stubborn)
    (scratch := tmp_path / "scratch").mkdir()
    words = f"run stuck.py --trust --scenario tiny.toml --policy random --jobs {jobs}".split()
    running_tournament = subprocess.Popen(
        [*COMMAND, *words],
        env=os.environ | {"TMPDIR": str(scratch)},
        start_new_session=True,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: len(list(scratch.glob("*/*/work/stuck"))) == jobs)
    family = psutil.Process(running_tournament.pid).children(recursive=True)
    if how == "kill":
        running_tournament.kill()
    else:
        os.killpg(running_tournament.pid, signal.SIGINT)
    assert running_tournament.wait(30) == (130 if how == "ctrl-c" else -9)

    def running(member):
        try:
            return member.is_running() and member.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert len(family) >= 3
    eventually(lambda: not any(map(running, family)) and not list(scratch.glob("*/*/work")), 15)
    assert not Path("leaderboards").exists()
