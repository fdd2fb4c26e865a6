"""The frames between a referee and an entrant's process.

A frame is a kind, a length and a payload. The child's payloads are raw integers or JSON, and are
never unpickled.
"""

import json
import struct
from dataclasses import asdict, dataclass, replace
from enum import IntEnum
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.entrants.playing.players import BlockSpec
from tournament.entrants.playing.ways import Way
from tournament.entrants.tracebacks import MAX_REASON, MAX_TRACEBACK
from tournament.records.entrant import Installed, Submitted
from tournament.records.failure import Failure
from tournament.records.limits import FileAccess, Limits

_HEADER = struct.Struct("<BQ")
_ROUND = struct.Struct("<qqqq")
MAX_FAILURE_BYTES = 1 << 20
CRASH_FILE = "crash.txt"
"""In the scratch folder: the stack of a crash, which is kept apart from the entrant's output."""


class Kind(IntEnum):
    START = 1
    CHOOSE = 2
    RECOMMEND = 3
    END = 4
    # From the child:
    READY = 5
    """It is confined, and none of the entrant's code has run."""
    LOADED = 6
    """After the first import: whether the policy is plain, and where it chooses."""
    STAGE = 7
    """A Stage, and whether the episodes share an import."""
    ARMS = 8
    BETS = 9
    DONE = 10
    FAILED = 11
    WRONG_WAY = 12


class BrokenFrame(Exception):
    """The other end has gone, or has sent something that is not a frame."""


@dataclass(frozen=True)
class StartMessage:
    """The first frame, and all that the child ever learns besides its own rewards."""

    source: Installed | Submitted
    spec: BlockSpec
    way: Way
    limits: Limits
    access: FileAccess | None
    """None where the child runs unconfined."""


class Rewards(NamedTuple):
    """The rewards that have arrived, each with its arm's new entries in the view."""

    episodes: Ints
    arms: Ints
    pulls: Ints
    rewards: Floats
    totals: Floats
    means: Floats


class Round(NamedTuple):
    """What has happened since the last request, and the episodes that now need a move."""

    t: int
    live: Ints
    budget: Floats
    context: Floats | None
    rewards: list[Rewards]
    """One for each call of update(), of which there may be none or several."""

    def encode(self) -> bytes:
        shape = () if self.context is None else self.context.shape
        counts = [len(each.arms) for each in self.rewards]
        sizes = self.t, len(self.live), len(counts), len(shape), *counts, *shape
        arrays = [self.live, self.budget, *chain(*self.rewards)]
        arrays += [] if self.context is None else [self.context]
        return b"".join([struct.pack(f"<{len(sizes)}q", *sizes), *(a.tobytes() for a in arrays)])

    @classmethod
    def decode(cls, payload: bytes) -> "Round":
        t, n_live, n_updates, axes = _ROUND.unpack_from(payload)
        sizes = struct.unpack_from(f"<{n_updates + axes}q", payload, _ROUND.size)
        ints = np.frombuffer(payload, np.int64, offset=_ROUND.size + 8 * len(sizes))
        floats, at, rewards = ints.view(np.float64), 2 * n_live, []
        for count in sizes[:n_updates]:
            middle, end = at + 3 * count, at + 6 * count
            parts = *ints[at:middle].reshape(3, count), *floats[middle:end].reshape(3, count)
            rewards.append(Rewards._make(parts))
            at = end
        context = floats[at:].reshape(sizes[n_updates:]) if axes else None
        return cls(t, ints[:n_live], floats[n_live : 2 * n_live], context, rewards)


def send(stream: IO[bytes], kind: Kind, payload: bytes = b"") -> None:
    try:
        stream.write(_HEADER.pack(kind, len(payload)) + payload)
        stream.flush()
    except OSError as error:
        raise BrokenFrame from error


def receive(stream: IO[bytes], at_most: float) -> tuple[Kind, bytes]:
    try:
        kind, size = _HEADER.unpack(stream.read(_HEADER.size))
        kind = Kind(kind)
    except (struct.error, ValueError) as error:
        raise BrokenFrame from error
    if size > at_most or len(payload := stream.read(size)) != size:
        raise BrokenFrame
    return kind, payload


def encode_failure(failure: Failure) -> bytes:
    return json.dumps(asdict(failure)).encode()


def decode_failure(payload: bytes) -> Failure:
    """The child is free to say anything about itself, within bounds."""
    try:
        said = json.loads(payload)
        status, reason, trace = said["status"], as_text(said["reason"]), as_text(said["traceback"])
        repeatable, line = bool(said["repeatable"]), int(said.get("line", 0))
        exception, file = (as_text(said.get(key, ""))[:300] for key in ("exception", "file"))
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise BrokenFrame from error
    if status not in ("error", "invalid", "memory", "skipped"):
        raise BrokenFrame
    failure = Failure(status, reason[: 2 * MAX_REASON], trace[-MAX_TRACEBACK:])
    return replace(failure, repeatable=repeatable, exception=exception, file=file, line=line)


def as_text(value: object) -> str:
    return str(value).encode(errors="replace").decode()
