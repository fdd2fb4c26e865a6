"""What a visitor reads, in a real browser on a phone and on a desktop."""

import os
import re
import shutil
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support import GREEDY, UNCONFINED, cli, policy_file, run, tiny, write
from tournament import Policy
from tournament.competition.site import history_plot
from tournament.competition.site.result_page import announcement

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
pytestmark = pytest.mark.xdist_group("site")

SETTINGS = f"""
title = "Spring <cup>"
url = "https://example.org/cup"
closes = 2030-01-10T00:59:00+01:00
scenarios = ["open.toml"]
policies = ["random"]
jobs = 1
trust = {str(bool(UNCONFINED)).lower()}
"""
SCENARIO = 'game = "classic"\narms = {}\nhorizon = 40\nepisodes = 60\n'
LONG = "a_team_with_a_name_that_is_far_too_long_for_a_phone & co"
KNOWS = "return view.t if view.t < self.rules.n_arms else view.means.argmax()"


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """`narrow` is good only with two arms, and the private scenario has three."""

    def publish(day, out, *more):
        moment = datetime(2030, 1, day, 13, tzinfo=UTC)
        patch.setattr("tournament.competition.clock.now", lambda: moment)
        if more:
            cli("competition", "close")
        cli("competition", "publish", "--out", out, *more)

    with chdir(tmp_path_factory.mktemp("site")), pytest.MonkeyPatch.context() as patch:
        patch.setattr("tournament.report.plots.all_plots", lambda *_: [])
        write("tournament.toml", SETTINGS)
        write("open.toml", SCENARIO.format([0.0, 1.0]))
        write("private/unseen.toml", SCENARIO.format([0.0, 0.0, 1.0]))
        cli("competition", "seal")
        policy_file("entries/narrow.py", f"if self.rules.n_arms > 2: return view.t % 3\n{KNOWS}")
        write(f"entries/{LONG}.py", GREEDY.replace("argmax", "argmin"))
        publish(2, "open")
        policy_file(
            f"entries/{LONG}.py", f"if view.t < 9: return view.t % self.rules.n_arms\n{KNOWS}"
        )
        policy_file("entries/broken.py", "return 0 if view.t < 3 else {}['SAID']")
        publish(3, "open")
        publish(10, "final", "--reveal")
        return Path.cwd()


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program and not os.environ.get("CI"):
        pytest.skip("no Chromium on PATH; install it, or name it in CHROMIUM")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program or "chromium")


@pytest.fixture(params=[390, 1280])
def page(browser, request):
    with browser.new_context(viewport={"width": request.param, "height": 800}) as context:
        yield context.new_page()


def assert_all_in_sight(page):
    boxes = page.locator("html, .scroll")
    assert boxes.evaluate_all("all => all.filter(e => e.scrollWidth > e.clientWidth).length") == 0


def test_before_the_deadline(page, sites):
    page.goto((sites / "open/index.html").as_uri())
    expect(page.locator("h1")).to_have_text("Spring <cup>")
    for fact in (
        "A competition for bandit policies",
        "Ranking Provisional",
        "Deadline 9 January 2030, 23:59 UTC",
        "Updated 3 January 2030, 13:00 UTC",
        "To enter By handing a policy",
    ):
        expect(page.locator("#facts")).to_contain_text(fact)
    assert page.get_by_role("link", name="Rules").get_attribute("href") == "https://example.org/cup"
    expect(page.locator("#board")).to_contain_text("KeyError during play (broken.py, line 5)")
    assert not re.search("SAID|unseen", page.content())

    page.get_by_role("link", name="History").click()
    assert_all_in_sight(page)
    expect(page.locator("#movement tr", has_text=LONG)).to_contain_text("up 1")
    expect(page.locator("main")).to_contain_text("since the board of 2 January 2030, 13:00 UTC")
    page.locator("#movement").get_by_role("link", name=LONG).click()
    versions = [re.compile(r"Version 2 \(current\), 3 January"), re.compile("Version 1, 2 January")]
    expect(page.locator(".about p:visible")).to_have_text(versions)


def test_after_the_reveal(page, sites):
    page.goto((sites / "final/index.html").as_uri())
    expect(page.locator("#facts")).to_contain_text(f"Final. Winner: {LONG}. 2nd: narrow.")
    expect(page.locator("#facts")).to_contain_text("Too late")
    expect(page.locator("#tabs a", has_text="private")).to_have_text("unseen private")

    page.get_by_role("link", name="Result").click()
    assert_all_in_sight(page)
    expect(page.locator("#effect")).to_contain_text(f"helped {LONG} (from 2nd to 1st).")
    expect(page.locator("#effect")).to_contain_text("hurt narrow (from 1st to 2nd).")
    assert page.locator("#ranks tbody td").all_inner_texts()[:3] == ["1", "2", LONG]
    expect(page.locator("#ranks")).to_contain_text("broken raised KeyError")

    page.get_by_role("link", name="Public boards").click()
    expect(page.locator("#facts")).to_contain_text("Not the final one")
    expect(page.locator("#board tbody tr").first).to_contain_text("narrow")
    page.get_by_role("link", name="Final boards").click()
    expect(page.locator("#board tbody tr").first).to_contain_text(LONG)


class Idle(Policy):
    def choose(self, view):
        return 0


def test_a_baseline_that_wins_leaves_a_best_entry():
    results = run(policies=["thompson", Idle], scenarios=[tiny(episodes=100)])
    assert announcement(results.boards.overall) == [
        "Winner: thompson (a baseline).",
        "2nd: Idle.",
        "Best of the entries: Idle.",
    ]


def test_too_few_episodes_announce_no_tie():
    results = run(policies=["thompson", "random"], episodes=5)
    (sentence,) = announcement(results.boards.overall)
    assert "too few episodes" in sentence


@settings(max_examples=6)
@given(st.integers(0, 400 * 24))
@example(24)
def test_each_tick_of_the_chart_names_its_own_month(monkeypatch, hours):
    drawn, start = [], datetime(2030, 1, 31, 12, tzinfo=UTC)
    monkeypatch.setattr("tournament.report.plots.style.svg", drawn.append)
    points = [(start, 0.1), (start + timedelta(hours=hours), 0.2)]
    history_plot.best_over_time(points, points)
    labels = drawn[0].axes[0].get_xticklabels()
    assert len(labels) >= 2
    for label in labels:
        day = datetime(1970, 1, 1) + timedelta(label.get_position()[0])
        assert label.get_text().startswith(f"{day:%d %b}")
