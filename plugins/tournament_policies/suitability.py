"""What the built-in policies ask of the rules."""

from tournament import Rules


def unit_rewards(rules: Rules) -> bool:
    low, high = rules.reward_range
    return low >= 0 and high <= 1


def all_seen_after(rounds: int, rules: Rules) -> int:
    """The number of rounds after which the rewards of the first `rounds` have arrived."""
    return -(-(rounds + rules.delay) // rules.batch) * rules.batch
