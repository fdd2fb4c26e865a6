"""One task: referee one block of one match, on whichever machine it lands."""

import pickle
import platform
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path

import cloudpickle

from tournament.contracts.entrant import InMemory, Installed, Source
from tournament.contracts.errors import Failure, InputError, MatchFailed
from tournament.contracts.limits import Terms
from tournament.contracts.results import Played
from tournament.contracts.scenario import Setup
from tournament.engine.draws import Draws, policy_seed
from tournament.engine.rounds import Observer, Oracle, play_rounds
from tournament.sandbox.blame import failure_from
from tournament.sandbox.digests import digest_as_loaded, digest_on_disk
from tournament.sandbox.places import is_users
from tournament.sandbox.seat import Seat
from tournament.sandbox.seating import seated


@dataclass(frozen=True)
class Task:
    """Self-contained, so that workers need no shared disk."""

    setup: Setup
    source: Source | None
    """None for the oracle."""
    block: int
    seed: int
    terms: Terms
    scratch: Path | None = None
    """Where an entrant's scratch folder goes; by default among the system's temporary files."""

    @property
    def seat(self) -> Seat:
        setup, block = self.setup, self.block
        return Seat(setup.rules, setup.episodes_in(block), policy_seed(self.seed, setup, block))


def referee(task: Task, observer: Observer | None = None) -> Played | Failure:
    draws = Draws(task.seed, task.setup, task.block)
    player = (
        seated(task.source, task.seat, task.terms, task.scratch)
        if task.source
        else nullcontext(Oracle(draws))
    )
    try:
        with player as policy, blamed_on(task.setup):
            return play_rounds(task.setup, draws, policy, observer)
    except MatchFailed as failed:
        return failed.failure


@contextmanager
def blamed_on(setup: Setup) -> Iterator[None]:
    """A game is a plugin's code too. Without it there is nothing to rank, so the run ends."""
    try:
        yield
    except (MatchFailed, InputError, MemoryError):
        raise
    except Exception as error:
        reason = failure_from(error, f"in the scenario {setup.name}").reason
        raise InputError(
            f"the game '{setup.game_name}' {reason} Fix its plugin, or pick other scenarios."
        ) from error


@dataclass(frozen=True)
class Needs:
    """The software that decides a result. A machine with other software must not play."""

    versions: dict[str, str]
    loaded: dict[str, str]
    """Digests of the packages that run in the referee's process."""
    on_disk: dict[str, str]
    """Digests of those that a child process imports."""

    @classmethod
    def of(cls, setup: Setup, source: Source | None, terms: Terms) -> "Needs":
        names = ["python", "numpy", "scipy"]
        needs = cls({name: _version(name) for name in names}, dict(setup.code), {})
        needs.loaded["tournament"] = digest_as_loaded("tournament")
        if isinstance(source, Installed):
            needs.versions.update(source.requires)
            (needs.loaded if source.built_in else needs.on_disk).update(source.code)
        if source:  # any entrant may build on the built-in policies
            needs.loaded.update({name: digest_as_loaded(name) for name in terms.sight.packages})
        return needs

    def check(self) -> None:
        here = f"the worker on {platform.node()}"
        remedy = "Install the same on every machine, restart the workers, and run again."
        for name, wanted in self.versions.items():
            if (found := _version(name)) != wanted:
                raise InputError(f"{here} has {name} {found}, not {wanted}. {remedy}")
        for digests, digest in ((self.loaded, digest_as_loaded), (self.on_disk, digest_on_disk)):
            for package, wanted in digests.items():
                if (found := digest(package)) != wanted:
                    fault = "has different code in" if found else "lacks"
                    raise InputError(f"{here} {fault} the package {package}. {remedy}")


@cache
def _version(name: str) -> str:
    if name == "python":
        return "{}.{}".format(*sys.version_info)
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "missing"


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
            who = policy or task.setup.game
            raise InputError(
                f"{who!r} cannot be sent to a worker ({error}). Pass jobs=1."
            ) from None
    return pickle.dumps((Needs.of(task.setup, task.source, task.terms), packed))


def attend(key: str, task: Task | bytes, flag: str) -> tuple[str, Played | Failure | None]:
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
