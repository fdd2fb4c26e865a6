"""index.html, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest

from support import GREEDY, policy_file, run, tiny, write

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)<\\script>"


@pytest.fixture
def page():
    browser = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not browser:
        assert not os.environ.get("CI"), "CI must test the page in a browser"
        pytest.skip("no Chromium on PATH; install it, or name it in CHROMIUM")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=browser, args=["--disable-quic"])
        page, trouble = opened.new_context(offline=True).new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
        yield page
        opened.close()
    assert trouble == []


def names(page):
    return page.locator("#board tbody label span").all_text_contents()


def test_the_page_sorts_searches_draws_and_compares(page):
    write(f"class/{HOSTILE.replace(chr(92), '')}.py", GREEDY)
    policy_file("class/Zoë.py", "return None")
    policies = ["random", "thompson", "ucb1", {"name": "ucb1", "alpha": [0.5, 2]}]
    scenarios = [tiny(), tiny("ruin", game="survival", budget=3, episodes=200)]
    results = run(submissions="class", policies=policies, scenarios=scenarios, out="out")
    page.goto(Path("out/index.html").rename("alone.html").resolve().as_uri())
    assert names(page) == results.overall.policy.tolist()
    assert HOSTILE.replace("\\", "") in names(page)

    page.get_by_role("button", name="tiny", exact=True).first.click()
    page.get_by_role("button", name="regret").click()
    page.get_by_role("button", name="regret").click()
    assert (names(page)[0], names(page)[-1]) == ("random", "Zoë")
    page.fill("#search", "zoe")
    assert names(page) == ["Zoë"]

    page.fill("#search", "rand")
    page.click("#clear")
    assert page.locator("#charts [data-entrant]").count() == 0
    page.locator("#board input").check()
    page.get_by_role("button", name="ruin", exact=True).click()
    assert page.locator("#charts [data-entrant=random]").count() == 2
    assert "ceiling" in page.inner_text("#legend")

    for second in ("random", "ucb1:alpha=0.5", "ucb1:alpha=2", "thompson", "ucb1", "Zoë"):
        page.select_option("#first", "ucb1")
        page.select_option("#second", second)
        verdicts = page.locator("#duel tbody td:nth-child(2)").all_text_contents()
        assert verdicts == results.compare("ucb1", second).verdict.tolist()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [
        True,
        True,
    ]


def test_150_entrants_fit_a_phone(page):
    sweep = {"name": "epsilon-greedy", "epsilon": [n / 200 for n in range(150)]}
    run(policies=[sweep], scenarios=[tiny(horizon=20)], out="out")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(Path("out/index.html").resolve().as_uri())
    assert len(names(page)) == 150
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
