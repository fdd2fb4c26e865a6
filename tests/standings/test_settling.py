"""--settle, on simulated entrants whose truth is known and on real ones."""

from pathlib import Path

import numpy as np
import pytest

from support import TINY_TOML, blocks, cli, contents, run, tiny, write
from tournament import InputError, Metric
from tournament.records.entrant import Entrant, Unplayable
from tournament.records.failure import Failure
from tournament.records.results import EpisodeResults, RunData, ScenarioSummary
from tournament.report import wording
from tournament.standings import memory, settling
from tournament.standings.boards import all_boards

SUMMARY = ScenarioSummary(
    "s", "", "game", 1, 25, (Metric("loss", "lower"),), ("loss",), (9.0, 0.0), None, None, {}
)


def settle(losses):
    """The scenario's board when play stops, if the entrants would have these losses."""
    source = Unplayable(Failure("error", ""))
    entrants = [Entrant(str(number), source) for number in range(len(losses))]
    first = now = settling.planned([SUMMARY], 1, losses.shape[1])
    for look in range(1, first[0].settling.looks + 1):
        matches = {
            ("s", entrant.name): EpisodeResults({"loss": row[: now[0].episodes]}, {})
            for entrant, row in zip(entrants, losses, strict=True)
        }
        data = RunData(0, now, entrants, matches)
        if not (now := settling.next_look(first, data, look)):
            return all_boards(data)["s"]
    pytest.fail("it took more looks than it had planned")


@pytest.mark.parametrize("skewed", [False, True], ids=["alike", "one-skewed"])
def test_equal_entrants_get_a_winner_at_most_one_time_in_twenty_over_all_looks(skewed):
    rng, winners = np.random.default_rng(0), 0
    for _ in range(100):
        losses = rng.normal(1, 1, (2, 1600))
        if skewed:
            losses[0] = rng.exponential(size=1600) ** 2 / 2
        winners += settle(losses).winner is not None
    assert winners <= 5


def test_a_real_gap_takes_at_most_four_times_the_episodes_of_a_fixed_run():
    # A gap of 0.2 with a standard deviation of 1 needs ((1.96 + 0.84) / 0.2)^2 = 196 episodes.
    rng = np.random.default_rng(0)
    boards = [settle(rng.normal([[1], [1.2]], 0.5**0.5, (2, 25_000))) for _ in range(30)]
    assert {board.winner.name for board in boards} == {"0"}
    assert np.median([board.scenario.episodes for board in boards]) <= 4 * 196


@pytest.mark.parametrize(("cap", "looks"), [(10, 1), (25, 1), (26, 2), (50, 2), (51, 3), (100, 3)])
def test_the_looks_are_counted_beforehand(cap, looks):
    assert settling.planned([SUMMARY], 1, cap)[0].settling.looks == looks


def test_only_open_boards_play_on_and_they_get_the_numbers_of_a_fixed_run():
    policies = ["ucb1", "ucb1:alpha=1.5"]
    scenarios = [tiny(horizon=12, episodes=60), tiny("clear", horizon=600, episodes=600)]
    settled = run(policies=policies, scenarios=scenarios, settle=1)
    played = settled["tiny"].episodes[0]
    assert all(board.winner for board in settled.boards)
    assert (played > 60, settled["clear"].episodes[0]) == (True, 600)
    fixed = run(policies=policies, scenarios=scenarios[:1], episodes=int(played), store="other")
    assert settled["tiny"].score.equals(fixed["tiny"].score)
    assert run(policies=policies, scenarios=scenarios, settle=1).blocks_played == 0


def test_entrants_that_are_the_same_in_every_episode_stop_it_after_a_thousand():
    results = run(policies=["ucb1", "ucb1:alpha=2", "random"], settle=3)
    assert results["tiny"].episodes[0] == 1280
    assert "the same regret in every episode" in repr(results)


def test_entrants_that_are_still_the_same_at_a_low_cap_are_not_called_settled():
    results = run(policies=["ucb1", "ucb1:alpha=2", "random"], settle=1, max_episodes=400)
    assert "tiny: ucb1 and ucb1:alpha=2" in wording.settling_outcome(results.boards)


def test_what_is_open_at_the_cap_is_said_and_the_run_replays_and_repeats():
    write("tiny.toml", TINY_TOML)
    policies = ["--policy", "ucb1", "--policy", "ucb1:alpha=1.99", "--policy", "random"]
    shown = cli(
        "run",
        *policies,
        "--scenario",
        "tiny.toml",
        "--seed",
        0,
        "--settle",
        1,
        "--max-episodes",
        100,
    ).stdout
    assert "Still open at the cap of 100 episodes:" in shown
    assert "random" not in shown.partition("Still open at the cap")[2]
    assert "allow for 3 looks" in Path("leaderboards/tiny.md").read_text(encoding="utf-8")
    assert "agrees" in cli("replay", "random", "--episode", 99).stdout
    cli("export")
    cli("run", "--config", "export/tournament.toml")
    assert contents("export/leaderboards", "*.md") == contents("leaderboards", "*.md")


def test_a_cap_without_settle_is_refused():
    with pytest.raises(InputError, match=r"--max-episodes .* --settle"):
        run(policies=["ucb1"], max_episodes=100)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [({"episodes": 10**6}, "fewer --episodes"), ({"settle": 1, "max_episodes": 10**6}, "Lower")],
)
def test_a_run_that_cannot_fit_in_memory_is_refused_before_it_plays(monkeypatch, options, remedy):
    monkeypatch.setattr(memory, "bytes_free", lambda: 10**8)
    with pytest.raises(InputError, match=f"only 0.10 GB is free.*{remedy}"):
        run(policies=["ucb1"], **options)
    assert blocks() == 0


def test_settling_that_could_pass_the_size_limit_is_refused_before_it_plays():
    with pytest.raises(InputError, match=r"could take 2,000,000,000,000 .* Lower --max-episodes"):
        run(policies=["ucb1", "random"], scenarios=[tiny(horizon=10**7)], settle=1)
