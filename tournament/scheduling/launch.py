"""Decide where an entrant's code runs, start it there, and find a way of playing that suits it."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from tournament.contracts.policy import BatchPolicy
from tournament.entrants.loading.importing import load_built_in
from tournament.entrants.loading.in_memory import InMemoryCopier, has_changed
from tournament.entrants.playing.global_random import GLOBAL_GENERATORS, GlobalGenerators
from tournament.entrants.playing.plain import PlainPlayer
from tournament.entrants.playing.players import BlockSpec
from tournament.entrants.playing.starting import InProcessPolicy, load_player
from tournament.entrants.playing.ways import Way, WrongWay, next_way
from tournament.records.entrant import InMemory, Installed, Source, plays_in_child
from tournament.records.failure import MachineFault, MatchFailed
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults
from tournament.sandbox.child_policy import STARTING_STEPS, ChildPolicy
from tournament.sandbox.precompiling import precompile
from tournament.sandbox.process import require_confinement
from tournament.sandbox.protocol import StartMessage
from tournament.sandbox.relay import Relay
from tournament.sandbox.silence import Killed
from tournament.sandbox.team import Solo, Team, WorthATeam, team_size

TRIES = 3
FIRST_WAY = Way.IN_STEP

Play = Callable[[BatchPolicy, bool], EpisodeResults]
"""Plays the block from its beginning with a started policy, and in turn if told to."""


@dataclass(frozen=True)
class Place:
    """What a block may use of the machine that it is played on."""

    scratch: Path | None = None
    """Where scratch folders go; by default among the system's temporary files."""
    cores: int = 1


@dataclass(frozen=True)
class Timed:
    results: EpisodeResults
    seconds: float
    """What the entrant's decisions took of its own time."""


def play_entrant(
    source: Source, spec: BlockSpec, sandbox: SandboxConfig, place: Place, play: Play
) -> Timed:
    """Whatever the entrant does wrong raises MatchFailed, and the machine MachineFault."""
    if plays_in_child(source):
        access = sandbox.access if sandbox.confines(source) else None
        if access and source.kind == "submitted":
            precompile(source, spec.rules, access.packages)
        message = StartMessage(source, spec, FIRST_WAY, sandbox.limits, access)
        return _with_retries(message, place, play)
    began = time.thread_time()
    if isinstance(source, InMemory):
        results = _in_memory(source, spec, play)
    elif isinstance(source, Installed):
        results = _built_in(source, spec, play)
    else:
        assert source.kind == "unplayable"
        raise MatchFailed(source.failure)
    return Timed(results, time.thread_time() - began)


def _built_in(source: Installed, spec: BlockSpec, play: Play) -> EpisodeResults:
    copy, policy = load_built_in(source), InProcessPolicy()
    policy.entry = copy.entry
    spec.require_accepted(copy.cls)
    policy.policy = policy.attempt(lambda: spec.start(copy.build()))
    return play(policy, False)


def _in_memory(source: InMemory, spec: BlockSpec, play: Play) -> EpisodeResults:
    """The user's own object plays first. If it has a past, a copy from before the run plays."""
    try:
        return _in_process(source, spec, Way.IN_STEP_SHARED, play)
    except WrongWay:
        return _in_process(source, spec, Way.IN_TURN, play)


def _in_process(source: InMemory, spec: BlockSpec, way: Way, play: Play) -> EpisodeResults:
    live = way is not Way.IN_TURN
    copier, generators = InMemoryCopier(source, live), GlobalGenerators()
    with GLOBAL_GENERATORS, generators.borrowed(copier.libraries):
        policy = InProcessPolicy(after_each_call=generators.leave)
        player = policy.policy = policy.attempt(load_player, copier, generators, spec, way)
        policy.entry, plain = player.first.entry, isinstance(player, PlainPlayer)
        has_past = live and not plain and has_changed(source)
        try:
            policy.attempt(player.start)
            results = play(policy, plain and way.in_turn)
            policy.attempt(player.finish)
        except MatchFailed:
            if live and (plain or has_past):
                raise WrongWay from None
            raise
    if has_past:
        raise WrongWay
    return results


def _with_retries(message: StartMessage, place: Place, play: Play) -> Timed:
    if message.access:
        require_confinement(message.access)
    size, faults = 1, list[MachineFault]()
    while len(faults) < TRIES:
        try:
            outcome = _in_child(message, place, size, play)
        except MachineFault as fault:
            faults.append(fault)
        except WorthATeam:
            size = team_size(place.cores, message.spec.n_episodes)
        else:
            if isinstance(outcome, Timed):
                return outcome
            message, size = replace(message, way=outcome), 1
    last = faults[-1]
    if not message.access and isinstance(last, Killed) and len(set(map(str, faults))) == 1:
        raise MatchFailed(last.failure)  # only an unconfined entrant is able to do that
    raise last


def _in_child(message: StartMessage, place: Place, size: int, play: Play) -> Timed | Way:
    """The result, or the way to try next. Only a failure in turn is a plain policy's own."""
    way, spec = message.way, message.spec
    if way is Way.ONE_PROCESS_EACH:
        return _in_relay(message, place, play)
    with ExitStack() as stack:
        shares = (replace(message, spec=replace(spec, share=(i, size))) for i in range(size))
        members = [stack.enter_context(closing(ChildPolicy(m, place.scratch))) for m in shares]
        first = members[0]
        try:
            for step in STARTING_STEPS:
                for member in members:
                    step(member)
            policy: BatchPolicy = Team(members, spec.rules) if size > 1 else first
            if first.plain and not way.in_turn and size < team_size(place.cores, spec.n_episodes):
                policy = Solo(first, spec.rules)
            results = play(policy, way.in_turn)
            for member in members:
                member.finish()
            return Timed(results, sum(member.seconds for member in members))
        except WrongWay as wrong:
            return next_way(way, wrong.costly, first.shared)
        except MatchFailed as failed:
            failure = first.completed(failed.failure)
            slow = failure.status == "timeout"
            if way is Way.IN_TURN and first.plain and first.is_past_first_episode and not slow:
                return Way.ONE_PROCESS_EACH  # an earlier episode may have spoilt the process
            if way is Way.IN_TURN or not first.plain or spec.n_episodes == 1:
                raise MatchFailed(failure) from None
            return next_way(way, costly=False, shared=first.shared and not slow)


def _in_relay(message: StartMessage, place: Place, play: Play) -> Timed:
    with closing(Relay(message, place.scratch)) as relay:
        try:
            results = play(relay, True)
            relay.runner.finish()
        except MatchFailed as failed:
            raise MatchFailed(relay.runner.completed(failed.failure)) from None
        return Timed(results, relay.runner.seconds)
