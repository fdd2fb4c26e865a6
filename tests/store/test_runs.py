"""Named runs, pruning, and stores from earlier formats."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from support import (
    DATABASE,
    GREEDY,
    ROOT,
    TINY_TOML,
    blocks,
    cli,
    contents,
    linux_only,
    make_zip,
    policy_file,
    run,
    sql,
    tiny,
    write,
)
from tournament import InputError, api
from tournament.catalog.lineup import line_up
from tournament.catalog.request import request_of
from tournament.catalog.settings import load_settings
from tournament.cli.reviewing import _agreement
from tournament.downloads.students import part_of, student_of
from tournament.store import database
from tournament.store.database import Store
from tournament.workflows.replay import Episode


def restore(name):
    write(".tournament/seed", "1" * 39)
    with closing(sqlite3.connect(DATABASE)) as db:
        db.executescript((ROOT / "tests" / "store" / name).read_text())


def last(name):
    with Store(DATABASE.parent, write=False) as store:
        return api.last_run(store, name)[1]


def test_commands_read_the_run_of_their_own_name_whatever_ran_since():
    write("tiny.toml", TINY_TOML)
    for name, policy in (("hw1", "ucb1"), ("hw2", "thompson")):
        write(f"{name}.toml", f'scenarios = ["tiny.toml"]\npolicies = ["random", "{policy}"]')
        run(config=f"{name}.toml", scenarios=None, policies=None)
    for flags in (["--config", "hw1.toml"], ["--run", "hw1"]):
        assert "ucb1 is better" in cli("compare", "ucb1", "random", *flags).stdout
    assert "thompson is better" in cli("compare", "thompson", "random").stdout
    assert "only: hw1, hw2" in cli("export", "--run", "hw3", status=2).stderr
    assert [line.split()[0] for line in cli("runs").stdout.splitlines()] == ["run", "hw1", "hw2"]
    with pytest.raises(InputError, match="run must be a name"):
        run(run="../up")


def test_pruning_deletes_only_what_superseded_runs_alone_need():
    run(write("mine.py", GREEDY), policies=["ucb1", "random"], run="a")
    run(policies=["random"], run="b")
    kept = run(write("mine.py", GREEDY + "# edited"), policies=["ucb1"], run="a")
    sql("INSERT INTO blocks VALUES ('of a run that was stopped', x'00')")
    assert "--prune" in cli("runs").stdout
    assert blocks() == 5
    assert "runs: 1; blocks that only they needed: 1." in cli("runs", "--prune").stdout
    assert (blocks(), sql("SELECT count(*) FROM files")) == (4, [(1,)])
    assert last("a")["tiny"].equals(kept["tiny"])
    assert list(last("b")["tiny"].policy) == ["random"]


def test_reading_waits_for_no_writer_and_changes_nothing(monkeypatch):
    run(policies=["ucb1", "random"])
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0)
    before = contents(".tournament")
    with Store(DATABASE.parent) as writer, writer.locked():
        for words in (["compare", "ucb1", "random"], ["export"], ["runs"], ["replay", "ucb1"]):
            cli(*words)
    assert contents(".tournament") == before


def test_a_released_store_gives_its_numbers_before_and_after_it_is_migrated():
    restore("format-1-course.sql")
    before = contents(".tournament")
    # As the release printed them.
    regrets = json.loads((ROOT / "tests" / "store" / "format-1-course.json").read_text())
    for migrated in (False, True):
        for name, expected in regrets.items():
            cli("export", "--run", name)
            means = pd.read_csv("export/episodes.csv").groupby("policy").regret.mean()
            assert means.to_dict() == pytest.approx(expected)
        compared = cli("compare", "5001", "5002", "--run", "hw1").stdout
        assert "student01 less student02" in compared
        assert "to -18.2  too few episodes to judge" in compared
        assert (contents(".tournament") == before) is not migrated
        run(policies=["ucb1"])
    assert sql("PRAGMA user_version") == [(3,)]


def test_a_store_of_format_2_opens_whole():
    restore("format-2.sql")
    with Store(DATABASE.parent, write=False) as store:
        manifest, results = api.last_run(store, "hw1")
    late = manifest.entrants[-1]
    assert (late.name, part_of(late), student_of(late).late) == ("student02/b", "b", True)
    assert b"class Course(Adapter)" in late.source.adapter
    assert [part.scenarios for part in request_of(manifest).parts] == [["final"], None]
    # Two of three arms never pay, so playing them in turn for 30 rounds has a regret of 20.
    assert results["final"].set_index("policy").score["student02/b"] == 20
    assert results.boards["other"].row("student01/a").skipped


def test_a_store_of_format_3_opens_whole():
    restore("format-3.sql")
    with Store(DATABASE.parent, write=False) as store:
        manifest, results = api.last_run(store, "hw1")
    late = next(entrant for entrant in manifest.entrants if entrant.name == "student02")
    assert (student_of(late).id, student_of(late).late) == ("5002", True)
    assert "ZeroDivisionError" in results.failures["own", "student02"].reason
    # The columns always pay 0, 0.5 and 1, so playing them in turn for 12 rounds has a regret of 6.
    assert results["own"].set_index("policy").score["student01"] == 6
    (solution,) = (entrant.name for entrant in manifest.entrants if entrant.unlisted)
    with Store(DATABASE.parent, write=False) as store:
        opening = manifest.load(store, unlisted=True).matches["own", solution]
    assert opening.metrics["regret"].tolist() == [1.5] * 4
    assert set(results.pairs("field").opponent) == {"rival.py"}
    robin = results.pairs("robin")
    assert (robin.wins + robin.ties + robin.losses).tolist() == [4] * 6  # three are left
    assert robin.win_share.mean() == pytest.approx(0.5)
    assert "dear" in cli("replay", "5001", "--scenario", "own").stdout
    cli("export")
    (data,) = Path("export/data").iterdir()
    assert pd.read_csv(data).mean().to_dict() == {"cheap": 0, "fair": 0.5, "dear": 1}
    assert b"view.t + 1" in b"".join(manifest.opponents["field"][0].source.files.values())


def test_replay_says_when_the_engine_has_changed_since():
    restore("format-1-course.sql")
    write("tiny.toml", TINY_TOML)
    assert "have changed since" in cli("replay", "5002", "--run", "hw1").stdout
    run(policies=["ucb1"], scenarios=[tiny()])
    assert "have changed since" not in cli("replay", "ucb1").stdout


def test_after_such_a_change_only_the_last_digits_may_differ():
    def status(replayed, changed):
        return _agreement(
            Episode(pd.DataFrame(), None, {"regret": 0.3}, {"regret": replayed}, changed)
        )

    assert [status(0.1 + 0.2, True), status(0.1 + 0.2, False), status(0.3001, True)] == [0, 1, 1]


KILLED = """
import os, pathlib, signal
from tournament.store import database, migration
convert, done = migration._name, []
def dying(value):
    if done:
        os.kill(os.getpid(), signal.SIGKILL)
    done.append(value)
    return convert(value)
