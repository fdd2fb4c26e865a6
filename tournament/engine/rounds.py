"""The round loop: one policy plays one block of episodes."""

from collections.abc import Callable

from tournament.adapters.game_random import GameRandomness
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy
from tournament.engine.draws import Draws
from tournament.engine.episodes import Episodes
from tournament.engine.legality import legal_pulls
from tournament.engine.measurements import Measurements
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario

Observer = Callable[[int, Ints, Ints, Ints, Floats, Floats, Floats], None]
"""Sees each round: its number, and for each arm played the episode, the arm, the coins, the reward,
the budget and a row with all that episode's means."""


def play_rounds(
    scenario: ResolvedScenario,
    draws: Draws,
    policy: BatchPolicy,
    observer: Observer | None = None,
    *,
    in_turn: bool = False,
    judged: bool = True,
) -> EpisodeResults:
    """Play a started policy to the horizon. Raises MatchFailed on an invalid move.

    The episodes are played all in step or, `in_turn`, each to its end before the next begins.
    Both ways give the same numbers to the last digit. Unless `judged`, a game cannot object.
    """
    measurements = Measurements(scenario, draws.n_episodes)
    games_turn = GameRandomness(scenario.outside_code, [*scenario.layers, scenario.game])
    with games_turn.borrowed():
        for first in range(draws.n_episodes if in_turn else 1):
            own = draws.afresh(slice(first, first + 1)) if in_turn else draws
            games_turn.begin(own.game_seed)
            with games_turn:
                episodes = Episodes(scenario, own, first, judged)
            for checkpoint, stop in enumerate(measurements.stops):
                while episodes.world.t < stop and episodes.n_live:
                    _play_round(episodes, policy, games_turn, observer)
                final = stop == scenario.horizon or not episodes.n_live
                if final and episodes.n_live and scenario.rules.recommends:
                    episodes.note_recommendation(policy.recommend(episodes.view()))  # (live,)
                with games_turn:
                    measurements.add(episodes.measure(final), first, checkpoint, final)
                if final:
                    break
    return measurements.results()


def _play_round(
    episodes: Episodes, policy: BatchPolicy, games_turn: GameRandomness, observer: Observer | None
) -> None:
    """There is one pull for each live episode, or several where it spreads its coins."""
    view = episodes.view()  # (live, arms)
    answer = policy.choose(view)  # (live,) arms, or (live, arms) coins
    rows, arms, coins = legal_pulls(answer, episodes.n_live, episodes.rules, view.t)  # (pulls,)
    with games_turn:
        if episodes.uninterrupted and not observer:
            arrived = [episodes.pull_at_once(rows, arms, coins)]
        else:
            pulls = episodes.pull(rows, arms, coins)  # (pulls,)
            rewards = episodes.rewards(pulls)  # (pulls,)
            budget = episodes.settle(rows, pulls, rewards)  # (live,)
            if observer:
                means = episodes.means[pulls.episodes]  # (pulls, arms)
                observer(view.t + 1, view.episodes[rows], arms, coins, rewards, budget[rows], means)
            arrived = episodes.reveal(rows, pulls, rewards)  # usually one (pulls,), of this round
            episodes.react(pulls)
        episodes.advance()
    for feedback in arrived:
        policy.update(*feedback)
