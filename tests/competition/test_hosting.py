"""Competitions, played with the commands that their workflows and their cron line hold."""

import base64
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from contextlib import chdir, contextmanager
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support import GREEDY, UNCONFINED, cli, contents, needs_program, policy_file, posix_only, write
from tournament import api
from tournament.catalog.settings import load_settings
from tournament.competition.closing import entries_of
from tournament.competition.layout import Layout
from tournament.report import markdown

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
SETTINGS = f"""
closes = 2030-01-09T23:59:00Z
disqualified = []
reveal = false
scenarios = ["scenarios/tiny.toml"]
policies = ["random"]
jobs = 1
trust = {str(bool(UNCONFINED)).lower()}
"""
RETRIED = int(bool(UNCONFINED))
"""Blocks that a broken entry plays again, since only a confined one's failure is kept."""
PUBLIC = 'game = "classic"\narms = [0.2, 0.5, 0.8]\nhorizon = 40\nepisodes = 30\n'
PRIVATE = 'game = "classic"\narms = [0.123, 0.456, 0.789, 0.9]\nhorizon = 60\nepisodes = 30\n'
ROUND_ROBIN = GREEDY.replace("view.means.argmax()", "view.t % self.rules.n_arms")
WORST = GREEDY.replace("argmax", "argmin")
BROKEN = GREEDY.replace("view.means.argmax()", "{}['<b>SAID' + '</b>\\n```\\n::error::x']")


def git(*words, day=1):
    who = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in {
            "NAME": "organiser",
            "EMAIL": "organiser@example.org",
            "DATE": f"2030-01-{day:02}T12:00:00Z",
        }.items()
    }
    environment = os.environ | who | {"GIT_CONFIG_GLOBAL": os.devnull}
    done = subprocess.run(["git", *map(str, words)], env=environment, capture_output=True)
    assert not done.returncode, done.stderr
    return done.stdout.decode(errors="replace").strip()


def workflow(name):
    return yaml.safe_load(Path(".github/workflows", name).read_text())


def setting(key, value):
    path = Path("tournament.toml")
    path.write_text(re.sub(f"(?m)^{key} = .*", f"{key} = {value}", path.read_text()))


@pytest.fixture
def folder(monkeypatch):
    cli("new", "cup", "--competition")
    monkeypatch.chdir("cup")
    write("tournament.toml", SETTINGS)
    write("scenarios/tiny.toml", PUBLIC)
    write("private/unseen.toml", PRIVATE)
    cli("competition", "seal")


class GitHub:
    """Runs each job's `run` steps in a new clone, with only what the job names."""

    def __init__(self, runner):
        self.origin, self.runner, self.cache = Path.cwd(), runner, None
        self.secrets = dict(
            x.split("=", 1) for x in Path("private/secrets.env").read_text().split()
        )
        self.logs = []
        git("init", "-b", "main")
        self.commit()

    def commit(self, day=1):
        git("add", "--all")
        git("commit", "-m", "A change", day=day)

    def propose(self, author, files, day=1, status=0):
        """Leaves the merge commit on the branch `merged`. Returns the job's summary."""
        git("checkout", "-B", "proposed", "main")
        for path, text in files.items():
            Path(path).unlink() if text is None else write(path, text)
        self.commit()
        git("checkout", "-B", "merged", "main")
        git("merge", "--no-ff", "proposed", "-m", "Merge", day=day)
        git("checkout", "main")
        event = {"user.login": author, "updated_at": f"2030-01-{day:02}T11:00:00Z"}
        context = {f"github.event.pull_request.{key}": value for key, value in event.items()}
        return self.job("check.yml", "merged", context, status)

    @contextmanager
    def fresh_clone(self, day):
        """The organiser's, with a copy of private/. What is done in it is pushed."""
        laptop = self.origin.with_name(f"laptop-{day}")
        git("clone", self.origin, laptop)
        shutil.copytree("private", laptop / "private")
        with chdir(laptop):
            yield
            self.commit(day)
        git("pull", "--ff-only", laptop)

    def merge(self):
        git("merge", "--ff-only", "merged")
        return self.publish()

    def publish(self, status=0):
        secrets = {f"secrets.{name}": value for name, value in self.secrets.items()}
        summary = self.job("publish.yml", "main", secrets, status)
        self.site = self.runner / "leaderboards"
        if status:
            assert not self.site.exists()
            return self.logs[-1]
        self.history = pd.read_csv(self.site / "history.csv")
        return summary

    def job(self, name, branch, context, status):
        checkout, *steps = next(iter(workflow(name)["jobs"].values()))["steps"]
        depth = checkout["with"]["fetch-depth"]
        if self.runner.exists():
            self.runner.rename(self.runner.with_name(f"runner-{len(self.logs)}"))
        git(
            "clone",
            *[f"--depth={depth}"] * bool(depth),
            "-b",
            branch,
            self.origin.as_uri(),
            self.runner,
        )
        cached = [Path(s["with"]["path"]) for s in steps if "actions/cache" in s.get("uses", "")]
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.runner)
            patch.setenv("GITHUB_SHA", git("rev-parse", "HEAD"))
            if cached and self.cache:
                cached[0].write_bytes(self.cache)
            for step in (step for step in steps if "run" in step):
                for key, value in step.get("env", {}).items():
                    patch.setenv(key, context[value.strip("${} ")])
                line = step["run"].removesuffix(' >> "$GITHUB_STEP_SUMMARY"')
                program, *words = map(os.path.expandvars, shlex.split(line))
                if program == "git":
                    git(*words)
                elif program != "pip":
                    assert program == "tournament"
                    done = cli(*words, status=status)
            self.cache = cached[0].read_bytes() if cached and not status else self.cache
        self.logs.append(done.stdout + done.stderr)
        return done.stdout

    def lines(self, *columns):
        return self.history[list(columns)].fillna(0).to_numpy().tolist()


