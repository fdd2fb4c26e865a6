"""Pure exploration."""

from dataclasses import dataclass, replace

import numpy as np

from tournament import Bools, Floats, Game, Metric, Outcome, Rules


@dataclass(frozen=True)
class BestArm(Game):
    """Explore for the whole horizon, and then recommend one arm. Only that arm counts.

    Bubeck, Munos and Stoltz (2009).
    """

    metrics = (Metric("simple_regret", "lower"), Metric("error_rate", "lower", "rate"))

    def tell_policy(self, rules: Rules) -> Rules:
        return replace(rules, recommends=True)

    def measure(self, outcome: Outcome) -> dict[str, Floats | Bools]:
        gap = outcome.gaps[np.arange(len(outcome.gaps)), outcome.recommended]
        return {"simple_regret": gap, "error_rate": gap > 0}
