"""Why a match has no score."""

from dataclasses import dataclass
from typing import Literal

FailedStatus = Literal["error", "invalid", "timeout", "memory", "skipped"]


@dataclass(frozen=True)
class Failure:
    """Why a match has no score. Only `status` may be published."""

    status: FailedStatus
    reason: str
    traceback: str = ""
    output: str = ""
    repeatable: bool = True
    """False where the machine may be to blame, so that the next run tries again."""
    saw_rewards: bool = False
    """Whether play had begun, so that its words could give a hidden scenario away."""
    exception: str = ""
    """The built-in class of what it raised, or the nearest that this derives from."""
    file: str = ""
    """With `line`, where in its own code. Like `exception`, these are the entrant's own word."""
    line: int = 0
    seat: int = 0
    """Whose it is, in the block of a duel."""

    @property
    def skipped(self) -> bool:
        """The entrant was not meant to play this scenario, so nothing went wrong."""
        return self.status == "skipped"


class MatchFailed(Exception):
    """Ends one match, and nothing else."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure


class MachineFault(OSError):
    """A process was killed from outside or could not start. That is never an entrant's status."""
