"""Several distinct arms in every round."""

from dataclasses import dataclass, replace

from tournament import Arms, InvalidMove, Pulls, Rules, World
from tournament_scenarios.arm_limits import MAX_ARMS, number
from tournament_scenarios.betting import Classic


@dataclass(frozen=True)
class MultiPlay(Classic):
    """Put one coin each on `plays` different arms. Regret is against the best such set.

    Anantharam, Varaiya and Walrand (1987).
    """

    plays: int

    def __post_init__(self) -> None:
        number("plays", self.plays, 1, MAX_ARMS)

    def check(self, arms: Arms, horizon: int) -> None:
        if self.plays > arms.count:
            raise ValueError(f"plays must be at most the {arms.count} arms, not {self.plays}.")

    def tell_policy(self, rules: Rules) -> Rules:
        return replace(rules, coins=self.plays, plays=self.plays)

    def check_pulls(self, world: World, pulls: Pulls) -> None:
        if pulls.coins[stacked := pulls.coins.argmax()] > 1:
            raise InvalidMove(
                f"put {pulls.coins[stacked]} coins on arm {pulls.arms[stacked]} in round "
                f"{world.t + 1}. Return {world.rules.n_arms} numbers: a 1 for each of "
                f"{self.plays} different arms, and a 0 for the rest. To skip this game, give "
                "the policy a classmethod accepts(cls, rules) that returns rules.plays == 1."
            )

    def formulas_hold(self, arms: Arms) -> bool:
        return arms.steady and arms.means is not None

    def scale(self, arms: Arms, horizon: int) -> tuple[float, float]:
        best = sum((arms.means or ())[-self.plays :])
        return horizon * (best - self.plays * arms.average), 0.0

    def lai_robbins(self, arms: Arms) -> None:
        return None