@pytest.fixture
def github(folder, tmp_path):
    return GitHub(tmp_path / "runner")


def board(site, name="overall"):
    return pd.read_csv(Path(site, f"{name}.csv")).set_index("policy")


def test_a_competition_from_the_first_entry_to_the_reveal(
    github, tmp_path, monkeypatch, with_plots, set_day
):
    assert "no entries yet" in github.publish()
    commitment = (github.site / "commitment.txt").read_text()
    one, two, three = (f"entries/student-0{n}/policy.py" for n in (1, 2, 3))

    assert "## Passed" in github.propose("student-01", {one: WORST}, day=2)
    assert "Blocks played: 1." in github.merge()
    assert list(board(github.site).index) == ["random", "student-01"]

    github.propose("Student-02", {two: GREEDY}, day=3)
    assert re.search(r"3 \| down 1 +\| student-01", github.merge())
    assert github.lines("policy", "rank", "previous_rank") == [
        ["student-01", 3, 2],
        ["student-02", 1, 0],
    ]

    refused = github.propose("student-01", {one: GREEDY, two: WORST}, status=1)
    assert "may change only entries/student-01/, but this one changes:\n\n    " + two in refused
    broken = github.propose("student-03", {three: BROKEN}, day=4, status=1)
    assert "raised KeyError" in broken
    assert "<b>" not in MarkdownIt().render(broken)
    merged = github.merge()  # all the same
    assert "student-03 raised KeyError during play (policy.py, line 6)" in merged
    assert "SAID" not in merged

    github.propose("student-01", {one: GREEDY + "# at last\n"}, day=5)
    with with_plots():
        assert f"Blocks played: {1 + RETRIED}." in github.merge()
    assert github.lines("policy", "version", "date", "status", "rank", "previous_rank") == [
        ["student-01", 1, "2030-01-02T12:00:00+00:00", "ok", 0, 0],
        ["student-02", 1, "2030-01-03T12:00:00+00:00", "ok", 1, 1],
        ["student-03", 1, "2030-01-04T12:00:00+00:00", "error", 0, 0],
        ["student-01", 2, "2030-01-05T12:00:00+00:00", "ok", 1, 3],
    ]
    scores, public = github.history.score, board(github.site, "tiny")
    assert scores[0] < 0 < scores[1] == scores[3] == board(github.site).score["student-01"]
    assert github.history.best_so_far.tolist() == [scores[0], *[scores[1]] * 3]

    site, cache, github.cache = contents(github.site), github.cache, None  # the store is lost
    with with_plots():
        assert "Blocks played: 6." in github.publish()
    assert "plots/tiny.regret.svg" in site
    moved = {"history.html", "history.csv", ".written-by-tournament"}
    assert {name for name, now in contents(github.site).items() if now != site[name]} == moved
    assert b"No earlier board is on record" in (github.site / "history.html").read_bytes()
    assert github.history.score.equals(scores)
    assert not site.keys() & {"unseen.csv", "reveal.zip"}
    assert b"SQLite" not in cache
    in_sight = b"".join([*site.values(), cache, *map(str.encode, github.logs)])
    in_sight += git("log", "--all", "--patch").encode()
    assert b"0.123, 0.456" not in in_sight

    set_day(10)  # the check of a pull request that came in time may run later
    four = "entries/student-04/policy.py"
    assert "after the deadline, 9 January" in github.propose("student-04", {four: GREEDY}, 10, 1)
    github.propose("student-04", {four: ROUND_ROBIN}, day=9)
    git("merge", "--ff-only", "merged")
    with github.fresh_clone(day=10):
        assert "student-04" in cli("competition", "close").stdout
    assert "student-04" in github.publish()
    assert "has closed" in github.propose("student-03", {three: GREEDY}, day=9, status=1)
    with github.fresh_clone(day=11):
        setting("disqualified", '["Student-04"]')
    with github.fresh_clone(day=12):
        setting("reveal", "true")
    assert "Tied for 1st place: student-01 and student-02." in github.publish()
    final, revealed = board(github.site), contents(github.site)
    assert list(final.index) == ["student-01", "student-02", "random", "student-03"]
    assert "scaled_unseen" in final
    assert board(github.site, "tiny").score["student-01"] != public.score["student-01"]
    assert revealed["public/tiny.csv"] == site["tiny.csv"]
    assert revealed["closed.json"] == Path("closed.json").read_bytes()
    assert github.history.score.equals(scores)
    try_to_enter_late(github, revealed)

    shutil.unpack_archive(write(tmp_path / "a.zip", revealed["reveal.zip"]), tmp_path / "anywhere")
    monkeypatch.chdir(tmp_path / "anywhere/reveal")
    sealed, config = Path("sealed.json").read_bytes(), Path("tournament.toml").read_text()
    assert commitment == f"{hashlib.sha256(sealed).hexdigest()}  sealed.json\n"
    sealed, config = json.loads(sealed), tomllib.loads(config)
    assert (int(sealed["seed"]), sealed["scenarios"]) == (config["seed"], config["scenarios"])
    for secret in (*github.secrets.values(), sealed["seed"], sealed["public_seed"]):
        assert secret.encode() not in in_sight
    assert zipfile.is_zipfile(Path("requirements.txt").read_text().split()[0])
    cli("run")
    repeated = contents("leaderboards", "*.csv")
    assert len(repeated) == 3
    assert repeated == {name: revealed[name] for name in repeated}


