"""The frames between a referee and an entrant's process.

A frame is a kind, a length and a payload. The child's payloads are raw integers or JSON, and are
never unpickled.
"""

import json
import struct
from dataclasses import asdict, dataclass
from enum import IntEnum
from typing import IO

import numpy as np

from tournament.adapters.starting import BlockSpec
from tournament.adapters.tracebacks import MAX_REASON, MAX_TRACEBACK
from tournament.contracts.arrays import Floats, Ints
from tournament.records.entrant import Installed, Submitted
from tournament.records.failure import Failure
from tournament.records.limits import FileAccess, Limits

_HEADER = struct.Struct("<BQ")
_ROUND = struct.Struct("<qqq")
MAX_FAILURE_BYTES = 1 << 20


class Kind(IntEnum):
    START = 1
    ROUND = 2
    END = 3
    # From the child:
    READY = 4
    IMPORTED = 5
    STARTED = 6
    ARMS = 7
    BETS = 8
    DONE = 9
    FAILED = 10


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


@dataclass(frozen=True)
class Round:
    """The last round's results, and the episodes that now need a move."""

    t: int
    live: Ints
    budget: Floats
    episodes: Ints
    arms: Ints
    rewards: Floats

    def encode(self) -> bytes:
        arrays = self.live, self.budget, self.episodes, self.arms, self.rewards
        sizes = _ROUND.pack(self.t, len(self.live), len(self.arms))
        return b"".join([sizes, *(array.tobytes() for array in arrays)])

    @classmethod
    def decode(cls, payload: bytes) -> "Round":
        t, n_live, n_pulls = _ROUND.unpack_from(payload)
        words = np.frombuffer(payload, np.int64, offset=_ROUND.size)
        live, budget = words[: 2 * n_live].reshape(2, n_live)
        episodes, arms, rewards = words[2 * n_live :].reshape(3, n_pulls)
        return cls(t, live, budget.view(np.float64), episodes, arms, rewards.view(np.float64))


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
        status, reason, trace = said["status"], _text(said["reason"]), _text(said["traceback"])
        repeatable = bool(said["repeatable"])
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise BrokenFrame from error
    if status not in ("error", "invalid", "memory"):
        raise BrokenFrame
    return Failure(status, reason[: 2 * MAX_REASON], trace[-MAX_TRACEBACK:], repeatable=repeatable)


def _text(value: object) -> str:
    return str(value).encode(errors="replace").decode()
