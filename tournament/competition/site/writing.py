"""Write the site: the boards under a competition's own top, and the pages beside them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from tournament import api
from tournament.catalog.settings import Settings
from tournament.competition import clock
from tournament.competition.layout import Layout
from tournament.competition.site import history_page, result_page
from tournament.competition.site.contents import Site, reasons_of
from tournament.report import publication, wording
from tournament.report.masthead import Masthead
from tournament.report.templating import render

HISTORY, RESULT, REVEAL, PUBLIC = "history.html", "result.html", "reveal.zip", "public"
_ABOUT = "A competition for bandit policies: programs that learn by trial which choice pays best."


def write_site(settings: Settings, layout: Layout, site: Site) -> None:
    if (out := settings.out) is None:
        return
    title = settings.title.strip() or "A bandit competition"
    settings = replace(settings, title=title, url=settings.url or _repository())
    facts, links = _facts(site, settings.url), _links(site)
    versions = history_page.versions(site.lines)
    top = Masthead(title, settings.url, facts, links)

    def page(name: str, values: dict[str, Any]) -> bytes:
        ranking = "Final boards" if site.final else "Boards"
        masthead = replace(top, links={ranking: "index.html"} | links)
        return render(name, __package__, masthead=masthead, site=site, **values)

    files = {
        HISTORY: page(HISTORY, history_page.history_values(site)),
        "history.csv": history_page.history_csv(site),
        layout.seals.name: layout.seals.read_bytes(),
    }
    if site.closed:
        files[layout.closing.name] = layout.closing.read_bytes()
    if site.final:
        files[RESULT] = page(RESULT, result_page.result_values(site.public, site.final.results))
        files[REVEAL] = site.final.archive
        files |= _public_boards(site, replace(top, about=versions), out)
    api.publish(
        settings,
        site.ranking,
        lambda _: files,
        links,
        facts=facts,
        tags={summary.name: "private" for summary in site.ranking.run.scenarios if summary.private},
        reasons=reasons_of(site.ranking),
        about=versions,
    )
    # Apart from the listed files, since a site that 0.2.0 wrote has it and does not list it.
    (out / layout.commitment.name).write_bytes(layout.commitment.read_bytes())


def _repository() -> str:
    """In a workflow, the page whose README has the rules."""
    server, name = map(os.environ.get, ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY"))
    return f"{server}/{name}#readme" if server and name else ""


def _links(site: Site) -> dict[str, str]:
    if not site.final:
        return {"History": HISTORY}
    return {"Result": RESULT, "Public boards": f"{PUBLIC}/index.html", "History": HISTORY}


def _facts(site: Site, url: str) -> dict[str, str]:
    over = site.closed or (site.closes and site.updated > site.closes)
    facts = {"About": _ABOUT, "Ranking": "Provisional. The final one adds private scenarios."}
    if site.final:
        result = result_page.announcement(site.final.results.boards.overall)
        facts["Ranking"] = " ".join(["Final.", *result])
    if site.closes or not site.closed:
        facts["Deadline"] = clock.spelled(site.closes) if site.closes else "not set yet"
    if site.closed:
        facts["Closed"] = clock.spelled(site.closed)
    facts["Updated"] = clock.spelled(site.updated)
    facts["To enter"] = (
        f"Too late. Entry was by {site.how_to_enter}."
        if over
        else f"By {site.how_to_enter}.{' The Rules link says how.' * bool(url)}"
    )
    if site.disqualified:
        facts["Disqualified"] = wording.listed(site.disqualified)
    if len(site.seals) > 1 and (date := site.seals[-1].date):
        facts["Sealed anew"] = f"{clock.spelled(date)}. History says what changed."
    return facts


def _public_boards(site: Site, top: Masthead, out: Path) -> dict[str, bytes]:
    """The last ones before the reveal, in a folder of their own."""
    links = {"Final boards": "../index.html", "Result": f"../{RESULT}", "History": f"../{HISTORY}"}
    facts = {**top.facts, "Ranking": "Not the final one. These are the last public boards."}
    top = replace(top, facts=facts, links=links, reasons=reasons_of(site.public))
    files = publication.leaderboard_files(site.public.run, site.public.boards, out / PUBLIC, top)
    return {f"{PUBLIC}/{name}": content for name, content in files.items()}
