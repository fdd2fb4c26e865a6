"""The commands and their flags. Each imports its work when it runs, so that --help is instant."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tournament.catalog.options import FLAGS
from tournament.cli.flags import flag_type, with_settings

if TYPE_CHECKING:
    from tournament.catalog.settings import Settings

    Episodes = int | None
    Seed = int | None
    Jobs = int | None
    StoreFolder = Path | None
else:
    Episodes, Seed, Jobs, StoreFolder = map(flag_type, ("episodes", "seed", "jobs", "store"))

app = typer.Typer(
    help="Tournaments for bandit policies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"bandit-tournament {version('bandit-tournament')}")
        raise typer.Exit


@app.callback()
def _before(
    version: Annotated[bool, Option("--version", callback=_version, help="Show it.")] = False,
) -> None:
    pass


@app.command()
@with_settings(*FLAGS)
def run(
    settings: "Settings",
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[PATH[:Class][:key=value]]...",
            help="A file, folder or archive for each entrant.",
        ),
    ] = None,
) -> None:
    """Play every policy on every scenario, and write leaderboards."""
    from tournament.cli.progress import Progress

    with Progress("Starting") as progress:
        from tournament.cli import running

        raise typer.Exit(running.run(settings, progress))


@app.command("list")
def list_installed() -> None:
    """Show the installed policies, games and scenarios."""
    from tournament.cli import listing

    listing.show()


@app.command()
def new(
    name: Annotated[Path, Argument(metavar="NAME")],
    package: Annotated[
        bool, Option("--package", help="An installable plugin with a test.")
    ] = False,
    course: Annotated[bool, Option("--course", help="A course, with an autograder.")] = False,
    competition: Annotated[
        bool, Option("--competition", help="A repository that takes entries for weeks.")
    ] = False,
    duel: Annotated[
        bool, Option("--duel", help="With --competition: entrants play each other.")
    ] = False,
) -> None:
    """Write a policy, a plugin, a course or a competition."""
    from tournament.cli import authoring

    authoring.new(name, package, course, competition, duel)


@app.command()
@with_settings("entry", "adapter", "suite", "trust", "singly")
def check(
    settings: "Settings", target: Annotated[str, Argument(metavar="PATH[:Class]|NAME")]
) -> None:
    """Try one policy for a few seconds in every game, under the real rules."""
    from tournament.cli import authoring

    raise typer.Exit(authoring.check(target, settings))


@app.command()
@with_settings("store")
def runs(
    settings: "Settings",
    prune: Annotated[
        bool, Option("--prune", help="Delete the results that only superseded runs need.")
    ] = False,
) -> None:
    """List the last run of each name in the store."""
    from tournament.cli import reviewing

    reviewing.runs(settings, prune)


@app.command()
@with_settings("run", "store")
def compare(
    settings: "Settings",
    first: Annotated[str, Argument(metavar="A")],
    second: Annotated[str, Argument(metavar="B")],
) -> None:
    """Say where one entrant of a run really beats another."""
    from tournament.cli import reviewing

    reviewing.compare(settings, first, second)


@app.command()
@with_settings("run", "store", "trust")
def replay(
    settings: "Settings",
    entrant: Annotated[str, Argument(metavar="ENTRANT")],
    scenario: Annotated[
        str | None, Option(metavar="NAME", help="Needed if there were several.")
    ] = None,
    episode: Annotated[int, Option(metavar="N", help="Counted from 0.")] = 0,
    against: Annotated[str | None, Option(metavar="NAME", help="The opponent, in a duel.")] = None,
    to: Annotated[Path, Option(metavar="DIR", help="For the picture.")] = Path("replays"),
) -> None:
    """Show one episode of a run round by round, or why an entrant failed."""
    from tournament.cli import reviewing

    raise typer.Exit(reviewing.replay(settings, entrant, scenario, episode, to, against))


@app.command()
@with_settings("run", "store")
def export(
    settings: "Settings",
    to: Annotated[Path, Option(metavar="DIR", help="It will hold the seed.")] = Path("export"),
) -> None:
    """Write a run's episodes, and all that it takes to repeat it."""
    from tournament.cli import reviewing

    reviewing.export(settings, to)


