"""The manual's table of built-in policies says what they do."""

import re
from dataclasses import replace

import numpy as np
import pytest

from direct import started, view_of
from support import ROOT
from tournament import Rules
from tournament_policies import tournament_policies

POLICIES = tournament_policies()
PAGE = (ROOT / "docs" / "policies.md").read_text(encoding="utf-8").replace("`", "")
PAGE = PAGE.partition("### Which baseline to beat")[0]
LINES = [[cell.strip() for cell in line.split("|")[1:-1]] for line in PAGE.splitlines()]
ROWS = [(cells[0], cells[2], cells[3]) for cells in LINES if len(cells) == 5]
ROWS = [row for row in ROWS if row[0] not in ("name", "---")]
UNBOUNDED = {"reward_range": (-np.inf, np.inf)}
SETTINGS = {
    "rewards beyond [0, 1]": UNBOUNDED,
    "[0, 1], 2 to 1,000 coins": {"coins": 2},
    "best-arm, single": {"recommends": True},
    "[0, 1], best-arm, single": {"recommends": True},
    "[0, 1], plain, a delay or batch": {"delay": 1},
    "a context, single": {"features": 1},
    "a duel, single": {"seats": 2, "extra": {"decay": 0.97}},
}


def rules_for(needs):
    return Rules("any", 5, 1000, **SETTINGS.get(needs, {}))


def test_every_built_in_has_one_row():
    assert sorted(name for name, *_ in ROWS) == sorted(POLICIES)


@pytest.mark.parametrize(("name", "needs"), [(name, needs) for name, _, needs in ROWS])
def test_a_policy_needs_what_its_row_says(name, needs):
    accepts, rules = POLICIES[name].accepts, rules_for(needs)
    assert accepts(rules)
    assert accepts(rules_for("")) == (needs not in SETTINGS)
    assert accepts(replace(rules, **UNBOUNDED)) == (not needs.startswith("[0, 1]"))
    assert accepts(replace(rules, coins=2, plays=2)) == (not re.search("single|plain", needs))
    if "duel" not in needs:
        assert accepts(replace(rules, recommends=True)) == (not re.search("regret|plain", needs))


@pytest.mark.parametrize(("name", "opens", "needs"), ROWS, ids=[name for name, *_ in ROWS])
def test_a_policy_tries_the_last_arm_after_nothing_but_wins_only_if_it_opens(name, opens, needs):
    policy = started(POLICIES[name](), replace(rules_for(needs), horizon=8), 50)
    view = view_of([1, 1, 1, 1, 0], [1, 1, 1, 1, 0], rows=50)
    moves = policy.choose(view._replace(context=np.ones((50, 5, 1))))
    last = moves == 4 if moves.ndim == 1 else moves[:, 4] > 0
    assert last.all() == (opens == "yes")
