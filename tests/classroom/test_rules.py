"""What each rule gives, and that luck does not decide it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import GREEDY, policy_file, run, tiny, write
from tournament import InputError
from tournament.catalog.marking import GradingRule
from tournament.classroom.rules.assessments import assess
from tournament.downloads.students import Part, Student, entrant_of
from tournament.records.results import EpisodeResults


@pytest.fixture
def with_regrets():
    """A run in which ucb1 and each student have the given regret in each episode."""
    played = run(policies=["ucb1"]).run
    (summary,), (ucb1,) = played.scenarios, played.entrants

    def make(baseline, **students):
        regrets = {"ucb1": baseline} | students
        entrants = [ucb1, *(entrant_of(n, ucb1.source, Student(n)) for n in students)]
        matches = {
            ("tiny", name): EpisodeResults(
                {m.name: np.array(v, float) for m in summary.metrics}, {}
            )
            for name, v in regrets.items()
        }
        scenarios = [replace(summary, episodes=len(baseline))]
        return replace(played, scenarios=scenarios, entrants=entrants, matches=matches)

    return make


def verdicts(played, rule):
    return {work.name: work.verdicts[0] for work in assess(played, [rule], [])}


def total(work):
    return sum(verdict.points for verdict in work.verdicts)


AS_GOOD = GradingRule(1, "tiny", baseline="ucb1")


def test_a_twin_on_other_luck_earns_a_baselines_rule_and_half_as_much_regret_again_does_not(
    with_regrets,
):
    for seed in range(20):
        baseline, twin, other = np.random.default_rng(seed).gamma(16, 2, (3, 200))
        found = verdicts(with_regrets(baseline, twin=twin, worse=1.5 * other), AS_GOOD)
        assert (found["twin"].met, found["worse"].met) == (True, False)


def test_neither_an_erratic_policy_nor_a_tiny_run_widens_the_allowance(with_regrets):
    baseline = np.tile([9, 11], 100)
    erratic = np.r_[np.zeros(199), 200 * 11]
    found = verdicts(with_regrets(baseline, erratic=erratic, steady=baseline + 1), AS_GOOD)
    assert [verdict.met for verdict in found.values()] == [False, False]
    found = verdicts(with_regrets([1, 19, 10], near=[1, 19, 15], far=[1, 19, 17]), AS_GOOD)
    assert (found["near"].met, found["far"].met) == (True, False)  # a fifth of 10 is allowed
    assert found["near"].attempts[0].standard.shortfall > 10


def test_partial_credit_falls_in_a_straight_line(with_regrets):
    played = with_regrets([1, 1], a=[40, 40], b=[50, 50], c=[80, 80], d=[99, 99])
    found = verdicts(played, GradingRule(3, "tiny", at_most=40, zero_at=80))
    assert [verdict.points for verdict in found.values()] == [3, 2.25, 0, 0]


@given(st.floats(0.01, 5000), st.integers(-7, 0))
def test_figures_that_differ_never_print_alike(with_regrets, limit, power):
    score = limit + 10.0**power
    found = verdicts(with_regrets([1, 1], a=[score, score]), GradingRule(1, "tiny", at_most=limit))
    words = found["a"].reasons[0].replace(",", "").split()
    assert float(words[1]) > float(words[5])


def test_rules_add_up_whoever_else_entered_and_say_what_is_within_noise():
    good, bad = write("good.py", GREEDY), policy_file("bad.py", "return None")
    results = run(good, bad, policies=["random", "thompson"])
    score = results.boards["tiny"].row("good").score
    rules = [
        GradingRule(1, "tiny", at_most=score),
        GradingRule(2, "tiny", at_most=score - 0.01),
        GradingRule(4, at_least=0.1),
        GradingRule(8, "tiny", baseline="random"),
        GradingRule(16, "tiny", baseline="thompson", margin=score),
    ]
    failed, marked = assess(results.run, rules, [])
    assert (total(failed), total(marked)) == (0, 29)
    assert [verdict.close for verdict in marked.verdicts[:4]] == [True, True, False, False]
    (alone,) = assess(run(good, policies=["thompson", "ucb1", "random"]).run, rules, [])
    assert [v.reasons for v in alone.verdicts] == [v.reasons for v in marked.verdicts]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (GradingRule(1, "tiny", at_least=5), "lower is better, so use at_most"),
        (GradingRule(1, "tyni", at_most=5), "unknown scenario 'tyni'"),
        (GradingRule(1, baseline="mine"), "unknown baseline 'mine'"),
        (GradingRule(1, "s", at_least=20), "write 0.2 for 20%"),
        (GradingRule(1, "b", at_most=20), "write 0.2 for 20%"),
        (GradingRule(1, "tiny", baseline="ucb1", zero_at=1), "zero_at must be a worse score"),
        (GradingRule(1, baseline="ucb1", ratio=1.5), "a ratio above 1"),
        (GradingRule(1, baseline="mine.py"), "mine.py was not played"),
        (GradingRule(1, at_least=0.5, part="x"), "unknown part 'x'"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(rule, words):
    played = run(policies=["ucb1"], scenarios=[tiny(), tiny("s", game="survival", budget=2)]).run
    (ucb1,), (_, survival) = played.entrants, played.scenarios
    ruin = replace(survival.metrics[0], better="lower")
    lower = replace(survival, name="b", metrics=(ruin, *survival.metrics[1:]), ceiling=None)
    matches = {
        (s, n): played.matches[s.replace("b", "s"), "ucb1"]
        for s in ("tiny", "s", "b")
        for n in ("ucb1", "mine")
    }
    entrants = [ucb1, entrant_of("mine", ucb1.source, Student("mine"))]
    played = replace(
        played, scenarios=[*played.scenarios, lower], entrants=entrants, matches=matches
    )
    with pytest.raises(InputError, match=words):
        assess(played, [rule], [])


def test_a_failed_part_costs_only_its_own_points():
    write("x/a.py", GREEDY)
    policy_file("x/b.py", "return None")
    parts = [Part("a", "a.py", ["one"]), Part("b", "b.py", ["two"])]
    tables = [{"name": p.name, "entry": p.entry, "scenarios": p.scenarios} for p in parts]
    results = run("x", parts=tables, scenarios=[tiny("one"), tiny("two", horizon=50)])
    assert (list(results.failures), results.blocks_played) == ([("two", "x/b")], 2)
    rules = [GradingRule(2, at_least=0.1, part="a"), GradingRule(3, at_least=0.1, part="b")]
    assert total(assess(results.run, rules, parts)[0]) == 2
    with pytest.raises(InputError, match="say which part"):
        assess(results.run, [GradingRule(1, at_least=0)], parts)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("[[grading]]\npoints = 1\nat_most = inf", "finite"),
        ("[[grading]]\npoints = -1\nat_most = 1", "must not be negative"),
        ("[[grading]]\npoints = 1\nat_most = 1\nmargin = 1", "margin goes with baseline"),
        ("[[grading]]\npoints = 1\nat_most = 2\nzero_at = 1", "above at_most"),
        ("[[grading]]\npoints = 1\nat_least = 0.2\nzero_at = 0.5", "below at_least"),
        ("[[grading]]\npoints = 1\nmatches = 'a'\nratio = 2", "goes with baseline"),
        ("[[grading]]\npoints = 1\nform = 'a.csv'", "Did you mean 'from'"),
        ("[[grading]]\npoints = 1\nbaseline = 'a.py'", "rule 1: a.py: there is no such file"),
        ("[[parts]]\nname = 'a/b'", "1 to 40 letters"),
        ("[[parts]]\nname = 'a'\nscenarios = []", "scenarios is empty"),
    ],
)
def test_a_rule_or_a_part_that_makes_no_sense_is_refused_before_play(table, words):
    write("tournament.toml", table)
    with pytest.raises(InputError, match=words):
        run(policies=["ucb1"])


def test_a_match_fails_on_both_sides_and_a_twin_on_other_luck_never_does(with_regrets):
    for seed in range(20):
        baseline, twin, other = np.random.default_rng(seed).gamma(16, 1, (3, 400))
        played = with_regrets(baseline, better=0.8 * other, twin=twin, worse=1.2 * other)
        found = verdicts(played, GradingRule(1, "tiny", matches="ucb1"))
        assert [verdict.points for verdict in found.values()] == [0, 1, 0]
    assert "not the algorithm that was asked for" in found["better"].reasons[0]


def test_a_match_needs_more_than_the_same_mean(with_regrets):
    baseline = np.tile([8, 12], 200)
    played = with_regrets(baseline, greedy=np.tile([0, 0, 0, 40], 100))
    verdict = verdicts(played, GradingRule(1, "tiny", matches="ucb1"))["greedy"]
    assert (verdict.points, verdict.close) == (0, False)
    assert "an episode lies 15" in verdict.reasons[0]


@pytest.mark.parametrize(
    ("baseline", "margin", "words"),
    [
        ([10], 0, "so few episodes"),
        ([2, 18] * 20, 0, "so few episodes. Give it about 800"),
        ([30, 38] * 30, 0, "too near that of random play, 36"),
        ([9, 11] * 200, 30, "less margin"),
    ],
)
def test_a_match_that_cannot_tell_gives_no_marks(with_regrets, baseline, margin, words):
    played = with_regrets(baseline, twin=baseline)
    with pytest.raises(InputError, match=words):
        verdicts(played, GradingRule(1, "tiny", matches="ucb1", margin=margin))


def test_the_allowance_is_the_baselines_own_noise_whatever_interval_is_shown(with_regrets):
    played = with_regrets([9, 11] * 50, a=[10] * 100)
    played = replace(played, scenarios=[replace(played.scenarios[0], spread=20.0)])
    (attempt,) = verdicts(played, GradingRule(1, baseline="ucb1"))["a"].attempts
    assert attempt.standard.allowance == pytest.approx(0.4 / 36, rel=0.02)


def test_a_ratio_is_the_threshold_but_spares_the_baselines_twin(with_regrets):
    baseline = np.tile([8, 12], 50)
    played = with_regrets(baseline, a=baseline + 0.2, b=baseline * 1.5, c=baseline * 1.51)
    for ratio, met in {1: [1, 0, 0], 1.5: [1, 1, 0], 0.99: [0, 0, 0]}.items():
        found = verdicts(played, replace(AS_GOOD, ratio=ratio))
        assert [verdict.met for verdict in found.values()] == met


def test_partial_credit_is_within_noise_where_its_interval_spans_real_points(with_regrets):
    noise = np.tile([-10, 10], 50)  # so that the interval is 4 wide
    played = with_regrets(noise + 10, mid=noise + 50)
    for ends, close in {(49, 51): True, (40, 60): True, (20, 80): False, (60, 70): False}.items():
        rule = GradingRule(1, "tiny", at_most=ends[0], zero_at=ends[1])
        assert verdicts(played, rule)["mid"].close == close


def test_each_scenario_of_a_sweep_counts_for_an_equal_share():
    sweep = {"name": "s", "game": "classic", "arms": [0, 1], "horizon": [4, 8, 40], "episodes": 2}
    played = run(policy_file("a.py", "return view.t % 2"), scenarios=[sweep]).run
    verdict = verdicts(played, GradingRule(1, "s", at_most=5))["a"]  # its regrets: 2, 4 and 20
    assert (verdict.points, verdict.met, len(verdict.reasons)) == (2 / 3, False, 3)


def test_another_policy_that_would_earn_a_match_is_named():
    policies = ["ucb1", "ucb1:alpha=2.01", "thompson"]
    played = run(policy_file("a.py", "return 0"), policies=policies).run
    assert verdicts(played, GradingRule(1, "tiny", matches="ucb1"))["a"].lookalikes == policies[1:2]
    assert verdicts(played, AS_GOOD)["a"].lookalikes == []
