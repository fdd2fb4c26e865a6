"""The settings that have a flag. A field here is a key, a flag and an argument of `run()` at once.

`--help` reads this module, so it imports only the standard library.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

Layout = Literal["canvas", "canvas-groups", "moodle", "blackboard", "github", "plain"]


@dataclass(frozen=True)
class Flag:
    """How a setting is written on the command line, and the range of a number."""

    metavar: str | None
    help: str
    spelling: str = ""
    """By default, the key with hyphens."""
    least: float | None = None
    most: float | None = None


@dataclass(frozen=True)
class Options:
    submissions: Annotated[
        list[Path], Flag("DIR|ARCHIVE", "A whole class, such as a Canvas or Moodle download.")
    ] = field(default_factory=list)
    late: Annotated[list[Path], Flag("DIR|ARCHIVE", "Like --submissions, and counted as late.")] = (
        field(default_factory=list)
    )
    layout: Annotated[
        Layout | None, Flag("NAME", "How the download is named, where that is not clear.")
    ] = None
    entry: Annotated[str, Flag("FILE:Class", "The class that plays in every submission.")] = ""
    adapter: Annotated[
        Path | None, Flag("FILE", "Your few lines that let another interface play.")
    ] = None
    policies: Annotated[
        list[Any] | None,
        Flag("NAME[:key=value,...]", "Repeatable. [default: all installed]", "--policy"),
    ] = None
    scenarios: Annotated[
        list[Any] | None, Flag("NAME|FILE", "Repeatable. [default: all installed]", "--scenario")
    ] = None
    suite: Annotated[
        list[str], Flag("NAME", "A set of installed scenarios, such as textbook or wide.")
    ] = field(default_factory=list)
    episodes: Annotated[
        int | None, Flag("N", "Episodes in every scenario.", least=1, most=10**7)
    ] = None
    settle: Annotated[
        int | None, Flag("N", "Double the episodes until the first N ranks are settled.", least=1)
    ] = None
    max_episodes: Annotated[
        int | None, Flag("N", "Where --settle stops. [default: 100000]", least=1, most=10**7)
    ] = None
    seed: Annotated[int | None, Flag("N", "In place of the store's secret seed.", least=0)] = None
    jobs: Annotated[
        int | None, Flag("N", "Processes. [default: one per core]", least=1, most=1024)
    ] = None
    out: Annotated[Path | None, Flag("DIR", "Files to publish. [default: leaderboards]")] = Path(
        "leaderboards"
    )
    store: Annotated[Path, Flag("DIR", "Results and the secret seed. [default: .tournament]")] = (
        Path(".tournament")
    )
    run: Annotated[
        str | None, Flag("NAME", "The run's name. [default: that of the settings file]")
    ] = None
    scheduler: Annotated[str | None, Flag("ADDRESS", "A Dask cluster.")] = None
    pseudonyms: Annotated[
        bool, Flag(None, "For submissions, in --out.", "--pseudonyms/--real-names")
    ] = False
    reveal: Annotated[bool, Flag(None, "Publish the private scenarios too.")] = False
    trust: Annotated[
        bool, Flag(None, "Run submitted files unconfined, with access to all your files.")
    ] = False
    singly: Annotated[
        bool, Flag(None, "Show each PATH one episode at a time, as a hand-in is shown.")
    ] = False
    strict: Annotated[bool, Flag(None, "Exit with 1 if an entrant fails.")] = False


FLAGS: dict[str, tuple[Any, Flag]] = {
    key: (hint.__origin__, hint.__metadata__[0])
    for key, hint in get_type_hints(Options, include_extras=True).items()
}
"""By key: the type of its value, and its flag."""
