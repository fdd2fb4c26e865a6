"""How often each arm wins when every arm's Beta posterior is drawn from many times.

Once an episode has a clear leader, few draws need making. Take a line below the leader's mean. The
leader wins every contest in which it draws above the line and its rivals below. So only the other
contests are held, by inverting uniform numbers that are conditioned on being in those tails. The
tails are bounded from above, which keeps the counts exact in distribution.
"""

import math

import numpy as np

from tournament import Floats, Ints, compiled, formula
from tournament_policies.numerics.bounds import kl, quantile
from tournament_policies.numerics.elementary import exp
from tournament_policies.numerics.sampling import posterior_draws, uniform

_FEW = 12  # contests that are quicker held than avoided
_CLEAR = 0.3  # the chance of an upset below which a leader is clear
_MOST_DRAWS = 200_000  # at a time


def count_wins(successes: Floats, pulls: Ints, contests: int, rng: np.random.Generator) -> Ints:
    wins = np.zeros(pulls.shape, np.int64, order="F")
    unclear = np.arange(len(wins))
    if contests > _FEW:
        unclear = _count_upsets(successes, pulls, contests, rng, wins)
    at_once = max(1, _MOST_DRAWS // max(1, len(unclear) * len(wins.T)))
    for held in range(0, contests, at_once) if len(unclear) else ():
        rows = unclear.repeat(min(at_once, contests - held))
        draws = posterior_draws(successes.T.take(rows, axis=1).T, pulls.T.take(rows, axis=1).T, rng)
        _count_highest(draws.T, rows, wins.T)
    return wins


def _count_upsets(
    successes: Floats, pulls: Ints, contests: int, rng: np.random.Generator, wins: Ints
) -> Ints:
    """Fill in the episodes that have a clear leader, and return the others."""
    rows, means = np.arange(len(wins)), (successes + 1) / (pulls + 2)
    leaders = means.argmax(axis=1)
    best, n = means[rows, leaders], pulls[rows, leaders]
    line = np.maximum(best - 2.5 * np.sqrt(best * (1 - best) / (n + 3)), 0)
    leads = np.zeros(wins.shape, np.bool_, order="F")
    leads[rows, leaders] = True
    tails = _tail_bounds(successes, pulls, leads, line)
    chances = 1 - (1 - tails).prod(axis=1)
    clear = chances < _CLEAR
    open_contests = rng.binomial(contests, chances * clear)
    wins[rows, leaders] = (contests - open_contests) * clear
    start = rng.bit_generator.random_raw() >> 2
    scratch = np.empty(wins.shape[1])
    _hold(successes.T, pulls.T, tails.T, leaders, open_contests, start, scratch, wins.T)
    return np.flatnonzero(~clear)


@compiled
def _tail_bound(successes: float, pulls: int, leads: bool, line: float) -> float:
    """On a draw above the line, or for the leader below it (Zubkov and Serov, 2013)."""
    rate = ((pulls - successes if leads else successes) + 1) / (pulls + 1)
    beyond = 1 - line if leads else line
    evidence = (pulls + 1) * kl(rate, beyond)
    bound = exp(-evidence) / math.sqrt(4 * math.pi * evidence)
    return bound if (rate < beyond) & (bound < 1) else 1.0


@formula
def _tail_bounds(successes: float, pulls: int, leads: bool, line: float) -> float:
    return _tail_bound(successes, pulls, leads, line)


@compiled
def _hold(
    successes: Floats,
    pulls: Ints,
    tails: Floats,
    leaders: Ints,
    contests: Ints,
    position: int,
    lots: Floats,
    wins: Ints,
) -> None:
    """Hold contests in which at least one arm's lot falls within its tail."""
    n_arms = len(lots)
    for row in range(len(leaders)):
        leader = leaders[row]
        for _ in range(contests[row]):
            chance = 0.0  # that this arm or a later one is in its tail
            for arm in range(n_arms - 1, -1, -1):
                lots[arm] = chance = chance + tails[arm, row] * (1 - chance)
            found = False
            for arm in range(n_arms):
                tail, chance, lot = tails[arm, row], lots[arm], uniform(position)
                position += 1
                if not found:
                    lot *= chance
                    found = lot <= tail
                    lot = lot if found else tail + (1 - tail) * (lot - tail) / (chance - tail)
                lots[arm] = lot
            wins[_winner(successes[:, row], pulls[:, row], tails[:, row], leader, lots), row] += 1


@compiled
def _winner(successes: Floats, pulls: Ints, tails: Floats, leader: int, lots: Floats) -> int:
    """A low lot is a low draw for the leader, and a high one for a rival."""
    won, n, lot = successes[leader], pulls[leader], lots[leader]
    mean = (won + 1) / (n + 2)
    line = mean - math.sqrt(-2 * math.log(lot) * mean * (1 - mean) / (n + 3))
    if line < 0 or lot <= _tail_bound(won, n, True, line):
        line = 0.0  # the leader's draw is not known to be above this second, closer line
    winner, top = leader, -1.0
    for arm in range(len(lots)):
        if arm == leader or (lots[arm] > tails[arm] and lot > tails[leader]):
            continue
        if lots[arm] <= _tail_bound(successes[arm], pulls[arm], False, line):
            if top < 0:
                top = 1 - quantile(n - won, float(n), -math.log(lot))[0]
            draw = quantile(successes[arm], float(pulls[arm]), -math.log(lots[arm]))[0]
            if draw > top:
                winner, top = arm, draw
    return winner


@compiled
def _count_highest(draws: Floats, rows: Ints, wins: Ints) -> None:
    for contest in range(len(rows)):
        winner, top = 0, -1.0
        for arm in range(len(draws)):
            ahead = draws[arm, contest] > top
            winner, top = winner + ahead * (arm - winner), draws[arm, contest] if ahead else top
        wins[winner, rows[contest]] += 1
