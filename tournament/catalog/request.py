"""What a run's settings asked for, as it is kept with the run."""

from dataclasses import asdict, dataclass, field, replace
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


def request_to_store(settings: Settings, lineup: Lineup) -> dict[str, Any]:
    request = Request(
        config=settings.seen_from_store(settings.config) if settings.config else None,
        scenario_files=[settings.seen_from_store(path) for path in settings.scenario_files],
        episodes={} if settings.episodes else {s.name: s.episodes for s in lineup.scenarios},
        parts=[replace(part, adapter=None) for part in settings.parts],
        terms=terms_of_entry(settings.config) if settings.config else {},
    )
    return asdict(request)


def request_of(manifest: RunManifest) -> Request:
    return TypeAdapter(Request).validate_python(manifest.asked)