def try_to_enter_late(github, revealed):
    start, cache = git("rev-parse", "HEAD"), github.cache
    new, better = ({f"entries/student-0{n}/policy.py": GREEDY + "# late\n"} for n in (5, 3))

    def commit(files, day=13):
        for path, text in files.items():
            write(path, text)
        github.commit(day)

    def unchanged():
        github.publish()
        assert "too late to count" in github.logs[-1]
        assert (github.site / "overall.csv").read_bytes() == revealed["overall.csv"]
        start_again()

    def refused(message):
        assert message in github.publish(status=2)
        start_again()

    def start_again():
        git("reset", "--hard", start)
        github.cache = cache

    def pull_of_a_fork(files):
        git("clone", ".", fork := f"../fork-{len(github.logs)}")
        with chdir(fork):
            commit(files, day=2)
        git("pull", "--no-rebase", "--no-ff", "--no-edit", fork, "main", day=13)

    def squash(files):
        commit(files)
        git("reset", "--hard", git("commit-tree", "HEAD^{tree}", "-m", "All in one"))
        git("branch", "-f", "proposed")
        git("branch", "-f", "merged")

    github.propose("student-03", better, day=13, status=1)
    git("merge", "--ff-only", "merged")
    unchanged()
    pull_of_a_fork(new | better)  # with a forged date
    unchanged()
    record = json.loads(Path("closed.json").read_text())
    record["updates"][-1]["changes"]["student-05"] = record["entries"]["student-01"]
    pull_of_a_fork({"closed.json": json.dumps(record)})
    refused("closed.json has been changed")

    settings = Path("tournament.toml").read_text()
    for key, changed in {
        "adapter": f'adapter = "adapter.py"\n{settings}',
        "entry": f'entry = "Late"\n{settings}',
        "policies": re.sub("(?m)^policies = .*", 'policies = ["gittins"]', settings),
        "limits": f"limits.decision_ms = 99\n{settings}",
    }.items():
        pull_of_a_fork({"tournament.toml": changed, "adapter.py": "from tournament import Adapter"})
        refused(f"`{key}` has changed since entries closed")

    def force_push():
        """A late entry is put before the commit that closed."""
        git("reset", "--hard", f"{start}~3")
        commit(new | better, day=2)

    force_push()
    git("cherry-pick", f"{start}~3..{start}")
    unchanged()
    force_push()
    refused("has been revealed, and closed.json is not as it was")
    force_push()
    cli("competition", "close")
    setting("reveal", "true")
    github.commit()
    refused("has been revealed, and closed.json is not as it was")
    force_push()
    setting("reveal", "true")
    github.commit()
    github.cache = None
    assert "`reveal` is true" in cli("competition", "close", status=2).stderr
    refused("must be closed before the reveal")

    squash(new)
    unchanged()
    squash(better)
    refused("the entry of 'student-03' that counts")


