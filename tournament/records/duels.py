"""What the games of pairs come to for each entrant."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tournament.contracts.arrays import Floats


@dataclass(frozen=True)
class Pairing:
    """The games of two that count. Their blocks are as the first seat saw them."""

    first: str
    second: str
    """An entrant in a round robin, and else one of the scenario's opponents."""
    blocks: list[str]


@dataclass(frozen=True)
class Pair:
    """How one entrant did against one opponent."""

    policy: str
    opponent: str
    wins: int
    ties: int
    losses: int
    payoff: float
    margin: float

    @property
    def win_share(self) -> float:
        return (self.wins + self.ties / 2) / (self.wins + self.ties + self.losses)


Games = dict[str, Floats]
"""`win_share`, `payoff` and `margin`, with a value for each episode."""


def for_second_seat(games: Games) -> Games:
    margin = games["margin"]
    return {
        "win_share": 1 - games["win_share"],
        "payoff": games["payoff"] - margin,
        "margin": 0.0 - margin,
    }


def against_all(played: Iterable[tuple[str, str, Games]]) -> tuple[dict[str, Games], list[Pair]]:
    """Each entrant's mean over its opponents, episode by episode, and each pair's record."""
    sums: dict[str, Games] = {}
    pairs = []
    for name, opponent, games in played:
        so_far = sums.get(name, {})
        sums[name] = {metric: so_far.get(metric, 0) + values for metric, values in games.items()}
        wins, ties, losses = (int(np.sum(games["win_share"] == share)) for share in (1, 0.5, 0))
        payoff, margin = float(games["payoff"].mean()), float(games["margin"].mean())
        pairs.append(Pair(name, opponent, wins, ties, losses, payoff, margin))
    counts = Counter(pair.policy for pair in pairs)
    means = {name: {m: v / counts[name] for m, v in own.items()} for name, own in sums.items()}
    return means, pairs
