"""What differs between the two kinds of competition, as values for the templates.

The private scenario's numbers are drawn, since any that stood in a template would be no secret.
"""

from random import SystemRandom


def solo() -> dict[str, str]:
    draw, least, most = SystemRandom(), 0.05, 0.95
    return _sizes(arms=(6, 16), rounds=(600, 1500)) | {
        "task": "Write a policy that finds the best arm soonest.",
        "scenarios": '["scenarios/five-arms.toml", "scenarios/ten-arms.toml"]',
        "baselines": '["random", "ucb1", "thompson"]',
        "trial": "500",
        "max_episodes": "8000",
        "decision_ms": "1",
        "promise": f"whose means lie between {least} and {most}",
        "low": f"{draw.uniform(least, 0.4):.2f}",
        "high": f"{draw.uniform(0.6, most):.2f}",
    }


def duel() -> dict[str, str]:
    least, most = 0.95, 0.99
    return _sizes(arms=(60, 140), rounds=(1000, 2000)) | {
        "task": "Two policies play the same arms at once, and each pull wears its arm out for "
        "both. You see the rival's\nmoves, but not its rewards. The higher total wins the game. "
        "Everyone plays everyone, and the share of\ngames won ranks you.\n",
        "scenarios": '["scenarios/santa.toml"]',
        "baselines": '["thompson", "decay-ucb", "rival-reader"]',
        "trial": "100",
        "max_episodes": "400",
        "decision_ms": "2",
        "promise": f"with a decay between {least} and {most}",
        "decay": f"{SystemRandom().uniform(least, most):.3f}",
    }


def _sizes(arms: tuple[int, int], rounds: tuple[int, int]) -> dict[str, str]:
    draw = SystemRandom()
    return {
        "arms": "{} to {}".format(*arms),
        "rounds": "{:,} to {:,}".format(*rounds),
        "count": str(draw.randint(*arms)),
        "horizon": str(draw.randrange(rounds[0], rounds[1] + 1, 50)),
    }
