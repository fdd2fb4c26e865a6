"""What a student is told. It names no other student, and the cause of a failure comes first."""

from dataclasses import dataclass

from tournament.catalog.marking import MODEL_SOLUTION
from tournament.classroom.feedback import charts
from tournament.classroom.marks import Mark
from tournament.classroom.rules.assessments import PartResult
from tournament.classroom.rules.standards import Standard
from tournament.downloads.students import part_of
from tournament.report import wording
from tournament.report.templating import render
from tournament.standings.boards import Board, Row

MAX_BASELINES = 6
_MEANINGS = {
    "regret": "is the reward that you can expect to have lost by not playing the best arm in "
    "every round. A policy that learns has a curve that flattens out.",
    "simple regret": "is how much less the arm that you named at the end pays than the best.",
    "survival": "is the share of episodes in which the budget lasted to the end.",
    "win share": "is the share of games in which you earned more than the opponent on the same "
    "arms. A tie is a half, and each opponent weighs the same.",
    "overall": "averages the scenarios, on a scale where {scale}. A policy that fails on any of "
    "them has no overall score.",
}


@dataclass(frozen=True)
class Scores:
    """One part's section of the page."""

    part: PartResult
    baselines: list[str]
    rows: list[list[str]]
    charts: list[charts.Chart]
    notes: list[str]


def subject(part: PartResult) -> str:
    """What a failure's reason is said of."""
    return f"Your part {part_of(part.entrant)}" if part_of(part.entrant) else "Your submission"


def in_a_few_lines(mark: Mark) -> list[str]:
    """For a gradebook's column of comments."""
    work, lines = mark.person.work, [f"{mark.summary} points."]
    for part in work.parts if work else ():
        if failure := part.overall.failure:
            # Once it has seen rewards, its own words could give a hidden scenario away.
            reason = f"failed ({failure.status})." if failure.saw_rewards else failure.reason
            lines.append(f"{subject(part)} {reason.splitlines()[0]}")
    for verdict in mark.verdicts:
        reasons = ". ".join(verdict.reasons).removesuffix(".")
        lines.append(f"{verdict.rule.title}: {verdict.summary}; {reasons}.")
    return lines + mark.steps


def about_starters(starters: list[PartResult]) -> list[str]:
    return [
        f"{subject(part)} is the starter, unchanged. If you wrote a policy of your own, you may "
        "have handed in the wrong file."
        for part in starters
    ]


def page(mark: Mark, title: str, alias: str, starters: list[PartResult]) -> bytes:
    parts = mark.person.work.parts if mark.person.work else []
    standards = [attempt.standard for verdict in mark.verdicts for attempt in verdict.attempts]
    metrics = {wording.label(board.metric) for part in parts for board in _shown(part, standards)}
    scale = wording.scale([summary for part in parts for summary in part.run.scenarios])
    scale = scale.replace("uniform play", "choosing arms at random")
    return render(
        "feedback.html",
        __package__,
        mark=mark,
        title=title,
        alias=alias,
        notices=about_starters(starters),
        failures=[(subject(p), *failure) for p in parts for failure in p.failures.items()],
        sections=[_scores(part, standards) for part in parts],
        meanings={n: text.format(scale=scale) for n, text in _MEANINGS.items() if n in metrics},
        plot=charts,
    )


def _shown(part: PartResult, standards: list[Standard]) -> list[Board]:
    """A part's overall score is on no published board, so it is shown only if it is marked."""
    marked = any(standard.board is part.boards.overall for standard in standards)
    if marked:
        return [part.boards.overall, *part.boards.scenarios]
    return part.boards.scenarios if part_of(part.entrant) else list(part.boards)


def _label(row: Row) -> str:
    return MODEL_SOLUTION if row.entrant.unlisted else row.name


def _scores(part: PartResult, standards: list[Standard]) -> Scores:
    own = [s for s in standards if any(s.board is board for board in part.boards)]
    in_rules = [standard.baseline for standard in own if standard.baseline]
    installed = [row for row in part.boards.overall.rows if row.entrant.origin]
    rivals = list({row.name: row for row in (*in_rules, *installed)}.values())[:MAX_BASELINES]
    boards, drawn = _shown(part, standards), []
    for board in charts.worth_drawing(part.boards.scenarios):
        here = (s.baseline for s in own if s.baseline and s.board is board)
        if rival := next((r for r in (*here, *rivals) if not board.row(r.name).failure), None):
            drawn.append(charts.chart(part, board, rival, _label(rival)))
    notes = [wording.left_out(part.boards), _why_unlike_published(part)]
    return Scores(
        part,
        list(map(_label, rivals)),
        [_cells(board, board.row(part.entrant.name), rivals) for board in boards],
        list(filter(None, drawn)),
        list(filter(None, notes)) if len(boards) > len(part.boards.scenarios) else [],
    )


def _cells(board: Board, row: Row, rivals: list[Row]) -> list[str]:
    metric = board.metric
    return [
        board.name,
        f"{wording.label(metric)} {wording.arrow(metric)}",
        wording.no_score(row) if row.failure else wording.number(row.score, metric),
        wording.interval(row.score_low, row.score_high, metric),
        *(wording.number(board.row(rival.name).score, metric) for rival in rivals),
    ]


def _why_unlike_published(part: PartResult) -> str:
    if private := [summary.name for summary in part.run.scenarios if summary.private]:
        return (
            f"Your overall score here includes {wording.listed(private)}, which the published "
            "boards leave out as private. So it differs from the one there, and this one counts."
        )
    if part_of(part.entrant):
        return (
            "This overall score covers only this part's scenarios, and the published one those "
            "of all the parts. This one counts."
        )
    return ""
