"""One task: referee one block of one match, on whichever machine it lands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from tournament.contracts.errors import InputError
from tournament.contracts.policy import BatchPolicy
from tournament.engine.draws import Draws, policy_seed
from tournament.engine.references import play_references
from tournament.engine.rounds import Observer, play_rounds
from tournament.entrants.playing.global_random import GLOBAL_GENERATORS
from tournament.entrants.playing.players import BlockSpec
from tournament.entrants.playing.ways import Restart
from tournament.entrants.tracebacks import failure_from
from tournament.records.entrant import Source
from tournament.records.failure import Failure, MachineFault, MatchFailed
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario
from tournament.scheduling.launch import Place, Timed, play_entrant


@dataclass(frozen=True)
class Task:
    """Self-contained, so that workers need no shared disk."""

    scenario: ResolvedScenario
    source: Source | None
    """None for the oracle."""
    block: int
    seed: int
    sandbox: SandboxConfig
    place: Place = field(default_factory=Place)

    @property
    def spec(self) -> BlockSpec:
        scenario, block = self.scenario, self.block
        return BlockSpec(
            scenario.rules, scenario.episodes_in(block), policy_seed(self.seed, scenario, block)
        )


def referee(task: Task, watch: Callable[[], Observer] | None = None) -> EpisodeResults | Failure:
    outcome = timed_referee(task, watch)
    return outcome.results if isinstance(outcome, Timed) else outcome


def timed_referee(task: Task, watch: Callable[[], Observer] | None = None) -> Timed | Failure:
    """A block may be begun several times. `watch` gives each an observer; the last counts."""
    scenario = task.scenario

    def play(policy: BatchPolicy, in_turn: bool) -> EpisodeResults:
        with blamed_on(scenario):
            draws, observer = Draws(task.seed, scenario, task.block), watch() if watch else None
            return play_rounds(scenario, draws, policy, observer, in_turn=in_turn)

    if task.source is None:
        with blamed_on(scenario):
            draws = Draws(task.seed, scenario, task.block)
            return Timed(play_references(scenario, draws, task.spec.seed), 0.0)
    try:
        return play_entrant(task.source, task.spec, task.sandbox, task.place, play)
    except MatchFailed as failed:
        return failed.failure


@contextmanager
def blamed_on(scenario: ResolvedScenario) -> Iterator[None]:
    """A game is a plugin's code too. Without it there is nothing to rank, so the run ends."""
    try:  # the engine watches such a game's draws, and must not see another thread's
        with GLOBAL_GENERATORS if scenario.outside_code else nullcontext():
            yield
    except (MatchFailed, MachineFault, Restart, InputError, MemoryError):
        raise
    except Exception as error:
        reason = failure_from(error, f"in the scenario {scenario.name}", scenario.game).reason
        raise InputError(
            f"the game '{scenario.game_name}' {reason} Fix its plugin, or pick other scenarios."
        ) from error
