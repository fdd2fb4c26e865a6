"""A formula's parameters are filled by name, and the manual's examples play."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from numba.core import event

from direct import started, view_of
from support import ROOT, board, run
from tournament import FormulaPolicy, Rules, formula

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
