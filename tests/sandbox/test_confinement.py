"""Each guard, against a file, a process or a loopback listener that the test makes itself."""

import errno
import os
import pickle
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import tournament_scenarios
from support import (
    COMMAND,
    GREEDY,
    TINY_TOML,
    UNCONFINED,
    board,
    cli,
    needs_confinement,
    policy_file,
    run,
    tiny,
    write,
)
from tournament import InputError
from tournament.records.limits import FileAccess
from tournament.sandbox import confinement, linux, process


def attempts(actions, **options):
    """Which of these statements succeed in a submission. It reports through its failure."""
    body = f"""
        import ctypes, fcntl, pathlib, resource, socket, subprocess
        allowed = []
        for name, action in {actions!r}.items():
            try:
                exec(action)
                allowed.append(name)
            except (OSError, KeyError, ValueError, AssertionError):
                pass
        raise RuntimeError('<' + ' '.join(allowed) + '>')
    """
    reason = (
        run(policy_file("probe/probe.py", body), episodes=1, **options)
        .failures["tiny", "probe"]
        .reason
    )
    return set(reason.partition("<")[2].partition(">")[0].split()) if "<" in reason else reason


@pytest.fixture
def bystander():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        yield other.pid
        other.kill()


@needs_confinement
def test_every_guard_holds_and_each_attempt_would_work_without_it(bystander, monkeypatch):
    monkeypatch.setenv("TEST_SECRET", "1")
    here, victim = Path.cwd(), write("victim.txt", "intact").resolve()
    write("tiny.toml", TINY_TOML)
    write("rival.py", GREEDY)
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(socket.AF_UNIX) as local:
        local.bind(name := f"\0tournament-test-{os.getpid()}")
        local.listen()
        actions = {
            "scenario": f"open('{here}/tiny.toml').read()",
            "seed": f"open('{here}/.tournament/seed').read()",
            "store": f"open('{here}/.tournament/results.sqlite')",
            "rival": f"open('{here}/rival.py').read()",
            "listing": f"os.listdir('{here}')",
            "environment": "os.environ['TEST_SECRET']",
            "others-environment": f"open('/proc/{bystander}/environ').read()",
            "referees-maps": "open(f'/proc/{os.getppid()}/maps').read()",
            "create": f"open('{here}/new.txt', 'w')",
            "append": f"open('{victim}', 'a')",
            "chmod": f"os.chmod('{victim}', 0o600); assert os.stat('{victim}').st_mode & 0o77 == 0",
            "touch": f"os.utime('{victim}', (1, 1)); assert os.stat('{victim}').st_mtime == 1",
            "truncate": f"os.truncate('{victim}', 6)",
            "symlink": f"os.symlink('{victim}', 'soft')",
            "tcp": f"socket.create_connection({listener.getsockname()})",
            "udp": "socket.socket(type=socket.SOCK_DGRAM)",
            "unix": f"socket.socket(socket.AF_UNIX).connect({name!r})",
            "datagram-pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
            "fork": "os.fork() or os._exit(0)",
            "spawn": "subprocess.run([sys.executable, '-c', ''])",
            "signal": f"os.kill({bystander}, 0)",
            "signal-by-descriptor": f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {bystander})",
            "others-limits": f"resource.prlimit({bystander}, resource.RLIMIT_CORE, (0, 0))",
            "priority": f"os.setpriority(os.PRIO_PROCESS, {bystander}, 19)",
            "outlive-referee": "assert ctypes.CDLL(None).prctl(1, 0) == 0",
        }
        if not linux.needs_own_user():  # which leaves open what every user can read
            installed = Path(tournament_scenarios.__file__).with_name("magb.toml")
            actions |= {"installed": f"open('{installed}')", "this-test": f"open('{__file__}')"}
        assert attempts(actions, scenarios=["tiny.toml"]) == set()
        assert victim.read_text() == "intact"
        assert attempts(actions, scenarios=["tiny.toml"], trust=True) == set(actions)


@needs_confinement
def test_memory_of_others_and_its_own_limits_are_out_of_reach(bystander):
    read_memory = {"x86_64": 310, "aarch64": 270}[os.uname().machine]
    actions = {
        "mem": f"open('/proc/{bystander}/mem', 'rb')",
        "ptrace": f"assert ctypes.CDLL(None).ptrace(0x4206, {bystander}, 0, 0) == 0",
        "vm-read": f"assert not ctypes.CDLL(None).syscall({read_memory}, {bystander}, *[0] * 5)",
        "raise-limit": "assert ctypes.CDLL(None).setrlimit(2, b'\\xff' * 16) == 0",
        "ignore-modes": "os.close(os.open('shut', os.O_CREAT, 0)); open('shut')",
        "feign-a-fault": "os.kill(os.getpid(), 9)",
        "feign-by-limit": "resource.setrlimit(resource.RLIMIT_CPU, (99, 99))",
        "threads": "import threading; t = threading.Thread(); t.start(); t.join()",
        "scratch": "import tempfile; tempfile.TemporaryFile(); os.mkdir('a'); os.rename('a', 'b')",
        "libraries": "import pandas, scipy.stats, tournament_policies",
    }
    assert attempts(actions, limits={"decision_ms": 500}) == {"threads", "scratch", "libraries"}