def test_movement_is_against_the_last_board_that_was_published(github, set_day):
    for name, policy in ("student-01", WORST), ("student-02", ROUND_ROBIN):
        write(f"entries/{name}/policy.py", policy)
    github.commit()
    github.publish()
    for name, policy in ("student-01", GREEDY), ("student-03", WORST):
        write(f"entries/{name}/policy.py", policy)
        github.commit(day=2)
    for day in (2, 3):  # a board that is only written again is no new board
        set_day(day)
        summary = github.publish()
        assert re.search(r"1 \| up 2 +\| student-01", summary)
        assert "since the board of 1 January 2030, 13:00 UTC" in summary


def test_owners_share_a_folder_and_enter_once(github, short_checks):
    owners = '[owners]\nteam-red = ["student-01", "Student-02"]\nstudent-03 = "student-04"\n'
    write("tournament.toml", SETTINGS + owners)
    github.commit()
    team, own, old = (f"entries/{n}/a.py" for n in ("team-red", "student-02", "student-03"))
    assert "Passed: entries/team-red/" in github.propose("student-02", {team: GREEDY})
    assert "only entries/team-red/" in github.propose("student-02", {own: GREEDY}, status=1)
    assert "only entries/student-05/" in github.propose("student-05", {team: GREEDY}, status=1)
    assert "belongs to others" in github.propose("student-03", {old: GREEDY}, status=1)
    assert "Passed" in github.propose("student-04", {old: GREEDY})


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that have a case")
@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize(
    ("other", "message"),
    [("X/policy.py", "'X' and 'x' differ only in case"), ("x.py", "two entries are called 'x'")],
)
def test_namesakes_stop_the_board(folder, tmp_path, in_git, other, message):
    write("entries/x/policy.py", GREEDY)
    write(f"entries/{other}", WORST)
    if in_git:
        GitHub(tmp_path / "runner")
    assert message in cli("competition", "publish", status=2).stderr
    assert not Path("history").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("closes = 2030-03-01", "a time with its zone"),
        ("closes = 2030-03-01T23:59:00", "a time with its zone"),
        ('disqualified = ["student-1"]', "Did you mean 'student-01'?"),
        ('[owners]\ndisqualified = ["student-01"]', "disqualified belongs at the top"),
    ],
)
def test_a_slip_in_the_settings_publishes_nothing(folder, text, message):
    write("entries/student-01/policy.py", GREEDY)
    write("tournament.toml", re.sub("(closes|disqualified) = .*", "", SETTINGS) + text)
    assert message in cli("competition", "publish", status=2).stderr


def test_a_pull_request_cannot_reach_beyond_its_folder(github):
    github.propose("student-01", {"entries/student-01/policy.py": GREEDY})
    git("merge", "--ff-only", "merged")
    moved = {"entries/student-01/policy.py": None, "entries/student-02/policy.py": GREEDY}
    assert "entries/student-01/policy.py" in github.propose("student-02", moved, status=1)
    for path in ("tournament.toml", "entries/student-011/policy.py", "entries/student-01.py"):
        assert f"    {path}" in github.propose("student-01", {path: "[not valid"}, status=1)
    assert "withdraws" in github.propose("student-01", {"entries/student-01/policy.py": None})
    github.merge()
    assert list(board(github.site).index) == ["random"]
    assert "withdrawn" in (github.site / "history.html").read_text(encoding="utf-8")


def entered():
    """The updates that count, as days and names, and the notes. Nothing is played."""
    settings, notes = load_settings(), []
    updates = entries_of(settings, Layout.of(settings), notes.append).updates()
    return [(update.date.day, *update.changes) for update in updates], notes


def test_an_organiser_who_commits_in_an_old_clone_and_pulls_loses_no_entry(github, monkeypatch):
    one, two, three = (f"entries/student-0{n}/policy.py" for n in (1, 2, 3))
    git("clone", ".", "../laptop")
    for day, policy in (2, WORST), (4, GREEDY):
        write(one, policy)
        github.commit(day)
    monkeypatch.chdir("../laptop")
    write(two, GREEDY)
    github.commit(day=3)
    git("pull", "--no-rebase", "--no-edit", day=6)
    assert entered() == ([(2, "student-01"), (3, "student-02"), (4, "student-01")], [])

    write(three, GREEDY)
    github.commit(day=10)
    (note,) = entered()[1]
    assert re.fullmatch("These were merged after 9 January .*: 'student-03'. If .*", note)


def test_closing_needs_the_entries_that_origin_has(github, monkeypatch, set_day):
    write("entries/student-01/policy.py", GREEDY)
    github.commit(day=2)
    git("clone", ".", "../laptop")
    write("entries/student-02/policy.py", GREEDY)
    github.commit(day=3)
    shutil.copytree("private", "../laptop/private")
    monkeypatch.chdir("../laptop")
    set_day(10)
    assert "on origin: 'student-02'." in cli("competition", "close", status=2).stderr
    git("pull")
    git("checkout", "-b", "under-review")
    write("entries/student-03/policy.py", GREEDY)
    github.commit(day=4)
    assert "on origin: 'student-03'." in cli("competition", "close", status=2).stderr
    git("checkout", "main")
    cli("competition", "close")
    closed = json.loads(Path("closed.json").read_text())
    assert list(closed["entries"]) == ["student-01", "student-02"]


