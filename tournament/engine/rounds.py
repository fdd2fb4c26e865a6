"""The round loop: one policy plays one block of episodes."""

from tournament.contracts.arrays import Ints
from tournament.contracts.policy import BatchPolicy
from tournament.engine.draws import Draws
from tournament.engine.episodes import Episodes
from tournament.engine.episodes import Observer as Observer
from tournament.engine.feedback import Feedback
from tournament.engine.legality import legal_pulls
from tournament.engine.measurements import Measurements
from tournament.engine.own_luck import Watch, watch_on
from tournament.provenance.named_files import require_unchanged
from tournament.records.moves import recommended_arms
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario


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

    The episodes are played all in step or, `in_turn`, each to its end before the next begins. Both
    give the same numbers to the last digit. Unless `judged`, a game cannot object.
    """
    measurements = Measurements(scenario, draws.n_episodes)
    require_unchanged(scenario.named_files)
    parts = *scenario.layers, scenario.game
    games_turn = watch_on(scenario.game_name, scenario.outside_code, parts, playing=True)
    for first, own in enumerate(draws.singly() if in_turn else [draws]):
        with games_turn:
            episodes = Episodes(scenario, own, first, judged)
        _play_episodes(episodes, policy, measurements, observer, games_turn)
    require_unchanged(scenario.named_files)
    return measurements.results()


def _play_episodes(
    episodes: Episodes,
    policy: BatchPolicy,
    measurements: Measurements,
    observer: Observer | None,
    games_turn: Watch,
) -> None:
    rules, unattended = episodes.rules, episodes.uninterrupted and not observer
    for checkpoint, stop in enumerate(measurements.stops):
        while episodes.t < stop and episodes.n_live:
            if unattended := unattended and episodes.play_unattended(policy, stop):
                continue
            answer = policy.choose(episodes.view())  # (live,) arms, or (live, arms) coins
            rows, arms, coins = legal_pulls(answer, episodes.n_live, rules, episodes.t)  # (pulls,)
            with games_turn:
                arrived = respond(episodes, rows, arms, coins, observer)
            for feedback in arrived:
                policy.update(*feedback)
        final = episodes.t == rules.horizon or not episodes.n_live
        if final and episodes.n_live and rules.recommends:
            answer = policy.recommend(episodes.view())
            episodes.note_recommendation(recommended_arms(answer, episodes.n_live, rules))
        with games_turn:
            measurements.add(episodes.measure(final), episodes.first, checkpoint, final)
        if final:
            break


def respond(
    episodes: Episodes, rows: Ints, arms: Ints, coins: Ints, observer: Observer | None
) -> list[Feedback]:
    """The game's side of a round. Returns the rewards that are seen after it.

    There is one pull for each live episode, or several where it spreads its coins.
    """
    if episodes.uninterrupted:
        return [episodes.play_at_once(rows, arms, coins, observer)]
    pulls = episodes.pull(rows, arms, coins)  # (pulls,)
    rewards = episodes.rewards(pulls)  # (pulls,)
    episodes.settle(rows, pulls, rewards)
    if observer:
        episodes.show(observer, rows, arms, coins, rewards)
    arrived = episodes.reveal(rows, pulls, rewards)  # usually one (pulls,), of this round
    episodes.react(pulls)
    episodes.advance()
    return arrived
