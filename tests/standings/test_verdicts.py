"""What a board may claim."""

import re
from dataclasses import replace

import numpy as np
import pytest

from made_up import (
    CRASHED,
    SKIPPED,
    SURVIVAL,
    episodes_of,
    one_board,
    results_of,
    run_of,
    summary,
)
from support import run, tiny
from tournament.records.results import UNIFORM_PLAY, UNIFORM_RANKING, EpisodeResults
from tournament.report import wording
from tournament.standings import settling
from tournament.standings.boards import all_boards


def winners(board):
    return [row.name for row in board.verdict.winners]


@pytest.mark.parametrize(("arms", "enough"), [(2, 271), (4, 181), (10, 151)])
def test_a_lead_must_outlast_three_disasters(arms, enough):
    # n episodes gain 2 each, and 3 K / (K - 1) of uniform play lose 100 - 10 each.
    def boards(n):
        return one_board({"a": [8] * n, "b": [10] * n}, arms=arms).boards

    assert [winners(board) for board in boards(enough)] == [["a"], ["a"]]
    for board in boards(enough - 2):
        assert winners(board) == []
        assert [(row.rank_low, row.rank_high) for row in board.rows] == [(1, 1), (2, 2)]
        assert enough <= board.verdict.episodes_needed <= 1.1 * enough
        assert "a leads, but three more episodes" in wording.verdict(board)


def test_the_episodes_that_the_headline_asks_for_do_settle_it():
    rng, named = np.random.default_rng(0), 0
    for _ in range(40):
        scores = rng.normal([[8], [10]], 2, (2, 2000))
        short = one_board({"a": scores[0, :100], "b": scores[1, :100]}).boards["s"]
        n = int(re.search(r"About (\d+) episodes", wording.verdict(short))[1])
        named += winners(one_board({"a": scores[0, :n], "b": scores[1, :n]}).boards["s"]) == ["a"]
    assert named >= 24  # 4 in 5 if the observed gap were the true one, and here it is noisy too


def regrets(usual, chance, rival):
    """Of a policy that sometimes locks on to the worse of two arms, and of a steady better one."""

    def draw(rng, n):
        noise = rng.exponential(0.5, (2, n))
        return np.where(rng.random(n) < chance, 1000, usual + noise[0]), rival + noise[1]

    return draw, {"scale": (500.0, 0.0)}


def survivals(chance, rival):
    """One is ruined in rare episodes, and the other in fewer, different ones."""

    def draw(rng, n):
        return rng.random(n) > chance, rng.random(n) > rival

    return draw, {"metric": SURVIVAL, "scale": (0.1, 1.0)}


PAIRS = {
    "wide": regrets(0.5, 0.007, 1.5),
    "narrow": regrets(0.5, 0.006, 5),
    "frequent": regrets(1, 0.03, 18),
    "ruin": survivals(0.03, 0.01),
    "rare-ruin": survivals(0.01, 0.002),
}


def played(draw, keys, rng, episodes, cap):
    worse, better = draw(rng, cap or episodes)
    first = now = settling.planned([summary(episodes, **keys)], cap and 1, cap)
    for look in range(1, 20):
        n = now[0].episodes
        data = run_of(now, {"worse": [worse[:n]], "better": [better[:n]]})
        if not (cap and (now := settling.next_look(first, data, look))):
            return all_boards(data)["s"]


@pytest.mark.parametrize("pair", PAIRS)
def test_a_rare_disaster_seldom_makes_the_worse_entrant_the_winner(pair):
    rng = np.random.default_rng(0)
    for cap, trials in ((None, 40), (800, 20)):
        boards = [played(*PAIRS[pair], rng, n, cap) for n in (25, 100, 400) for _ in range(trials)]
        assert sum(winners(board) == ["worse"] for board in boards) <= 0.05 * len(boards)
    assert winners(played(*PAIRS[pair], rng, 200_000, None)) == ["better"]


def test_settling_plays_on_until_the_lead_outlasts_its_disasters():
    def steady(_, n):
        return [10] * n, [8] * n

    board = played(steady, {}, None, 25, 1000)
    assert (board.scenario.episodes, winners(board)) == (400, ["better"])  # 271 would do
    assert len(settling.open_rows(played(steady, {}, None, 25, 200))) == 2


def test_a_board_ranked_by_another_metric_measures_uniform_play_in_it(no_plots):
    keys = {"arms": [0.99, 0.5], "horizon": 400, "episodes": 60}
    policies = ["empirical-means", "ucb1:alpha=0.5"]
    run(policies=policies, scenarios=[tiny(**keys)], out="out")
    results = run(policies=policies, scenarios=[tiny(**keys, rank_by="best_arm_share")], out="out")
    assert results.run.oracle["tiny"].metrics[UNIFORM_RANKING].mean() == pytest.approx(
        0.5, abs=0.02
    )
    assert "three more episodes" in wording.verdict(results.boards["tiny"])
    stored_long_ago = all_boards(replace(results.run, oracle={}))["tiny"]
    assert stored_long_ago.rows == results.boards["tiny"].rows


def test_twins_win_together_by_the_same_test():
    for board in one_board({"a": [1] * 50, "b": [1] * 50, "c": [60] * 50}).boards:
        assert winners(board) == ["a", "b"]
        assert wording.verdict(board).startswith("Joint winners: a and b, with the same ")
    for board in one_board({"a": [1] * 50, "b": [1] * 50, "c": [2] * 50}).boards:
        assert "a and b lead, but three more episodes" in wording.verdict(board)


