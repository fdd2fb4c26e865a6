"""index.html, in a real browser."""

import os
import shutil
import sys
import threading
from contextlib import chdir, contextmanager, suppress
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from made_up import CRASHED, SKIPPED, results_of, run_of, summary
from support import GREEDY, eventually, policy_file, run, tiny, write
from tournament import api
from tournament.catalog.settings import load_settings
from tournament.report import wording

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

HOSTILE = "<img src=x onerror=alert(1)>$& #?+%"
if sys.platform == "win32":  # where no file can have that name
    HOSTILE = "&lt;img src=x onerror=alert(1)&gt;$& #+%"
ODD_BOARD = "a+b &c%#1"
NO_CACHE = "--disable-back-forward-cache"
pytestmark = pytest.mark.xdist_group("page")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("page")):
        write(f"class/{HOSTILE}.py", GREEDY)
        policy_file("class/Zoë.py", "return None")
        policies = ["random", "thompson", "ucb1", {"name": "ucb1", "alpha": [0.5, 2]}]
        ruin = tiny("ruin", game="survival", budget=3, episodes=200)
        scenarios = [tiny(), ruin, tiny(ODD_BOARD, horizon=9)]
        results = run(submissions="class", policies=policies, scenarios=scenarios, out="out")
        return results, Path("out/index.html").resolve()


@pytest.fixture(scope="module")
def launch():
    program = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not program:
        assert not os.environ.get("CI"), "CI must test the page in a browser"
        pytest.skip("no Chromium on PATH; install it, or name it in CHROMIUM")
    with sync_api.sync_playwright() as playwright:
        yield partial(playwright.chromium.launch, executable_path=program, args=["--disable-quic"])


@pytest.fixture(scope="module")
def browser(launch):
    with launch() as opened:
        yield opened


@contextmanager
def watched(browser, **options):
    """A page that must raise no error, open no dialog and fetch nothing from elsewhere."""
    local = ("file:", "data:", "http://127.0.0.1:")
    with browser.new_context(**options) as context:
        page, trouble = context.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda r: r.url.startswith(local) or trouble.append(r.url))
        yield page
    assert trouble == []


@pytest.fixture
def page(browser, published):
    with watched(browser, offline=True, viewport={"width": 1280, "height": 800}) as page:
        page.goto(published[1].as_uri())
        yield page


def names(page):
    return page.locator("#board tbody a").all_text_contents()


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_text_contents()


def drawn(page, where):
    lines = page.locator(f"{where} [data-entrant]")
    return set(lines.evaluate_all("lines => lines.map(line => line.dataset.entrant)"))


def follow(page, link):
    """Click, and wait until the page has been told of its new address."""
    page.evaluate("() => { window.moved = new Promise(done => onhashchange = () => done()) }")
    page.get_by_role("link", name=link, exact=True).first.click()
    page.evaluate("moved")


def test_the_page_sorts_searches_and_draws(page, published):
    assert names(page) == published[0].overall.policy.tolist()
    assert HOSTILE in names(page)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3

    follow(page, "tiny")
    page.get_by_role("button", name="regret").click()
    page.get_by_role("button", name="regret").click()
    assert (names(page)[0], names(page)[-1]) == ("random", "Zoë")
    page.fill("#search", "zoe")
    assert names(page) == ["Zoë"]

    page.fill("#search", "rand")
    page.click("#clear")
    page.locator("#board input").click()
    follow(page, "ruin")
    assert drawn(page, "#charts") == {"random", published[0]["ruin"].policy[0]}
    for explained in ("oracle", "ceiling"):
        assert wording.GUIDES[explained] in page.inner_text("#charts")


def test_head_to_head_says_what_compare_says(page, published):
    results = published[0]
    follow(page, "Head to head")
    for second in ("random", "ucb1:alpha=0.5", "ucb1:alpha=2", "thompson", HOSTILE, "Zoë"):
        page.select_option("#first", "ucb1")
        page.select_option("#second", second)
        assert column(page, "duel", 2) == results.compare("ucb1", second).verdict.tolist()
    page.select_option("#second", "random")
    lead = results.comparisons("random", "ucb1")[1]  # in regret, so ucb1 is ahead by this much
    assert [column(page, "duel", n)[1] for n in (3, 4, 5)] == [
        "ucb1",
        wording.number(lead.difference, lead.board.metric, signed=True),
        wording.interval(lead.low, lead.high, lead.board.metric, signed=True),
    ]