def test_a_team_gives_no_second_entry_and_hides_no_disqualified_member(github, set_day):
    write("tournament.toml", SETTINGS + '[owners]\nteam-red = ["Student-01", "student-02"]')
    for name in ("student-01", "team-red"):
        write(f"entries/{name}/policy.py", GREEDY)
    github.commit(day=2)
    set_day(10)
    for command in ("publish", "close"):
        assert "'Student-01' has two entries" in cli("competition", command, status=2).stderr
    git("rm", "-r", "entries/student-01")
    setting("disqualified", '["student-01"]')
    github.commit(day=3)
    assert "takes part as 'team-red'" in cli("competition", "publish", status=2).stderr
    setting("team-red", '["student-02"]')
    assert "have no entry now: 'student-01'" in cli("competition", "publish").stderr
    assert set(board("leaderboards").index) == {"team-red", "random"}


def test_a_disqualification_follows_a_renamed_folder(github):
    write("entries/first/policy.py", GREEDY)
    github.commit(day=2)
    for old, new in ("first", "second"), ("second", "third"):
        git("mv", f"entries/{old}", f"entries/{new}")
        github.commit(day=3)
    setting("disqualified", '["first"]')
    said = cli("competition", "publish", status=2).stderr
    assert "'first' has been renamed. Name 'third'." in said
    setting("disqualified", '["third"]')
    cli("competition", "publish")
    assert list(board("leaderboards").index) == ["random"]


def test_a_trial_from_before_git_does_not_take_the_place_of_the_commits(folder, tmp_path):
    write("entries/trial/policy.py", GREEDY)
    cli("competition", "publish")
    GitHub(tmp_path / "runner")
    assert "before `git init`" in cli("competition", "publish", status=2).stderr
    shutil.rmtree("history")
    assert entered() == ([(1, "trial")], [])


def test_a_pull_request_is_tried_one_episode_at_a_time_as_the_board_plays_it(github):
    policy = (
        "from tournament import BatchPolicy\n"
        "class Pooling(BatchPolicy):\n"
        "    def choose(self, view):\n"
        "        view.means[1]\n"
        "        return view.pulls.argmin(axis=1)\n"
    )
    files = {"entries/student-01/policy.py": policy}
    assert "IndexError" in github.propose("student-01", files, status=1)
    write("entries/LOGIN/policy.py", policy)
    (line,) = re.findall("(?m)^tournament (check .*?) +#", Path("README.md").read_text())
    assert "IndexError" in cli(*line.split(), status=1).stdout
    cli("check", "entries/LOGIN")


def test_sealing_names_the_private_scenarios_that_it_took(folder):
    write("private/second.toml.txt", PRIVATE)
    assert "private/*.toml: unseen.\n" in cli("competition", "seal").stdout


def test_a_merged_branch_is_one_version_and_what_is_no_entry_is_named(github):
    git("checkout", "-b", "proposed")
    for day, policy in (2, WORST), (3, GREEDY):
        write("entries/student-01/policy.py", policy)
        github.commit(day)
    git("checkout", "main")
    git("merge", "--no-ff", "--no-edit", "proposed", day=4)
    write("entries/student-02.py", GREEDY)
    github.commit(day=5)
    write("entries/student-03/policy.py", GREEDY)
    updates, (note,) = entered()
    assert updates == [(4, "student-01")]
    assert note.endswith("left out: 'entries/student-02.py', 'entries/student-03/'.")


@posix_only
def test_a_link_in_an_entry_is_not_followed(github):
    write("entries/student-01/policy.py", GREEDY)
    Path("entries/student-01/seed.txt").symlink_to("../../private/seed")
    assert "which is a link" in github.propose("student-01", {}, status=1)


