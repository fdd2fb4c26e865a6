"""`tournament grade`."""

import math
from collections.abc import Iterator

from tournament.catalog.settings import Settings
from tournament.classroom.grade import Graded
from tournament.classroom.gradebooks.filling import REPLACED
from tournament.classroom.marks import Mark
from tournament.classroom.rules.standards import Standard
from tournament.cli.terminal import say, table
from tournament.report import wording
from tournament.standings.ranking import MIN_EPISODES


def show(graded: Graded, settings: Settings) -> None:
    cells = [
        [
            mark.person.name,
            mark.person.id,
            mark.person.group,
            mark.summary,
            "; ".join(_notes(mark, graded)),
        ]
        for mark in graded.marks
    ]
    table(["student", "id", "group", "points", "note"], cells, left=(0, 2, 4))
    played = ", ".join(f"{s.name} ({s.episodes:,} episodes)" for s in graded.scenarios)
    say(f"\nMarked: {len(graded.marks)}, on {played}.")
    to = graded.folder
    say(f"Wrote {to / 'grades.csv'}, and a page for each student in {to / 'feedback'}")
    if filled := graded.filled:
        say(f"Wrote {to / graded.copy}. Marks in the column '{filled.column}': {filled.count}.")
        for heading, names in filled.lists.items():
            say(f"{heading} ({len(names)}):", "bold")
            say("\n".join(f"  {name}" for name in names))
    for warning in (*_about_noise(graded), *_about_the_class(graded, settings)):
        say(warning, "bold")


def _notes(mark: Mark, graded: Graded) -> Iterator[str]:
    if mark.person.adjustment.points is not None:
        yield "override"
    if mark.late or mark.handed_in_late:
        yield "late" if mark.late else "extension"
    if mark.person.adjustment.late_penalty is not None:
        yield f"own penalty of {100 * mark.penalty:g}%"
    if not (work := mark.person.work):
        return
    for part in work.parts:
        if part.overall.failure:
            yield part.named(wording.no_score(part.overall))
        if part.overall.impossible:
            yield "impossible score"
    if noisy := [str(verdict.number) for verdict in work.verdicts if verdict.close]:
        yield f"within noise on rule {', '.join(noisy)}"
    yield from graded.findings.remarks.get(work.name, [])
    if work.student.doubt:
        yield "look at the late work"


def _about_noise(graded: Graded) -> Iterator[str]:
    first = graded.works[0]
    if close := sum(any(verdict.close for verdict in work.verdicts) for work in graded.works):
        yield f"Within noise: {close}. More --episodes would settle most of them."
    for verdict in first.verdicts:
        if alike := verdict.lookalikes:
            yield (
                f"Rule {verdict.number} would also give points to {wording.listed(alike)}. If that "
                "is not the algorithm you ask for, use other horizons or arms, or read the code."
            )
        if needed := max(_episodes_needed(each.standard, graded) for each in verdict.attempts):
            yield (
                f"Rule {verdict.number} has so few episodes that luck may decide it. Give its "
                f"scenarios {needed} episodes, or run again with "
                f"--episodes {max(needed, *(s.episodes for s in graded.scenarios))}."
            )
    yield from dict.fromkeys(filter(None, (wording.left_out(p.boards) for p in first.parts)))


def _episodes_needed(standard: Standard, graded: Graded) -> int:
    """0 where those that were played are enough."""
    scenario = standard.board.scenario
    played = scenario.episodes if scenario else min(s.episodes for s in graded.scenarios)
    if (needed := max(played * standard.shortfall, MIN_EPISODES)) <= played:
        return 0
    return math.ceil(needed / 100) * 100 if math.isfinite(needed) else 1000


def _about_the_class(graded: Graded, settings: Settings) -> Iterator[str]:
    platforms, sheet = {work.student.platform for work in graded.works}, graded.sheet
    if "canvas-group" in platforms and not settings.marking.groups:
        yield "Canvas names one member of each group. To mark the others too, set `groups`."
    if (
        settings.marking.late_penalty
        and "moodle" in platforms
        and not (sheet and sheet.says_who_is_late)
    ):
        yield "Only the status in Moodle's worksheet says who was late. Pass --gradebook."
    if sheet and sheet.platform == "moodle" and graded.filled and REPLACED in graded.filled.lists:
        yield "Moodle skips a mark that has changed there since this worksheet was downloaded."
    remarks = graded.findings.remarks
    if unearned := [
        mark.person.name
        for mark in graded.marks
        if (work := mark.person.work) and work.name in remarks and mark.points
        if mark.person.adjustment.points is None
    ]:
        yield (
            f"Points for a starter or a built-in policy: {', '.join(unearned)}. To take them away, "
            "set `points` under [students]."
        )
    if any(work.student.doubt for work in graded.works):
        yield "Some late work did not play, or may deserve no penalty. See look_at in grades.csv."
    if sets := graded.findings.sets:
        yield f"Sets of hand-ins with similar code: {sets}. See {graded.folder / 'similar.csv'}"
    if removed := graded.removed:
        more = f" and {len(removed) - 3} more" if len(removed) > 3 else ""
        yield f"Removed from {graded.folder}, as out of date: {', '.join(removed[:3])}{more}."
