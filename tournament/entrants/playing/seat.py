"""What a referee needs of an entrant, wherever its code runs."""

from dataclasses import dataclass

from tournament.contracts.policy import BatchPolicy
from tournament.records.failure import Failure


@dataclass
class Costs:
    """In the entrant's own time."""

    deciding: float = 0.0
    importing: float = 0.0
    renewals: int = 0
    """How many episodes left their import unfit for the next."""


class Seat(BatchPolicy):
    """Call start(), play, call finish(), and in any case close(). Faults raise MatchFailed."""

    singly = False
    """Whether each episode has a policy of its own. False until the first import is done."""
    in_turn = False
    """Whether it must be shown its episodes one after another. Known once it has started."""
    begun = 0
    """How many of its episodes have begun, in turn."""
    read_elsewhere = frozenset[str]()
    """Once it has finished: the files that it has read beside its own and the libraries'."""

    def finish(self) -> None:
        """Raises WrongWay if the episodes were not apart."""

    def close(self) -> None:
        pass

    def costs(self) -> Costs:
        return Costs()

    def completed(self, failure: Failure) -> Failure:
        """The engine, which finds illegal moves, knows no more than the move."""
        return failure
