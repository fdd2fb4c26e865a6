"""What grading writes: grades.csv, a feedback page per student, and Gradescope's results.json."""

import json
from typing import Any

import pandas as pd

from tournament.contracts.errors import InputError
from tournament.grading.marks import Mark
from tournament.records.failure import Failure
from tournament.report import frames, wording
from tournament.report.folder import file_name
from tournament.report.publication import pseudonym
from tournament.report.templating import render
from tournament.standings.boards import Boards


def grade_files(marks: list[Mark], boards: Boards, secret: int | None) -> dict[str, bytes]:
    """`secret` is the store's, where the published boards use pseudonyms."""
    files: dict[str, bytes] = {}
    rows, taken = [], set()
    for mark in marks:
        stem = file_name("-".join(filter(None, (mark.student.name, mark.student.id))))
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        alias = "" if secret is None else pseudonym(mark.entrant, secret)
        files[page := f"feedback/{stem}.html"] = _feedback(mark, boards, alias)
        failure = mark.overall.failure
        rows.append(
            {
                "student": mark.entrant.name,
                "id": mark.student.id,
                "points": mark.points,
                "possible": mark.possible,
                "status": mark.overall.status,
                "late": mark.student.late,
                "within_noise": "; ".join(v.rule.title for v in mark.verdicts if v.close),
                "impossible": mark.overall.impossible,
                **{f"{i}. {v.rule.title}": v.points for i, v in enumerate(mark.verdicts, 1)},
                "overall": mark.overall.score,
                "reason": failure.reason if failure else "",
                "pseudonym": alias,
                "feedback": page,
            }
        )
    # With a byte-order mark, without which Excel garbles accented names.
    return {"grades.csv": b"\xef\xbb\xbf" + frames.to_csv(pd.DataFrame(rows)), **files}


def _failures(mark: Mark, boards: Boards) -> dict[Failure, list[str]]:
    """The scenarios of each distinct failure."""
    found: dict[Failure, list[str]] = {}
    for board in boards.scenarios:
        if failure := board.row(mark.entrant.name).failure:
            found.setdefault(failure, []).append(board.name)
    return found


def _feedback(mark: Mark, boards: Boards, alias: str) -> bytes:
    """It names no other student."""
    baselines = [row.name for row in boards.overall.finishers if row.entrant.baseline][:6]
    scores = []
    for board in boards:
        row, metric = board.row(mark.entrant.name), board.metric
        scores.append(
            [
                board.name,
                f"{wording.label(metric)} {wording.arrow(metric)}",
                f"failed: {row.status}" if row.failure else wording.number(row.score, metric),
                wording.interval(row.score_low, row.score_high, metric),
                *(wording.number(board.row(name).score, metric) for name in baselines),
            ]
        )
    failures = _failures(mark, boards)
    return render(
        "feedback.html",
        mark=mark,
        alias=alias,
        baselines=baselines,
        scores=scores,
        failures=failures,
    )


def gradescope_results(marks: list[Mark], boards: Boards) -> bytes:
    if len(marks) != 1:
        raise InputError(
            f"--gradescope needs a run with one submission; the last had {len(marks)}."
        )
    (mark,) = marks
    tests: list[dict[str, Any]] = [
        {
            "name": verdict.rule.title,
            "score": verdict.points,
            "max_score": verdict.rule.points,
            "status": "passed" if verdict.met else "failed",
            "output": verdict.explanation,
            "visibility": "visible",
        }
        for verdict in mark.verdicts
    ]
    failures = _failures(mark, boards)
    for failure, scenarios in failures.items():
        texts = f"Your submission {failure.reason}", failure.traceback, failure.output[-4000:]
        tests.append(
            {
                "name": f"Why it failed on {', '.join(scenarios)}",
                "status": "failed",
                "output": "\n\n".join(filter(None, texts)),
                # Otherwise a submission could print what it learnt of a hidden scenario.
                "visibility": "hidden" if failure.saw_rewards else "visible",
            }
        )
    rows = [(board, board.row(mark.entrant.name)) for board in boards]
    results = {
        "score": mark.points,
        "output": "Your policy failed. Run `tournament check` on it to see why."
        if failures
        else "",
        "stdout_visibility": "hidden",
        "tests": tests,
        "leaderboard": [
            {"name": b.name, "value": row.score, "order": "desc" if b.metric.sign > 0 else "asc"}
            for b, row in rows
            if not row.failure
        ],
    }
    return json.dumps(results, indent=2, allow_nan=False).encode()
