"""Parameters and sweeps for a file of one's own."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import board, cli, run, tiny, write
from tournament import InputError
from tournament.catalog.lineup import line_up
from tournament.catalog.settings import load_settings
from tournament.downloads.hand_ins import HandIn
from tournament.records.parameters import spell

DIAL = """
from tournament import Policy

class Dial(Policy):
    def __init__(self, stay=True, arms=(0,)):
        self.stay, self.arms = stay, arms

    def choose(self, view):
        if view.t < 2:
            return view.t
        return view.means.argmax() if self.stay else view.means.argmin()
"""
SURE = [tiny(arms=[0.0, 1.0], horizon=10, episodes=3)]


@given(
    st.sampled_from(["a.py", "C:\\work\\a b.py", "lr=1/a.zip"]),
    st.sampled_from(["", "Mine"]),
    st.dictionaries(st.sampled_from("abc"), st.integers() | st.booleans() | st.just("x:y")),
)
def test_a_path_its_class_and_its_parameters_are_told_apart(path, entry, parameters):
    text = spell(f"{path}:{entry}" if entry else path, parameters)
    assert HandIn.parse(text) == HandIn(Path(path), entry, parameters=parameters)


def test_parameters_reach_the_constructor_and_show_in_the_name():
    write("dial.py", DIAL)
    scores = board(run("dial.py", "dial.py:Dial:stay=false,arms=[1, 2]", scenarios=SURE)).score
    assert scores.to_dict() == {"dial": 1, "dial:stay=False,arms=[1, 2]": 9}


def test_a_list_under_paths_is_a_sweep():
    write("dial.py", DIAL)
    write("t.toml", 'paths = [{ path = "dial.py", name = "d", parameters = { stay = [1, 0] } }]')
    results = run(config="t.toml", scenarios=SURE)
    assert board(results).score.to_dict() == {"d:stay=1": 1, "d:stay=0": 9}


def test_an_export_keeps_each_entrants_parameters():
    write("dial.py", DIAL)
    first = run("dial.py:stay=false,arms=[1, 2]", "dial.py:stay=None,arms=[3]", scenarios=SURE).run
    cli("export")
    again = line_up(load_settings(config="export/tournament.toml")).entrants
    assert [(e.name, e.source) for e in again] == [(e.name, e.source) for e in first.entrants]


def test_a_students_hand_in_cannot_be_swept():
    write("dial.py", DIAL)
    write("t.toml", 'paths = [{ path = "dial.py", id = 7, parameters = { stay = [1, 0] } }]')
    with pytest.raises(InputError, match="one value"):
        run(config="t.toml")


COURSE_STYLE = """
class Dial:
    def __init__(self, num_arms, horizon, stay=True): pass
    def give_pull(self): return 0
    def get_reward(self, arm_index, reward): pass
"""


@pytest.mark.parametrize("code", [DIAL, COURSE_STYLE], ids=["own", "course-style"])
def test_check_names_a_parameter_that_the_class_lacks(code):
    write("dial.py", code)
    shown = cli("check", "dial.py:sty=1", status=1)
    assert "unexpected keyword argument 'sty'" in " ".join(shown.stdout.split())
