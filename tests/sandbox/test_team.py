"""A lone slow entrant may use the idle cores, and scores the same."""

import pytest

from support import policy_file, run, tiny
from tournament.sandbox import team
from tournament.scheduling import launch

MIXED = """
    if np.random.random() < 0.2 and self.rules.coins > 1:
        return [1, 0, 2]
    time.sleep(0.0005)
    return np.random.randint(3) if view.t < 5 else view.means.argmax()
"""


@pytest.mark.parametrize(
    "keys", [{"game": "survival", "budget": 2}, {"game": "betting", "coins": 3}]
)
def test_a_team_of_processes_scores_as_one_does(keys, monkeypatch):
    sizes, in_child = [], launch._in_child
    monkeypatch.setattr(launch, "_in_child", lambda *a: (sizes.append(a[2]), in_child(*a))[1])
    monkeypatch.setattr(team, "_SECONDS_TO_JUDGE", 0.001)
    monkeypatch.setattr(team, "_SECONDS_WORTH_IT", 0)
    path, scenarios = policy_file("a.py", MIXED), [tiny(episodes=9, horizon=80, **keys)]
    one, two = (run(path, scenarios=scenarios, jobs=n, store=f"s{n}").episodes() for n in (1, 2))
    assert sizes == [1, 1, 2]
    assert set(one.status) == {"ok"}
    assert one.equals(two)
