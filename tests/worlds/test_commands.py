"""The commands work for every game."""

from pathlib import Path

import numpy as np
import pytest

import tournament
from support import cli, run, tiny
from tournament.catalog.settings import load_settings
from tournament.workflows.check import trials
from tournament.workflows.replay import replay_episode

WORLDS = [
    tiny("drifting", arms={"count": 3, "normal": [0, 1]}, rewards="gaussian", drift=0.1, delay=2),
    tiny("tables", arms=[0.4, {"values": [0, 2], "chances": [0.7, 0.3]}], batch=4),
    tiny("pairs", game="multi-play", plays=2, switch_every=50),
    tiny("linear", game="contextual", arms={"count": 3}, features=2),
    tiny("explore", game="best-arm"),
]


def test_every_world_is_replayed_and_its_export_repeats_it():
    results = run(policies=["ucb1"], scenarios=WORLDS, episodes=3)
    for name in ("drifting", "explore"):
        assert "agrees" in cli("replay", "ucb1", "--scenario", name, "--episode", 2).stdout
    for world in WORLDS[:-1]:
        episode = replay_episode(load_settings(False), "ucb1", world.name, 2).finding
        assert episode.replayed == episode.stored
        assert episode.pulls["regret"].iloc[-1] == pytest.approx(episode.stored["regret"])
        assert (np.diff(episode.pulls["regret"], prepend=0) > -1e-9).all()
    cli("export", "--to", "kept")
    again = tournament.run(config="kept/tournament.toml", out=False, jobs=1)
    for key, match in results.run.matches.items():
        np.testing.assert_equal(dict(again.run.matches[key].metrics), dict(match.metrics))


def test_a_measured_scale_puts_uniform_play_near_0_whoever_enters():
    scenarios = [tiny(switch_every=40, episodes=400)]
    alone = run(policies=["random"], scenarios=scenarios)
    (row,) = alone["overall"].itertuples()
    assert abs(row.score) < 1.5 * (row.score_high - row.score_low)
    crowd = run(policies=["ucb1", "thompson"], scenarios=scenarios, store="other")
    assert crowd.run.scenarios[0].scale == alone.run.scenarios[0].scale
    assert alone.run.scenarios[0].scale == pytest.approx((120 * 0.3, 0), rel=0.02)


PAIRS_FIRST = """
[[scenarios]]
name = "pairs"
game = "multi-play"
plays = 2
arms = [0.2, 0.5, 0.8]
horizon = 10
episodes = 4

[[scenarios]]
name = "single"
game = "classic"
arms = [0.2, 0.5, 0.8]
horizon = 10
episodes = 4
"""
COURSE_STYLE = """
class First:
    def __init__(self, num_arms, horizon): pass
    def give_pull(self): return 0
    def get_reward(self, arm_index, reward): pass
"""


def test_the_starter_and_a_course_style_class_skip_multi_play():
    cli("new", "mine")
    Path("course.py").write_text(COURSE_STYLE)
    Path("tournament.toml").write_text(PAIRS_FIRST)
    for file in ("mine.py", "course.py"):
        checked = cli("check", file)
        assert "multi-play: skipped" in checked.stdout
        assert "classic: ok" in checked.stdout


def test_check_goes_on_after_a_move_that_only_one_game_forbids():
    class First(tournament.Policy):
        def choose(self, view):
            return 0

    Path("tournament.toml").write_text(PAIRS_FIRST)
    pairs, single = trials(First, load_settings(None))
    assert pairs.failure.status == "invalid"
    assert "accepts" in pairs.failure.reason
    assert single.failure is None