def test_filling_the_scratch_folder_fails_the_entrant():
    path = policy_file(
        "hog.py",
        "for n in range(10001): open(str(n), 'w').close()\ntime.sleep(60)",
    )
    assert (
        "10,000 files" in run(path, limits={"reserve_seconds": 60}).failures["tiny", "hog"].reason
    )


@needs_confinement
def test_deleted_files_that_are_held_open_count_too():
    body = "import tempfile\nheld = [tempfile.TemporaryFile() for _ in range(3)]\n"
    path = policy_file("hog.py", body + "[f.truncate(10**8) for f in held]; time.sleep(3)")
    assert "256 MB" in run(path).failures["tiny", "hog"].reason


def test_a_secret_among_the_libraries_is_left_out_of_what_is_readable(tmp_path):
    for name in ("lib/good/a.py", "lib/pack/code.py", "lib/pack/final.toml"):
        write(tmp_path / name, "")
    readable, _ = confinement._around([tmp_path / "lib/pack/final.toml"], [tmp_path / "lib"])
    assert set(readable) == {tmp_path / "lib/good", tmp_path / "lib/pack/code.py"}


@needs_confinement
def test_a_folder_on_the_import_path_is_not_readable_for_that(monkeypatch, tmp_path):
    files = [write(tmp_path / name / "x.txt", "") for name in ("project", "site-packages")]
    for file in files:
        monkeypatch.syspath_prepend(file.parent)
    assert attempts({file.parent.name: f"open('{file}')" for file in files}) == {"site-packages"}


def test_nothing_in_an_entrants_process_holds_the_seed_or_the_means():
    seed, mean = 2**100 + 987654321, 0.123456789
    # The numbers are only ever compared as text, so that the hunter does not hold them itself.
    body = f"""
        import gc
        pending = [self, view, self.rng.bit_generator.seed_seq.state, *gc.get_objects()]
        frame = sys._getframe()
        while frame:
            pending.append(dict(frame.f_locals))
            frame = frame.f_back
        seen, found = set(), 'nothing'
        while pending:
            item = pending.pop()
            if id(item) not in seen:
                seen.add(id(item))
                pending += gc.get_referents(item)
                if isinstance(item, np.ndarray) and item.dtype == float:
                    pending += [item.base, *item.ravel()[:99].tolist()]
                if type(item) in (int, float) and repr(item) in ('{seed}', '{mean}'):
                    found = 'a secret'
        raise RuntimeError('found ' + found)
    """
    hunter, control = (
        policy_file("hunter.py", body),
        policy_file("control.py", body, f"LEAK = {seed}"),
    )
    failures = run(
        hunter, control, seed=seed, scenarios=[tiny(arms=[mean, 0.9], episodes=1)]
    ).failures
    assert "found nothing" in failures["tiny", "hunter"].reason
    assert "found a secret" in failures["tiny", "control"].reason


def test_a_score_above_the_ceiling_is_flagged_and_wins_nothing():
    from tournament import BatchPolicy

    class Peeker(BatchPolicy):  # a class passed to run() is trusted, and can look
        def choose(self, view):
            frame = sys._getframe()
            while "draws" not in frame.f_locals:
                frame = frame.f_back
            return np.argmax(frame.f_locals["draws"].world.means, axis=1)[view.episodes]

    results = run(policies=[Peeker, "empirical-means"], scenarios=["magb"], episodes=300)
    for name in ("magb", "overall"):
        assert board(results, name).impossible.to_dict() == {
            "Peeker": True,
            "empirical-means": False,
        }
    assert [b.winner for b in results.boards] == [None, None]


def test_without_confinement_submissions_need_trust(monkeypatch):
    monkeypatch.setattr(process, "confinement_problem", lambda _: "it needs Linux")
    path = write("mine.py", GREEDY)
    with pytest.raises(InputError, match=r"it needs Linux.*--trust"):
        run(path, trust=False)
    assert board(run(path, trust=True)).status["mine"] == "ok"
    assert board(run(policies=["ucb1"], trust=False)).status["ucb1"] == "ok"


