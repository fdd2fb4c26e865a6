"""From settings to who plays what, with every entrant under a name of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from tournament.catalog.discovery import Catalog, discover
from tournament.catalog.documents import about
from tournament.catalog.opponents import Opponent, hand_in_of, is_file, name_of
from tournament.catalog.policies import choose_policies, settings_of
from tournament.catalog.scenarios import choose_scenarios, file_access, require_playable_size
from tournament.catalog.settings import Settings
from tournament.contracts.errors import InputError, unknown
from tournament.downloads.hand_ins import HandIn, Pick, Work, digest_of, read_class, read_path
from tournament.downloads.replacing import Register
from tournament.downloads.students import Part, entrant_of, part_of
from tournament.entrants.reading.adapter_advice import BLANK, LOSES_ARMS
from tournament.entrants.reading.finding import Choice
from tournament.provenance.imports import MAX_SOURCE_BYTES, parse
from tournament.records.entrant import Entrant, Source, Unplayable
from tournament.records.failure import Failure
from tournament.records.limits import SandboxConfig
from tournament.records.scenario import ResolvedScenario

Hinted = tuple[list[Entrant], list[str]]
"""The entrants that share a name, one for each part, and words that may tell them from others."""
_NOT_ENTERED = Unplayable(Failure("skipped", "is not entered for this scenario."))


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
    """The hand-ins and files that gave way to later ones."""
    parts: dict[str, Part]
    read: dict[str, str] = field(default_factory=dict)
    """The digest of each download, hand-in, adapter and model solution, by its recorded path."""
    opponents: dict[str, list[Entrant]] = field(default_factory=dict)
    """The fixed field of each scenario that has one."""

    @property
    def confined(self) -> bool:
        everyone = chain(self.entrants, *self.opponents.values())
        return any(self.sandbox.confines(entrant.source) for entrant in everyone)

    def plays(self, entrant: Entrant, scenario: ResolvedScenario) -> bool:
        if entrant.unlisted and scenario.is_round_robin:  # where it would change others' scores
            return False
        return not part_of(entrant) or self.parts[part_of(entrant)].plays(
            scenario.name, scenario.sweep
        )

    def source_in(self, entrant: Entrant, scenario: ResolvedScenario) -> Source:
        return entrant.source if self.plays(entrant, scenario) else _NOT_ENTERED


def line_up(settings: Settings) -> Lineup:
    """Raises InputError for anything that the user must put right before play."""
    catalog, notes, replaced = discover(), list[str](), list[str]()
    try:
        scenarios = choose_scenarios(catalog, settings.scenarios, settings.episodes, settings.suite)
        policies = choose_policies(catalog, settings.policies)
    except InputError as error:  # what was asked for may be in a broken plugin
        broken = f" Note that {' Also, '.join(catalog.problems)}" if catalog.problems else ""
        raise InputError(f"{error}{broken}") from None
    _check_parts(settings.parts, scenarios)
    read = _digests(settings)  # first, so that a file that is edited meanwhile counts as changed
    models = _read_models(settings)
    entrants = _choose_entrants(policies, _read_hand_ins(settings, notes, replaced), models)
    require_playable_size(scenarios, len(entrants))
    access = file_access(catalog, [*settings.secrets, *settings.hand_ins], scenarios)
    sandbox = SandboxConfig(settings.limits, settings.trust, access)
    parts = {part.name: part for part in settings.parts}
    fields, problems = fixed_fields(catalog, scenarios, settings), catalog.problems
    return Lineup(scenarios, entrants, sandbox, problems, notes, replaced, parts, read, fields)


def fixed_fields(
    catalog: Catalog, scenarios: Iterable[ResolvedScenario], settings: Settings
) -> dict[str, list[Entrant]]:
    """By the name of each scenario that has one."""
    fields = defaultdict[str, list[Entrant]](list)
    for scenario in scenarios:
        for name, written in scenario.opponents.items():
            with about(f"in {scenario.name}, the opponent {name}"):
                is_installed = isinstance(written, str) and not is_file(written)
                fields[scenario.name] += (
                    choose_policies(catalog, [str(written)])
                    if is_installed
                    else [read_opponent(written, settings)]
                )
    return dict(fields)


def read_opponent(written: Opponent, settings: Settings) -> Entrant:
    """A file, which is played as a hand-in is."""
    file, name, whole = replace(hand_in_of(written), singly=True), name_of(written), Pick(Choice())
    settings.require_private(file.path)
    source = read_path(file, {"": whole}, whole, settings.off_limits).sources[""]
    if isinstance(source, Unplayable):
        raise InputError(f"it {source.failure.reason}")
    _, parameters, _ = next(settings_of(name, file.parameters))
    return Entrant(name, replace(source, parameters=parameters))


def _digests(settings: Settings) -> dict[str, str]:
    paths = [*settings.hand_ins, *settings.adapters, *settings.model_paths]
    off_limits = settings.off_limits
    return {settings.seen_from_store(path): digest_of(path, off_limits) for path in paths}


def _check_parts(parts: list[Part], scenarios: list[ResolvedScenario]) -> None:
    known = {s.name for s in scenarios} | {s.sweep.family for s in scenarios if s.sweep}
    for part in parts:
        if stray := [name for name in part.scenarios or () if name not in known]:
            raise InputError(
                f"part {part.name}: in this run, {unknown('scenario', stray[0], known)}"
            )


def read_adapter(path: Path | None) -> bytes | None:
    """A fault in it would fail the whole class, so one that shows unrun is refused."""
    if path is None:
        return None
    with about(path):
        try:
            with path.open("rb") as file:
                source = file.read(MAX_SOURCE_BYTES + 1)
            parse(source, path.name)
        except OSError as error:
            raise InputError(f"the adapter cannot be read ({error.strerror}).") from None
        except SyntaxError as error:
            if blank := BLANK.search(source.decode(errors="replace")):
                raise InputError(f"it still has a blank, {blank[0]}.") from None
            raise InputError(f"line {error.lineno or 1} has a syntax error: {error.msg}.") from None
        if b"Adapter" not in source:
            raise InputError("an adapter needs a class that derives from tournament.Adapter.")
        if LOSES_ARMS.search(source):
            raise InputError(
                "this adapter fails a correct hand-in that names an arm with no pulls. The "
                "course's batches play without an adapter, so take it out of the settings or the "
                "command, and run again."
            )
    return source


def _picks(settings: Settings) -> tuple[dict[str, Pick], Pick]:
    """What plays in each part, and in a hand-in that is played whole."""
    whole = Pick(Choice.parse(settings.entry), read_adapter(settings.adapter))
    picks = {
        part.name: Pick(
            Choice.parse(part.entry or settings.entry), read_adapter(part.adapter) or whole.adapter
        )
        for part in settings.parts
    } or {"": whole}
    return picks, whole


def _read_models(settings: Settings) -> list[Entrant]:
    """The instructor's solutions that the rules name, each entered as a hand-in for its part."""
    models: dict[tuple[str, str], Entrant] = {}
    off_limits = settings.off_limits - {path.resolve() for path in settings.model_paths}
    for number, rule in enumerate(settings.marking.grading, 1):
        if not rule.model:
            continue
        with about(f"grading rule {number}"):
            picks, whole = _picks(settings)
            part, named = rule.part_among(list(picks)), HandIn.parse(rule.model)
            hand_in = replace(named, path=settings.beside(named.path), part=part, singly=True)
            settings.require_private(hand_in.path)
            source = read_path(hand_in, picks, whole, off_limits).sources[part]
            if isinstance(source, Unplayable):
                raise InputError(f"{hand_in.path} {source.failure.reason}")
        source = replace(source, parameters=hand_in.parameters)
        name, notes = f"model solution {number}", {"model": rule.model, "part": part}
        entrant = Entrant(name, source, selective=bool(part), notes=notes, unlisted=True)
        models.setdefault((rule.model, part), entrant)
    return list(models.values())


