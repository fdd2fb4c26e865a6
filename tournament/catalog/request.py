"""What a run's settings asked for, as it is kept with the run."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tournament.catalog.lineup import Lineup
from tournament.catalog.settings import Settings, terms_of_entry
from tournament.downloads.students import Part
from tournament.store.manifest import RunManifest


@dataclass(frozen=True)
class Request:
    """What the settings asked for, so that `grade` can tell whether they have changed since.

    Paths are relative to the store, so that a course can move.
    """

    config: str | None = None
    scenario_files: list[str] = field(default_factory=list)
    episodes: dict[str, int] = field(default_factory=dict)
    """Each scenario's own number, unless the settings gave one for all."""
    parts: list[Part] = field(default_factory=list)
    """Without their adapters, which the entrants carry."""
    terms: dict[str, str] = field(default_factory=dict)
    """The settings file's `terms_of_entry`, whatever flags were given beside it."""
    read: dict[str, str] | None = None
    """The line-up's `read`. None in a run from before store format 3."""
    off_limits: list[str] = field(default_factory=list)
    """What was left out of those digests."""


def request_to_store(settings: Settings, lineup: Lineup) -> dict[str, Any]:
    request = Request(
        config=settings.seen_from_store(settings.config) if settings.config else None,
        scenario_files=[settings.seen_from_store(path) for path in settings.scenario_files],
        episodes={} if settings.episodes else {s.name: s.episodes for s in lineup.scenarios},
        parts=[replace(part, adapter=None) for part in settings.parts],
        terms=terms_of_entry(settings.config) if settings.config else {},
        read=lineup.read,
        off_limits=sorted(map(settings.seen_from_store, settings.off_limits)),
    )
    return asdict(request)


def request_of(manifest: RunManifest) -> Request:
    return TypeAdapter(Request).validate_python(manifest.asked)


def note_start(settings: Settings, lineup: Lineup) -> None:
    """A run that is stopped leaves this behind, which shows that there are newer hand-ins."""
    if settings.hand_ins:
        _start_file(settings).write_text(json.dumps(lineup.read))


def note_end(settings: Settings) -> None:
    _start_file(settings).unlink(missing_ok=True)


def read_by_unfinished_run(settings: Settings) -> dict[str, str] | None:
    try:
        return dict(json.loads(_start_file(settings).read_bytes()))
    except FileNotFoundError:
        return None
    except ValueError:  # it was stopped even as it wrote this
        return {}


def _start_file(settings: Settings) -> Path:
    name = hashlib.sha256(settings.run_name.encode()).hexdigest()[:16]
    return settings.store / f"unfinished-{name}.json"
