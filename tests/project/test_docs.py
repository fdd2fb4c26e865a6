"""The docs' examples run, and their links lead somewhere."""

import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest

from support import ROOT, UNCONFINED, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_toml_parses(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    assert all(map(tomllib.loads, blocks(page, "toml")))


def test_every_policy_in_the_docs_passes_the_check(short_checks):
    examples = [code for page in PAGES for code in blocks(page, "python")]
    policies = [code for code in examples if re.search(r"^class \w+\((Index)?Policy\)", code, re.M)]
    assert len(policies) >= 3
    for code in policies:
        Path("example.py").write_text(code)
        cli("check", "example.py")


def test_the_python_example_runs(capsys, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    (code,) = blocks(ROOT / "docs" / "running.md", "python")
    exec(code, {"__name__": "notebook"})
    assert "Greedy" in capsys.readouterr().out


def test_the_tutorial_runs_as_far_as_pip(no_plots, short_checks):
    lines = "".join(blocks(ROOT / "docs" / "tutorial.md", "sh")).partition("pip install")[0]
    for line in lines.replace("1000", "20").splitlines():
        cli(*shlex.split(line)[1:])
    assert Path("bolder/tournament_plugin_bolder/policy.py").exists()


def test_the_readme_leads_to_every_page():
    index = PAGES[0].read_text(encoding="utf-8").partition("## Documentation")[2]
    assert set(re.findall(r"\(docs/(\w+\.md)\)", index)) == {page.name for page in PAGES[1:]}


def test_the_study_runs_and_its_export_repeats_it(no_plots, short_checks, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    page = ROOT / "docs" / "study.md"
    files = r"Save this as `(.*?)`.*?```\w+\n(.*?)```"
    for name, text in re.findall(files, page.read_text(encoding="utf-8"), re.DOTALL):
        small = re.sub(r"(episodes|horizon) = \d+", r"\1 = 30", text)
        if UNCONFINED and re.search("(?m)^policies =", text):  # as the page says
            small = f"trust = true\n{small}"
        Path(name).write_text(small.replace("0.05, 0.1, 0.2, 0.4", "0.1, 0.2"))
    for line in "".join(blocks(page, "sh")).splitlines():
        cli(*shlex.split(line)[1:])
    paper = runpy.run_path("paper.py")
    assert paper["results"].blocks_played == 0
    assert "fading:alpha=0.2 &" in Path("regret.tex").read_text()
    assert Path("regret.pdf").read_bytes().startswith(b"%PDF")
    cli("run", "--config", "export/tournament.toml")
    again = Path("export/leaderboards/ten-arms.csv").read_text()
    assert again == Path("confirmed/ten-arms.csv").read_text()
