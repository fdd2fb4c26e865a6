"""What grading writes for every class: grades.csv, and a feedback page for each student."""

from typing import Any

from tournament.classroom.copied.similar import Findings
from tournament.classroom.csv_files import spreadsheet
from tournament.classroom.feedback import pages
from tournament.classroom.marks import Mark
from tournament.classroom.rules.assessments import Assessment
from tournament.downloads.pseudonyms import pseudonym
from tournament.report.folder import file_name


def grade_files(
    marks: list[Mark], findings: Findings, title: str, secret: int | None
) -> dict[str, bytes]:
    """`secret` is the store's, where the boards use pseudonyms."""
    files: dict[str, bytes] = {}
    rows, taken = [], set()
    for mark in marks:
        person, work = mark.person, mark.person.work
        name = work.student.name if work and not person.group else person.name
        stem = file_name("-".join(filter(None, dict.fromkeys((name, person.id)))))
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        alias = ""
        if work and secret is not None:
            alias = pseudonym(work.parts[0].entrant, secret).partition("/")[0]
        starters = findings.starters.get(work.name, []) if work else []
        files[page := f"feedback/{stem}.html"] = pages.page(mark, title, alias, starters)
        rows.append(
            {
                "student": person.name,
                "id": person.id,
                "points": mark.points,
                "possible": mark.scheme.possible,
                "status": _status(work),
                "late": mark.late,
                **_details(mark, findings),
                "pseudonym": alias,
                "feedback": page,
                "group": person.group,
                "note": " ".join(mark.steps),
            }
        )
    return {"grades.csv": spreadsheet(rows), **files}


def _status(work: Assessment | None) -> str:
    statuses = [part.overall.status for part in work.parts] if work else ["no hand-in"]
    return next((status for status in statuses if status != "ok"), "ok")


def _details(mark: Mark, findings: Findings) -> dict[str, Any]:
    by_rule = {f"{v.number}. {v.rule.title}": round(v.points, 4) for v in mark.verdicts}
    if not (work := mark.person.work):
        return by_rule
    remarks = [*findings.remarks.get(work.name, []), work.student.doubt]
    return {
        "within_noise": "; ".join(v.rule.title for v in work.verdicts if v.close),
        "impossible": any(part.overall.impossible for part in work.parts),
        **by_rule,
        **{part.named("overall"): part.overall.score for part in work.parts},
        "reason": " ".join(part.named(part.reason) for part in work.parts if part.reason),
        "look_at": "; ".join(filter(None, remarks)),
    }
