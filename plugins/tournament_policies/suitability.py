"""What the built-in policies ask of the rules."""

import math

from tournament import Rules


def unit_rewards(rules: Rules) -> bool:
    low, high = rules.reward_range
    return low >= 0 and high <= 1


def plain_bandit(rules: Rules) -> bool:
    """One player, one coin and no context, with nothing at stake but the sum of the rewards."""
    alone = rules.seats == 1 and rules.coins == 1 and not rules.features
    return alone and math.isinf(rules.budget) and not rules.recommends


def learns_in_time(rules: Rules) -> bool:
    """For a policy that keeps to one arm until the next reward arrives. Where the aim is to name
    the best arm, a wait as long as an arm's even share of the rounds makes it worse than random."""
    wait = rules.delay + rules.batch - 1
    return not rules.recommends or wait * rules.n_arms < rules.horizon


def rounds_seen(rules: Rules) -> int:
    """The number of rounds whose rewards arrive by the horizon."""
    return max(rules.horizon // rules.batch * rules.batch - rules.delay, 0)


def all_seen_after(rounds: int, rules: Rules) -> int:
    """The number of rounds after which the rewards of the first `rounds` have arrived."""
    return -(-(rounds + rules.delay) // rules.batch) * rules.batch