@app.command()
@with_settings("run", "store")
def grade(
    settings: "Settings",
    gradebook: Annotated[
        Path | None,
        Option(metavar="CSV", help="From Canvas, Moodle or Blackboard. A copy is filled in."),
    ] = None,
    column: Annotated[str | None, Option(metavar="NAME", help="The column to fill in.")] = None,
    gradescope: Annotated[
        Path | None, Option(metavar="FILE", help="Write Gradescope's results.json here.")
    ] = None,
    to: Annotated[
        Path | None,
        Option(metavar="DIR", help="For the private files. [default: grades, or grades/RUN]"),
    ] = None,
    drop_missing: Annotated[
        bool, Option("--drop-missing", help="Go on if hand-ins that were marked before are gone.")
    ] = False,
    as_played: Annotated[
        bool, Option("--as-played", help="Mark the run even if its hand-ins have changed since.")
    ] = False,
) -> None:
    """Turn a run into marks, by the rules in its settings."""
    from tournament.cli.progress import Progress

    with Progress("Marking"):
        from tournament.classroom import grade as grading
        from tournament.cli import marking

        request = grading.Request(to, gradebook, column, gradescope, drop_missing, as_played)
        graded = grading.grade(settings, request)
    marking.show(graded, settings)


@app.command()
def reproduce(
    paper: Annotated[str, Argument(metavar="magb|betting|textbook")],
    show: Annotated[bool, Option("--show", help="Only print the tournament file.")] = False,
    episodes: Episodes = None,
    seed: Seed = None,
    jobs: Jobs = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="[default: reproductions/NAME]")] = None,
    store: StoreFolder = None,
) -> None:
    """Repeat a paper's study, and set its claims beside what is measured."""
    from tournament.cli import running

    running.reproduce(paper, show, episodes=episodes, seed=seed, jobs=jobs, out=out, store=store)


competition = typer.Typer(help="Host a competition that runs for weeks.", no_args_is_help=True)
app.add_typer(competition, name="competition")


@competition.command()
@with_settings("trust")
def seal(settings: "Settings") -> None:
    """Fix the seed and the scenarios, and write the commitment to them."""
    from tournament.cli import hosting

    hosting.seal(settings)


@competition.command("check")
@with_settings("trust")
def check_pull_request(
    settings: "Settings",
    commit: Annotated[str, Argument(metavar="COMMIT")],
    author: Annotated[str, Option(metavar="LOGIN", help="Whose folder it may change.")],
    sent: Annotated[
        str | None, Option(metavar="TIME", help="When it was last changed. [default: now]")
    ] = None,
) -> None:
    """Try the entry in a pull request."""
    from tournament.cli import hosting

    raise typer.Exit(hosting.check(settings, commit, author, sent))


@competition.command()
@with_settings("reveal", "submissions", "out", "store", "jobs", "trust")
def publish(
    settings: "Settings",
    cache: Annotated[
        Path | None,
        Option(metavar="FILE", help="An encrypted copy of the store, read and written."),
    ] = None,
) -> None:
    """Play what is new, and write the board and its history."""
    from tournament.cli import hosting

    hosting.publish(settings, cache)


@competition.command()
@with_settings("submissions")
def close(
    settings: "Settings",
    accept: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A hand-in that came in time, though no run saw it then."),
    ] = None,
) -> None:
    """Record the entries that count in the final ranking."""
    from tournament.cli import hosting

    hosting.close(settings, accept or [])


@competition.command()
@with_settings()
def upgrade(settings: "Settings") -> None:
    """Put this version of the program into vendor/."""
    from tournament.cli import hosting

    hosting.upgrade(settings)
