"""What a student is told. It names no other student, and the cause of a failure comes first."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from tournament.classroom.marks import Mark
from tournament.classroom.rules.assessments import PartResult
from tournament.downloads.students import part_of
from tournament.report import wording

MAX_BASELINES = 6


@cache
def _template() -> Template:
    """Everything that goes in is escaped."""
    return Environment(
        loader=PackageLoader("tournament.classroom.feedback", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("page.html")


def subject(part: PartResult) -> str:
    """What a failure's reason is said of."""
    return f"Your part {part_of(part.entrant)}" if part_of(part.entrant) else "Your submission"


def in_a_few_lines(mark: Mark) -> list[str]:
    """For a gradebook's column of comments."""
    work, lines = mark.person.work, [f"{mark.summary}."]
    for part in work.parts if work else ():
        if failure := part.overall.failure:
            # Once it has seen rewards, its own words could give a hidden scenario away.
            reason = f"failed ({failure.status})." if failure.saw_rewards else failure.reason
            lines.append(f"{subject(part)} {reason.splitlines()[0]}")
    for verdict in work.verdicts if work else ():
        points = f"{verdict.points:g} of {verdict.rule.points:g}"
        lines.append(f"{verdict.rule.title}: {points}; {verdict.explanation}.")
    return lines + mark.steps


def page(mark: Mark, alias: str) -> bytes:
    work = mark.person.work
    parts = work.parts if work else []
    return (
        _template()
        .render(
            mark=mark,
            alias=alias,
            verdicts=work.verdicts if work else [],
            failures=[(subject(p), *failure) for p in parts for failure in p.failures.items()],
            tables=[(p.entrant, *_scores(p), wording.left_out(p.boards)) for p in parts],
        )
        .encode()
    )


def _scores(part: PartResult) -> tuple[list[str], list[list[str]]]:
    """The baselines that are shown, and a row for each board."""
    best_first = [row.name for row in part.boards.overall.rows if row.entrant.origin]
    shown, rows = best_first[:MAX_BASELINES], []
    for board in part.boards:
        row, metric = board.row(part.entrant.name), board.metric
        rivals = [other for other in board.finishers if other.entrant.origin]
        ahead = sum(
            metric.sign * (other.score - row.score) > board.scores.slack for other in rivals
        )
        rows.append(
            [
                board.name,
                f"{wording.label(metric)} {wording.arrow(metric)}",
                wording.no_score(row) if row.failure else wording.number(row.score, metric),
                wording.interval(row.score_low, row.score_high, metric),
                f"{ahead + 1} of {len(rivals) + 1}" if rivals and not row.failure else "",
                *(wording.number(board.row(name).score, metric) for name in shown),
            ]
        )
    return shown, rows
