"""A real Dask scheduler and real workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from support import (
    TINY_TOML,
    blocks,
    cli,
    contents,
    eventually,
    needs_confinement,
    policy_file,
    write,
)

pytestmark = pytest.mark.usefixtures("no_plots")
BATCH = """
import time, tournament
class P(tournament.BatchPolicy):
    def choose(self, view):
        time.sleep(0.02)  # so that the run lasts until a worker is killed
        return (view.means + self.rng.random(view.means.shape)).argmax(axis=1)
"""
PLUGIN = """
class P(Policy):
    def choose(self, view): return {}
@hookimpl
def tournament_policies(): return dict(p=P)
"""


@pytest.fixture
def cluster(tmp_path):
    """Gives the address, a way to start workers, and the scheduler. All run in another folder."""
    processes, home = [], tmp_path / "cluster"
    home.mkdir()
    plain = dict(os.environ)

    def start(*words, **environment):
        command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        options = {"cwd": home, "stderr": subprocess.DEVNULL, "start_new_session": True}
        processes.append(subprocess.Popen(command, env=plain | environment, **options))
        return processes[-1]

    def address():
        with suppress(OSError, ValueError):
            return json.loads((home / "scheduler.json").read_text())["address"]

    def start_worker(**environment):
        return start("worker", found, "--nthreads", "1", "--no-nanny", **environment)

    scheduler = start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
    found = eventually(address)
    yield found, start_worker, scheduler
    for process in processes:
        process.kill()
        process.wait()


def wait_for(address, count):
    from distributed import Client

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(count, timeout=60)


def duels_give_the_local_csvs(address):
    keys = 'game = "santa"\narms = { count = 6 }\nhorizon = 20\nepisodes = 5\n'
    write("robin.toml", keys + 'opponents = "all"')
    write("field.toml", keys + 'opponents = ["rival.py"]')
    write("agent.py", "import random\ndef agent(obs, conf): return random.randrange(6)")
    policy_file("rival.py", "return max(view.rival_arm, 0)")
    words = ["run", "agent.py", "--scenario", "robin.toml", "--scenario", "field.toml"]
    words += ["--seed", "3", "--policy", "decay-ucb", "--policy", "thompson"]
    cli(*words, "--out", "here", "--store", "s3")
    cli(*words, "--out", "there", "--store", "s4", "--scheduler", address)
    assert len(contents("here", "pairs/*.csv")) == 2
    assert contents("here", "**/*.csv") == contents("there", "**/*.csv")


@needs_confinement
def test_a_cluster_gives_the_local_csvs_also_when_a_worker_is_killed(cluster):
    address, start_worker, _ = cluster
    workers = [start_worker(), start_worker()]
    secret = write("tiny.toml", TINY_TOML.replace("40", "8000").replace("120", "6")).resolve()
    write("own/p.py", "import helper\n" + BATCH)
    write("own/helper.py", "# " + "more than Dask would scatter " * 999)
    policy_file("class/thief.py", "return 0", f"open('{secret}')")
    policy_file("class/quitter.py", "os._exit(0)")
    words = ["run", "own", "--submissions", "class", "--scenario", "tiny.toml", "--seed", "3"]
    words += ["--policy", "thompson", "--policy", "ucb1"]
    cli(*words, "--out", "local", "--store", "s1")
    wait_for(address, 2)
    shown = cli(*words, "--out", "whole", "--store", "s2", "--scheduler", address).stdout
    assert "thief [error on tiny] raised PermissionError" in shown
    duels_give_the_local_csvs(address)

    def kill_a_worker():
        eventually(lambda: blocks() >= 5)
        workers[0].kill()
        return blocks()

    with ThreadPoolExecutor() as thread:
        done_by_then = thread.submit(kill_a_worker)
        cli(*words, "--out", "wounded", "--scheduler", address)
    assert done_by_then.result() < blocks() == 32
    assert len(contents("local", "*.csv")) == 2
    assert contents("local", "*.csv") == contents("whole", "*.csv") == contents("wounded", "*.csv")


def test_a_worker_with_a_missing_or_different_plugin_is_refused(cluster, install, tmp_path):
    address, start_worker, _ = cluster
    install("acme-far", PLUGIN.format(0))
    write(tmp_path / "other" / "acme_far.py", "from tournament import *\n" + PLUGIN.format(1))
    words = ["run", "--policy", "p", "--scenario", "classic", "--scheduler", address]
    worker = start_worker()
    wait_for(address, 1)
    assert "lacks the package acme_far" in cli(*words, status=2).stderr
    worker.terminate()
    worker.wait()
    start_worker(PYTHONPATH=str(tmp_path / "other"))
    wait_for(address, 1)
    assert "different code in the package acme_far" in cli(*words, status=2).stderr
    assert not Path("leaderboards").exists()


@pytest.mark.parametrize("victim", ["worker", "scheduler"])
def test_losing_the_whole_cluster_gets_a_message_and_keeps_finished_blocks(cluster, victim):
    address, start_worker, scheduler = cluster
    worker = start_worker()
    wait_for(address, 1)
    write("tiny.toml", TINY_TOML.replace("40", "400000"))
    impatient = (
        "import tournament.scheduling.cluster as p, tournament.cli as c; p.NO_WORKERS_SECONDS = 2"
    )
    words = ["run", "--scenario", "tiny.toml", "--policy", "thompson", "--scheduler", address]
    command = [sys.executable, "-c", f"{impatient}; c.main()", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            eventually(lambda: blocks() >= 2)
            (worker if victim == "worker" else scheduler).kill()
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 2, said
    assert "lost its scheduler or its workers" in said
    assert "Traceback" not in said
    assert blocks() >= 2


def test_an_unreachable_scheduler_gets_one_message(monkeypatch):
    monkeypatch.setattr("tournament.scheduling.cluster.CONNECT_SECONDS", 1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        done = cli("run", "--policy", "ucb1", "--scheduler", address, status=2)
    assert done.stderr.startswith(f"error: no Dask scheduler answers at {address}")
    assert done.stderr.count("\n") == 1
