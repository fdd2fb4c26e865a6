"""`gym_env` is a sound Gymnasium environment, and the same world as a run's."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from direct import make_scenario, play
from support import ROOT, tiny
from tournament import BatchPolicy, InputError, gym_env

checker = pytest.importorskip("gymnasium.utils.env_checker")
LABELLED = {"file": pd.DataFrame({"x": [1, 2], "kind": ["a", "b"]}), "label": "kind"}
WORLDS = {
    "classic": {"game": "classic"},
    "late": {"game": "classic", "rewards": "gaussian", "delay": 2, "batch": 3},
    "betting": {"game": "betting", "coins": 3},
    "survival": {"game": "survival", "budget": 2},
    "best-arm": {"game": "best-arm"},
    "contextual": {"game": "contextual", "features": 2, "arms": {"count": 3}},
    "labelled": {"game": "contextual", "arms": LABELLED},
}
HORIZON = 8


def keys_of(world):
    return {"arms": [0.2, 0.5, 0.8], "horizon": HORIZON} | WORLDS[world]


def greedy(t, means):
    return np.where(t < means.shape[-1], t, means.argmax(axis=-1))


class Greedy(BatchPolicy):
    def choose(self, view):
        return greedy(view.t, view.means)

    recommend = choose


@pytest.mark.filterwarnings("ignore:.*(infinity|not having a spec)")
@pytest.mark.parametrize("world", WORLDS)
def test_gymnasiums_own_check_passes(world):
    checker.check_env(gym_env(tiny(**keys_of(world))))


@pytest.mark.parametrize("world", WORLDS)
def test_an_agent_earns_what_it_earns_in_a_run(world):
    env, returns, metrics = gym_env(tiny(**keys_of(world))), [], []
    for seed in range(150):
        (seen, info), total, done = env.reset(seed=seed), 0.0, False
        while not done:
            seen, reward, done, _, info = env.step(greedy(int(seen["t"][0]), seen["means"]))
            total += reward
            assert seen in env.observation_space
        returns.append(total)
        metrics.append(info["metrics"])
    stepped = pd.DataFrame(metrics)
    for name, played in play(Greedy, make_scenario(**keys_of(world), episodes=2000)).items():
        error = played.std() * np.sqrt(1 / 150 + 1 / 2000)
        assert stepped[name].mean() == pytest.approx(played.mean(), abs=4 * error + 1e-9)
    earned = {"survival": "final_budget - 2", "best-arm": "-simple_regret"}.get(world, "payoff")
    assert returns == pytest.approx(stepped.eval(earned).tolist())


def test_a_late_reward_is_not_shown_before_a_policy_would_see_it():
    env = gym_env(tiny(arms=[1.0], delay=2, horizon=4))
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(4)]
    assert [step[1] for step in steps] == [0, 0, 1, 3]
    assert [step[4]["seen"] for step in steps] == [[], [], [(0, 1)], [(0, 1)]]
    assert [step[4]["view"].pulls[0] for step in steps] == [0, 0, 1, 2]
    with pytest.raises(Exception, match="call reset"):
        env.step(0)


def test_the_guides_example_runs(capsys):
    page = (ROOT / "docs" / "gym.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {})
    assert "survival" in capsys.readouterr().out


def test_what_an_environment_cannot_play_is_refused():
    with pytest.raises(InputError, match="2 arms a round"):
        gym_env(tiny(game="multi-play", plays=2))
    with pytest.raises(InputError, match="sweep of 2"):
        gym_env(tiny(horizon=[5, 6]))
    env = gym_env("classic")
    env.reset()
    with pytest.raises(InputError, match=r"the agent .* 99"):
        env.step(99)


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(world, copier):
    env = gym_env(tiny(**keys_of(world) | ({"budget": 20} if world == "survival" else {})))
    env.reset(seed=1)
    env.step(0)

    def rest(env):
        steps = [env.step(1) for _ in range(HORIZON - 1)]
        return repr([*steps, env.reset()])

    twin = copier(env)
    assert rest(twin) == rest(env)