@posix_only
def test_from_cron_a_folder_keeps_its_history_and_names_stay_text(folder, with_plots, set_day):
    (line,) = re.findall("tournament (competition publish .*)", Path("HOSTING.md").read_text())
    Path("HAND-INS").mkdir()
    assert "no entries yet" in cli(*line.split()).stdout
    odd = "=<img src=x> | $(id) [a](b)"
    write(f"HAND-INS/{odd}.py", WORST)
    write("HAND-INS/random/policy.py", ROUND_ROBIN)
    shown = MarkdownIt().enable("table").render(cli(*line.split()).stdout)
    assert ">=&lt;img src=x&gt; | $(id) [a](b)</td>" in shown
    write(f"HAND-INS/{odd}.py", GREEDY)
    with with_plots():
        assert "Blocks played: 1." in cli(*line.split()).stdout
    site = contents("SITE")
    assert b"<img src=x" not in site["history.html"]
    history = pd.read_csv("SITE/history.csv")
    assert history.policy.tolist() == [f"'{odd}", "random (entered)", f"'{odd}"]
    assert history.iloc[2][["version", "rank", "previous_rank"]].tolist() == [2, 1, 3]

    assert "same --submissions" in cli("competition", "publish", status=2).stderr

    shutil.rmtree(".tournament")
    write("private/unseen.toml", PRIVATE.replace("0.123", "0.2").replace("60", "70"))
    assert "the private scenarios changed after" in cli(*line.split(), status=2).stderr
    assert "the private scenarios changed after" in cli("competition", "seal", status=2).stderr
    Path("commitment.txt").unlink()
    set_day(2)
    cli("competition", "seal")
    cli(*line.split())
    now = contents("SITE")
    assert all(now[name] == site[name] for name in site if name.endswith(".csv"))
    page = now["history.html"].decode()
    assert "sealed on 2 January 2030, 13:00 UTC. It changed the private scenarios." in page
    assert all(each["commitment.txt"][:64].decode() in page for each in (site, now))

    cli("run", "--scenario", "private/unseen.toml")  # it lacks `private = true`
    assert contents("SITE") == now

    (close,) = re.findall("tournament (competition close --.*)", Path("HOSTING.md").read_text())
    assert "open until 9 January" in cli(*close.split(), status=2).stderr
    set_day(10)
    write("HAND-INS/late.py", GREEDY)
    write("HAND-INS/just-in-time.py", WORST)
    assert "do not count: 'just-in-time', 'late'" in cli(*line.split()).stderr
    assert contents("SITE", "*.csv").items() <= now.items()
    assert "must be closed" in cli(*line.split(), "--reveal", status=2).stderr
    assert "do not count: 'late'" in cli(*close.split(), "--accept", "just-in-time").stderr
    assert "closed already" in cli(*close.split(), status=2).stderr

    assert "too late to count: 'late'" in cli(*line.split(), "--reveal").stderr
    assert set(board("SITE").index) == {f"'{odd}", "random", "random (entered)", "just-in-time"}
    assert b"<img src=x" not in b"".join(contents("SITE", "*.html").values())
    assert "has been revealed" in cli(*line.split(), status=2).stderr
    Path("closed.json").unlink()
    assert "draws in sight" in cli(*close.split(), status=2).stderr


def test_old_versions_play_a_few_at_a_time_and_can_be_replayed(github, monkeypatch):
    monkeypatch.setattr("tournament.competition.public_run.BATCH_BYTES", 15_000)
    for day, policy in enumerate([BROKEN, WORST, ROUND_ROBIN, GREEDY], 2):
        write("entries/student-01/policy.py", policy)
        write("entries/student-01/table.bin", bytes([day]) * 10_000)
        github.commit(day)
    sizes, play = [], api.play
    monkeypatch.setattr(api, "play", lambda *a: sizes.append(len(a[1].entrants)) or play(*a))
    cli("competition", "publish", "--cache", "kept")
    assert sizes == [2, 1, 2]
    assert f"Blocks played: {RETRIED}." in cli("competition", "publish", "--cache", "kept").stdout
    assert "SAID" in cli("replay", "student-01 (v1)", "--run", "public").stdout


def test_history_and_a_commitment_as_0_2_0_wrote_them_go_on(folder):
    files = {"policy.py": base64.urlsafe_b64encode(GREEDY.encode()).decode()}
    entry = {"files": files, "file": "policy.py", "class_name": "Greedy", "kind": "submitted"}
    update = {"date": "2029-12-24T10:00:00Z", "changes": {"student-01": entry}}
    write("history/000001.json", json.dumps(update))
    write("entries/student-01/policy.py", GREEDY)
    commitment = Path("commitment.txt").read_bytes()
    Path("seals.json").unlink()
    assert "Run `tournament competition seal`" in cli("competition", "publish", status=2).stderr
    cli("competition", "seal")
    assert re.search(r" 1 \| +2029-12-24 10:00", cli("competition", "publish").stdout)
    assert Path("leaderboards/commitment.txt").read_bytes() == commitment


def test_a_job_that_is_stopped_leaves_its_work_in_the_cache(folder, monkeypatch):
    write("entries/student-01/policy.py", GREEDY)
    with monkeypatch.context() as patch:
        patch.setattr("tournament.competition.cache.SAVE_SECONDS", 0)
        patch.setattr("tournament.store.database._GATHER_SECONDS", 0)
        write("leaderboards/history.html", "in the way")
        cli("competition", "publish", "--cache", "kept", status=2)
    shutil.rmtree(".tournament")
    shutil.rmtree("leaderboards")
    assert "Blocks played: 0." in cli("competition", "publish", "--cache", "kept").stdout
    shutil.rmtree(".tournament")
    write("kept", Path("kept").read_bytes()[:-9])
    assert "Blocks played: 3." in cli("competition", "publish", "--cache", "kept").stdout


