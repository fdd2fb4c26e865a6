"""What grading writes: grades.csv, a feedback page per student, and Gradescope's results.json."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from tournament.classroom.feedback import pages
from tournament.classroom.marks import Mark
from tournament.classroom.rules.assessments import Assessment, PartResult
from tournament.contracts.errors import InputError
from tournament.downloads.pseudonyms import pseudonym
from tournament.downloads.students import part_of
from tournament.report import dataframes
from tournament.report.folder import file_name
from tournament.standings.boards import Board, Boards


def spreadsheet(rows: list[dict[str, Any]], columns: list[str] | None = None) -> bytes:
    """With a byte-order mark, without which Excel garbles accented names."""
    return b"\xef\xbb\xbf" + dataframes.to_csv(pd.DataFrame(rows, columns=columns))


def grade_files(
    marks: list[Mark], remarks: Mapping[str, list[str]], secret: int | None
) -> dict[str, bytes]:
    """`remarks` are by hand-in. `secret` is the store's, where the boards use pseudonyms."""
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
        files[page := f"feedback/{stem}.html"] = pages.page(mark, alias)
        rows.append(
            {
                "student": person.name,
                "id": person.id,
                "points": mark.points,
                "possible": mark.scheme.possible,
                "status": _status(work),
                "late": mark.late,
                **(_details(work, remarks.get(work.name, [])) if work else {}),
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


def _details(work: Assessment, remarks: list[str]) -> dict[str, Any]:
    failed = [(p, failure) for p in work.parts if (failure := p.overall.failure)]
    return {
        "within_noise": "; ".join(v.rule.title for v in work.verdicts if v.close),
        "impossible": any(part.overall.impossible for part in work.parts),
        **{f"{i}. {v.rule.title}": v.points for i, v in enumerate(work.verdicts, 1)},
        **{_of(part, "overall"): part.overall.score for part in work.parts},
        "reason": " ".join(_of(part, failure.reason) for part, failure in failed),
        "look_at": "; ".join(remarks),
    }


def _of(part: PartResult, text: str) -> str:
    return f"{part_of(part.entrant)} {text}".lstrip()


def _public(boards: Boards) -> list[Board]:
    """The whole class sees Gradescope's leaderboard."""
    public = [board for board in boards.scenarios if board.scenario and not board.scenario.private]
    return list(boards) if len(public) == len(boards.scenarios) else public


def gradescope_results(marks: list[Mark], remarks: Mapping[str, list[str]]) -> bytes:
    works = list(dict.fromkeys(mark.person.work for mark in marks if mark.person.work))
    if len(works) != 1:
        raise InputError(f"--gradescope needs a run with one submission; this had {len(works)}.")
    mark, (work,) = marks[0], works
    tests: list[dict[str, Any]] = [
        {
            "name": f"Why {part_of(part.entrant) or 'it'} failed on {', '.join(scenarios)}",
            "status": "failed",
            "output": "\n\n".join(
                filter(
                    None,
                    (f"{pages.subject(part)} {why.reason}", why.traceback, why.output[-4000:]),
                )
            ),
            # Otherwise a submission could print what it learnt of a hidden scenario.
            "visibility": "hidden" if why.saw_rewards else "visible",
        }
        for part in work.parts
        for why, scenarios in part.failures.items()
    ]
    advice = ["Your policy failed. Run `tournament check` on it to see why."] if tests else []
    tests += [
        {
            "name": verdict.rule.title,
            "score": verdict.points,
            "max_score": verdict.rule.points,
            "status": "passed" if verdict.met else "failed",
            "output": verdict.explanation,
            "visibility": "visible",
        }
        for verdict in work.verdicts
    ]
    tests += [
        {"name": f"Look at this hand-in: {remark}", "status": "failed", "visibility": "hidden"}
        for remark in remarks.get(work.name, [])
    ]
    leaderboard = [
        {
            "name": _of(part, board.name),
            "value": row.score,
            "order": "desc" if board.metric.sign > 0 else "asc",
        }
        for part in work.parts
        for board in _public(part.boards)
        if not (row := board.row(part.entrant.name)).failure
    ]
    results = {
        "score": mark.points,
        "output": " ".join(advice + mark.steps),
        "stdout_visibility": "hidden",
        "tests": tests,
        "leaderboard": leaderboard,
    }
    return json.dumps(results, indent=2, allow_nan=False).encode()
