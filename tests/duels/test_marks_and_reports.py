"""What an organiser gets from a duel: tables, marks and an export."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import tournament
from support import board, cli, contents, needs_confinement, policy_file, run, tiny, write

pytestmark = pytest.mark.usefixtures("no_plots")
KEYS = {"game": "santa", "arms": {"count": 6}, "horizon": 30, "episodes": 30}
SANTA = 'game = "santa"\narms = { count = 6 }\nhorizon = 30\nepisodes = 30\n'
SMART = "return view.t if view.t < 6 else view.means.argmax()"
COURSE = """
scenarios = ["cup.toml"]
policies = ["random"]
submissions = "class"
seed = 1
[[grading]]
points = 10
"""


def prefers(sign):
    def choose(self, view):
        return view.episodes * 0 + view.t % 2 if view.t < 8 else (sign * view.totals).argmax(axis=1)

    return type(f"Sign{sign}", (tournament.BatchPolicy,), {"choose": choose})


def test_a_round_robin_that_is_all_there_is_stands_in_for_the_overall_board():
    policies, robin = ["random", "ucb1", "decay-ucb"], tiny(**KEYS, opponents="all")
    alone = run(policies=policies, scenarios=[robin], out="out")
    assert alone.overall.equals(alone["tiny"])
    assert list(alone.compare("ucb1", "random").scenario) == ["tiny"]
    assert set(contents("out", "*.csv")) - {"pairs/tiny.csv"} == {"tiny.csv"}
    assert "verall" not in Path("out/README.md").read_text() + repr(alone)
    both = run(policies=policies, scenarios=[robin, tiny("b", **KEYS, opponents="all", decay=0.5)])
    mean = (board(both).score + board(both, "b").score) / 2
    assert board(both, "overall").score.to_dict() == pytest.approx(mean.to_dict())


def test_winning_every_game_leaves_wilsons_doubt():
    scenario = tiny(**KEYS | {"arms": [1.0, 0.0]}, opponents="all")
    rows = board(run(policies=[prefers(1), prefers(-1)], scenarios=[scenario]))
    doubt = 1.96**2 / (30 + 1.96**2)
    assert list(rows.score_low) == pytest.approx([1 - doubt, 0], abs=1e-4)
    assert list(rows.score_high) == pytest.approx([1, doubt], abs=1e-4)


def test_among_copies_a_winner_is_rare():
    copies = [f"ucb1:alpha={1 + number / 1e9}" for number in range(3)]
    scenarios = [tiny(**KEYS | {"horizon": 10}, opponents="all")]
    runs = (run(policies=copies, scenarios=scenarios, seed=seed) for seed in range(60))
    assert sum(bool(results.boards.main.winner) for results in runs) <= 0.05 * 60


def test_the_table_of_pairs_keeps_pseudonyms_and_private_opponents():
    for name in ("student-01", "student-02"):
        policy_file(f"class/{name}.py", SMART)
    policy_file("hidden/champion.py", "return 0")
    write("open.toml", SANTA + 'opponents = "all"')
    write("hidden/final.toml", SANTA + 'private = true\nopponents = ["champion.py"]')
    scenarios = ["open.toml", "hidden/final.toml"]
    options = {"submissions": "class", "policies": ["random"], "pseudonyms": True, "out": "out"}
    results = run(scenarios=scenarios, **options)
    everything = b"".join(contents("out").values())
    assert not [word for word in (b"student-0", b"champion", b"hidden/") if word in everything]
    pairs = pd.read_csv("out/pairs/open.csv")
    assert sorted(pairs.wins) == sorted(results.pairs("open").wins)
    shares = pairs.query("policy == 'random'").win_share
    row = Path("out/open.md").read_text().partition("Who beats whom")[2].partition(") random")[2]
    shown = {cell.strip() for cell in row.partition("\n")[0].split("|")} - {"", "-"}
    assert shown == {f"{100 * share:.0f}" for share in shares}


@pytest.fixture
def course():
    policy_file("class/student-01.py", SMART)
    policy_file("class/student-02.py", "return view.means.argmin()")
    policy_file("solution.py", SMART)
    policy_file("field/rival.py", "return view.t % helper.ARMS", "import helper")
    write("field/helper.py", "ARMS = 6")
    write("cup.toml", SANTA + 'opponents = ["random", "field/rival.py"]')


@pytest.mark.parametrize("rule", ['scenario = "cup"\nat_least = 0.5', 'baseline = "solution.py"'])
def test_a_fixed_field_gives_marks_until_an_opponent_changes(course, rule):
    write("tournament.toml", COURSE + rule)
    cli("run")
    cli("grade")
    assert list(pd.read_csv("grades/grades.csv").points) == [10, 0]
    assert b"Win share" in b"".join(contents("grades", "**/*.html").values())
    write("field/helper.py", "ARMS = 5")
    assert "the opponent rival.py has changed" in cli("grade", status=2).stderr
    write("field/helper.py", "ARMS = 6")
    write("cup.toml", SANTA + 'opponents = ["ucb1", "field/rival.py"]')
    assert "the scenario cup has changed" in cli("grade", status=2).stderr


@pytest.mark.parametrize("scenario", ["cup", "overall"])
def test_no_mark_rests_on_a_round_robin(course, scenario):
    write("cup.toml", SANTA + 'opponents = "all"')
    write("tournament.toml", COURSE + f'scenario = "{scenario}"\nat_least = 0.5')
    cli("run")
    assert "cup is a round robin" in cli("grade", status=2).stderr


@needs_confinement
def test_an_export_takes_the_field_along_and_no_entrant_reads_it(course):
    policy_file("class/nosy.py", "return 0", f"open({str(Path.cwd() / 'field/helper.py')!r})")
    write("class/empty/notes.txt", "nothing yet")
    write("field/tuned.py", Path("solution.py").read_text() + "\n    def __init__(self, x): ...\n")
    write("cup.toml", SANTA + 'opponents = ["random", "field/rival.py", "field/tuned.py:x=2"]')
    write("tournament.toml", COURSE + "at_least = 0.5")
    first = tournament.run(config="tournament.toml")
    assert "PermissionError" in first.failures["cup", "nosy"].reason
    cli("export")
    shutil.move("export", "elsewhere")
    shutil.rmtree("field")
    again = tournament.run(config="elsewhere/tournament.toml")
    assert again.pairs("cup").equals(first.pairs("cup"))
    assert again.failures["cup", "empty"].reason == first.failures["cup", "empty"].reason
