"""The first layer of every world: the arms' means, and the rewards that they give."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from tournament import Arms, Floats, InputError, Layer, Pulls, Rules, World
from tournament_scenarios import listed, priors, rewards
from tournament_scenarios.arm_limits import MAX_MEAN, number

DEFAULT_CONCENTRATION = 10.0


@dataclass(frozen=True)
class Bandit(Layer):
    """Deals the arms: sets the world's `means`, `base`, `deal` and `listed_as`."""

    arms: Any
    rewards: Literal["bernoulli", "beta", "gaussian", "poisson"] | None = None
    concentration: float | None = None
    sd: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "arms", _read_arms(self.arms))
        if self.concentration is not None:
            number("concentration", self.concentration, 1e-3, 1e6)
            self._only_with("concentration", "beta")
        if self.sd is not None or self._some_have("sd"):
            number("sd", self.sd or 0, 0, MAX_MEAN)
            self._only_with("sd", "gaussian")
        if self._all_discrete and (self.rewards or self.concentration):
            key = "rewards" if self.rewards else "concentration"
            raise ValueError(f"every arm has its own values and chances, so remove {key}.")

    def _only_with(self, key: str, family: str) -> None:
        if self.family != family:
            raise ValueError(
                f'{key} goes with rewards = "{family}", and these rewards are {self.family}. '
                "Change one of the two."
            )

    @cached_property
    def family(self) -> str:
        implied = "gaussian" if self._some_have("sd") else "bernoulli"
        return self.rewards or (implied if self.concentration is None else "beta")

    @property
    def _listed(self) -> list[Any]:
        return self.arms if isinstance(self.arms, list) else []

    def _some_have(self, key: str) -> bool:
        return any(listed.has(arm, key) for arm in self._listed)

    @property
    def _all_discrete(self) -> bool:
        return bool(self._listed) and all(listed.has(arm, "values") for arm in self._listed)

    @cached_property
    def _means(self) -> Floats:
        return np.array([listed.mean_of(arm) for arm in self._listed])

    @cached_property
    def _sds(self) -> Floats:
        """Of each listed arm, or else one for all."""
        sd = 1.0 if self.sd is None else self.sd
        return np.array(
            [arm["sd"] if listed.has(arm, "sd") else sd for arm in self._listed] or [sd]
        )

    @cached_property
    def _tables(self) -> tuple[Floats, Floats] | None:
        return listed.value_tables(self.arms) if self._some_have("values") else None

    def reward_kernel(self, world: World) -> tuple[Callable[..., None], Floats] | None:
        if self._tables or self.family not in rewards.KERNELS:
            return None
        which = world.listed_as if self._listed else np.zeros(world.lots.shape, np.int64)
        return rewards.KERNELS[self.family], self._sds[which]

    def describe_arms(self) -> Arms:
        if self._listed:
            means = tuple(self._means.tolist())
            arms = Arms(len(means), means[0], means[-1], means, divergences=self._divergences())
        elif "low" in self.arms:
            arms = Arms(**self.arms)
        else:
            arms = priors.ShapedArms.of(self.arms)
        family = "values" if self._tables else self.family
        return replace(arms, concentration=self._concentration, rewards=family)

    @property
    def _concentration(self) -> float | None:
        return (self.concentration or DEFAULT_CONCENTRATION) if self.family == "beta" else None

    def _divergences(self) -> tuple[float, ...] | None:
        if self._tables or len(set(self._sds)) > 1:
            return None
        means, sd = self._means.tolist(), float(self._sds[0])
        return tuple(rewards.divergence(self.family, mean, means[-1], sd) for mean in means)

    def tell_policy(self, rules: Rules) -> Rules:
        low, high = rewards.RANGES[self.family]
        if self._tables:
            values = self._tables[0]
            low, high = min(low, float(np.nanmin(values))), max(high, float(np.nanmax(values)))
        return replace(rules, reward_range=(low, high))

    def check(self, arms: Arms, horizon: int) -> None:
        low, high = rewards.RANGES[self.family] if self._tables else arms.reward_range
        means = [listed.mean_of(arm) for arm in self._listed if not listed.has(arm, "values")]
        for mean in means if self._listed else (arms.low, arms.high):
            if not low <= mean <= high:
                span = f"from {low:g} to {high:g}" if high < np.inf else f"at least {low:g}"
                found = f"{mean:g}" if np.isfinite(mean) else "drawn from a normal prior"
                raise ValueError(
                    f"each mean in arms must be {span}, not {found}. For any mean at all, set "
                    'rewards = "gaussian".'
                )

    def set_up_world(self, world: World) -> None:
        if self._listed:
            world.deal = partial(listed.deal, world, self._means)
        else:
            world.deal = partial(priors.quantiles, self.arms)
        world.means = world.base = world.deal(world.lots)

    def draw_rewards(self, world: World, pulls: Pulls) -> Floats:
        uniform, means = pulls.uniform, pulls.means
        drawn: Any
        listed_as: Any = world.listed_as
        if self.family == "bernoulli":
            drawn = rewards.bernoulli(uniform, means)
        elif self.family == "gaussian":
            which = listed_as[pulls.episodes, pulls.arms] if self._listed else 0
            drawn = rewards.gaussian(uniform, means, self._sds[which])
        elif self.family == "poisson":
            drawn = rewards.poisson(uniform, means)
        else:
            drawn = rewards.beta(uniform, means, self.concentration or DEFAULT_CONCENTRATION)
        if self._tables:
            which = listed_as[pulls.episodes, pulls.arms]
            if (means != self._means[which]).any():
                raise InputError(
                    "the means of arms with values and chances cannot move. Give those arms a "
                    "mean instead, or play them in a world that leaves the means alone."
                )
            own = rewards.discrete(uniform, self._tables[0][which], self._tables[1][which])
            drawn = np.where(np.isnan(own), drawn, own)
        return drawn  # type: ignore[no-any-return]


def _read_arms(written: Any) -> Any:
    if isinstance(written, list):
        return listed.read_list(written)
    if not isinstance(written, dict):
        raise ValueError(
            "arms must be a list of means, or { count = 10, low = 0.3, high = 0.7 }, or "
            "{ file = ... } with a path or a DataFrame."
        )
    try:
        return priors.read_prior(written)
    except ValueError as error:
        raise ValueError(f"arms: {error}") from None
