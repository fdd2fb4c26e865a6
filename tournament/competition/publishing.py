"""Play what is new, and write the site. Private scenarios are not played before the reveal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tournament import api
from tournament.catalog.discovery import discover
from tournament.catalog.lineup import Lineup, fixed_fields
from tournament.catalog.policies import choose_policies
from tournament.catalog.scenarios import choose_scenarios, file_access, require_playable_size
from tournament.catalog.settings import Settings
from tournament.competition import clock
from tournament.competition.cache import Cache
from tournament.competition.closing import entries_of, read_closing
from tournament.competition.entries.updates import named
from tournament.competition.final import final_lineup
from tournament.competition.history import History, PastBoard, board_before, record_published
from tournament.competition.layout import Layout
from tournament.competition.public_run import PUBLIC_RUN, play_public
from tournament.competition.reveal import reveal_archive
from tournament.competition.sealing import Seal, past_seals, unseal
from tournament.competition.site.contents import Final, Site, lines_of, ranks_of
from tournament.competition.site.writing import write_site
from tournament.contracts.errors import InputError
from tournament.records.limits import SandboxConfig
from tournament.results import Results
from tournament.scheduling.schedule import Progress
from tournament.store.database import Store
from tournament.store.manifest import latest

FINAL_RUN = "final"


@dataclass(frozen=True)
class Published:
    site: Site
    blocks_played: int


def publish(
    settings: Settings, cached: Path | None, playing: Progress, note: Callable[[str], None]
) -> Published:
    layout = Layout.of(settings)
    seal = unseal(settings, layout)
    for folder in (layout.private, layout.history):
        settings.require_private(folder)
    records = [layout.published, layout.revealed]
    if cache := cached and Cache(cached, settings.store, records, seal.key("cache")):
        cache.restore()

    def progress(done: int, total: int) -> None:
        playing(done, total)
        if cache:
            cache.checkpoint()

    closing, entries = read_closing(settings, layout, seal), entries_of(settings, layout, note)
    updates = closing.updates if closing else entries.updates()
    if closing and (late := entries.late(closing.entries)):
        note(f"These entries changed after closing, too late to count: {named(late)}.")
    lineup = _baselines(settings, layout)
    for text in lineup.problems:
        note(text)
    baselines = {entrant.name for entrant in lineup.entrants}
    history = History.of(updates, baselines, settings.contest, note)
    if not (baselines or history.now):
        raise InputError("there are no entries and no baselines yet, and so there is no board.")
    require_playable_size(lineup.scenarios, len(baselines) + len(history.now))

    unsettled = replace(settings, settle=None, max_episodes=None)
    on_public_draws = replace(unsettled, seed=seal.public_seed, run=PUBLIC_RUN)
    public = play_public(on_public_draws, lineup, history, entries, progress)
    final = None
    if closing and settings.reveal:
        final = _final(settings, seal, lineup, public.board, progress)
        layout.history.mkdir(mode=0o700, exist_ok=True)
        layout.revealed.write_text(f"{closing.signature}\n")

    board = PastBoard(clock.now(), {v.name: v.digest for v in history.now}, ranks_of(public.board))
    before = board_before(board, layout.published)
    site = Site(
        updated=board.date,
        closes=settings.contest.closes,
        closed=closing.date if closing else None,
        how_to_enter=entries.how_to_enter,
        disqualified=history.disqualified,
        seals=past_seals(layout),
        public=public.board,
        lines=lines_of(history, public.rows, board, before),
        since=before.date if before else None,
        final=final,
    )
    write_site(settings, layout, site)
    record_published(board, layout.published)
    if cache:
        cache.finish()
    return Published(site, public.blocks_played + (final.results.blocks_played if final else 0))


def _baselines(settings: Settings, layout: Layout) -> Lineup:
    catalog = discover()
    scenarios = choose_scenarios(catalog, settings.scenarios, settings.episodes, settings.suite)
    ours = [layout.private, layout.history, layout.entries, layout.root / ".git"]
    access = file_access(catalog, [*settings.secrets, *settings.hand_ins, *ours], scenarios)
    baselines = choose_policies(catalog, settings.policies)
    sandbox = SandboxConfig(settings.limits, settings.trust, access)
    fields = fixed_fields(catalog, scenarios, settings)
    return Lineup(scenarios, baselines, sandbox, catalog.problems, [], [], {}, opponents=fields)


def _final(
    settings: Settings, seal: Seal, lineup: Lineup, public: Results, progress: Progress
) -> Final:
    """The public board's entrants, on every scenario, with a seed that no board has used."""
    settings = replace(settings, **seal.final_with_data, run=FINAL_RUN)
    final = final_lineup(settings, seal.opponents)
    lineup = replace(final, entrants=public.run.entrants, sandbox=lineup.sandbox)
    results = api.play(settings, lineup, progress)
    with Store(settings.store, write=False) as store:
        manifest = latest(store, FINAL_RUN)
    return Final(results, reveal_archive(Layout.of(settings), seal, manifest, results.run))
