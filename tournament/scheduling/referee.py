"""One task: referee one block of one match, on whichever machine it lands."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from tournament.contracts.errors import InputError
from tournament.engine.draws import Draws, policy_seed
from tournament.engine.duel import BothSeats
from tournament.engine.references import play_references
from tournament.engine.rounds import Observer, play_rounds
from tournament.entrants.playing.global_random import GLOBAL_GENERATORS
from tournament.entrants.playing.players import BlockSpec
from tournament.entrants.playing.seat import Seat
from tournament.entrants.playing.ways import Way, WrongWay
from tournament.entrants.tracebacks import failure_from
from tournament.records.entrant import Source, Submitted, Unplayable
from tournament.records.failure import Failure, MachineFault, MatchFailed
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario
from tournament.scheduling.launch import Attempt, Launch


@dataclass(frozen=True)
class Task:
    """Self-contained, so that workers need no shared disk."""

    scenario: ResolvedScenario
    source: Source | None
    """None for the oracle."""
    block: int
    seed: int
    sandbox: SandboxConfig
    scratch: Path | None = None
    """Where scratch folders go; by default among the system's temporary files."""

    rival: Source | None = None
    """In the second seat, if the game has one."""

    @property
    def sources(self) -> list[Source]:
        return list(filter(None, (self.source, self.rival)))

    def spec(self, seat: int = 0) -> BlockSpec:
        scenario, block = self.scenario, self.block
        singly = any(isinstance(source, Submitted) and source.singly for source in self.sources)
        seed = policy_seed(self.seed, scenario, block, seat)
        return BlockSpec(scenario.rules, range(scenario.episodes_in(block)), seed, singly)


def referee(task: Task, watch: Callable[[], Observer] | None = None) -> EpisodeResults | Failure:
    outcome = last_attempt(task, watch).outcome
    assert outcome
    return outcome


def last_attempt(task: Task, watch: Callable[[], Observer] | None = None) -> Attempt:
    """A block may be begun several times. `watch` gives each an observer; the last counts."""
    scenario = task.scenario

    def play(seats: list[Seat], only: Sequence[int] | None) -> EpisodeResults:
        policy = BothSeats(seats, scenario.rules) if task.rival else seats[0]
        with blamed_on(scenario):
            draws = Draws(task.seed, scenario, task.block)
            if only:
                alone = (draws.afresh(slice(number, number + 1)) for number in only)
                return EpisodeResults.joined([play_rounds(scenario, own, policy) for own in alone])
            observer = watch() if watch else None
            return play_rounds(scenario, draws, policy, observer, in_turn=seats[0].in_turn)

    if task.source is None:
        with blamed_on(scenario):
            draws = Draws(task.seed, scenario, task.block)
            return Attempt(Way.IN_STEP, play_references(scenario, draws, task.spec().seed))
    if isinstance(task.source, Unplayable):
        return Attempt(Way.IN_STEP, task.source.failure)
    specs = [task.spec(seat) for seat in range(len(task.sources))]
    return Launch(task.sources, specs, task.sandbox, task.scratch, play).run()


@contextmanager
def blamed_on(scenario: ResolvedScenario) -> Iterator[None]:
    """A game is a plugin's code too. Without it there is nothing to rank, so the run ends."""
    try:  # the engine watches such a game's draws, and must not see another thread's
        with GLOBAL_GENERATORS if scenario.outside_code else nullcontext():
            yield
    except (MatchFailed, MachineFault, WrongWay, InputError, MemoryError):
        raise
    except Exception as error:
        reason = failure_from(error, f"in the scenario {scenario.name}", scenario.game).reason
        raise InputError(
            f"the game '{scenario.game_name}' {reason} Fix its plugin, or pick other scenarios."
        ) from error
