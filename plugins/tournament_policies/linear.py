"""Policies for means that are linear in a context.

Where each arm has a vector of its own, one set of weights serves all arms. Where they share a
vector, each arm has its own weights: the disjoint model of Li, Chu, Langford and Schapire (2010).
"""

from abc import abstractmethod
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, Ints, Rules, best_arms
from tournament_policies.numerics.ridge_per_arm import RidgePerArm
from tournament_policies.parameters import require


class Ridge:
    """Each episode's ridge regression of rewards on the contexts of the arms played.

    With A = I + the sum of x x', the weights are inverse(A) times the sum of reward * x.
    `roots` times its transpose is inverse(A), which Potter's update keeps so.
    """

    def __init__(self, n_episodes: int, features: int) -> None:
        self.weights = np.zeros((n_episodes, features))
        self.roots = np.tile(np.eye(features), (n_episodes, 1, 1))

    def learn(self, episodes: Ints, x: Floats, rewards: Floats) -> None:
        roots = self.roots[episodes]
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
        self._awaited = deque[tuple[Ints, Ints, Floats]]()

    @cached_property
    def ridge(self) -> Ridge:
        return Ridge(self.n_episodes, self.rules.features)

    @cached_property
    def per_arm(self) -> RidgePerArm:
        return RidgePerArm(self.n_episodes, self.rules.n_arms, self.rules.features)

    @abstractmethod
    def with_one_model(self, episodes: Ints, contexts: Floats) -> Floats:
        """Each arm's index, from its own vector."""

    @abstractmethod
    def with_a_model_each(self, means: Floats, widths: Floats) -> Floats:
        """Each arm's index, from x . weights and sqrt(x' inverse(A) x) in its own model."""

    def choose(self, view: BatchView) -> Ints:
        assert view.context is not None
        self._shared = view.context.ndim == 2
        if self._shared:
            scores = self.with_a_model_each(*self.per_arm.predict(view.episodes, view.context))
        else:
            scores = self.with_one_model(view.episodes, view.context)
        arms = best_arms(scores, self.rng)
        seen = view.context.copy() if self._shared else view.context[np.arange(len(arms)), arms]
        self._awaited.append((view.episodes.copy(), arms, seen))  # until their rewards arrive
        return arms

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        live, played, contexts = self._awaited.popleft()
        rows = live.searchsorted(episodes)
        if not np.array_equal(played[rows], arms):
            raise ValueError("rewards must arrive in the order in which they were earned")
        if self._shared:
            self.per_arm.learn(episodes, arms, contexts[rows], rewards)
        else:
            self.ridge.learn(episodes, contexts[rows], rewards)


@dataclass
class LinUCB(_Linear):
    """Optimism about the weights.

    index = x . weights + alpha * sqrt(x' inverse(A) x)
    Chu, Li, Reyzin and Schapire (2011), algorithm 1.
    """

    alpha: float = 1.0

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    def with_one_model(self, episodes: Ints, contexts: Floats) -> Floats:
        means = np.einsum("eai,ei->ea", contexts, self.ridge.weights[episodes])
        widths = np.linalg.norm(contexts @ self.ridge.roots[episodes], axis=2)
        return self.with_a_model_each(means, widths)

    def with_a_model_each(self, means: Floats, widths: Floats) -> Floats:
        return means + self.alpha * widths


@dataclass
class LinearThompson(_Linear):
    """Play the arm that is best for a draw of the weights.

    index = x . a draw from Normal(weights, sd^2 inverse(A))
    Agrawal and Goyal (2013), algorithm 1, whose v is `sd`.
    """

    sd: float = 1.0

    def __post_init__(self) -> None:
        require("sd", self.sd, 0)

    def with_one_model(self, episodes: Ints, contexts: Floats) -> Floats:
        weights, roots = self.ridge.weights[episodes], self.ridge.roots[episodes]
        noise = np.einsum("eij,ej->ei", roots, self.rng.standard_normal(weights.shape))
        scores: Floats = np.einsum("eai,ei->ea", contexts, weights + self.sd * noise)
        return scores

    def with_a_model_each(self, means: Floats, widths: Floats) -> Floats:
        return means + self.sd * widths * self.rng.standard_normal(means.shape)
