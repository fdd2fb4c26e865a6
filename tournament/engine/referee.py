"""One task: referee one block of one match, on whichever machine it lands."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import cloudpickle

from tournament.adapters.starting import BlockSpec
from tournament.adapters.tracebacks import failure_from
from tournament.contracts.errors import InputError
from tournament.engine.draws import Draws, policy_seed
from tournament.engine.rounds import Observer, Oracle, play_rounds
from tournament.provenance.fingerprint import SoftwareFingerprint
from tournament.provenance.locations import is_users
from tournament.records.entrant import InMemory, Source
from tournament.records.failure import Failure, MatchFailed
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario
from tournament.sandbox.launch import start_policy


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
    """Where an entrant's scratch folder goes; by default among the system's temporary files."""

    @property
    def spec(self) -> BlockSpec:
        scenario, block = self.scenario, self.block
        return BlockSpec(
            scenario.rules, scenario.episodes_in(block), policy_seed(self.seed, scenario, block)
        )


def referee(task: Task, observer: Observer | None = None) -> EpisodeResults | Failure:
    draws = Draws(task.seed, task.scenario, task.block)
    player = (
        start_policy(task.source, task.spec, task.sandbox, task.scratch)
        if task.source
        else nullcontext(Oracle(draws))
    )
    try:
        with player as policy, blamed_on(task.scenario):
            return play_rounds(task.scenario, draws, policy, observer)
    except MatchFailed as failed:
        return failed.failure


@contextmanager
def blamed_on(scenario: ResolvedScenario) -> Iterator[None]:
    """A game is a plugin's code too. Without it there is nothing to rank, so the run ends."""
    try:
        yield
    except (MatchFailed, InputError, MemoryError):
        raise
    except Exception as error:
        reason = failure_from(error, f"in the scenario {scenario.name}").reason
        raise InputError(
            f"the game '{scenario.game_name}' {reason} Fix its plugin, or pick other scenarios."
        ) from error


def pack(task: Task) -> bytes:
    """A class passed to run() travels with its module's current values, not as a name."""
    policy = task.source.policy if isinstance(task.source, InMemory) else None
    module = sys.modules.get(getattr(policy, "__module__", ""))
    with ExitStack() as stack:
        if module and is_users(module):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            packed = cloudpickle.dumps(task)
        except (pickle.PicklingError, TypeError) as error:
            who = policy or task.scenario.game
            raise InputError(
                f"{who!r} cannot be sent to a worker ({error}). Pass jobs=1."
            ) from None
    return pickle.dumps((SoftwareFingerprint.of(task.scenario, task.source, task.sandbox), packed))


def run_task(
    key: str, task: Task | bytes, flag: str
) -> tuple[str, EpisodeResults | Failure | None]:
    """What a worker runs. Gives None for a block that follows a failed one.

    A task travels as bytes, because Dask scatters larger objects and then cannot replace them
    when a worker dies. `flag` names a file through which local workers hear of a failure at once.
    """
    if isinstance(task, bytes):
        needs, packed = pickle.loads(task)
        needs.check()
        task = pickle.loads(packed)
    assert isinstance(task, Task)
    marker = Path(flag)
    if any(int(path.suffix[1:]) < task.block for path in marker.parent.glob(f"{marker.name}.*")):
        return key, None
    local = marker.parent.is_dir()
    # The run removes that folder, even after joblib has killed this worker's whole family.
    result = referee(replace(task, scratch=marker.parent if local else None))
    if isinstance(result, Failure) and local:
        marker.with_suffix(f".{task.block}").touch()
    return key, result
