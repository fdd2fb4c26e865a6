"""The formula of docs/policies.md, with the alpha of `ucb1`."""

import math
from dataclasses import dataclass

from tournament import FormulaPolicy, formula


@dataclass
class FastOptimist(FormulaPolicy):
    alpha: float = 2.0

    @formula
    def score(mean, pulls, t, alpha):
        return mean + math.sqrt(alpha * math.log(t) / pulls)
