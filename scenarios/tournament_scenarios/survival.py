"""The gambler's game: stay solvent to the horizon."""

from dataclasses import dataclass

import numpy as np

from tournament import Arms, Bools, Floats, Game, Ints, Metric, Outcome

MAX_BUDGET = 10**9


@dataclass(frozen=True)
class Survival(Game):
    """A success adds 1 to the budget, a failure takes 1, and at 0 the episode ends in ruin.

    A reward r between 0 and 1 adds 2r - 1. Perotto, Pucel and Farges (2022).
    """

    budget: int

    payoffs = (-1.0, 1.0)
    ruin_line = 1e-9  # five losses of 0.4 must use up a budget of 2, whatever the rounding
    metrics = (
        Metric("survival", "higher", "rate", curve=True),
        Metric("final_budget", "higher", "coins", curve=True),
        Metric("lifetime", "higher", "rounds"),
        Metric("best_arm_share", "higher", "share"),
        Metric("survived_on_best", "higher", "rate"),
    )
    tie_breaks = ("final_budget",)

    def __post_init__(self) -> None:
        if not 1 <= self.budget <= MAX_BUDGET:
            raise ValueError(f"budget must be from 1 to {MAX_BUDGET:,}, not {self.budget}")

    def check(self, arms: Arms, horizon: int) -> None:
        if arms.reward_range != (0, 1):
            raise ValueError(
                "survival needs rewards from 0 to 1, so use bernoulli or beta rewards, or values "
                "in that range."
            )

    def measure(self, outcome: Outcome) -> dict[str, Floats | Ints | Bools]:
        budget = np.where(outcome.alive, outcome.budget, 0.0)
        if not outcome.final:
            return {"survival": outcome.alive, "final_budget": budget}
        on_best = (outcome.coins * (outcome.gaps == 0)).max(axis=1)
        return {
            "survival": outcome.alive,
            "final_budget": budget,
            "lifetime": outcome.rounds,
            "best_arm_share": outcome.best_arm_share,
            "survived_on_best": outcome.alive & (on_best == outcome.coins.max(axis=1)),
        }

    def formulas_hold(self, arms: Arms) -> bool:
        """The walk and the ceiling's proof need steady Bernoulli arms."""
        return super().formulas_hold(arms) and arms.rewards == "bernoulli"

    def scale(self, arms: Arms, horizon: int) -> tuple[float, float]:
        from tournament_scenarios.ceiling import uniform_survival  # loads scipy

        return uniform_survival(arms, self.budget, horizon), self.ceiling(arms, horizon)

    def ceiling(self, arms: Arms, horizon: int) -> float:
        from tournament_scenarios.ceiling import survival_ceiling  # loads scipy

        return survival_ceiling(arms, self.budget, horizon)
