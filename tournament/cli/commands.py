"""The commands and their flags. Each imports its work when it runs, so that --help is instant."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(
    help="Tournaments for bandit policies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Config = Annotated[
    Path | None, Option(metavar="FILE", help="Settings. [default: tournament.toml, if present]")
]
StoreFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Results and the secret seed. [default: .tournament]")
]
Episodes = Annotated[int | None, Option(metavar="N", help="Episodes in every scenario.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Processes. [default: one per core]")]
Seed = Annotated[int | None, Option(metavar="N", help="In place of the store's secret seed.")]
Trust = Annotated[
    bool, Option("--trust", help="Run submitted files unconfined, with access to all your files.")
]
Entry = Annotated[
    str | None, Option(metavar="FILE:Class", help="The class that plays in every submission.")
]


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
def run(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="[PATH[:Class]]...", help="A file, folder or archive for each entrant."),
    ] = None,
    submissions: Annotated[
        list[Path] | None,
        Option(metavar="DIR|ARCHIVE", help="A whole class, such as a Canvas or Moodle download."),
    ] = None,
    entry: Entry = None,
    policy: Annotated[
        list[str] | None,
        Option(metavar="NAME[:key=value,...]", help="Repeatable. [default: all installed]"),
    ] = None,
    scenario: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="Repeatable. [default: all installed]")
    ] = None,
    episodes: Episodes = None,
    seed: Seed = None,
    jobs: Jobs = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Files to publish. [default: leaderboards]")
    ] = None,
    store: StoreFolder = None,
    config: Config = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask cluster.")] = None,
    pseudonyms: Annotated[
        bool | None, Option("--pseudonyms/--real-names", help="For submissions, in --out.")
    ] = None,
    trust: Trust = False,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if an entrant fails.")] = False,
) -> None:
    """Play every policy on every scenario, and write leaderboards."""
    from tournament.catalog.settings import load_settings
    from tournament.cli import running

    settings = load_settings(
        config,
        paths=paths or None,
        submissions=submissions or None,
        entry=entry,
        policies=policy or None,
        scenarios=scenario or None,
        episodes=episodes,
        seed=seed,
        jobs=jobs,
        out=out,
        store=store,
        scheduler=scheduler,
        pseudonyms=pseudonyms,
        trust=trust or None,
        strict=strict or None,
    )
    raise typer.Exit(running.run(settings))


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
) -> None:
    """Write a one-file policy, a plugin or a course to start from."""
    from tournament.cli import authoring

    authoring.new(name, package, course)


@app.command()
def check(
    target: Annotated[str, Argument(metavar="PATH[:Class]|NAME")],
    entry: Entry = None,
    config: Config = None,
    trust: Trust = False,
) -> None:
    """Try one policy for a few seconds in every game, under the real rules."""
    from tournament.catalog.settings import load_settings
    from tournament.cli import authoring

    raise typer.Exit(
        authoring.check(target, load_settings(config, entry=entry, trust=trust or None))
    )


@app.command()
def compare(
    first: Annotated[str, Argument(metavar="A")],
    second: Annotated[str, Argument(metavar="B")],
    store: StoreFolder = None,
    config: Config = None,
) -> None:
    """Say where one entrant of the last run really beats another."""
    from tournament.catalog.settings import load_settings
    from tournament.cli import reviewing

    reviewing.compare(load_settings(config, store=store), first, second)


@app.command()
def replay(
    entrant: Annotated[str, Argument(metavar="ENTRANT")],
    scenario: Annotated[
        str | None, Option(metavar="NAME", help="Needed if there were several.")
    ] = None,
    episode: Annotated[int, Option(metavar="N", help="Counted from 0.")] = 0,
    to: Annotated[Path, Option(metavar="DIR", help="For the picture.")] = Path("replays"),
    store: StoreFolder = None,
    config: Config = None,
) -> None:
    """Show one episode of the last run round by round, or why an entrant failed."""
    from tournament.catalog.settings import load_settings
    from tournament.cli import reviewing

    settings = load_settings(config, store=store)
    raise typer.Exit(reviewing.replay(settings, entrant, scenario, episode, to))


@app.command()
def export(
    to: Annotated[Path, Option(metavar="DIR", help="It will hold the seed.")] = Path("export"),
    store: StoreFolder = None,
    config: Config = None,
) -> None:
    """Write the last run's episodes, and all that it takes to repeat it."""
    from tournament.catalog.settings import load_settings
    from tournament.cli import reviewing

    reviewing.export(load_settings(config, store=store), to)


@app.command()
def grade(
    gradebook: Annotated[
        Path | None, Option(metavar="CSV", help="From Canvas or Moodle. A copy is filled in.")
    ] = None,
    column: Annotated[str | None, Option(metavar="NAME", help="The column to fill in.")] = None,
    gradescope: Annotated[
        Path | None, Option(metavar="FILE", help="Write Gradescope's results.json here.")
    ] = None,
    to: Annotated[Path, Option(metavar="DIR", help="For the private files.")] = Path("grades"),
    store: StoreFolder = None,
    config: Config = None,
) -> None:
    """Turn the last run into marks, by the rules in tournament.toml."""
    from tournament.catalog.settings import load_settings
    from tournament.cli import marking

    marking.grade(load_settings(config, store=store), to, gradebook, column, gradescope)


@app.command()
def reproduce(
    paper: Annotated[str, Argument(metavar="magb|betting")],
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
