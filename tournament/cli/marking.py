"""`tournament grade`."""

from pathlib import Path

from tournament import api
from tournament.catalog.discovery import discover
from tournament.catalog.scenarios import choose_scenarios
from tournament.catalog.settings import Settings
from tournament.cli.progress import Progress
from tournament.cli.terminal import say, table
from tournament.contracts.errors import InputError
from tournament.grading.gradebook import Filled, fill
from tournament.grading.marks import Mark, mark_all
from tournament.grading.outputs import grade_files, gradescope_results
from tournament.report import folder
from tournament.results import Results
from tournament.standings.boards import OVERALL
from tournament.store.database import Store


def grade(
    settings: Settings,
    to: Path,
    gradebook: Path | None,
    column: str | None,
    gradescope: Path | None,
) -> None:
    settings.require_private(to)
    if gradebook and folder.is_generated(to, gradebook):
        raise InputError(f"{gradebook} was written by `tournament grade`. Pass your original.")
    with Progress("Marking"), Store(settings.store, write=False) as store:
        manifest, results = api.last_run(store, settings.run_to_read)
        _require_same_scenarios(settings, results)
        marks = mark_all(results.boards, settings.grading)
        files = grade_files(marks, results.boards, store.secret if manifest.pseudonyms else None)
        filled = fill(gradebook, marks, column) if gradebook else None
        copy = f"{gradebook.stem}-filled.csv" if gradebook else ""
        if filled:
            files[copy] = filled.content
        if gradescope:
            gradescope.write_bytes(gradescope_results(marks, results.boards))
        removed = folder.replace_contents(to, {".gitignore": b"*\n", **files}, private=True)
    _show(marks, results)
    say(f"Wrote {to / 'grades.csv'}, and a page for each student in {to / 'feedback'}")
    if removed:
        more = f" and {len(removed) - 3} more" if len(removed) > 3 else ""
        say(f"Removed from {to}, as out of date: {', '.join(removed[:3])}{more}.", "bold")
    if filled:
        _show_gradebook(filled, to / copy)


def _require_same_scenarios(settings: Settings, results: Results) -> None:
    """The overall score of a trial run on other scenarios is not the one that the rules mean."""
    if settings.scenarios and any(rule.scenario == OVERALL for rule in settings.grading):
        meant = sorted(s.name for s in choose_scenarios(discover(), settings.scenarios, None))
        if meant != (played := sorted(summary.name for summary in results.run.scenarios)):
            raise InputError(
                f"the last run played {', '.join(played)}, but {settings.config} grades the "
                f"overall score of {', '.join(meant)}. Run again without --scenario."
            )


def _show(marks: list[Mark], results: Results) -> None:
    cells, close = [], 0
    for mark in marks:
        noisy = [str(i) for i, verdict in enumerate(mark.verdicts, 1) if verdict.close]
        close += bool(noisy)
        notes = [
            f"failed: {mark.overall.status}" if mark.overall.failure else "",
            "impossible score" if mark.overall.impossible else "",
            f"within noise on rule {', '.join(noisy)}" if noisy else "",
            "late" if mark.student.late else "",
        ]
        points = f"{mark.points:g} of {mark.possible:g}"
        cells.append([mark.entrant.name, mark.student.id, points, "; ".join(filter(None, notes))])
    table(["student", "id", "points", "note"], cells, left=(0, 3))
    played = ", ".join(f"{f.name} ({f.episodes:,} episodes)" for f in results.run.scenarios)
    say(f"\nMarked: {len(marks)}, on {played}.")
    if close:
        say(f"Within noise of a threshold: {close}. More --episodes would settle most of them.")


def _show_gradebook(filled: Filled, path: Path) -> None:
    say(f"Wrote {path}. Marks in the column '{filled.column}': {filled.count}.")
    for heading, names in (
        ("In the gradebook with no hand-in, and left as they were", filled.without_hand_in),
        ("Excused, and left as they were", filled.excused),
        ("Earlier marks that were replaced", filled.replaced),
        ("Handed in, but not in the gradebook", filled.not_in_gradebook),
    ):
        if names:
            say(f"{heading} ({len(names)}):", "bold")
            say("\n".join(f"  {name}" for name in names))
    for note in filled.notes:
        say(note, "bold")
