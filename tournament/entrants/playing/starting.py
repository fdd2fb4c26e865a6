"""Import an entrant for a block, and give it the player that suits it."""

from tournament.contracts.policy import BatchPolicy
from tournament.entrants.playing.players import BatchPlayer, BlockSpec, Importer, Player
from tournament.entrants.playing.singly import SinglyPlayer
from tournament.records.limits import Limits


def load_player(importer: Importer, spec: BlockSpec, limits: Limits) -> Player:
    """The first import is the same in every way of playing."""
    first = importer.load(spec.episodes[0])
    spec.require_accepted(first.cls)
    if issubclass(first.cls, BatchPolicy) and not spec.singly:
        return BatchPlayer(importer, spec, first)
    return SinglyPlayer(importer, spec, first, limits)