def _read_hand_ins(settings: Settings, notes: list[str], replaced: list[str]) -> list[Work]:
    if not settings.hand_ins:
        return []
    (picks, whole), off_limits, register = _picks(settings), settings.off_limits, Register()
    downloads = dict.fromkeys(settings.submissions, False) | dict.fromkeys(settings.late, True)
    # A path with an id replaces a hand-in, which must be seen for its name and its lateness.
    hidden = off_limits - {hand_in.path.resolve() for hand_in in settings.paths if hand_in.id}
    for path, late in downloads.items():
        works = read_class(path, picks, settings.layout, hidden, register.names if late else None)
        if not works and not late:
            raise InputError(f"{path}: there are no submissions in it.")
        with_ids = sum(bool(work.student.id) for work in works)
        notes.append(f"Hand-ins in {path}: {len(works)}, of which {with_ids} have a platform's id.")
        replaced += [f"{work.student.name}: {text}" for work in works for text in work.left_out]
        register.add_download(works, late)
    for given in dict.fromkeys(settings.paths):
        hand_in = replace(given, singly=True) if settings.singly else given
        for work in _with_parameters(hand_in, read_path(hand_in, picks, whole, off_limits)):
            register.add_path(hand_in, work)
    replaced += register.replaced
    return register.works


