"""`tournament competition`. Results are printed as Markdown, for a job's summary or a mail."""

from pathlib import Path

from tournament.catalog.settings import Settings
from tournament.cli.progress import Progress
from tournament.cli.terminal import harmless, quoted, say
from tournament.competition import history_page as history
from tournament.competition import publishing, pull_request, sealing
from tournament.report import markdown, wording
from tournament.workflows.check import Trial
from tournament.workflows.privacy import without_its_words

MAX_PATHS = 20
MAX_OUTPUT = 4000


def seal(settings: Settings) -> None:
    secrets = sealing.seal(settings)
    say("Wrote commitment.txt. Commit it, and keep a copy of the private folder somewhere safe.")
    say(f"For GitHub, the two secrets are in {secrets}:")
    say(f"  gh secret set --env competition --env-file {quoted(secrets)}")


def check(settings: Settings, commit: str, author: str) -> int:
    review = pull_request.review(settings, commit, author)
    blocks = [f"## {'Passed' if review.passed else 'Failed'}: {markdown.escape(review.folder)}"]
    if review.refusal:
        more = [f"and {len(review.paths) - MAX_PATHS:,} more"] * (len(review.paths) > MAX_PATHS)
        paths = "\n".join([*review.paths[:MAX_PATHS], *more])
        blocks += [markdown.paragraph(review.refusal), markdown.verbatim(paths)]
    elif not review.trials:
        blocks.append("This withdraws the entry.")
    else:
        headings = ["scenario", "status", "score", "baselines", "ms per decision"]
        blocks.append(markdown.pipe_table(headings, list(map(_cells, review.trials)), (0, 1, 2, 3)))
        blocks.append("This is a short trial, so its scores are rough. The board plays it in full.")
    if failure := next((trial.failure for trial in review.trials if trial.failure), None):
        details = f"It {failure.reason}", failure.traceback, failure.output[-MAX_OUTPUT:]
        blocks += ["### What went wrong", markdown.verbatim("\n\n".join(filter(None, details)))]
    _print(blocks)
    return int(not review.passed)


def _cells(trial: Trial) -> list[str]:
    if trial.failure:
        return [trial.scenario.name, trial.failure.status, "", "", ""]
    metric = trial.metric
    scores = {who: wording.number(score, metric) for who, score in trial.scores.items()}
    own = f"{wording.label(metric)} {scores.pop('')} ({metric.better} is better)"
    others = ", ".join(f"{who} {score}" for who, score in scores.items())
    return [trial.scenario.name, "ok", own, others, f"{trial.ms_per_decision:.3f}"]


def publish(settings: Settings, cache: Path | None) -> None:
    with Progress("Reading the entries") as progress:

        def note(text: str) -> None:
            progress.note(f"warning: {harmless(text)}")

        done = publishing.publish(settings, cache, progress.playing, note)
    boards = done.board.boards
    if settings.reveal:
        blocks = ["## The final ranking", *markdown.standings(boards, boards.overall)]
    elif rows := history.movement(done.lines):
        blocks = ["## The public board", markdown.pipe_table(history.MOVEMENT, rows, (1, 2))]
    else:
        blocks = ["## The public board", "There are no entries yet."]
    failed = [  # even on a public scenario, its own words could give the board's draws away
        f"{row.name} {without_its_words(row.failure, row.entrant.source).reason}"
        for row in boards.overall.rows
        if row.failure and not row.skipped
    ]
    if failed:
        blocks += ["### Failed", markdown.verbatim("\n".join(failed))]
    where = markdown.escape(str(settings.out))
    blocks.append(f"Commitment: `{done.commitment}`")
    _print([*blocks, f"Blocks played: {done.blocks_played}. The pages are in {where}."])


def _print(blocks: list[str]) -> None:
    say(markdown.document(*blocks).decode().rstrip())
