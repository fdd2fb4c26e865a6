"""A formula's parameters are filled by name, and the manual's examples play."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pytest
from numba.core import event
from numba.extending import register_jitable

from direct import started, view_of
from support import ROOT, board, run, write
from tournament import FormulaPolicy, KernelPlan, KernelPolicy, Rules, compiled, formula

RULES = Rules("survival", 2, 90, budget=5, payoffs=(-1.0, 1.0))
VIEW = view_of([4, 8], [1, 6], budget=7)
PAGE = (ROOT / "docs" / "policies.md").read_text(encoding="utf-8")
EXAMPLES = [code for code in re.findall(r"```python\n(.*?)```", PAGE, re.S) if "@formula" in code]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("mean", [0.25, 0.75]),
        ("payoff", [-0.5, 0.5]),
        ("total", [1, 6]),
        ("pulls", [4, 8]),
        ("t", [12, 12]),
        ("budget", [7, 7]),
        ("horizon", [90, 90]),
        ("n_arms", [2, 2]),
    ],
)
def test_each_name_has_its_value(name, values):
    policy = type("Named", (FormulaPolicy,), {"score": formula(eval(f"lambda {name}: {name}"))})
    assert started(policy(), RULES).index(VIEW).tolist() == [values]


def test_fields_keep_their_kinds_and_a_default_serves_where_there_is_none():
    @dataclass
    class Tuned(FormulaPolicy):
        bits: int = 2
        flipped: bool = True

        def start(self):
            self.share = 1 / self.rules.n_arms

        @formula
        def score(flipped, pulls, share, bits, extra=100.0):
            return (pulls >> bits) * (-share if flipped else share) + extra

    assert started(Tuned(), RULES).index(VIEW).tolist() == [[99.5, 99]]


@pytest.mark.parametrize(
    ("function", "fields", "says"),
    [
        (lambda mean, n: mean, {}, "cannot be given 'n'.*pulls"),
        (lambda self, mean: mean, {}, "cannot be given 'self'"),
        (lambda mean, prior: mean, {"prior": np.ones(2)}, "'prior' is of type ndarray"),
        (lambda t: t, {"t": 3, "__annotations__": {"t": int}}, "another name"),
    ],
)
def test_a_parameter_that_cannot_be_filled_is_named(function, fields, says):
    policy = dataclass(type("Wrong", (FormulaPolicy,), {"score": formula(function), **fields}))
    with pytest.raises(TypeError, match=says):
        started(policy(), RULES).index(VIEW)


def test_the_manuals_formulas_play_as_ucb1_with_their_alpha_does():
    names = {"__name__": __name__}
    exec("\n".join(EXAMPLES), names)
    field = [names["FastOptimist"], names["Cautious"], "ucb1:alpha=0.5", "random"]
    scores = board(run(policies=field, episodes=400)).score
    assert scores["FastOptimist"] == scores["ucb1:alpha=0.5"]
    assert scores["Cautious"] < scores["random"] / 2


@pytest.mark.parametrize("name", ["FastOptimist", "Cautious"])
def test_a_module_that_is_imported_for_each_episode_compiles_its_formula_once(name):
    for _ in range(2):
        exec("\n".join(EXAMPLES), names := {"__name__": __name__})
        with event.install_recorder("numba:compile") as compilations:
            assert started(names[name](), RULES).choose(VIEW) == 1
    assert not compilations.buffer


def policy_of(function, **fields):
    return started(type("Own", (FormulaPolicy,), {"score": formula(function), **fields})(), RULES)


def test_an_attribute_cannot_hide_behind_a_name_of_the_game():
    assert policy_of(lambda horizon: horizon, horizon=90).index(VIEW).tolist() == [[90, 90]]
    with pytest.raises(TypeError, match="another name"):
        policy_of(lambda horizon: horizon, horizon=2).index(VIEW)


def test_a_whole_number_is_never_rounded():
    with pytest.raises(ValueError, match="'cap' is a whole number beyond"):
        policy_of(lambda cap: cap, cap=2**63 - 1).index(VIEW)


def test_a_power_of_whole_numbers_is_right_or_refused():
    policy = policy_of(lambda pulls, power: pulls**power, power=20)
    assert policy.index(VIEW).tolist() == [[4**20, 8**20]]
    for policy.power in (-1, 21):
        with pytest.raises(ValueError, match=r"Write float\(a\)"):
            policy.index(VIEW)


def test_a_field_that_is_declared_float_arrives_as_one():
    @dataclass
    class Decaying(FormulaPolicy):
        power: float = 1
        score = formula(lambda pulls, power: pulls**-power)

    assert started(Decaying(), RULES).index(VIEW).tolist() == [[1 / 4, 1 / 8]]


@pytest.mark.parametrize("change", ["C = 2.0", "TABLES[0][0] = 2", "D = 2.0", "E = 2.0"])
@pytest.mark.parametrize("fields", [{}, {"arguments": lambda self, view: (view.means,)}])
def test_a_constant_that_changes_in_play_is_refused(change, fields):
    names = {"C": 1.0, "D": 1.0, "E": 1.0, "TABLES": (np.ones(1),)}
    names["inner"] = register_jitable(eval("lambda: E", names))
    names["helper"] = compiled(eval("lambda: D * inner()", names))
    policy = policy_of(eval("lambda mean: mean * C * TABLES[0][0] * helper()", names), **fields)
    assert policy.index(VIEW).tolist() == [[0.25, 0.75]]
    exec(change, names)
    with pytest.raises(ValueError, match=f"'{change[0]}.*' has changed"):
        policy.index(VIEW)


def test_a_class_passed_to_run_may_read_a_module_of_the_users(monkeypatch):
    monkeypatch.syspath_prepend(write("tuning/own_tuning.py", "ALPHA = 0.5").parent.absolute())
    import own_tuning

    class Tuned(FormulaPolicy):
        @formula
        def score(mean, pulls, t):
            return mean + math.sqrt(own_tuning.ALPHA * math.log(t) / pulls)

    for own_tuning.ALPHA in (0.5, 3.0):
        rival = f"ucb1:alpha={own_tuning.ALPHA}"
        results = run(policies=[Tuned, rival], store=f"store{own_tuning.ALPHA}")
        assert board(results).score.nunique(dropna=False) == 1


@compiled
def fails_once(t, block):
    block.per_episode[0, 0] += 1
    if block.per_episode[0, 0] == 9 and block.numbers[0]:
        raise ValueError("once")
    for cell in range(block.scores.size):
        block.scores.flat[cell] = math.nan if block.per_episode[0, 0] == 9 else 1.0


def test_a_second_try_does_not_hide_a_fault():
    class Compiled(KernelPolicy):
        raises = False

        def kernel_plan(self):
            return KernelPlan(fails_once, [self.raises], per_episode=1)

    class InPython(Compiled):
        def update(self, episodes, arms, rewards):
            pass

    class Raising(Compiled):
        raises = True

    scores = board(run(policies=[Compiled, InPython, Raising, "random"])).score
    assert list(scores.dropna().index) == ["random"]