def test_settling_looks_for_the_rare_episode_that_parts_twins():
    def draw(rng, n):
        usual = rng.exponential(0.5, n)
        return np.where(rng.random(n) < 0.007, 1000, usual), usual

    rng = np.random.default_rng(0)
    boards = [played(draw, {"scale": (500.0, 0.0)}, rng, 25, 1600) for _ in range(20)]
    assert not any("worse" in winners(board) for board in boards)


@pytest.mark.parametrize("n", [999, 1000])
def test_joint_winners_of_few_episodes_are_not_called_equal(n):
    for board in one_board({"a": [1] * n, "b": [1] * n, "c": [60] * n}).boards:
        assert ("One may yet be better" in wording.verdict(board)) == (n < 1000)


def test_the_episodes_that_compare_asks_for_pass_the_test_for_first_place():
    rng = np.random.default_rng(0)

    def compared(gaps):
        rest = {f"poor-{i}": [15 + i] * len(gaps) for i in range(20)}
        results = one_board({"a": 10 - gaps, "b": [10] * len(gaps), **rest}, scale=(12.0, 0.0))
        return results.comparisons("a", "b")[1]

    for n in (100, 300):  # too close to call, and then a lead by the single test alone
        needed = compared(np.array([1.15, -0.85] * (n // 2))).episodes_needed
        named = sum(compared(rng.normal(0.15, 1, needed)).better is not None for _ in range(25))
        assert 15 <= named < 25


def test_a_board_without_a_winner_is_not_called_settled():
    scores = {"good": [[10] * 99] * 2, "poor": [[90] * 99] * 2, "special": [[0] * 99, SKIPPED]}
    scenarios = settling.planned([summary(99), summary(99, "t")], 1, 99)
    outcome = wording.settling_outcome(all_boards(run_of(scenarios, scores)))
    assert "Settled" not in outcome
    assert "no winner on overall" in outcome


def test_the_same_survival_by_other_play_makes_no_twins():
    results = run(policies=["random", "thompson"], scenarios=[tiny(game="survival", budget=1000)])
    assert winners(results.boards["tiny"]) == []
    assert "the same survival in every episode" in wording.verdict(results.boards["tiny"])


@pytest.mark.parametrize(
    ("special", "won"),
    [([[0] * 99, SKIPPED], False), ([[50] * 99, SKIPPED], True), ([[0] * 99, CRASHED], True)],
)
def test_the_overall_board_names_no_winner_over_an_unranked_leader(special, won):
    scores = {"good": [[10] * 99] * 2, "poor": [[90] * 99] * 2, "special": special}
    results = results_of(run_of([summary(99), summary(99, "t")], scores))
    assert winners(results.boards.overall) == ["good"] * won
    failed = ", ahead of 1 that failed" * (CRASHED in special)
    assert wording.verdict(results.boards.overall).endswith(f"ranks 2 of 3 entrants{failed}.")
    shown = results.overall.set_index("policy").loc["special", ["scaled_s", "scaled_t"]].tolist()
    assert shown == pytest.approx([1 - special[0][0] / 100, np.nan], nan_ok=True)


def test_with_parts_the_baselines_alone_have_no_winner():
    scores = {"good": [[10] * 99] * 2, "poor": [[90] * 99] * 2, "part": [[50] * 99, SKIPPED]}
    data = run_of([summary(99), summary(99, "t")], scores)
    *baselines, part = data.entrants
    entrants = [*(replace(e, origin="ours") for e in baselines), replace(part, selective=True)]
    overall = all_boards(replace(data, entrants=entrants)).overall
    assert winners(overall) == []
    assert "only the baselines are ranked" in wording.verdict(overall)


def test_the_overall_interval_covers_the_truth_where_the_scale_is_measured():
    rng, covered, covered_by_its_own = np.random.default_rng(0), 0, 0
    for _ in range(200):
        uniform, best, own = rng.normal([[100], [0], [50]], [[30], [30], [5]], (3, 50))
        data = run_of([summary(50, scale=(uniform.mean(), best.mean()))], {"a": [own]})
        oracle = EpisodeResults({**episodes_of(best).metrics, UNIFORM_PLAY: uniform}, {})
        (row,) = all_boards(replace(data, oracle={"s": oracle})).overall.rows
        covered += row.score_low < 0.5 < row.score_high
        covered_by_its_own += abs(row.score - 0.5) < row.noise / 2
    assert 180 <= covered <= 198
    assert covered_by_its_own < 120


@pytest.mark.parametrize("survives", [0, 1])
def test_a_rate_that_never_varied_leaves_doubt_in_the_overall_score(survives):
    boards = one_board({"a": [survives] * 100}, metric=SURVIVAL, scale=(0.0, 0.5)).boards
    own, overall = boards["s"].row("a"), boards.overall.row("a")
    assert own.score_high - own.score_low > 0.03
    expected = 2 * own.score_low, 2 * own.score_high
    assert (overall.score_low, overall.score_high) == pytest.approx(expected)


def test_a_regrets_interval_stops_at_zero_unless_an_episode_went_below():
    results = one_board({"a": [0] * 24 + [90], "b": [-1] + [0] * 23 + [90]})
    a, b = map(results.boards["s"].row, "ab")
    assert a.score_low == 0 > b.score_low
    assert a.noise > a.score_high  # marks rest on the whole width
    assert results.curves().set_index("policy").mean_low["a"] == 0