def _with_parameters(hand_in: HandIn, work: Work) -> list[Work]:
    """One for each setting, which shows in its name unless the user has given it one."""
    with about(hand_in.path):
        settings = list(settings_of(work.student.name, hand_in.parameters))
        swept = len(settings) > 1
        if swept and (hand_in.id or (hand_in.part and hand_in.name)):
            raise InputError("a student has one hand-in, so give each parameter one value.")
    works = []
    for name, parameters, sweep in settings:
        sources = {
            part: replace(source, parameters=parameters) if source.kind == "submitted" else source
            for part, source in work.sources.items()
        }
        student = replace(work.student, name=name) if swept or not hand_in.name else work.student
        works.append(
            replace(work, student=student, sources=sources, sweep=sweep if swept else None)
        )
    return works


def _choose_entrants(
    policies: list[Entrant], works: list[Work], models: list[Entrant]
) -> list[Entrant]:
    others: list[Hinted] = [
        (
            [entrant_of(w.student.name, s, w.student, p, w.sweep) for p, s in w.sources.items()],
            w.hints,
        )
        for w in works
    ]
    named = [entrant for entrant in policies if entrant.origin]
    others += [([entrant], []) for entrant in policies if not entrant.origin]
    entrants = named + _told_apart(others, {entrant.name for entrant in (*named, *models)})
    if not entrants:
        raise InputError("there are no entrants. Name a policy with --policy, or give a PATH.")
    return entrants + models


def _printable(name: str) -> str:
    return "".join(c if c.isprintable() else " " for c in name).strip() or "unnamed"


def _told_apart(entrants: Iterable[Hinted], taken: set[str]) -> list[Entrant]:
    """Namesakes get the first hint in which they all differ, or else a number."""
    namesakes: dict[str, list[Hinted]] = defaultdict(list)
    for parts, hints in entrants:
        namesakes[_printable(parts[0].name)].append((parts, hints))
    used = Counter(taken | {name for name, group in namesakes.items() if len(group) == 1})
    result = []
    for name, group in namesakes.items():
        if len(group) == 1 and name not in taken:
            result += _named(group[0][0], name)
            continue
        columns = zip(*(hints for _, hints in group), strict=False)
        telling = (hints for hints in columns if all(hints) and len(set(hints)) == len(hints) > 1)
        fallback = ["entered"] if len(group) == 1 else range(1, len(group) + 1)
        for (parts, _), hint in zip(group, next(telling, fallback), strict=True):
            unique = _printable(f"{name} ({hint})")
            while used[unique]:
                unique += "+"
            used[unique] += 1
            result += _named(parts, unique)
    return result


def _named(parts: list[Entrant], name: str) -> list[Entrant]:
    return [replace(e, name=f"{name}/{part_of(e)}" if part_of(e) else name) for e in parts]
