"""From a stored run to a folder of marks. Nothing is written until everything has been checked."""

from dataclasses import dataclass
from pathlib import Path

from tournament.catalog.documents import about
from tournament.catalog.settings import DEFAULT_CONFIG, Settings
from tournament.classroom import guards
from tournament.classroom.copied.similar import Findings, look_over
from tournament.classroom.gradebooks.filling import Filled, fill
from tournament.classroom.gradebooks.formats import Sheet, read_sheet
from tournament.classroom.gradescope import gradescope_results
from tournament.classroom.marks import Mark, Scheme
from tournament.classroom.outputs import grade_files
from tournament.classroom.people.groups import read_groups
from tournament.classroom.people.roster import Roster
from tournament.classroom.rules.assessments import Assessment, assess
from tournament.classroom.rules.by_hand import read_hand_marks
from tournament.contracts.errors import InputError
from tournament.downloads.hand_ins import code_in
from tournament.records.results import ScenarioSummary
from tournament.report import folder
from tournament.store.database import Store
from tournament.store.manifest import latest
from tournament.workflows.new import starters

GRADES = Path("grades")


@dataclass(frozen=True)
class Request:
    """The flags of `tournament grade`."""

    to: Path | None = None
    gradebook: Path | None = None
    column: str | None = None
    gradescope: Path | None = None
    drop_missing: bool = False
    as_played: bool = False


@dataclass(frozen=True)
class Graded:
    folder: Path
    works: list[Assessment]
    marks: list[Mark]
    scenarios: list[ScenarioSummary]
    findings: Findings
    sheet: Sheet | None
    filled: Filled | None
    copy: str
    """The name of the filled gradebook."""
    removed: list[str]


def grade(settings: Settings, request: Request) -> Graded:
    to = request.to or _usual_folder(settings.run_name)
    settings.require_private(to)
    with Store(settings.store, write=False) as store:
        manifest = latest(store, settings.run_to_read)
        guards.require_current(settings, manifest)
        if not request.as_played:
            finished = store.last_run(settings.run_to_read).finished
            guards.require_same_hand_ins(settings, manifest, finished)
        works = assess(
            manifest.load(store, unlisted=True), settings.marking.grading, settings.parts
        )
    guards.require_same_assignment(settings, to, works, request.drop_missing)

    sheet = read_sheet(request.gradebook) if request.gradebook else None
    guards.require_known_lateness(settings, works, sheet)
    marks = _marks(settings, works, sheet, whole_class=not request.gradescope)
    findings = look_over(works, _starter_code(settings), manifest.sandbox.access.packages)
    secret = store.secret if manifest.pseudonyms else None
    files = grade_files(marks, findings, settings.title, secret)
    files |= {"similar.csv": findings.table, guards.MARKED: guards.record_of(settings, works)}
    earlier = folder.read_unedited(to, ".")
    if earlier.get("grades.csv") == files["grades.csv"]:  # so another section's copy is still right
        files |= {name: text for name, text in earlier.items() if name.endswith("-filled.csv")}
    filled, copy = None, ""
    if sheet and request.gradebook:
        with about(request.gradebook):
            filled = fill(sheet, marks, request.column)
        copy = f"{request.gradebook.stem.removesuffix('-filled')}-filled.csv"
        files[copy] = filled.content
    results = gradescope_results(marks, findings) if request.gradescope else b""

    removed = folder.replace_contents(to, {".gitignore": b"*\n", **files}, private=True)
    if request.gradescope:
        request.gradescope.write_bytes(results)
    return Graded(to, works, marks, manifest.scenarios, findings, sheet, filled, copy, removed)


def _usual_folder(run: str) -> Path:
    if run == DEFAULT_CONFIG.stem:
        return GRADES
    return GRADES / ("run-feedback" if run.casefold() == "feedback" else run)


def _marks(
    settings: Settings, works: list[Assessment], sheet: Sheet | None, whole_class: bool
) -> list[Mark]:
    if not (total := round(sum(rule.points for rule in settings.marking.grading), 6)):
        raise InputError("the grading rules give no points at all.")
    groups = read_groups(settings.marking.groups) if settings.marking.groups and whole_class else {}
    by_hand = [
        read_hand_marks(number, rule, settings.beside(rule.from_))
        for number, rule in enumerate(settings.marking.grading, 1)
        if rule.from_
    ]
    roster = Roster(sheet.lines if sheet else [], groups, settings.marking.students, by_hand)
    scheme = Scheme(total, settings.marking.out_of, settings.marking.late_penalty)
    return [Mark(person, scheme) for person in roster.people(works, whole_class)]


def _starter_code(settings: Settings) -> dict[str, bytes]:
    """What the students were given: by default the course's handout, and our own starters."""
    handout = (settings.config or DEFAULT_CONFIG).with_name("handout")
    path = settings.marking.starter or (handout if handout.is_dir() else None)
    return starters() | (code_in(path) if path else {})
