"""What counts towards the overall score, and who gets one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from support import board, run, tiny
from tournament.records.failure import Failure
from tournament.records.results import EpisodeResults
from tournament.report import wording
from tournament.results import Results
from tournament.standings.boards import all_boards
from tournament.standings.scaling import episodes_to_count

SAFE = tiny("safe", game="survival", arms=[0.45, 0.6, 0.75], budget=25, episodes=300)


def test_a_scenario_whose_ends_are_too_close_is_left_out_and_the_board_says_why():
    policies = ["random", "empirical-means"]
    results = run(policies=policies, scenarios=[tiny(), SAFE], out="out")
    assert results.overall.equals(run(policies=policies).overall)
    assert "too close to tell apart in 300 episodes: safe." in Path("out/overall.md").read_text()
    assert results.boards.has_overall_score


@pytest.mark.parametrize("policies", [["random"], ["empirical-means", "ucb1"]])
def test_what_is_left_out_does_not_depend_on_who_entered(policies):
    assert not run(policies=policies, scenarios=[SAFE]).boards.has_overall_score


def test_an_oracle_that_loses_to_uniform_play_does_not_turn_the_overall_board_over():
    arms = [{"values": [0.52], "chances": [1]}, 0.55]  # the first can never be ruined
    steady = tiny("steady", game="survival", arms=arms, budget=2, horizon=60, episodes=400)
    results = run(policies=["random", "empirical-means"], scenarios=[steady])
    assert results.boards["steady"].winner.name == "empirical-means"
    assert results.boards.overall.winner is None
    assert "did worse than uniform play" in wording.left_out(results.boards)


def test_a_gap_counts_once_it_exceeds_the_margin_of_error():
    (rate,) = run(policies=["random"], scenarios=[SAFE]).run.scenarios
    assert episodes_to_count(replace(rate, scale=(0.5, 0.6))) == 97  # (1.96 * 0.5 / 0.1)^2
    (measured,) = run(policies=["random"]).run.scenarios
    assert episodes_to_count(replace(measured, scale=(10, 8), spread=5)) == 25  # (1.96 * 5 / 2)^2


@pytest.mark.parametrize(("scale", "bound"), [((1e-3, 0), -1), ((1000.001, 1000), 2)])
def test_no_scenario_counts_for_more_than_one_scale_beyond_its_ends(scale, bound):
    played = run(policies=["ucb1"]).run
    narrow = replace(played, scenarios=[replace(played.scenarios[0], scale=scale)])
    (row,) = all_boards(narrow).overall.rows
    assert (row.score, row.others["tiny"]) == pytest.approx((bound, bound))


def test_a_skipped_entrant_has_not_failed_and_has_no_rank():
    scenarios = [tiny(), tiny("other", horizon=30)]
    played = run(policies=["random", "thompson", "ucb1"], scenarios=scenarios).run
    skip, crash = Failure("skipped", "declined"), Failure("error", "raised")
    changes = {("other", "thompson"): skip, ("other", "ucb1"): skip, ("tiny", "ucb1"): crash}
    played = replace(played, matches=played.matches | changes)
    results = Results(played, all_boards(played))
    assert results.failures == {("tiny", "ucb1"): crash}
    assert results.overall.status.tolist() == ["ok", "error", "skipped"]
    assert results.overall["rank"].isna().tolist() == [False, False, True]
    assert board(results)["rank"]["thompson"] == 1
    cells = wording.table(results.boards.overall)[1][-1]
    scaled = 1 - board(results).score["thompson"] / 36  # uniform play loses 0.3 a round
    assert list(filter(None, cells)) == ["thompson", f"{scaled:.3f}", "played 1 of 2"]
    assert results.compare("random", "thompson").verdict[0] == "no contest: thompson was skipped"


@given(arrays(float, 5, elements=st.integers(-40_000, 40_000) | st.floats(allow_nan=False)))
def test_a_match_keeps_its_values_exactly(values):
    joined = EpisodeResults.joined([EpisodeResults({"m": values}, {})] * 2).metrics["m"]
    assert joined.dtype == np.float64
    assert joined.tolist() == 2 * values.tolist()


def test_a_part_is_listed_only_where_it_was_entered():
    played = run(policies=["random", "ucb1"], scenarios=[tiny(), tiny("other", horizon=30)]).run
    played = replace(
        played,
        entrants=[replace(e, selective=e.name == "ucb1") for e in played.entrants],
        matches=played.matches | {("other", "ucb1"): Failure("skipped", "")},
    )
    results = Results(played, all_boards(played))
    assert {name: "ucb1" in set(table.policy) for name, table in results.items()} == {
        "overall": True,
        "tiny": True,
        "other": False,
    }
    assert results.boards["other"].row("ucb1").skipped


def test_no_lead_rests_on_a_scenario_that_counts_only_by_luck():
    seasons = pd.DataFrame({"a": [0.9] * 50 + [0.1] * 50, "b": [0.1] * 50 + [0.916] * 50})
    listed = tiny("seasons", arms={"file": seasons, "order": "listed"}, horizon=100, episodes=400)
    scenarios, policies = [listed, tiny(episodes=400)], ["explore-then-commit", "ucb1"]
    runs = [run(policies=policies, scenarios=scenarios, seed=seed) for seed in range(8)]
    assert {len(results.boards.left_out) for results in runs} == {0, 1}
    assert len({results.overall.policy[0] for results in runs}) == 2
    for results in runs:
        overall, verdict = results.boards.overall, results.compare(*policies).verdict[0]
        is_settled = overall.winner, verdict.endswith("is better"), overall.rows[0].rank_high == 1
        assert list(map(bool, is_settled)) == [bool(results.boards.left_out)] * 3
