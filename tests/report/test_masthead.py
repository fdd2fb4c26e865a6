"""The title, and what a publisher adds under it."""

from dataclasses import replace
from html import escape
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from support import policy_file, run, tiny, write
from tournament import InputError, api
from tournament.catalog.settings import load_settings

ODD = "<b>Cup</b> *1* [a](b)"
URL = "https://example.org/a_(b)?c=1&copy;=2"


def rendered(path):
    return MarkdownIt("commonmark").enable("table").render(Path(path).read_text(encoding="utf-8"))


@pytest.mark.parametrize("private", [False, True])
def test_title_and_url_head_both_front_pages(no_plots, private):
    write("tournament.toml", f'title = "{ODD}"')
    run(policies=["random"], scenarios=[tiny(private=private)], out="out", url=URL)
    page, readme = Path("out/index.html").read_text(encoding="utf-8"), rendered("out/README.md")
    assert f"<h1>{escape(ODD)}</h1>" in page
    assert f"<h1>{escape(ODD)}</h1>" in readme
    assert f'<a href="{escape(URL)}">Rules</a>' in page
    assert '<a href="https://example.org/a_%28b%29?c=1&amp;copy;=2">Rules</a>' in readme


@pytest.mark.parametrize("url", ["javascript:alert(1)", "example.org", "https://", "http://a b"])
def test_a_url_must_be_a_web_address(url):
    with pytest.raises(InputError, match="url must begin with https://"):
        load_settings(url=url)


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_a_publisher_adds_facts_tags_and_reasons(no_plots, pseudonyms):
    policy_file("class/student-01.py", "return None")
    results = run(submissions="class", policies=["random"])
    settings = replace(load_settings(out="out"), pseudonyms=pseudonyms)
    reasons = {"student-01": "chose <no> arm", "random": "never shown"}
    api.publish(settings, results, facts={"Closes": ODD}, tags={"tiny": "private"}, reasons=reasons)
    page, readme = Path("out/index.html").read_text(encoding="utf-8"), rendered("out/README.md")
    assert f"<dt>Closes</dt> <dd>{escape(ODD)}</dd>" in page
    assert f"<li>Closes: {escape(ODD)}</li>" in readme
    assert "tiny (private)" in readme
    assert "failed: invalid (chose &lt;no&gt; arm)" in readme
    assert "never shown" not in page + readme
    assert ("student-01" in page + readme) != pseudonyms
