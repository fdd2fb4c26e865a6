"""Policies for means that are linear in a context."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, Ints, Rules, best_arms
from tournament_policies.parameters import require


class Ridge:
    """Each episode's ridge regression of rewards on the contexts of the arms played.

    With A = I + the sum of x x', the weights are inverse(A) times the sum of reward * x.
    `roots` times its transpose is inverse(A), which Potter's update keeps so.
    """

    def __init__(self, n_episodes: int, features: int) -> None:
        self.weights = np.zeros((n_episodes, features))
        self.roots = np.tile(np.eye(features), (n_episodes, 1, 1))
        self._awaited = deque[tuple[Ints, Ints, Floats]]()

    def expect(self, view: BatchView, arms: Ints) -> Ints:
        """Keep the contexts of these arms until their rewards arrive."""
        assert view.context is not None
        self._awaited.append((view.episodes.copy(), arms, view.context[np.arange(len(arms)), arms]))
        return arms

    def learn(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        live, played, contexts = self._awaited.popleft()
        rows = live.searchsorted(episodes)
        if not np.array_equal(played[rows], arms):
            raise ValueError("rewards must arrive in the order in which they were earned")
        x, roots = contexts[rows], self.roots[episodes]
        whitened = np.einsum("eij,ei->ej", roots, x)
        gain = np.einsum("eij,ej->ei", roots, whitened)
        variance = 1 + (whitened**2).sum(axis=1, keepdims=True)
        surprise = rewards - (x * self.weights[episodes]).sum(axis=1)
        self.weights[episodes] += gain * surprise[:, None] / variance
        step = gain / (variance + np.sqrt(variance))
        self.roots[episodes] = roots - step[:, :, None] * whitened[:, None, :]


class _Linear(BatchPolicy):
    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.features > 0 and rules.plays == 1

    def start(self) -> None:
        self.ridge = Ridge(self.n_episodes, self.rules.features)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.ridge.learn(episodes, arms, rewards)


@dataclass
class LinUCB(_Linear):
    """Optimism about the weights.

    index = x . weights + alpha * sqrt(x' inverse(A) x)
    Chu, Li, Reyzin and Schapire (2011), algorithm 1.
    """

    alpha: float = 1.0

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    def choose(self, view: BatchView) -> Ints:
        assert view.context is not None
        means = np.einsum("eai,ei->ea", view.context, self.ridge.weights[view.episodes])
        widths = np.linalg.norm(view.context @ self.ridge.roots[view.episodes], axis=2)
        return self.ridge.expect(view, best_arms(means + self.alpha * widths, self.rng))


@dataclass
class LinearThompson(_Linear):
    """Play the arm that is best for a draw of the weights.

    index = x . a draw from Normal(weights, sd^2 inverse(A))
    Agrawal and Goyal (2013), algorithm 1, whose v is `sd`.
    """

    sd: float = 1.0

    def __post_init__(self) -> None:
        require("sd", self.sd, 0)

    def choose(self, view: BatchView) -> Ints:
        assert view.context is not None
        weights, roots = self.ridge.weights[view.episodes], self.ridge.roots[view.episodes]
        noise = np.einsum("eij,ej->ei", roots, self.rng.standard_normal(weights.shape))
        scores = np.einsum("eai,ei->ea", view.context, weights + self.sd * noise)
        return self.ridge.expect(view, best_arms(scores, self.rng))
