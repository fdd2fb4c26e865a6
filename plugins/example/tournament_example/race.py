from dataclasses import dataclass

from tournament import Arms, Bools, Floats, Game, Ints, Metric, Outcome


@dataclass(frozen=True)
class Race(Game):
    """Earn `target` coins in as few rounds as possible."""

    target: int

    budget = 1.0  # the purse, which here only grows
    metrics = (
        Metric("rounds", "lower", "rounds"),
        Metric("finished", "higher", "rate", curve=True),
    )

    def __post_init__(self) -> None:
        if self.target < 1:
            raise ValueError(f"target must be at least 1, not {self.target}")

    def check(self, arms: Arms, horizon: int) -> None:
        if arms.average == 0:
            raise ValueError("at least one arm must be able to win")

    def ended(self, budget: Floats, t: int) -> Bools:
        return budget >= self.budget + self.target

    def measure(self, outcome: Outcome) -> dict[str, Ints | Bools]:
        return {"rounds": outcome.rounds, "finished": ~outcome.alive}

    def scale(self, arms: Arms, horizon: int) -> tuple[float, float]:
        """An arm with mean p needs target / p rounds, on average."""
        return min(self.target / arms.average, horizon), min(self.target / arms.best, horizon)
