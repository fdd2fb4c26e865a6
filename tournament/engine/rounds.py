"""The round loop: one policy plays one block of episodes."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, starmap, zip_longest
from typing import Any, NamedTuple

import numpy as np

from tournament.contracts.arrays import Floats, Ints, read_only
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.engine.draws import Draws
from tournament.engine.episodes import Episodes
from tournament.engine.feedback import Feedback
from tournament.engine.legality import legal_pulls
from tournament.engine.measurements import Measurements
from tournament.entrants.playing.game_random import GameRandomness, Turn
from tournament.entrants.playing.ways import Restart
from tournament.records.failure import MatchFailed
from tournament.records.moves import recommended_arms
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario

Observer = Callable[[int, Ints, Ints, Ints, Floats, Floats, Floats], None]
"""Sees each round: its number, and for each arm played the episode, the arm, the coins, the reward,
the budget and a row with all that episode's means."""


class OwnLuck(Restart):
    """The game drew from generators of its own for several episodes at once. What each got then
    depends on the others, so the block is to be played `apart`."""


class _World(NamedTuple):
    episodes: Episodes
    first: int
    games_turn: Turn


def play_rounds(
    scenario: ResolvedScenario,
    draws: Draws,
    policy: BatchPolicy,
    observer: Observer | None = None,
    *,
    in_turn: bool = False,
    apart: bool = False,
    judged: bool = True,
) -> EpisodeResults:
    """Play a started policy to the horizon. Raises MatchFailed on an invalid move, or OwnLuck.

    The episodes are played all in step or, `in_turn`, each to its end before the next begins. In
    step they share one world, unless they are `apart`. All three ways give the same numbers to the
    last digit. Unless `judged`, a game cannot object.
    """
    measurements = Measurements(scenario, draws.n_episodes)
    randomness = GameRandomness(scenario.outside_code, [*scenario.layers, scenario.game])

    def world(own: Draws, first: int) -> _World:
        games_turn = randomness.turn(own.game_seed, on_trial=own.n_episodes > 1)
        with games_turn:
            return _World(Episodes(scenario, own, first, judged), first, games_turn)

    def groups() -> Iterator[list[_World]]:
        """The worlds that are played in step with each other."""
        alone = (world(own, first) for first, own in enumerate(draws.singly()))
        if in_turn:
            yield from ([one] for one in alone)
        else:
            yield list(alone) if apart else [world(draws, 0)]

    with randomness.borrowed():
        for worlds in groups():
            try:
                _play_worlds(worlds, policy, measurements, observer)
            except MatchFailed:
                _require_shared_luck(worlds[0])
                raise
    return measurements.results()


def _require_shared_luck(world: _World) -> None:
    if world.games_turn.has_drawn():
        raise OwnLuck


def _play_worlds(
    worlds: list[_World], policy: BatchPolicy, measurements: Measurements, observer: Observer | None
) -> None:
    rules, t = worlds[0].episodes.rules, 0
    for checkpoint, stop in enumerate(measurements.stops):
        live = worlds
        while t < stop and live:
            _play_round(live, policy, observer)
            live, t = [world for world in live if world.episodes.n_live], t + 1
        if t == rules.horizon and live and rules.recommends:
            _ask_for_arms(live, policy)
        for episodes, first, games_turn in worlds:
            final = t == rules.horizon or not episodes.n_live
            with games_turn:
                measurements.add(episodes.measure(final), first, checkpoint, final)
        _require_shared_luck(worlds[0])
        if not (worlds := live):
            break


def _view(worlds: list[_World]) -> BatchView:
    """Of one world, or of several with one episode each."""
    if len(worlds) == 1:
        return worlds[0].episodes.view()
    times, *fields, contexts = zip(*(world.episodes.view() for world in worlds), strict=True)
    arm_major = (read_only(np.asfortranarray(np.concatenate(field))) for field in fields)
    context = None if contexts[0] is None else _joined(contexts)
    return BatchView._make([times[0], *arm_major, context])


def _joined(arrays: Sequence[Any]) -> Any:
    return read_only(np.concatenate(arrays))


def _ask_for_arms(worlds: list[_World], policy: BatchPolicy) -> None:
    view = _view(worlds)
    arms = recommended_arms(policy.recommend(view), len(view.episodes), worlds[0].episodes.rules)
    for world, own in zip(worlds, np.split(arms, len(worlds)), strict=True):
        world.episodes.note_recommendation(own)


def _play_round(worlds: list[_World], policy: BatchPolicy, observer: Observer | None) -> None:
    """There is one pull for each live episode, or several where it spreads its coins."""
    view, rules = _view(worlds), worlds[0].episodes.rules  # (live, arms)
    answer = policy.choose(view)  # (live,) arms, or (live, arms) coins
    rows, arms, coins = legal_pulls(answer, len(view.episodes), rules, view.t)  # (pulls,)
    if len(worlds) == 1:
        for feedback in _respond(worlds[0], rows, arms, coins, observer):
            policy.update(*feedback)
        return
    spans = starmap(slice, pairwise(rows.searchsorted(range(len(worlds) + 1)).tolist()))
    arrived = [
        _respond(world, rows[own] - row, arms[own].copy(), coins[own].copy(), observer)
        for row, (world, own) in enumerate(zip(worlds, spans, strict=True))
    ]
    for together in zip_longest(*arrived):
        policy.update(*map(_joined, zip(*filter(None, together), strict=True)))


def _respond(
    world: _World, rows: Ints, arms: Ints, coins: Ints, observer: Observer | None
) -> list[Feedback]:
    """The game's side of a round. Returns the rewards that are seen after it."""
    episodes = world.episodes
    with world.games_turn:
        if episodes.uninterrupted and not observer:
            arrived = [episodes.pull_at_once(rows, arms, coins)]
        else:
            pulls = episodes.pull(rows, arms, coins)  # (pulls,)
            rewards = episodes.rewards(pulls)  # (pulls,)
            budget = episodes.settle(rows, pulls, rewards)  # (live,)
            if observer:
                t, numbers = episodes.world.t + 1, world.first + pulls.episodes
                means = episodes.means[pulls.episodes]  # (pulls, arms)
                observer(t, numbers, arms, coins, rewards, budget[rows], means)
            arrived = episodes.reveal(rows, pulls, rewards)  # usually one (pulls,), of this round
            episodes.react(pulls)
        episodes.advance()
    return arrived
