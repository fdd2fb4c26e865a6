"""One task: referee one block of one match, on whichever machine it lands."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from tournament.contracts.errors import InputError
from tournament.engine.draws import Draws, policy_seed
from tournament.engine.references import play_references
from tournament.engine.rounds import Observer, play_rounds
from tournament.entrants.playing.global_random import GLOBAL_GENERATORS
from tournament.entrants.playing.players import BlockSpec
from tournament.entrants.playing.seat import Seat
from tournament.entrants.playing.ways import Way, WrongWay
from tournament.entrants.tracebacks import failure_from
from tournament.records.entrant import Source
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

    @property
    def spec(self) -> BlockSpec:
        scenario, block = self.scenario, self.block
        episodes, seed = range(scenario.episodes_in(block)), policy_seed(self.seed, scenario, block)
        return BlockSpec(scenario.rules, episodes, seed, getattr(self.source, "singly", False))


def referee(task: Task, watch: Callable[[], Observer] | None = None) -> EpisodeResults | Failure:
    outcome = last_attempt(task, watch).outcome
    assert outcome
    return outcome


def last_attempt(task: Task, watch: Callable[[], Observer] | None = None) -> Attempt:
    """A block may be begun several times. `watch` gives each an observer; the last counts."""
    scenario = task.scenario

    def play(seat: Seat, only: Sequence[int] | None) -> EpisodeResults:
        with blamed_on(scenario):
            draws = Draws(task.seed, scenario, task.block)
            if only:
                singles = (draws.afresh(slice(number, number + 1)) for number in only)
                return EpisodeResults.joined([play_rounds(scenario, own, seat) for own in singles])
            observer = watch() if watch else None
            return play_rounds(scenario, draws, seat, observer, in_turn=seat.in_turn)

    if task.source is None:
        with blamed_on(scenario):
            draws = Draws(task.seed, scenario, task.block)
            return Attempt(Way.IN_STEP, play_references(scenario, draws, task.spec.seed))
    return Launch(task.source, task.spec, task.sandbox, task.scratch, play).run()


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