def test_a_superseded_timeout_is_not_played_again(folder):
    write("tournament.toml", SETTINGS + "[limits]\ndecision_ms = 0.1\nreserve_seconds = 0.2")
    policy_file("entries/student-01/policy.py", "while True: pass")
    assert "ran out of time during play" in cli("competition", "publish").stdout
    write("entries/student-01/policy.py", "nothing")
    assert "Blocks played: 0." in cli("competition", "publish").stdout
    assert pd.read_csv("leaderboards/history.csv").status.tolist() == ["timeout", "error"]


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("TOURNAMENT_SEED", "", "TOURNAMENT_SEED is empty"),
        ("TOURNAMENT_SEED", "424242", "could be guessed"),
        ("TOURNAMENT_SEED", "7" * 40, "the seed and perhaps the private scenarios changed"),
        ("TOURNAMENT_PRIVATE", "", "TOURNAMENT_PRIVATE is empty or damaged"),
        ("TOURNAMENT_PRIVATE", "W10=", "the private scenarios changed"),
    ],
)
def test_a_missing_or_wrong_secret_publishes_nothing(folder, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    said = cli("competition", "publish", status=2).stderr
    assert message in said
    assert not value or value not in said
    assert not Path("leaderboards").exists()


def test_the_commitment_ignores_how_a_file_is_saved_but_not_a_public_scenario(folder):
    write("private/unseen.toml", b"\xef\xbb\xbf# mine\r\n" + PRIVATE.replace("\n", "\r\n").encode())
    cli("competition", "seal")
    write("scenarios/tiny.toml", PUBLIC.replace("40", "41"))
    write("tournament.toml", SETTINGS + "settle = 2")
    assert "the scenario tiny and `settle` changed" in cli("competition", "seal", status=2).stderr


def test_private_files_in_git_are_refused(github):
    assert not git("ls-files", "private")
    git("add", "--force", "private/unseen.toml")
    assert "no longer secret" in cli("competition", "seal", status=2).stderr


def test_the_template_seals_and_its_starter_passes(monkeypatch):
    cli("new", "cup", "--competition")
    monkeypatch.chdir("cup")
    cli("competition", "seal")
    cli("check", "starter")


def test_a_pull_request_has_no_secret_no_cache_and_no_right_to_write(folder):
    check, publish = workflow("check.yml"), workflow("publish.yml")
    assert list(check[True]) == ["pull_request"]  # YAML reads `on` as true
    assert not re.search("secrets|environment|cache|write", json.dumps(check))
    assert (check["permissions"], publish["permissions"]) == ({"contents": "read"}, {})
    assert publish["jobs"]["play"]["permissions"] == {"contents": "read"}
    steps = [s for w in (check, publish) for job in w["jobs"].values() for s in job["steps"]]
    assert not [step for step in steps if "${{" in step.get("run", "")]
    assert [s["run"].split()[0] for s in steps if "secrets." in json.dumps(s)] == ["tournament"]


@needs_program("actionlint")
def test_actionlint_passes(folder):
    files = list(Path(".github/workflows").iterdir())
    assert len(files) == 2
    subprocess.run(["actionlint", *files], check=True)


@given(st.text("ab`~<>#\n\r \x0c\u2028|:-"))
def test_no_message_can_leave_its_block(text):
    tokens = MarkdownIt().parse(f"Before\n\n{markdown.verbatim(f'It {text}')}\n")
    assert [token.type for token in tokens[3:]] == ["code_block"]


def duel(monkeypatch, tmp_path, public=None, private=None):
    """The template's contest at a small size, with other opponents if they are given."""
    cli("new", "cup", "--competition", "--duel")
    monkeypatch.chdir("cup")
    small = {"horizon": 40, "episodes": 30, "arms": "{ count = 6 }"}
    for path, opponents in {"scenarios/santa.toml": public, "private/unseen.toml": private}.items():
        for key, value in (small | {"opponents": opponents or '"all"'}).items():
            write(path, re.sub(f"(?m)^{key} = .*", f"{key} = {value}", Path(path).read_text()))
    setting("max_episodes", f"30\njobs = 1\ntrust = {str(bool(UNCONFINED)).lower()}")
    setting("policies", '["random", "decay-ucb"]')


def reveal_and_repeat(github, monkeypatch, tmp_path):
    with github.fresh_clone(day=10):
        cli("competition", "close")
        setting("reveal", "true")
    summary, revealed = github.publish(), contents(github.site)
    shutil.unpack_archive(github.site / "reveal.zip", tmp_path / "anywhere")
    shutil.rmtree("private")
    monkeypatch.chdir(tmp_path / "anywhere/reveal")
    cli("run", *["--trust"] * bool(UNCONFINED))
    assert hashlib.sha256(Path("sealed.json").read_bytes()).hexdigest() in summary
    for name in ("overall.csv", "santa.csv", "pairs/santa.csv", "pairs/unseen.csv"):
        assert Path("leaderboards", name).read_bytes() == revealed[name]
    return revealed


def test_a_round_robin_from_the_first_entry_to_the_reveal(monkeypatch, tmp_path):
    duel(monkeypatch, tmp_path)
    cli("competition", "seal")
    github, starter = GitHub(tmp_path / "runner"), Path("starter/policy.py").read_text()
    one, two = (f"entries/student-0{n}/policy.py" for n in (1, 2))
    assert "win share" in github.propose("student-01", {one: WORST}, day=2)
    github.merge()
    github.propose("student-02", {two: "def agent(obs, conf): return obs.step % 6\n"}, day=3)
    github.merge()
    assert "## Passed" in github.propose("student-01", {one: starter}, day=4)
    assert "Blocks played: 3." in github.merge()

    pairs, names = pd.read_csv(github.site / "pairs/santa.csv"), board(github.site, "santa").index
    assert set(pairs.opponent) == set(names) == {"random", "decay-ucb", "student-01", "student-02"}
    assert github.history.score.isna().tolist() == [True, False, False]
    assert github.history.score[2] == board(github.site, "santa").score["student-01"]
    assert github.history.best_so_far.isna().all()
    assert b"no longer plays" in (github.site / "history.html").read_bytes()

    revealed = reveal_and_repeat(github, monkeypatch, tmp_path)
    final = board(github.site)
    assert list(final.score) == pytest.approx(list((final.scaled_santa + final.scaled_unseen) / 2))
    assert final.index[0].encode() in revealed["result.html"].partition(b'id="result"')[2][:200]


def test_a_fixed_field_is_sealed_and_scores_every_version(monkeypatch, tmp_path):
    duel(monkeypatch, tmp_path, '["random", "rival.py"]', '["champion.py", "ucb1"]')
    write("scenarios/rival.py", ROUND_ROBIN)
    write("private/champion.py", GREEDY + "# its secret\n")
    cli("competition", "seal")
    for path in ("scenarios/rival.py", "private/champion.py"):
        code = Path(path).read_bytes()
        Path(path).write_bytes(code + b"# edited\n")
        assert "changed after" in cli("competition", "publish", status=2).stderr
        Path(path).write_bytes(code.replace(b"\n", b"\r\n"))
    github, one = GitHub(tmp_path / "runner"), "entries/student-01/policy.py"
    github.propose("student-01", {one: WORST}, day=2)
    github.merge()
    first = github.history.score[0]
    github.propose("student-01", {one: GREEDY}, day=3)
    assert "Blocks played: 2." in github.merge()
    assert first == github.history.score[0] < github.history.score[1]
    in_sight = b"".join([*contents(github.site).values(), *map(str.encode, github.logs)])
    assert b"champion" not in in_sight + git("log", "--all", "--patch").encode()
    with chdir(github.runner):
        replayed = cli("replay", "student-01 (v1)", "--run", "public", "--against", "rival.py")
    assert "agrees" in replayed.stdout
    reveal_and_repeat(github, monkeypatch, tmp_path)


@pytest.mark.parametrize("fields", [('["random"]', None), (None, '["random"]')])
def test_a_round_robin_that_would_count_for_nothing_is_not_sealed(monkeypatch, tmp_path, fields):
    duel(monkeypatch, tmp_path, *fields)
    assert "would count for nothing" in cli("competition", "seal", status=2).stderr


@pytest.mark.parametrize(
    ("field", "words"),
    [('["boss.py"]', "boss.py raised ModuleNotFoundError"), ('["linucb"]', "linucb is not made")],
)
def test_an_opponent_that_cannot_play_is_not_sealed(monkeypatch, tmp_path, field, words):
    duel(monkeypatch, tmp_path, '["random"]', field)
    write("private/boss.py", "import nowhere\n" + GREEDY)
    assert words in cli("competition", "seal", status=2).stderr
    assert not Path("commitment.txt").exists()


def test_an_opponents_fault_against_an_old_version_stops_nothing(monkeypatch, tmp_path):
    duel(monkeypatch, tmp_path, '["rival.py"]', '["random"]')
    counts = "self.fives = getattr(self, 'fives', 0) + (view.rival_arm == 5)"
    policy_file("scenarios/rival.py", f"{counts}\nreturn 1 // (self.fives < 30)")
    cli("competition", "seal")
    policy_file("entries/student-01/policy.py", "return 5")
    assert "the opponent rival.py raised" in cli("competition", "publish", status=2).stderr
    policy_file("entries/student-01/policy.py", "return 0")
    cli("competition", "publish")
    assert list(pd.read_csv("leaderboards/history.csv").status) == ["skipped", "ok"]
