from dataclasses import dataclass

import numpy as np

from tournament import Floats, Game, Pulls, World


@dataclass(frozen=True)
class Collision(Game):
    """Two players who pick the same arm both get nothing. The higher total wins."""

    seats = 2

    def draw_rewards(self, world: World, pulls: Pulls) -> Floats:
        first, second = pulls.arms[0::2], pulls.arms[1::2]  # an episode's pulls are side by side
        apart = np.repeat(first != second, 2)
        return (pulls.uniform < pulls.means) * apart * 1.0