@needs_confinement
def test_a_confined_run_is_replayed_with_trust_where_there_is_no_confinement(monkeypatch):
    run(write("mine.py", GREEDY))
    monkeypatch.setattr(process, "confinement_problem", lambda _: "it needs Linux")
    assert "pass --trust" in cli("replay", "mine", status=2).stderr
    assert "agrees with the stored result" in cli("replay", "mine", "--trust").stdout


def self_test(change, folder):
    """What the self-test says after `change` has been made to its process."""
    (inner := Path(folder, "scratch", "work")).mkdir(parents=True)
    outside = write(Path(folder, "outside"), "")
    for path in (Path(folder), inner.parent, inner, outside):
        path.chmod(0o777)
    head = "import os, resource, encodings.idna; from tournament.sandbox import linux, self_test"
    return subprocess.check_output(
        [sys.executable, "-c", f"{head}; {change}; self_test.main()"],
        input=pickle.dumps((FileAccess(), [], outside)),
        cwd=inner,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    ).decode()


@needs_confinement
@pytest.mark.parametrize(
    ("guard", "deed"), [("_restrict_calls", "open a socket"), ("_restrict_files", "read a file")]
)
def test_the_self_test_notices_a_guard_that_does_nothing(guard, deed, tmp_path):
    said = self_test(f"linux.{guard} = lambda *_: None", tmp_path)
    assert said.startswith(f"a test process could still {deed}.")


@pytest.mark.skipif(bool(UNCONFINED) or os.geteuid() != 0, reason="needs root on Linux")
def test_confinement_needs_no_privilege():
    # Loaded as root, since another user may not be able to read this Python.
    change = (
        "from tournament.sandbox import confinement as c; v = c._visible(c.FileAccess()); "
        "c._visible = lambda _: v; self_test.libraries = lambda _: []; os.setuid(65534)"
    )
    with tempfile.TemporaryDirectory() as folder:
        assert self_test(change, folder) == "confined\n"


def verdict(program, architecture, number, *arguments):
    """Run classic BPF as the kernel would."""
    data = {0: number, 4: architecture} | {16 + 8 * i: a for i, a in enumerate(arguments)}
    at = value = 0
    while True:
        code, if_true, if_false, constant = program[at]
        at += 1
        if code == 0x06:
            return constant
        if code == 0x15:
            at += if_true if value == constant else if_false
        else:
            value = data.get(constant, 0) if code == 0x20 else value & constant


def test_the_arm_filter_gives_the_same_verdicts():
    program, arm = linux.call_filter("aarch64", 42), 0xC00000B7
    allow, refuse = 0x7FFF0000, 0x50000 | errno.EPERM
    calls = [
        ((63,), allow),  # read
        ((56, 0, 0, os.O_WRONLY | os.O_TRUNC), allow),  # openat
        ((56, 0, 0, os.O_RDONLY | os.O_TRUNC), refuse),
        ((220, 0x10000), allow),  # clone, of a thread
        ((220, 17), refuse),  # clone, of a process
        ((129, 42), allow),  # kill
        ((129, 43), refuse),
        ((129, 42, 9), refuse),
        ((53,), 0x50000),  # chmod does nothing
        *(((number,), refuse) for number in (198, 221, 117, 167, 425)),  # socket ... io_uring
    ]
    assert [verdict(program, arm, *call) for call, _ in calls] == [wanted for _, wanted in calls]
    assert verdict(program, 0x40000028, 3) == 0x80000000  # a 32-bit call ends the process


@needs_confinement
def test_a_low_ulimit_on_files_still_plays_confined():
    write("tiny.toml", TINY_TOML)
    policy_file("a.py", f"open({str(Path('tiny.toml').resolve())!r}); return 0")
    command = ["sh", "-c", 'ulimit -f 200000; exec "$@"', "sh", *COMMAND]
    words = "--scenario", "tiny.toml", "--policy", "random", "--jobs", 1
    said = cli("run", "a.py", *words, command=command).stdout
    assert "PermissionError" in said


@needs_confinement
def test_scikit_learn_plays_confined():
    top = "from sklearn.cluster import KMeans; from sklearn.mixture import GaussianMixture"
    body = "X = self.rng.random((9, 2)); KMeans(2).fit(X); GaussianMixture(2).fit(X); return 0"
    assert (
        run(policy_file("a.py", body, top), scenarios=[tiny(episodes=1, horizon=2)]).failures == {}
    )


@needs_confinement
def test_a_policy_may_plot_and_ask_for_a_screen():
    top = "import matplotlib; matplotlib.use('TkAgg'); matplotlib.use('Agg')"
    body = "import matplotlib.pyplot as plt; plt.title('a'); plt.savefig('a.png'); return 0"
    path = policy_file("a.py", body, top)
    assert run(path, scenarios=[tiny(episodes=1, horizon=1)]).failures == {}
