"""An entrant pays for its own time, and for no fault of the machine."""

import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from support import (
    board,
    eventually,
    linux_only,
    needs_confinement,
    policy_file,
    posix_only,
    run,
    tiny,
)
from tournament import InputError, Policy
from tournament.entrants.playing.players import Stage
from tournament.records.limits import Limits
from tournament.sandbox import process
from tournament.sandbox.clock import TimeAccounts

TIGHT = {"reserve_seconds": 0.25}
SHORT = [tiny(episodes=1, horizon=120)]
THREE_MS = """
    open('playing', 'w').close()
    self.end = getattr(self, 'end', time.process_time()) + 0.003  # Windows counts in 16 ms steps
    while time.process_time() < self.end: pass
    return 0
"""


@pytest.fixture
def meddle(monkeypatch):
    """Do something to the first few entrants' processes, once each has begun to play."""
    start, threads = process.Child.__init__, []

    def meddle(action, times=1):
        def act(child):
            eventually((child.folder / "playing").exists)
            action(psutil.Process(child._process.pid))

        def started(child, *arguments):
            start(child, *arguments)
            if len(threads) < times:
                threads.append(threading.Thread(target=act, args=[child]))
                threads[-1].start()

        monkeypatch.setattr(process.Child, "__init__", started)
        return threads

    yield meddle
    for thread in threads:
        thread.join()


def play_once(**options):
    return run(policy_file("a.py", THREE_MS), scenarios=SHORT, limits=TIGHT, **options)


@pytest.mark.skipif(not hasattr(psutil.Process, "cpu_affinity"), reason="needs to choose a core")
def test_waiting_for_a_core_is_free(meddle):
    core = psutil.Process().cpu_affinity()[:1]
    with ExitStack() as stack:

        def crowd(entrant):
            entrant.cpu_affinity(core)
            for _ in range(3):
                busy = subprocess.Popen(
                    [sys.executable, "-c", "while 1: pass"], start_new_session=True
                )
                stack.callback(busy.wait)
                stack.callback(busy.kill)
                psutil.Process(busy.pid).cpu_affinity(core)

        crowded = meddle(crowd, times=1)
        results = play_once()
        crowded[0].join()
    assert results.failures == {}


def test_a_suspended_entrant_loses_no_time(meddle):
    meddle(lambda entrant: (entrant.suspend(), time.sleep(2), entrant.resume()))
    assert play_once().failures == {}


@posix_only
def test_a_process_that_is_killed_from_outside_is_started_again(meddle):
    quiet = board(play_once(store="quiet")).score["a"]
    killers = meddle(psutil.Process.kill, times=2)
    assert board(play_once()).score["a"] == quiet
    assert len(killers) == 2


@needs_confinement
def test_a_machine_that_keeps_failing_ends_the_run_and_marks_nobody(meddle):
    """Only a confined entrant is known not to have sent the signal itself."""
    meddle(psutil.Process.terminate, times=3)
    with pytest.raises(InputError, match=r"no fault of the entrants.*was killed"):
        play_once(policies=["random"])
    again = play_once(policies=["random"])
    assert (again.failures, again.blocks_reused) == ({}, 1)


def test_a_failed_start_is_tried_again(monkeypatch):
    command = process._command
    commands = iter([["/no/such/python"], [sys.executable, "-c", "exit(1)"]])
    process.confinement_problem()  # now, since the self-test asks for a command too
    monkeypatch.setattr(process, "_command", lambda *a: next(commands, None) or command(*a))
    assert play_once().failures == {}


@posix_only
def test_an_unconfined_entrant_that_kills_itself_fails_alone():
    results = run(policy_file("a.py", "os.kill(os.getpid(), 9)"), trust=True)
    assert "killed its own process" in results.failures["tiny", "a"].reason


def test_the_blocks_of_a_worker_that_dies_are_played_by_another(tmp_path):
    marker = str(tmp_path / "died")

    class Fatal(Policy):
        def choose(self, view):
            if not os.path.exists(marker):  # noqa: PTH110
                os.mkdir(marker)  # noqa: PTH102
                os.kill(os.getpid(), 9)
            return 0

    assert run(policies=[Fatal, "random"], jobs=2).failures == {}


def test_unused_time_refills_the_reserve_but_never_enlarges_it():
    clock = SimpleNamespace(now=0.0, frames=0, waiting=True)
    clock.read = lambda: clock.now
    accounts = TimeAccounts(Limits(), clock)
    accounts.begin(Stage.PLAYING)

    def overdrawn_after(seconds, decisions):
        accounts.allow(decisions)
        clock.now += seconds
        return accounts.overdrawn()

    assert not overdrawn_after(4.9, 0)
    assert not any(overdrawn_after(0, 200) for _ in range(100))
    assert not overdrawn_after(5.9, 0)  # the reserve, and the last round's 1 s
    assert overdrawn_after(0.2, 0)


@linux_only("the fork server")
def test_a_fork_server_that_is_killed_is_replaced(meddle):
    killers = meddle(lambda entrant: entrant.parent().kill())
    assert play_once().failures == {}
    assert len(killers) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can keep a process to a core")
def test_playing_in_turn_leaves_the_caller_all_its_cores():
    before = os.sched_getaffinity(0)
    path = policy_file("a.py", "open('log', 'a'); return 1 // (view.t < 5)")
    assert run(path, scenarios=SHORT).failures
    assert os.sched_getaffinity(0) == before
