"""The boards in the repository: whole, small, and quoted correctly by the README."""

import re
import shutil
import subprocess
from urllib.parse import unquote

import pandas as pd
import pytest

from support import ROOT


@pytest.fixture(scope="module")
def committed():
    """The files that are committed, or that `git add` would commit."""
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("not a git checkout")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, encoding="utf-8").split("\0")
    return {path for name in names if (path := (ROOT / name).resolve()).is_file()}


def links(page):
    found = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    return {(page.parent / unquote(link)).resolve() for link in found}


def generated(files, suffix):
    folders = {(ROOT / name).resolve() for name in ("leaderboards", "reproductions")}
    return {path for path in files if path.suffix == suffix and folders & set(path.parents)}


def test_no_committed_board_has_a_dead_link(committed):
    pages = generated(committed, ".md")
    assert len(pages) > 10
    for page in pages:
        assert links(page) <= committed, page


def test_the_committed_figures_are_those_that_a_readme_shows(committed):
    shown = set().union(*(links(page) for page in committed if page.name == "README.md"))
    assert generated(committed, ".svg") == generated(shown, ".svg")


def test_the_readme_quotes_the_top_of_the_overall_board():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    lines = re.findall(r"^\| \d+ \|.*", readme, re.MULTILINE)
    quoted = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]
    top = pd.read_csv(ROOT / "leaderboards" / "overall.csv").head(max(len(quoted), 3))
    assert quoted == [
        [
            f"{row.rank:g}",
            "–".join(f"{rank:g}" for rank in sorted({row.rank_low, row.rank_high})),
            row.policy,
            f"{row.score:.3f}",
            f"{row.score_low:.3f} to {row.score_high:.3f}",
        ]
        for row in top.itertuples()
    ]
