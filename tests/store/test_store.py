"""Finished work is never redone or lost."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from support import (
    COMMAND,
    DATABASE,
    GREEDY,
    ROOT,
    TINY_TOML,
    blocks,
    board,
    cli,
    contents,
    eventually,
    is_private,
    needs_confinement,
    needs_program,
    policy_file,
    run,
    sql,
    tiny,
    write,
)
from tournament import InputError, api
from tournament.entrants.playing.ways import Way
from tournament.provenance import fingerprint
from tournament.report import folder
from tournament.store.database import Store

LONG = [
    "run",
    "--scenario",
    "tiny.toml",
    "--policy",
    "thompson",
    "--policy",
    "ucb1",
    "--seed",
    "1",
    "--episodes",
    "12000",
]


def test_only_what_is_missing_is_played():
    write("a/helper.py", "ARM = 0")
    policy_file("a/a.py", "return helper.ARM", "import helper")
    write("b.py", GREEDY)
    assert run("a", policies=["ucb1"]).blocks_played == 2
    assert run("a", policies=["ucb1"]).blocks_played == 0
    assert run("a", "b.py", policies=["ucb1"]).blocks_played == 1
    write("a/helper.py", "ARM = 1")
    assert run("a", "b.py", policies=["ucb1"]).blocks_played == 1
    Path("a").rename("renamed")
    assert run("renamed", scenarios=[tiny("other-name")]).blocks_played == 0
    assert run("renamed", seed=1).blocks_played == 1
    assert run("renamed", scenarios=[tiny(horizon=121)]).blocks_played == 1


def test_more_episodes_reuse_the_full_blocks():
    run(policies=["thompson"], episodes=2500)
    more = run(policies=["thompson"], episodes=3500)
    assert (more.blocks_reused, more.blocks_played) == (2, 2)
    assert more["tiny"].equals(run(policies=["thompson"], episodes=3500, store="fresh")["tiny"])


@pytest.mark.parametrize("package", ["tournament", "tournament_policies"])
def test_a_change_to_the_products_own_code_plays_again(package, monkeypatch):
    run(write("mine.py", GREEDY), policies=["ucb1"])
    real = fingerprint.digest_as_loaded
    monkeypatch.setattr(fingerprint, "digest_as_loaded", lambda n: real(n) + "!" * (n == package))
    assert run("mine.py", policies=["ucb1"]).blocks_played == 2


@needs_confinement
def test_errors_are_remembered_but_timeouts_are_not():
    paths = policy_file("bad.py", "return -1"), policy_file("slow.py", "return 0", "time.sleep(9)")
    assert [run(*paths, limits={"load_seconds": 1}).blocks_played for _ in range(2)] == [2, 1]


def test_looser_limits_keep_results_and_tighter_ones_do_not():
    path = write("mine.py", GREEDY)
    assert [run(path, limits={"decision_ms": ms}).blocks_played for ms in (5, 50, 4)] == [1, 0, 1]


@needs_program("git")
def test_the_store_is_private_and_ignored_by_git():
    run(policies=["ucb1"])
    assert all(map(is_private, (DATABASE.parent, DATABASE, DATABASE.with_name("seed"))))
    subprocess.run(["git", "init", "-q"], check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_the_store_takes_over_no_folder_and_is_never_published():
    write("mine/notes.txt", "")
    with pytest.raises(InputError, match="holds other files"):
        run(policies=["ucb1"], store="mine")
    with pytest.raises(InputError, match="for publishing"):
        run(policies=["ucb1"], store="out/store", out="out")
    assert list(contents(".")) == ["mine/notes.txt"]


def test_a_run_killed_again_and_again_ends_with_the_same_files():
    write("tiny.toml", TINY_TOML)
    cli(*LONG, "--out", "clean", "--store", "other")
    for reached in (
        DATABASE.parent.exists,
        lambda: blocks() >= 3,
        lambda: blocks() >= 20,
        Path("leaderboards").exists,
    ):
        process = subprocess.Popen(
            [*COMMAND, *LONG, "--jobs", "1"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        eventually(reached)
        process.kill()
        process.wait()
        assert contents("leaderboards", "*.csv").items() <= contents("clean").items()
    assert "Blocks played: 0" in cli(*LONG).stdout
    assert contents("leaderboards") == contents("clean")


def test_a_kill_between_any_two_renames_leaves_whole_files_and_is_mended(monkeypatch):
    old, new = {"a.csv": b"old", "gone.csv": b"old"}, {"a.csv": b"new", "plots/b.svg": b"new"}
    real = Path.replace
    for allowed in range(4):
        out = Path(f"out{allowed}")
        folder.replace_contents(out, old)
        budget = iter(range(allowed))
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", lambda *paths, left=budget: (next(left), real(*paths)))
            with pytest.raises(StopIteration):
                folder.replace_contents(out, new)
        assert (out / "a.csv").read_bytes() in (b"old", b"new")
        folder.replace_contents(out, {"a.csv": b"last"})
        assert set(contents(out)) == {"a.csv", folder.MANIFEST}


def test_two_runs_at_once_share_a_store_and_its_secret_seed():
    write("tiny.toml", TINY_TOML)
    words = [*COMMAND, *LONG[:7], "--episodes", "5000", "--jobs", "1"]
    processes = [subprocess.Popen(words, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (process.communicate()[0].split(b"Blocks played")[0] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert first == second
    assert blocks() == 15


@pytest.mark.parametrize(("room", "episodes"), [(90_000, 12000), (20_000, 40)])
def test_a_full_disk_gets_a_message_and_loses_nothing(room, episodes, no_plots):
    resource = pytest.importorskip("resource")
    write("tiny.toml", TINY_TOML)
    run(policies=["ucb1"], out="leaderboards")
    before, kept = contents("leaderboards"), blocks()
    words = [*LONG[:-1], episodes, "--jobs", 1]
    done = cli(
        *words,
        status=2,
        command=COMMAND,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert "Free some disk space" in done.stderr
    assert "Traceback" not in done.stderr
    assert contents("leaderboards") == before
    assert blocks() >= kept
    cli(*words)


def test_a_disk_that_fills_while_publishing_leaves_the_old_boards():
    def too_much():
        yield b"half"
        raise OSError(28, os.strerror(28))

    folder.replace_contents(Path("out"), {"a.csv": b"old", "b.csv": b"old"})
    before = contents("out")
    with pytest.raises(InputError, match="No space left"):
        folder.replace_contents(Path("out"), {"a.csv": b"new", "b.csv": too_much()})
    assert contents("out") == before


def test_a_damaged_database_is_left_alone_and_the_seed_outlives_it():
    first = run(policies=["thompson"], seed=None)
    DATABASE.write_bytes(b"rubbish" * 999)
    with pytest.raises(InputError, match=r"is damaged.*Move that one file"):
        run(policies=["thompson"], seed=None)
    assert DATABASE.read_bytes() == b"rubbish" * 999
    DATABASE.unlink()
    assert run(policies=["thompson"], seed=None)["tiny"].equals(first["tiny"])


def test_a_damaged_block_is_played_again_not_believed():
    first = run(policies=["thompson"])
    sql("UPDATE blocks SET value = substr(value, 1, length(value) - 1)")
    again = run(policies=["thompson"])
    assert again.blocks_played == 1
    assert again["tiny"].equals(first["tiny"])


def test_a_store_from_a_newer_version_is_refused_untouched():
    run(policies=["ucb1"])
    sql("PRAGMA user_version = 99")
    before = contents(".tournament")
    with pytest.raises(InputError, match="newer version"):
        run(policies=["ucb1"])
    assert contents(".tournament") == before


def test_a_store_of_format_1_opens_whole():
    fixture = ROOT / "tests" / "store"
    write(".tournament/seed", "1" * 39)
    with closing(sqlite3.connect(DATABASE)) as db:
        db.executescript((fixture / "format-1.sql").read_text())
    with Store(DATABASE.parent) as store:
        record, results = api.last_run(store)
    # In this scenario every arm loses, so each episode lasts exactly its budget of 3 rounds.
    assert board(results, "doomed").lifetime.dropna().to_dict() == {"ucb1:alpha=1": 3, "mine": 3}
    assert [e.source.kind for e in record.entrants] == [
        "installed",
        "submitted",
        "submitted",
        "unplayable",
    ]
    assert record.entrants[1].source.files == {"mine.py": GREEDY.encode()}
    assert results.failures["doomed", "bad"].status == "invalid"


def test_replay_agrees_with_the_stored_result_after_the_file_is_gone():
    path = policy_file("mine.py", "return np.random.randint(3)")
    scenario = tiny(game="survival", budget=5, horizon=12, episodes=1100)
    stored = run(path, policies=["betting-ucb"], scenarios=[scenario]).episodes()
    path.unlink()
    for name in ("mine", "betting-ucb"):
        lines = cli("replay", name, "--scenario", "tiny", "--episode", 1050).stdout.splitlines()
        rounds = [line.split() for line in lines if line.split()[:1] and line.split()[0].isdigit()]
        episode = stored[(stored.policy == name) & (stored.episode == 1050)].iloc[0]
        assert (len(rounds), float(rounds[-1][4])) == (episode.lifetime, episode.final_budget)
        assert lines[-1] == "The replay agrees with the stored result."
    assert Path("replays/mine.tiny.1050.svg").read_bytes().startswith(b"<?xml")


def test_replay_says_when_a_policy_does_not_repeat():
    run(
        policy_file("clock.py", "return os.urandom(1)[0] % 3"),
        scenarios=[tiny(arms=[0.13, 0.51, 0.97], concentration=2, episodes=4, horizon=30)],
    )
    assert "DIFFERS" in cli("replay", "clock", status=1).stdout


def test_replay_shows_a_failed_entrants_traceback_and_output():
    run(policy_file("bad.py", "print('\\x1b[2Jhello'); return {}['key']"), policies=["ucb1"])
    shown = cli("replay", "bad").stdout
    assert 'File "bad.py", line 5, in choose' in shown
    assert "\\x1b[2Jhello" in shown
    assert "no contest: bad (error) failed" in cli("compare", "bad", "ucb1").stdout
    assert "Did you mean 'ucb1'?" in cli("compare", "bad", "ucb", status=2).stderr
    assert "episodes 0 to 39" in cli("replay", "ucb1", "--episode", 40, status=2).stderr


def test_an_export_repeats_the_run_elsewhere(no_plots):
    write("class/=Zoë/helper.py", "ARM = 1")
    policy_file("class/=Zoë/src/p.py", "return helper.ARM", "import helper")
    write("class/notebook.ipynb", "{}")
    scenarios = [
        tiny(),
        tiny("s", game="survival", budget=[2, 3], arms={"count": 3, "low": 0, "high": 1}),
    ]
    results = run(
        submissions="class", policies=["ucb1:alpha=1"], scenarios=scenarios, seed=None, out="out"
    )
    cli("export")
    episodes = pd.read_csv("export/episodes.csv")
    assert episodes.groupby("policy").episode.count().to_dict() == {
        "'=Zoë": 120,
        "notebook": 0,
        "ucb1:alpha=1": 120,
    }
    record = json.loads(Path("export/record.json").read_text())
    assert int(record["seed"]) == results.run.seed
    assert {e["name"]: len(e.get("sha256", "")) for e in record["entrants"]} == {
        "ucb1:alpha=1": 64,
        "=Zoë": 64,
        "notebook": 0,
    }
    assert "numpy" in record["software"]
    original = contents("out", "*.csv")
    Path("export").rename("../elsewhere")
    cli("run", "--config", "../elsewhere/tournament.toml")
    assert contents("../elsewhere/leaderboards", "*.csv") == original
    assert not Path("leaderboards").exists()


@pytest.mark.parametrize("way", ["IN_STEP", "ALONE"])
@pytest.mark.parametrize("how", ["open", "import"])
def test_a_file_that_an_unconfined_entrant_reads_elsewhere_counts(tmp_path, monkeypatch, how, way):
    monkeypatch.setattr("tournament.scheduling.launch.WAYS", (Way[way], Way.ALONE))
    outside = write(tmp_path / "elsewhere/chosen.py", "ARM = 0")
    top = {
        "open": f"exec(open({str(outside)!r}).read())",
        "import": f"sys.path.append({str(outside.parent)!r}); from chosen import ARM",
    }
    path, scenarios = policy_file("a.py", "return ARM", top[how]), [tiny(episodes=3)]
    for played in (1, 0):
        assert run(path, scenarios=scenarios, trust=True).blocks_played == played
    write(outside, "ARM = -99")
    assert run(path, scenarios=scenarios, trust=True).failures["tiny", "a"].status == "invalid"
