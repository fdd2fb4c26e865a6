"""How often each arm wins when every arm's Beta posterior is drawn from many times.

Few draws need making. The leader's come first, and a rival's draw matters only above the lowest of
them, the line. A Beta is log-concave, so beyond the line it lies under an exponential. Where that
has little mass, one skips from each contest in which it would be met to the next, and thins those
out by rejection. The counts are exact in distribution.
"""

import math
from typing import NamedTuple

import numpy as np

from tournament import Floats, Ints, compiled
from tournament_policies.numerics.bounds import kl
from tournament_policies.numerics.elementary import exp
from tournament_policies.numerics.sampling import draw_betas, uniform

_RARE = 0.2  # the mass below which skipping is quicker than drawing


class Contests(NamedTuple):
    """Room to hold them in."""

    tops: Floats
    """(contests, episodes): the highest draw so far."""
    winners: Ints
    """Whose that is."""
    floats: Floats
    """Scratch space, like `ints`: (4, arms * episodes)."""
    ints: Ints

    @classmethod
    def room_for(cls, contests: int, n_episodes: int, n_arms: int) -> "Contests":
        each, spare = (contests, n_episodes), (4, n_arms * n_episodes)
        return cls(np.empty(each), np.empty(each, int), np.empty(spare), np.empty(spare, int))


def count_wins(successes: Floats, pulls: Ints, room: Contests, rng: np.random.Generator) -> Ints:
    """`successes` are whole numbers. They, the pulls and the wins are (episodes, arms)."""
    seen = np.array(successes.T, np.float64, order="C"), np.array(pulls.T, np.int64, order="C")
    wins, start = np.zeros(pulls.T.shape, np.int64), rng.bit_generator.random_raw() >> 2
    _hold(*seen, *room, start, wins)
    return wins.T


@compiled
def _hold(
    successes: Floats,
    pulls: Ints,
    tops: Floats,
    winners: Ints,
    floats: Floats,
    ints: Ints,
    position: int,
    wins: Ints,
) -> None:
    """First the leaders are drawn for in full, and then the rivals that are close to them."""
    won, draws, line, hazards = floats[0], floats[1], floats[2], floats[3]
    pulled, positions, arms, rows = ints[0], ints[1], ints[2], ints[3]
    n_rows = n_listed = _list_leaders(successes, pulls, line, arms, rows)
    for of_leaders in (True, False):
        for i in range(n_listed):
            won[i], pulled[i] = successes[arms[i], rows[i]], pulls[arms[i], rows[i]]
        for contest in range(len(tops) if n_listed else 0):
            for i in range(n_listed):
                positions[i] = position + 2 * i
            position += 2 * n_listed
            draw_betas(won, pulled, positions, draws[:n_listed])
            if of_leaders:
                for row in range(n_rows):
                    tops[contest, row], winners[contest, row] = draws[row], arms[row]
                    line[row] = min(line[row] if contest else 1.0, draws[row])
            else:
                for i in range(n_listed):
                    _enter(draws[i], arms[i], contest, rows[i], tops, winners, wins)
        if of_leaders:
            for row in range(n_rows):
                wins[arms[row], row], pulled[row] = len(tops), arms[row]
            held = tops, winners, wins
            n_listed = _sort_rivals(successes, pulls, pulled, line, hazards, held, ~position, ints)


@compiled
def _list_leaders(successes: Floats, pulls: Ints, best: Floats, arms: Ints, rows: Ints) -> int:
    n_arms, n_rows = pulls.shape
    for row in range(n_rows):
        best[row], arms[row], rows[row] = -1.0, 0, row
    for arm in range(n_arms):
        for row in range(n_rows):
            mean = (successes[arm, row] + 1) / (pulls[arm, row] + 2)
            arms[row] += (mean > best[row]) * (arm - arms[row])
            best[row] = max(best[row], mean)
    return int(n_rows)


@compiled
def _sort_rivals(
    successes: Floats,
    pulls: Ints,
    leaders: Ints,
    line: Floats,
    hazards: Floats,
    held: tuple[Floats, Ints, Ints],
    position: int,
    ints: Ints,
) -> int:
    """Enter the few draws of distant rivals that pass the line. List and count the close ones."""
    (tops, winners, wins), (n_arms, n_rows), n_close = held, pulls.shape, 0
    gap = -math.log(uniform(position))  # to the next meeting, in units of hazard
    for arm in range(n_arms):
        for row in range(n_rows):
            mass = _mass_beyond(successes[arm, row], pulls[arm, row], line[row])
            hazard = mass / (1 - mass) if mass < _RARE else math.inf
            hazards[row] = 0.0 if leaders[row] == arm else hazard
        for row in range(n_rows):
            hazard, contest = hazards[row], 0
            if hazard == math.inf:
                ints[2, n_close], ints[3, n_close] = arm, row
                n_close += 1
                continue
            while gap < hazard * (len(tops) - contest):
                contest = min(contest + int(gap / hazard), len(tops) - 1)
                won, n, top = successes[arm, row], pulls[arm, row], tops[contest, row]
                draw = _draw_beyond(won, n - won, line[row], hazard, top, position - 2)
                _enter(draw, arm, contest, row, tops, winners, wins)
                contest, position = contest + 1, position - 3
                gap = -math.log(uniform(position))
            gap -= hazard * (len(tops) - contest)
    return n_close


@compiled
def _mass_beyond(won: float, pulls: int, line: float) -> float:
    """Of an exponential that covers the density there, by Stirling's bound; 1 if there is none."""
    lost = pulls - won
    decay, peak = lost / (1 - line) - won / line, math.sqrt(pulls / (2 * math.pi * won * lost))
    density = (pulls + 1) * min(peak, 1.0) * exp(-pulls * kl(won / pulls, line))
    return density / decay if decay > 0 else 1.0


@compiled
def _draw_beyond(
    won: float, lost: float, line: float, hazard: float, top: float, position: int
) -> float:
    """A rival's draw in a contest where it met the exponential, or 0 if that is not above `top`."""
    decay, depth = lost / (1 - line) - won / line, -math.log(uniform(position))
    draw = line + depth / decay
    if not top < draw < 1:
        return 0.0
    log_density = math.lgamma(won + lost + 2) - math.lgamma(won + 1) - math.lgamma(lost + 1)
    log_density += won * math.log(draw) + lost * math.log1p(-draw)
    cover = -math.expm1(-hazard) * decay
    return draw if math.log(uniform(position + 1) * cover) - depth < log_density else 0.0


@compiled
def _enter(
    draw: float, arm: int, contest: int, row: int, tops: Floats, winners: Ints, wins: Ints
) -> None:
    if draw > tops[contest, row]:
        wins[winners[contest, row], row] -= 1
        wins[arm, row] += 1
        tops[contest, row], winners[contest, row] = draw, arm
