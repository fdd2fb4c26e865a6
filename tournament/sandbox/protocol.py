"""The frames between a referee and an entrant's process.

A frame is a kind, a length and a payload. The child's payloads are raw integers or JSON, and are
never unpickled.
"""

import json
import struct
from array import array
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.entrants.playing.players import BlockSpec
from tournament.entrants.tracebacks import MAX_REASON, MAX_TRACEBACK
from tournament.records.entrant import Installed, Submitted
from tournament.records.failure import Failure
from tournament.records.limits import FileAccess, Limits

_HEADER = struct.Struct("<BQ")
_ROUND = struct.Struct("<5q")
STEP = struct.Struct("<qdqd")
"""The round, the budget, and the last arm with its reward."""
ARM = struct.Struct("<q")
MAX_FAILURE_BYTES = 1 << 20
CRASH_FILE = "crash.txt"
"""In the scratch folder: the stack of a crash, which is kept apart from the entrant's output."""


class Kind:
    """Plain numbers, since an Enum's members would be a tenth of the cost of a round."""

    START = 1
    CHOOSE = 2
    RECOMMEND = 3
    END = 4
    STEP = 13
    """CHOOSE in short, for the usual round in turn: one reward, and nothing else to show."""
    # From the child:
    READY = 5
    """It is confined, and none of the entrant's code has run."""
    LOADED = 6
    """After the first import: whether it plays singly, what it borrows, and where it chooses."""
    STAGE = 7
    ARMS = 8
    BETS = 9
    DONE = 10
    """After the start, it says whether the episodes are to come in turn. At the end, it lists
    the files that an unconfined entrant has read elsewhere."""
    FAILED = 11
    WRONG_WAY = 12


class BrokenFrame(Exception):
    """The other end has gone, or has sent something that is not a frame."""


@dataclass(frozen=True)
class StartMessage:
    """The first frame, and all that the child ever learns besides its own rewards."""

    source: Installed | Submitted
    spec: BlockSpec
    limits: Limits
    access: FileAccess | None
    """None where the child runs unconfined."""
    seat: int


Feedback = tuple[bytes, bytes, bytes]
"""The episodes, the arms and the rewards of one call of update()."""


class Round(NamedTuple):
    """What has happened since the last request, and the episodes that now need a move."""

    t: int
    live: Ints
    budget: Floats
    context: Floats | None
    rival_arm: Ints | None
    rewards: list[Any]
    """None, one or several. They are sent as Feedback, and arrive as arrays."""

    def encode(self) -> bytes:
        t, live, budget, context, rival_arm, rewards = self
        shape = () if context is None else context.shape
        sizes = [len(arms) // 8 for _, arms, _ in rewards]
        rival = b"" if rival_arm is None else rival_arm.tobytes()
        head = array("q", [t, len(live), len(rival) // 8, len(sizes), len(shape), *sizes, *shape])
        shown = b"" if context is None else context.tobytes()
        return b"".join([head, live.tobytes(), budget.tobytes(), rival, *chain(*rewards), shown])

    @classmethod
    def decode(cls, payload: bytes) -> "Round":
        ints, floats = np.frombuffer(payload, np.int64), np.frombuffer(payload)
        t, n_live, n_rival, n_updates, axes = _ROUND.unpack_from(payload)
        first = 5 + n_updates + axes
        sizes, at, rewards = ints[5:first].tolist(), first + 2 * n_live + n_rival, []
        rival = ints[at - n_rival : at] if n_rival else None
        for count in sizes[:n_updates]:
            arms, values, end = at + count, at + 2 * count, at + 3 * count
            rewards.append((ints[at:arms], ints[arms:values], floats[values:end]))
            at = end
        context = floats[at:].reshape(sizes[n_updates:]) if axes else None
        budget = floats[first + n_live : first + 2 * n_live]
        return tuple.__new__(
            cls, (t, ints[first : first + n_live], budget, context, rival, rewards)
        )


def send(stream: IO[bytes], kind: int, payload: bytes = b"") -> None:
    try:
        stream.write(_HEADER.pack(kind, len(payload)) + payload)
        stream.flush()
    except OSError as error:
        raise BrokenFrame from error


def receive(stream: IO[bytes], at_most: float) -> tuple[int, bytes]:
    try:
        kind, size = _HEADER.unpack(stream.read(_HEADER.size))
    except struct.error as error:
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
