"""From settings to who plays what, with every entrant under a name of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tournament.catalog.discovery import discover
from tournament.catalog.policies import choose_policies
from tournament.catalog.scenarios import choose_scenarios, file_access, require_playable_size
from tournament.catalog.settings import Settings
from tournament.contracts.errors import InputError
from tournament.records.entrant import Entrant
from tournament.records.limits import SandboxConfig
from tournament.records.scenario import ResolvedScenario
from tournament.submissions.finding import Choice
from tournament.submissions.hand_ins import enter_class, enter_paths

Hinted = tuple[Entrant, list[str]]
"""An entrant, and words that may tell it from a namesake."""


@dataclass(frozen=True)
class Lineup:
    scenarios: list[ResolvedScenario]
    entrants: list[Entrant]
    sandbox: SandboxConfig
    problems: list[str]
    """What is wrong with the installed plugins."""
    notes: list[str]
    """How many hand-ins each download held."""
    replaced: list[str]
    """The hand-ins that gave way to a later one with the same id."""

    @property
    def confined(self) -> bool:
        return any(self.sandbox.confines(entrant.source) for entrant in self.entrants)


def line_up(settings: Settings) -> Lineup:
    """Raises InputError for anything that the user must put right before play."""
    catalog, notes, replaced = discover(), list[str](), list[str]()
    try:
        scenarios = choose_scenarios(catalog, settings.scenarios, settings.episodes, settings.suite)
        policies = choose_policies(catalog, settings.policies)
    except InputError as error:  # what was asked for may be in a broken plugin
        broken = f" Note that {' Also, '.join(catalog.problems)}" if catalog.problems else ""
        raise InputError(f"{error}{broken}") from None
    entrants = _choose_entrants(policies, settings, notes, replaced)
    require_playable_size(scenarios, len(entrants))
    access = file_access(catalog, [*settings.secrets, *settings.hand_ins])
    sandbox = SandboxConfig(settings.limits, settings.trust, access)
    return Lineup(scenarios, entrants, sandbox, catalog.problems, notes, replaced)


def _choose_entrants(
    policies: list[Entrant], settings: Settings, notes: list[str], replaced: list[str]
) -> list[Entrant]:
    entry = Choice.parse(settings.entry)
    secrets = [*settings.secrets, *([Path(settings.out)] if settings.out else [])]
    others: list[Hinted] = []
    for path in dict.fromkeys(settings.submissions):
        found = enter_class(path, entry, secrets)
        with_ids = sum(bool(_id(entrant)) for entrant, _ in found)
        notes.append(f"Hand-ins in {path}: {len(found)}, of which {with_ids} have a platform's id.")
        others = _superseded(others, found, replaced, namesakes_only=True)
    named_paths = enter_paths(settings.paths, entry, [*secrets, *settings.submissions])
    others = _superseded(others, named_paths, replaced, namesakes_only=False)
    named = [entrant for entrant in policies if entrant.origin]
    others += [(entrant, []) for entrant in policies if not entrant.origin]
    entrants = named + _told_apart(others, {entrant.name for entrant in named})
    if not entrants:
        raise InputError("there are no entrants. Name a policy with --policy, or give a PATH.")
    return entrants


def _id(entrant: Entrant) -> str:
    return entrant.student.id if entrant.student else ""


def _superseded(
    earlier: list[Hinted], later: list[Hinted], replaced: list[str], namesakes_only: bool
) -> list[Hinted]:
    """One hand-in per id: the one that was named later."""
    by_id: dict[object, Hinted] = {}
    for place, (entrant, hints) in enumerate([*earlier, *later]):
        if _id(entrant) in by_id:
            old = by_id[_id(entrant)][0].name
            if namesakes_only and old != entrant.name:
                raise InputError(
                    f"{old} and {entrant.name} both have the id {_id(entrant)}. Use downloads of "
                    "one assignment only."
                )
            replaced.append(
                f"The hand-in of {old} ({_id(entrant)}) is replaced by the one named later."
            )
        by_id[_id(entrant) or place] = entrant, hints
    return list(by_id.values())


def _printable(name: str) -> str:
    return "".join(c if c.isprintable() else " " for c in name).strip() or "unnamed"


def _told_apart(entrants: Iterable[Hinted], taken: set[str]) -> list[Entrant]:
    """Namesakes get the first hint in which they all differ, or else a number."""
    namesakes: dict[str, list[Hinted]] = defaultdict(list)
    for entrant, hints in entrants:
        namesakes[_printable(entrant.name)].append((entrant, hints))
    used = Counter(taken | {name for name, group in namesakes.items() if len(group) == 1})
    result = []
    for name, group in namesakes.items():
        if len(group) == 1 and name not in taken:
            result.append(replace(group[0][0], name=name))
            continue
        columns = zip(*(hints for _, hints in group), strict=False)
        telling = (hints for hints in columns if all(hints) and len(set(hints)) == len(hints) > 1)
        fallback = ["entered"] if len(group) == 1 else range(1, len(group) + 1)
        for (entrant, _), hint in zip(group, next(telling, fallback), strict=True):
            unique = _printable(f"{name} ({hint})")
            while used[unique]:
                unique += "+"
            used[unique] += 1
            result.append(replace(entrant, name=unique))
    return result
