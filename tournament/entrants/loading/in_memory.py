"""Copy a class that was passed to `run()`. It has no file to import, so it is pickled by value."""

import copy
import io
import pickle
import random
import re
import sys
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

import cloudpickle
import numpy as np

from tournament.entrants.loading.copies import Copier, Copy
from tournament.entrants.playing.global_random import SEEDERS
from tournament.provenance.locations import is_users
from tournament.records.entrant import InMemory

_TRACKING_ID = re.compile(r"[0-9a-f]{32}")


def _global_generators() -> list[Any]:
    return [random.choice.__self__, np.random.randint.__self__]  # type: ignore[attr-defined]


def _global_generator(number: int) -> Any:
    return _global_generators()[number]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        for number, generator in enumerate(_global_generators()):
            if value is generator:  # met after `from random import choice`; a copy is not seeded
                return _global_generator, (number,)
        parts = super().reducer_override(value)
        if isinstance(value, type) and parts is not NotImplemented and len(parts) > 2:
            # With its tracking id, cloudpickle would load the same class again, and not a copy.
            arguments = (None if _is_tracking_id(each) else each for each in parts[1])
            return parts[0], tuple(arguments), *parts[2:]
        return parts


def _is_tracking_id(value: object) -> bool:
    return isinstance(value, str) and bool(_TRACKING_ID.fullmatch(value))


def pickled_by_value(policy: Any) -> bytes:
    """With the current values of all that it uses from the user's modules. Empty if that fails."""
    buffer = io.BytesIO()
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if is_users(module) and getattr(module, "__name__", None) == name:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            _Pickler(buffer).dump(policy)
            pickle.loads(buffer.getvalue())
        except Exception:  # a user's object may raise anything here
            return b""
    return buffer.getvalue()


class InMemoryCopier(Copier):
    """Gives the user's own object first if `live`, and then one copy of it, again and again."""

    def __init__(self, source: InMemory, live: bool) -> None:
        self._source, self._live = source, live and source.policy is not None

    @property
    def libraries(self) -> list[str]:
        """Those with generators of their own that it may use."""
        pickled = self._source.pickled
        return [n for n in SEEDERS if n in sys.modules and (n.encode() in pickled or not pickled)]

    @cached_property
    def _as_at_first(self) -> Any:
        return pickle.loads(self._source.pickled) if self._source.pickled else self._source.policy

    def fresh(self) -> Copy:
        policy = self._source.policy if self._live else self._as_at_first
        self._live = False
        if isinstance(policy, type):
            return Copy.of(policy, {})
        return Copy(type(policy), type(policy), partial(copy.deepcopy, policy))


def has_changed(source: InMemory) -> bool:
    """Whether the user's own object is no longer as it was when the run began."""
    return source.policy is not None and pickled_by_value(source.policy) != source.pickled