migration._name = dying
real = database.migrate
# With so small a cache, the half-done work reaches the file.
database.migrate = lambda db, *rest: (db.execute("PRAGMA cache_size = 1"), real(db, *rest))
database.Store(pathlib.Path(".tournament"))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_migration_that_is_killed_halfway_loses_nothing():
    restore("format-1-course.sql")
    rows, boards = sql("SELECT * FROM runs"), [last(name)["final"] for name in ("hw1", "hw2")]
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert Path(f"{DATABASE}-journal").exists()
    assert last("hw1")["final"].equals(boards[0])
    assert (sql("PRAGMA user_version"), sql("SELECT * FROM runs")) == ([(1,)], rows)
    with Store(DATABASE.parent):
        assert last("hw2")["final"].equals(boards[1])


def test_an_export_gives_the_same_boards_under_pseudonyms_and_says_what_is_better():
    run(write("mine.py", GREEDY), policies=["ucb1"], pseudonyms=True, out="out")
    cli("export")
    cli("run", "--config", "export/tournament.toml")
    assert contents("export/leaderboards", "*.csv") == contents("out", "*.csv")
    assert b"mine" not in b"".join(contents("out", "*.csv").values())
    record = json.loads(Path("export/record.json").read_text())
    assert record["metrics"]["tiny"]["regret"] == "lower"


@linux_only("other systems cannot hold these names, and so cannot play the hand-in")
@pytest.mark.parametrize("names", [["aux.py"], ["why?.txt"], ["notes./a"], ["data/a", "Data/b"]])
def test_a_hand_in_whose_names_windows_cannot_hold_is_exported_whole_as_a_zip(names):
    files = {"p.py": GREEDY} | dict.fromkeys(names, "")
    first = run(make_zip("mine.zip", files), policies=[]).run
    cli("export")
    assert [path.name for path in Path("export/entrants").iterdir()] == ["1-mine.zip"]
    (again,) = line_up(load_settings(config="export/tournament.toml")).entrants
    assert again.source.files == first.entrants[0].source.files
    assert sorted(again.source.files) == sorted(files)


def test_pruning_takes_nothing_from_a_run_that_is_under_way():
    run(policies=["ucb1"])
    run(policies=["random"])  # which supersedes it
    said = []

    def prune_now(*_):
        said.append(cli("runs", "--prune", status=2).stderr)

    settings = load_settings(policies=["ucb1", "thompson"], scenarios=[tiny()], seed=0, jobs=1)
    assert api.play(settings, line_up(settings), prune_now).blocks_reused >= 1
    assert "a run is using this store" in said[0]
    cli("runs", "--prune")
    assert set(last(None)["tiny"].policy) == {"ucb1", "thompson"}


def test_a_failure_that_the_environment_caused_is_not_kept(monkeypatch):
    path = policy_file("a.py", "return int(os.environ['ARM'])")
    assert run(path, trust=True).failures
    monkeypatch.setenv("ARM", "0")
    assert not run(path, trust=True).failures
