"""`gym_env`: a scenario's world, for training an agent that is then entered."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from tournament.catalog.discovery import discover
from tournament.catalog.scenarios import ScenarioChoice, choose_scenarios
from tournament.contracts.errors import InputError

if TYPE_CHECKING:
    from tournament.workflows.gym_env import ScenarioEnv


def gym_env(scenario: ScenarioChoice) -> "ScenarioEnv":
    """A `gymnasium.Env` that plays a scenario: an installed one's name, a path or a Scenario.

    An action is an arm, and an observation holds the fields of a policy's `View`.
    """
    if not find_spec("gymnasium"):
        raise InputError("gym_env needs Gymnasium. Run `pip install gymnasium`.")
    from tournament.workflows.gym_env import ScenarioEnv

    first, *more = choose_scenarios(discover(), [scenario], 1)
    if more:
        raise InputError(
            f"{first.name} is one of a sweep of {len(more) + 1}, and an environment plays one "
            "scenario. Give each key one value."
        )
    if first.rules.plays > 1:
        raise InputError(
            f"{first.name} has {first.rules.plays} arms a round, and an action is one arm. Pick a "
            "scenario of another game."
        )
    return ScenarioEnv(first)
