"""Games that are ranked by regret: with one coin a round, or with many."""

from dataclasses import dataclass

from tournament import Arms, Floats, Game, Metric, Outcome

MAX_COINS = 10**6


@dataclass(frozen=True)
class Classic(Game):
    """One pull a round and no ruin: the stochastic bandit of the textbooks."""

    metrics = (
        Metric("regret", "lower", "coins", curve=True),
        Metric("payoff", "higher", "coins", curve=True),
        Metric("best_arm_share", "higher", "share", curve=True),
    )

    def measure(self, outcome: Outcome) -> dict[str, Floats]:
        return {
            "regret": outcome.regret,
            "payoff": outcome.payoff,
            "best_arm_share": outcome.best_arm_share,
        }

    def formulas_hold(self, arms: Arms) -> bool:
        return arms.steady

    def scale(self, arms: Arms, horizon: int) -> tuple[float, float]:
        return horizon * (arms.best - arms.average), 0.0

    def lai_robbins(self, arms: Arms) -> float | None:
        """The sum of gap / divergence over the worse arms. Lai and Robbins (1985)."""
        pairs = zip(arms.means or (), arms.divergences or (), strict=False)
        return sum((arms.best - m) / kl for m, kl in pairs if m < arms.best and kl > 0) or None


@dataclass(frozen=True)
class Betting(Classic):
    """Spread `coins` over the arms each round. An arm gives one sample, paid once per coin.

    Niculescu-Mizil, Multi-Armed Bandits with Betting.
    """

    coins: int

    def __post_init__(self) -> None:
        if not 1 <= self.coins <= MAX_COINS:
            raise ValueError(f"coins must be from 1 to {MAX_COINS:,}, not {self.coins}")

    def scale(self, arms: Arms, horizon: int) -> tuple[float, float]:
        return self.coins * super().scale(arms, horizon)[0], 0.0

    def lai_robbins(self, arms: Arms) -> float | None:
        return super().lai_robbins(arms) if self.coins == 1 else None
