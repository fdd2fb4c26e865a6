"""`tournament competition`. Results are printed as Markdown, for a job's summary or a mail."""

from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from tournament.catalog.settings import Settings
from tournament.cli.progress import Progress
from tournament.cli.terminal import harmless, quoted, say
from tournament.competition import clock, closing, program, publishing, pull_request, sealing
from tournament.competition.layout import Layout
from tournament.competition.site import history_page, result_page
from tournament.competition.site.contents import reasons_of
from tournament.contracts.errors import InputError
from tournament.report import markdown, wording
from tournament.workflows.check import Trial

MAX_PATHS = 20
MAX_OUTPUT = 4000


def seal(settings: Settings) -> None:
    secrets = sealing.seal(settings)
    private = [each["name"] for each in sealing.unseal(settings, Layout.of(settings)).private]
    say(f"The private scenarios, from private/*.toml: {wording.listed(private) or 'none'}.")
    say("Wrote commitment.txt and seals.json. Commit them, and keep a copy of the private folder.")
    if any((data := Layout.of(settings).sealed_data).glob("*")):
        say(f"Commit {data} too. It holds the private scenarios' files, encrypted.")
    say(f"For GitHub, the two secrets are in {secrets}:")
    say(f"  gh secret set --env competition --env-file {quoted(secrets)}")


def upgrade(settings: Settings) -> None:
    wheel = program.upgrade(Layout.of(settings))
    say(f"Wrote {wheel}, and named it in requirements.txt and README.md. Commit all three.")


def close(settings: Settings, accepted: list[str]) -> None:
    with Progress("Reading the entries") as progress:
        closed = closing.close(settings, accepted, partial(_warn, progress))
    dates = {name: update.date for update in closed.updates for name in update.changes}
    rows = [[name, clock.spelled(dates[name]), id[:12]] for name, id in closed.entries.items()]
    table = markdown.pipe_table(["entrant", "entered", "digest"], rows, (0, 1, 2))
    steps = (
        "Wrote closed.json. Commit it or, from cron, keep a copy. Review the entries, name any "
        "that are out under `disqualified`, and then reveal."
    )
    _print(["## The entries that count", table, steps])


def _warn(progress: Progress, text: str) -> None:
    progress.note(f"warning: {harmless(text)}")


def _moment(text: str) -> datetime:
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment
    raise InputError(f"--sent must be a time such as 2030-03-01T23:59:00Z, not {text!r}.")


def check(settings: Settings, commit: str, author: str, sent: str | None) -> int:
    moment = clock.now() if sent is None else _moment(sent)
    review = pull_request.review(settings, commit, author, moment)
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
    own += f" in {trial.scenario.episodes} episodes"
    others = ", ".join(f"{who} {score}" for who, score in scores.items())
    return [trial.scenario.name, "ok", own, others, f"{trial.ms_per_decision:.3f}"]


def publish(settings: Settings, cache: Path | None) -> None:
    with Progress("Reading the entries") as progress:
        done = publishing.publish(settings, cache, progress.playing, partial(_warn, progress))
    site, boards = done.site, done.site.ranking.boards
    if site.final:
        result = markdown.paragraph(" ".join(result_page.announcement(boards.overall)))
        blocks = ["## The final ranking", result, *markdown.standings(boards, boards.overall)]
    elif rows := history_page.movement(site.lines):
        table = markdown.pipe_table(history_page.MOVEMENT, rows, (1, 2))
        ranks = "The ranks count the baselines too."
        blocks = ["## The public board", table, f"{history_page.since(site)} {ranks}".strip()]
    else:
        blocks = ["## The public board", "There are no entries yet."]
    if failed := [f"{name} {reason}" for name, reason in reasons_of(site.ranking).items()]:
        blocks += ["### Failed", markdown.verbatim("\n".join(failed))]
    if site.disqualified:
        blocks.append(markdown.paragraph(f"Disqualified: {wording.listed(site.disqualified)}."))
    where = markdown.escape(str(settings.out))
    blocks.append(f"Commitment: `{site.seals[-1].commitment}`")
    _print([*blocks, f"Blocks played: {done.blocks_played}. The pages are in {where}."])


def _print(blocks: list[str]) -> None:
    say(markdown.document(*blocks).decode().rstrip())