def test_an_entrant_is_shown_on_every_board_beside_that_boards_leader(page, published):
    results = published[0]
    follow(page, "random")
    ranks = [results.boards[name].row("random").rank for name in results]
    assert column(page, "entrant", 2) == [f"{rank} of 6" for rank in ranks]
    for name in ("tiny", "ruin"):
        lines = drawn(page, f"#entrant-charts [data-board={name}]")
        assert lines == {"random", results[name].policy[0]}


def test_an_address_opens_its_board_whose_csv_is_linked(page, published):
    page.goto(published[1].as_uri() + "#ruin")
    expect(page.locator("#verdict")).to_have_text(wording.verdict(published[0].boards["ruin"]))
    follow(page, ODD_BOARD)
    page.reload()
    assert page.inner_text("[aria-current]") == ODD_BOARD
    assert page.evaluate("decodeURIComponent(csv.href)").endswith(f"/out/{ODD_BOARD}.csv")
    page.goto(published[1].as_uri() + "#gone%?entrant=nobody")
    lost = "There is no board called gone%. There is no entrant called nobody."
    expect(page.locator("#lost")).to_have_text(lost)
    assert names(page) == published[0].overall.policy.tolist()


@contextmanager
def served(folder):
    """Over HTTP, because browsers keep no file: page in their back/forward cache."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


SEEN = """[document.body.innerText, ...[...document.querySelectorAll("input, select")]
    .filter(field => field.offsetParent).map(field => field.value + field.checked)].join()"""


@pytest.mark.parametrize("cache", [False, True], ids=["cache-off", "cache-on"])
def test_reload_back_and_forward_show_each_view_as_it_was(launch, published, cache):
    def travel(steps, view):
        page.evaluate(f"setTimeout(() => history.go({steps}))")
        eventually(lambda: shows(view), 20)

    def shows(view):
        with suppress(sync_api.Error):  # while one document gives way to another
            return page.evaluate(SEEN) == view

    write(published[1].with_name("away.html"), '<link rel="icon" href="data:,">elsewhere')
    with (
        served(published[1].parent) as site,
        launch(ignore_default_args=[NO_CACHE] * cache) as browser,
        watched(browser) as page,
    ):
        page.goto(f"{site}/index.html")
        views = [page.evaluate(SEEN)]
        for step in (
            lambda: follow(page, "ruin"),
            lambda: page.get_by_label("Draw random").click(),
            lambda: page.locator("#search").press_sequentially("img"),
            lambda: follow(page, HOSTILE),
            lambda: follow(page, "Head to head"),
            lambda: page.select_option("#first", "random"),
            lambda: page.select_option("#second", "ucb1"),
        ):
            step()
            views.append(page.evaluate(SEEN))
        assert len(set(views)) == len(views)
        for view in reversed(views[:-1]):
            travel(-1, view)
        for view in views[1:]:
            travel(1, view)
            page.reload()
            assert page.evaluate(SEEN) == view

        page.evaluate("window.kept = true")
        page.goto(f"{site}/away.html")
        travel(-1, views[-1])
        assert page.evaluate("'kept' in window") == cache
        travel(-1, views[-2])
        travel(1, views[-1])


def test_150_long_names_stay_whole_and_in_sight_on_a_phone(page, no_plots):
    sweep = {"name": "epsilon-greedy", "epsilon": [n / 200 for n in range(150)]}
    run(policies=[sweep], scenarios=[tiny(horizon=20)], out="out")
    page.set_viewport_size({"width": 390, "height": 740})
    page.goto(Path("out/index.html").resolve().as_uri() + "#tiny")
    assert len(names(page)) == 150
    name = page.locator("#board tbody a").first
    assert name.evaluate("link => link.getClientRects().length") > 1  # it wraps
    assert page.locator("#standings .scroll").evaluate(
        "box => (box.scrollLeft = 999, box.scrollLeft)"
    )
    name.evaluate("link => scrollTo(0, link.getBoundingClientRect().top - 300)")
    expect(name).to_be_in_viewport(ratio=1)
    for link in (names(page)[0], "Head to head", "overall"):
        follow(page, link)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_six_scenario_columns_fit_a_laptop(page, no_plots):
    scenarios = [tiny(f"scenario-{n}", horizon=10 + n) for n in range(6)]
    run(policies=["gambler-bayes-ucb", "ucb1"], scenarios=scenarios, out="out")
    page.goto(Path("out/index.html").resolve().as_uri())
    expect(page.get_by_role("button", name="scenario-5")).to_be_in_viewport(ratio=1)


def test_names_sort_by_their_decimals_and_only_a_cut_table_says_to_scroll(page, no_plots):
    policies = [{"name": "ucb1", "alpha": [0.5, 0.25, 10, 2]}]
    run(policies=policies, scenarios=[tiny(f"scenario-{n}") for n in range(6)], out="out")
    page.goto(Path("out/index.html").resolve().as_uri() + "#overall?sort=entrant")
    assert names(page) == [f"ucb1:alpha={alpha}" for alpha in (0.25, 0.5, 2, 10)]
    expect(page.locator("#sideways")).to_be_hidden()
    page.set_viewport_size({"width": 600, "height": 800})
    expect(page.locator("#sideways")).to_be_visible()


def publish_made_up(data, **masthead):
    with patch("tournament.report.plots.all_plots", return_value=[]):
        api.publish(load_settings(out="out"), results_of(data), **masthead)
    return Path("out/index.html").resolve().as_uri()


@pytest.fixture(scope="module")
def suite_address(tmp_path_factory):
    """Fourteen scenarios: `special` leads the ten that it plays, and `rare` has two disasters."""
    rng = np.random.default_rng(0)
    scenarios = [replace(summary(60, f"scenario-{n}"), ceiling=4.0 * (n == 0)) for n in range(14)]
    scores = {f"entrant-{n}": rng.normal(40 + n / 2, 5, (14, 60)) for n in range(30)}
    scores["special"] = [[3] * 60] * 10 + [SKIPPED] * 4
    scores["rare"] = [[20] * 58 + [2000] * 2] + [[70] * 60] * 13
    with chdir(tmp_path_factory.mktemp("suite")):
        return publish_made_up(run_of(scenarios, scores))


@pytest.fixture
def suite(browser, suite_address):
    with watched(browser, offline=True, viewport={"width": 1280, "height": 800}) as page:
        page.goto(suite_address)
        yield page


@pytest.mark.parametrize("size", [(1280, 720), (390, 740)])
def test_the_first_screen_names_each_scenarios_best(suite, size):
    suite.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    lines = suite.locator("#best li")
    assert lines.locator("b").all_text_contents()[:10] == ["special"] * 10
    assert lines.locator("small").all_text_contents()[9:11] == ["winner", "no clear winner"]
    expect(lines.nth(13)).to_be_in_viewport(ratio=1)
    assert "ranks 31 of 32 entrants" in suite.inner_text("#verdict")


def test_sorting_finds_a_scenarios_leader_says_which_way_and_returns_to_the_top(suite):
    box = suite.locator("#standings .scroll")
    assert box.evaluate("box => (box.scrollTop = 999, box.scrollTop)")
    suite.get_by_role("button", name="scenario-3").click()
    assert (names(suite)[0], column(suite, "board", 4)[0]) == ("special", "played 10 of 14")
    assert box.evaluate("box => box.scrollTop") == 0
    assert "high to low" in suite.inner_text("th[aria-sort]")
    for way in ("high to low", "low to high"):
        suite.get_by_role("button", name="scenario-12").click()
        assert way in suite.inner_text("th[aria-sort]")
        assert names(suite)[-1] == "special"


def test_marks_follow_an_entrant_and_a_real_verdict_stands_out(suite):
    def look(selector):
        return suite.locator(selector).first.evaluate("node => getComputedStyle(node).fontWeight")

    undecided = look("#verdict")
    follow(suite, "scenario-1")
    assert look("#verdict") != undecided
    follow(suite, "rare")
    assert column(suite, "entrant", 1)[1] == "scenario-0 few episodes"
    follow(suite, "Head to head")
    suite.select_option("#second", "special")
    assert column(suite, "duel", 1)[1] == "scenario-0 rare: few episodes; special: impossible"
    suite.select_option("#first", "entrant-0")
    real = look("#duel td:text-is('special is better')")
    suite.select_option("#second", "entrant-1")
    assert look("#duel td:text-is('too close to call')") != real


def test_a_search_stays_behind_and_a_list_is_one_step_of_the_history(suite):
    suite.fill("#search", "rare")
    follow(suite, "scenario-2")
    assert (suite.input_value("#search"), len(names(suite))) == ("", 32)
    follow(suite, "Head to head")
    steps, start = suite.evaluate("history.length"), suite.input_value("#second")
    suite.focus("#second")
    for _ in range(4):
        suite.keyboard.press("ArrowDown")
    assert suite.input_value("#second") != start
    assert suite.evaluate("history.length") == steps + 1


def test_on_a_phone_the_board_the_links_and_the_interval_are_in_sight(suite):
    suite.set_viewport_size({"width": 390, "height": 740})
    suite.goto(suite.url + "#scenario-13")
    expect(suite.locator("nav [aria-current]")).to_have_text("scenario-13")
    expect(suite.locator("nav [aria-current]")).to_be_in_viewport(ratio=1)
    expect(suite.locator("#board-name")).to_be_in_viewport(ratio=1)
    heights = "links => links.map(link => link.offsetHeight)"
    assert max(suite.locator(".links a").evaluate_all(heights)) < 30  # one line each
    follow(suite, "Head to head")
    expect(suite.locator("#duel .interval").first).to_contain_text(" to ")
    expect(suite.locator("#duel .interval").first).to_be_in_viewport(ratio=1)
    suite.select_option("#first", "rare")
    suite.select_option("#second", "special")  # both have marks, which must wrap
    suite.set_viewport_size({"width": 320, "height": 740})
    assert suite.locator("#duel-view .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


CUT = """cells => cells.filter(cell => {
    const edge = cell.closest(".scroll").getBoundingClientRect().right;
    const range = document.createRange();
    range.selectNodeContents(cell);
    const { left, right } = range.getBoundingClientRect();
    return left < edge - 1 && right > edge;
}).map(cell => cell.textContent)"""


@pytest.mark.parametrize("width", [360, 390, 430])
def test_on_a_phone_a_competition_cuts_no_number_reason_or_tag(page, width):
    boards, rng = ["five-arms", "ten-arms", "unseen"], np.random.default_rng(0)
    scores = {f"student-{n}": rng.normal(1200 + 99 * n, 50, (3, 30)) for n in range(7)}
    scores |= {"a-team-with-a-rather-long-name": [[1e3] * 30] * 3, "broken": [CRASHED] * 3}
    address = publish_made_up(
        run_of([summary(30, name, scale=(2000.0, 0.0)) for name in boards], scores),
        facts={f"Fact {n}": "A sentence that is about as long as most are. " * 2 for n in range(4)},
        tags={"unseen": "private"},
        reasons={"broken": "raised ModuleNotFoundError (policy.py, line 34). " * 2},
    )
    page.set_viewport_size({"width": width, "height": 740})
    for view in ("", "#unseen", "#unseen?entrant=student-1", "#overall?entrant=broken"):
        page.goto("about:blank")
        page.goto(address + view)
        table = page.locator("table:visible")
        assert table.locator("th, td").evaluate_all(CUT) == []
        assert table.evaluate("t => t.parentNode.scrollHeight <= t.parentNode.clientHeight")
        expect(page.locator("nav .tag")).to_be_in_viewport(ratio=1)
        assert page.locator("#facts").bounding_box()["height"] < 220
        if "broken" not in view:
            expect(table.locator("td .beneath:visible").first).to_contain_text(" to ")
        if "student" not in view:
            reason = table.locator(".reason").first.bounding_box()
            assert width - 50 < reason["width"] < width - reason["x"]
    page.goto(address + "#overall?entrant=student-0")
    expect(page.locator("#entrant td.rank").first).to_have_text("2 of 8")
    follow(page, "overall")
    assert "ranks 8 of 9 entrants, ahead of 1 that failed" in page.inner_text("#verdict")


def test_the_focus_is_never_under_the_tables_header(suite):
    uncovered = """() => {
        const { x, y } = document.activeElement.getBoundingClientRect();
        return document.elementFromPoint(x + 3, y + 3) === document.activeElement;
    }"""
    suite.locator("#board tbody a").last.focus()
    for _ in range(45):
        suite.keyboard.press("Shift+Tab")
        assert suite.evaluate(uncovered)


def test_no_chart_is_dropped_without_a_word(page):
    scenarios = [summary(20, f"scenario-{n}") for n in range(30)]
    page.goto(publish_made_up(run_of(scenarios, {"a": [[1] * 20] * 30})) + "#overall?entrant=a")
    assert "These are 24 of 30 charts." in page.inner_text("#entrant-charts")
    page.get_by_role("button", name="Show all 30").click()
    assert page.locator("#entrant-charts figure").count() == 30
