from dataclasses import dataclass

from tournament import Floats, Game, Metric, Outcome, Pulls, World


@dataclass(frozen=True)
class Rotting(Game):
    """Each pull takes the share `decay` off that arm's mean. Earn as much as possible.

    Levine, Crammer and Mannor (2017).
    """

    decay: float

    # Not regret against each round's best mean, which a policy could lower by spoiling good arms.
    metrics = (Metric("payoff", "higher", "coins", curve=True),)

    def __post_init__(self) -> None:
        if not 0 <= self.decay <= 1:
            raise ValueError(f"decay must be from 0 to 1, not {self.decay}")

    def after_pulls(self, world: World, pulls: Pulls) -> None:
        world.means[pulls.episodes, pulls.arms] *= 1 - self.decay

    def measure(self, outcome: Outcome) -> dict[str, Floats]:
        return {"payoff": outcome.payoff}
