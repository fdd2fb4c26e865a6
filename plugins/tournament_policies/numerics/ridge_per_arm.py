"""A ridge regression for each arm of each episode, on a context that the arms share."""

import math

import numpy as np

from tournament import Floats, Ints, compiled


class RidgePerArm:
    """With A = I + the sum of x x', and b the sum of reward * x, over an arm's rounds.

    Each is kept as the triangle R for which R' R = A, beside the column inverse(R') b. Rotations
    keep it so, and stay accurate where the features differ widely in scale.
    """

    def __init__(self, n_episodes: int, n_arms: int, features: int) -> None:
        self._factors = np.tile(np.eye(features, features + 1), (n_episodes, n_arms, 1, 1))

    def predict(self, episodes: Ints, contexts: Floats) -> tuple[Floats, Floats]:
        """x . inverse(A) b, and sqrt(x' inverse(A) x). Each is (episodes, arms)."""
        means, widths = np.empty((2, len(episodes), self._factors.shape[1]))
        rows = self._beside(contexts, 0.0)
        _predict(self._factors, np.array(episodes), rows, np.empty(rows.shape[1]), means, widths)
        return means, widths

    def learn(self, episodes: Ints, arms: Ints, contexts: Floats, rewards: Floats) -> None:
        _rotate_in(
            self._factors, np.array(episodes), np.array(arms), self._beside(contexts, rewards)
        )

    def _beside(self, contexts: Floats, last: Floats | float) -> Floats:
        rows = np.empty((len(contexts), self._factors.shape[3]))
        rows[:, :-1], rows[:, -1] = contexts, last
        return rows


@compiled
def _predict(
    factors: Floats, episodes: Ints, rows: Floats, rest: Floats, means: Floats, widths: Floats
) -> None:
    """Solve R' u = x. The width is the length of u, and the last column yields the mean."""
    size = np.uint64(len(rest))  # unsigned indexes let the processor do several at a time
    for row in range(len(episodes)):
        for arm in range(factors.shape[1]):
            factor, squares = factors[episodes[row], arm], 0.0
            for j in range(size):
                rest[j] = rows[row, j]
            for i in range(len(factor)):
                u = rest[i] / factor[i, i]
                if u != 0:
                    squares += u * u
                    for j in range(np.uint64(i + 1), size):
                        rest[j] -= u * factor[i, j]
            means[row, arm], widths[row, arm] = -rest[-1], math.sqrt(squares)


@compiled
def _rotate_in(factors: Floats, episodes: Ints, arms: Ints, rows: Floats) -> None:
    """Add each row to its arm's regression, by Givens rotations."""
    size = np.uint64(rows.shape[1])
    for pull in range(len(rows)):
        factor, row = factors[episodes[pull], arms[pull]], rows[pull]
        for i in range(len(factor)):
            length = math.sqrt(factor[i, i] ** 2 + row[i] ** 2)
            cos, sin = factor[i, i] / length, row[i] / length
            for j in range(np.uint64(i), size):
                old = factor[i, j]
                factor[i, j], row[j] = cos * old + sin * row[j], cos * row[j] - sin * old
