"""Play what is new, and write the board. Private scenarios are not played before the reveal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tournament import api
from tournament.catalog.discovery import discover
from tournament.catalog.lineup import Lineup
from tournament.catalog.scenarios import choose_scenarios, file_access
from tournament.catalog.settings import Settings
from tournament.competition.cache import Cache
from tournament.competition.history import History, board_of
from tournament.competition.history_page import PAGE, Line, history_files
from tournament.competition.layout import Layout
from tournament.competition.reveal import reveal_archive
from tournament.competition.sealing import Seal, unseal
from tournament.competition.updates import read_updates
from tournament.contracts.errors import InputError
from tournament.downloads.students import student_of
from tournament.records.entrant import Entrant, Unplayable
from tournament.records.failure import Failure
from tournament.results import Results
from tournament.scheduling.schedule import Progress
from tournament.store.database import Store
from tournament.store.manifest import latest

PUBLIC_RUN, FINAL_RUN = "public", "final"
REVEAL = "reveal.zip"


@dataclass(frozen=True)
class Published:
    board: Results
    """The public board or, after the reveal, the final ranking."""
    lines: list[Line]
    commitment: str
    blocks_played: int


def publish(
    settings: Settings, cached: Path | None, playing: Progress, note: Callable[[str], None]
) -> Published:
    layout = Layout.of(settings)
    seal = unseal(settings, layout)
    for folder in (layout.private, layout.history):
        settings.require_private(folder)
    lineup, history, counted = _entered(settings, layout)
    for text in (*lineup.problems, *lineup.replaced):
        note(text)
    if cache := cached and Cache(cached, settings.store, seal.key("cache")):
        cache.restore()

    def progress(done: int, total: int) -> None:
        playing(done, total)
        if cache:
            cache.checkpoint()

    public = replace(
        settings, seed=seal.public_seed, run=PUBLIC_RUN, settle=None, max_episodes=None
    )
    entrants = [*lineup.entrants, *_versions(public, history)]
    played = api.play(public, replace(lineup, entrants=entrants), progress)
    board = board_of(history.now, played.run)
    lines = history.lines(played, board)
    files = history_files(lines, settings.reveal)
    links = {"History": PAGE, "Commitment": layout.commitment.name}
    if settings.reveal:
        board, files[REVEAL] = _final(settings, seal, lineup, history, progress)
        links["Repeat this final ranking"] = REVEAL
        layout.history.mkdir(mode=0o700, exist_ok=True)
        _closing(layout).write_text(f"{counted}\n")
    api.publish(settings, board, lambda _: files, links)
    if settings.out:  # not among the listed files, whose digests would then change with it
        (settings.out / layout.commitment.name).write_bytes(seal.commitment)
    if cache:
        cache.finish()
    return Published(board, lines, seal.digest, played.blocks_played + board.blocks_played)


def _closing(layout: Layout) -> Path:
    """It holds how many updates came before the reveal. Later ones could know the draws."""
    return layout.history / "revealed"


def _entered(settings: Settings, layout: Layout) -> tuple[Lineup, History, int]:
    """A line-up of the baselines, the entries, and the number of updates that count."""
    closing = _closing(layout)
    if (closed := closing.exists()) and not settings.reveal:
        raise InputError(
            f"this competition has been revealed, so pass --reveal. If nobody else has seen that, "
            f"delete {closing} to go on."
        )
    if closed and not closing.read_bytes().strip().isdigit():
        raise InputError(f"{closing} is damaged. Restore it from a backup.")
    lineup, updates = read_updates(settings, layout, int(closing.read_bytes()) if closed else None)
    baselines = [entrant for entrant in lineup.entrants if not student_of(entrant)]
    ours = [layout.private, layout.history, layout.entries, layout.root / ".git"]
    access = file_access(discover(), [*settings.secrets, *settings.hand_ins, *ours])
    lineup = replace(lineup, entrants=baselines, sandbox=replace(lineup.sandbox, access=access))
    return lineup, History.of(updates, {entrant.name for entrant in baselines}), len(updates)


def _versions(settings: Settings, history: History) -> list[Entrant]:
    """A timeout is tried again in every run, but not once a later version has taken its place."""
    stuck, current = _timeouts(settings), {version.label for version in history.now}
    entrants = [version.entrant(version.label) for version in history.versions]
    return [
        replace(e, source=Unplayable(stuck[e.name])) if e.name in stuck.keys() - current else e
        for e in entrants
    ]


def _timeouts(settings: Settings) -> dict[str, Failure]:
    with Store(settings.store) as store:
        try:
            last = latest(store, PUBLIC_RUN)
        except InputError:
            return {}
    if (last.seed, last.sandbox.limits) != (settings.seed, settings.limits):
        return {}
    return {
        name: match
        for by_name in last.matches.values()
        for name, match in by_name.items()
        if isinstance(match, Failure) and not match.repeatable
    }


def _final(
    settings: Settings, seal: Seal, lineup: Lineup, history: History, progress: Progress
) -> tuple[Results, bytes]:
    """Each entrant's last version, on every scenario, with a seed that no board has used."""
    settings = replace(settings, **seal.final, run=FINAL_RUN)
    scenarios = choose_scenarios(discover(), settings.scenarios, settings.episodes, settings.suite)
    entrants = [*lineup.entrants, *(version.entrant(version.name) for version in history.now)]
    results = api.play(settings, replace(lineup, scenarios=scenarios, entrants=entrants), progress)
    with Store(settings.store, write=False) as store:
        return results, reveal_archive(seal, latest(store, FINAL_RUN), results.run)
