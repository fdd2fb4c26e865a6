"""Gradescope's results.json. No test in it is hidden, since one would hide the student's total."""

import json
from typing import Any

from tournament.classroom.copied.similar import Findings
from tournament.classroom.feedback import pages
from tournament.classroom.marks import Mark
from tournament.classroom.rules.assessments import PartResult
from tournament.contracts.errors import InputError
from tournament.downloads.students import part_of
from tournament.records.failure import Failure
from tournament.standings.boards import Board, Boards
from tournament.workflows.privacy import without_its_words


def gradescope_results(marks: list[Mark], findings: Findings) -> bytes:
    works = list(dict.fromkeys(mark.person.work for mark in marks if mark.person.work))
    if len(works) != 1:
        raise InputError(f"--gradescope needs a run with one submission; this had {len(works)}.")
    mark, (work,) = marks[0], works
    failures = [(part, *failure) for part in work.parts for failure in part.failures.items()]
    tests: list[dict[str, Any]] = [
        {
            "name": f"Why {part_of(part.entrant) or 'it'} failed on {', '.join(scenarios)}",
            "status": "failed",
            # Otherwise a submission could print what it learnt of a hidden scenario.
            "output": _told(part, without_its_words(why, part.entrant.source)),
            "visibility": "visible",
        }
        for part, why, scenarios in failures
    ]
    advice = ["Your policy failed. Run `tournament check` on it to see why."] if tests else []
    advice += pages.about_starters(findings.starters.get(work.name, []))
    tests += [
        {
            "name": verdict.rule.title,
            "score": round(verdict.points, 4),
            "max_score": verdict.rule.points,
            "status": "passed" if verdict.met else "failed",
            "output": "\n".join(verdict.reasons),
            "visibility": "visible",
        }
        for verdict in mark.verdicts
    ]
    leaderboard = [
        {
            "name": part.named(board.name),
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
        "extra_data": {
            "look_at": findings.remarks.get(work.name, []),
            "failures": [_told(part, why) for part, why, _ in failures],
        },
    }
    return json.dumps(results, indent=2, allow_nan=False).encode()


def _told(part: PartResult, why: Failure) -> str:
    pieces = f"{pages.subject(part)} {why.reason}", why.traceback, why.output[-4000:]
    return "\n\n".join(filter(None, pieces))


def _public(boards: Boards) -> list[Board]:
    """The whole class sees Gradescope's leaderboard."""
    public = [board for board in boards.scenarios if board.scenario and not board.scenario.private]
    return list(boards) if len(public) == len(boards.scenarios) else public
