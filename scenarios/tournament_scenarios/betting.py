"""Games that are ranked by regret: with one coin a round, or with many."""

from dataclasses import dataclass

from tournament import Arms, Floats, Game, Metric, Outcome

MAX_COINS = 10**6


@dataclass(frozen=True)
class Classic(Game):
    """One pull a round and no ruin: the stochastic bandit of the textbooks."""

    metrics = (
        Metric("regret", "lower", "coins", curve=True),
        Metric("payoff", "higher", "coins"),
        Metric("best_arm_share", "higher", "share"),
    )

    def measure(self, outcome: Outcome) -> dict[str, Floats]:
        return {
            "regret": outcome.regret,
            "payoff": outcome.payoff,
            "best_arm_share": outcome.best_arm_share,
        }

    def scale(self, arms: Arms, horizon: int) -> tuple[float, float]:
        return horizon * (arms.best - arms.average), 0.0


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
