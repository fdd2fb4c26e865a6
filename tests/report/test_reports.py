"""What goes into --out."""

import re
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support import (
    GREEDY,
    TINY_TOML,
    cli,
    contents,
    needs_odd_file_names,
    policy_file,
    run,
    tiny,
    write,
)
from tournament import InputError, Metric
from tournament.records.duels import Pair
from tournament.report import dataframes, markdown, pairs, plots, wording

NAMES = ["<script>", "=1+1", "a|b", "[red]", "$x$", "_Ж*漢字*", "![a](b)", "&amp;"]
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def texts(source):
    """The plain text of each cell or paragraph; None where any of it became markup."""
    inline = [token.children for token in RENDERER.parse(source) if token.type == "inline"]
    return [
        "".join(c.content for c in cs) if all(c.type == "text" for c in cs) else None
        for cs in inline
    ]


@needs_odd_file_names
def test_odd_names_stay_text_everywhere():
    for name in NAMES:
        write(f"class/{name}.py", GREEDY)
    write("$y$ [b]#1.toml", TINY_TOML + 'description = "# <b>bold</b> *x*"')
    shown = cli(
        "run", "--submissions", "class", "--policy", "random", "--scenario", "$y$ [b]#1.toml"
    ).stdout
    page = Path("leaderboards/$y$ [b]#1.md").read_text()
    drawn = [
        node.text or "" for node in ET.parse("leaderboards/plots/overall.scenarios.svg").iter()
    ]
    for name in NAMES:
        assert f"  {name}  " in shown
        assert name in texts(page)
        assert name in drawn
    assert any(text.startswith("# <b>bold</b> *x* Game") for text in filter(None, texts(page)))
    assert set(pd.read_csv("leaderboards/overall.csv").policy) == {*NAMES, "'=1+1", "random"} - {
        "=1+1"
    }
    assert Path("leaderboards/index.html").read_text().count("<script") == 2


@given(
    st.text("ab1_*`\\|[]()<>&#!~$:/.-+= ", min_size=1, max_size=12)
    .map(lambda s: " ".join(s.split()))
    .filter(bool)
)
def test_any_text_survives_markdown(text):
    assert texts(markdown.pipe_table(["name"], [[text]], left=[0])) == ["name", text]
    assert texts(markdown.paragraph(text)) == [text]


def test_the_files_have_the_contracts_columns_directions_and_plots():
    run(
        policies=["ucb1", "random"],
        scenarios=[tiny(), tiny("s", game="survival", budget=3)],
        out="out",
    )
    columns = "rank,policy,status,score,score_low,score_high,rank_low,rank_high,episodes,"
    assert (
        Path("out/s.csv").read_text().startswith(columns + "final_budget,lifetime,best_arm_share")
    )
    assert Path("out/tiny.csv").read_text().startswith(columns + "payoff,best_arm_share")
    assert Path("out/overall.csv").read_text().startswith(columns)
    pages = {name: text.decode() for name, text in contents("out", "*.md").items()}
    assert "lower is better" in pages["tiny.md"]
    assert "Winner: ucb1." in pages["tiny.md"]
    assert "higher is better. The survival ceiling" in pages["s.md"]
    linked = {link for page in pages.values() for link in re.findall(r"\]\((plots/.*?)\)", page)}
    assert linked == {"plots/overall.scores.svg", "plots/overall.scenarios.svg"}
    assert linked < set(contents("out", "*.svg"))
    assert len(contents("out", "*.svg")) == 9
    assert b"oracle" in Path("out/plots/s.survival.svg").read_bytes()


def test_plots_are_drawn_again_only_when_they_would_differ(monkeypatch):
    draw, drawn = plots.all_plots, []
    monkeypatch.setattr(plots, "all_plots", lambda *args: drawn.append(1) or draw(*args))

    def draws(**options):
        drawn.clear()
        run(policies=["ucb1"], out="out", **options)
        return bool(drawn)

    assert draws()
    first = contents("out")
    assert not draws()
    assert contents("out") == first
    write("out/plots/tiny.regret.svg", "edited")
    assert draws()
    assert contents("out") == first
    assert draws(seed=1)


def test_a_long_sweep_is_drawn_as_one_plot():
    write("long.toml", TINY_TOML.replace("120", str(list(range(5, 18)))))
    run(policies=["ucb1"], scenarios=["long.toml"], out="out")
    assert len(contents("out", "*.csv")) == 14
    expected = {f"overall.{subject}.svg" for subject in ("scores", "scenarios", "sweep-1")}
    assert set(contents("out/plots", "*.svg")) == expected


def test_the_headline_names_who_could_be_first():
    results = run(policies=["ucb1", "ucb1:alpha=1.99", "random"])
    assert re.search(r"No clear winner: ucb1\S* or ucb1\S* could be first\.", repr(results))


def test_nothing_in_out_holds_the_seed_the_means_a_path_or_a_traceback():
    write("final.toml", TINY_TOML.replace("0.8", "0.81357"))
    loud = policy_file("loud.py", "print('PRINTED'); raise ValueError('RAISED')")
    results = run(
        loud.resolve(),
        policies=["ucb1"],
        scenarios=[Path("final.toml").resolve()],
        seed=None,
        out="out",
    )
    published = b"".join(contents("out").values()).decode()
    seed = results.run.seed
    for secret in (
        str(seed),
        f"{seed:x}",
        "0.81357",
        str(Path.cwd()),
        "Traceback",
        "PRINTED",
        "RAISED",
        "loud.py",
    ):
        assert secret not in published


def test_stale_boards_go_and_the_users_files_stay():
    run(policies=["ucb1"], scenarios=[tiny(), tiny("old", horizon=9)], out="out")
    for name in ("notes.md", "mine.csv", "plots/mine.svg"):
        write(f"out/{name}", "mine")
    run(policies=["ucb1"], out="out")
    files = contents("out")
    assert not any("old" in name or b"old.md" in text for name, text in files.items())
    assert sum(text == b"mine" for text in files.values()) == 3


def test_a_users_own_file_is_never_overwritten():
    write("docs/README.md", "mine")
    with pytest.raises(InputError, match=r"README\.md would be replaced"):
        run(policies=["ucb1"], out="docs")
    assert contents(".") == {"docs/README.md": b"mine"}


def test_a_forged_manifest_deletes_nothing_outside():
    write("precious.txt", "mine")
    write(
        "out/.written-by-tournament", f"0  ../precious.txt\n0  {Path('precious.txt').resolve()}\n"
    )
    run(policies=["ucb1"], out="out")
    assert Path("precious.txt").exists()


@pytest.mark.parametrize(
    "scenario",
    [
        tiny(horizon=1, episodes=1),
        tiny(arms=[0.5, 0.5]),
        tiny(game="survival", budget=1, arms=[0.0, 0.0]),
    ],
)
def test_degenerate_runs_still_get_their_boards(scenario):
    run(policies=["ucb1", "random"], scenarios=[scenario], out="out")
    assert "No clear winner" in Path("out/overall.md").read_text()


def test_a_run_in_which_everyone_fails_still_gets_its_boards():
    run(policy_file("bad.py", "return None"), out="out")
    assert "No entrant finished" in Path("out/tiny.md").read_text()


def test_pseudonyms_are_stable_and_need_the_store():
    for name in ("student-01", "student-02"):
        write(f"class/{name}.py", GREEDY)

    def published(store, seed):
        run(
            submissions="class",
            policies=["ucb1"],
            pseudonyms=True,
            out="out",
            store=store,
            seed=seed,
        )
        assert b"student-0" not in b"".join(contents("out").values())
        return set(pd.read_csv("out/overall.csv").policy)

    first = published("a", 1)
    write("class/student-00.py", GREEDY)
    assert first < published("a", 2)
    assert first & published("b", 1) == {"ucb1"}


@pytest.mark.parametrize(
    ("paper", "verdicts"),
    [
        (
            "magb",
            {"about 50%": "does not hold", "less than 10%": "holds", "less than 30%": "holds"},
        ),
        ("betting", {"bound of Theorem 1": "holds", "not multiplied": "holds"}),
        ("textbook", {"more than greedy play": "holds", "Optimistic initial": "holds"}),
    ],
)
def test_a_paper_is_reproduced_with_computed_verdicts(paper, verdicts):
    cli("reproduce", paper, "--episodes", {"magb": 2000, "betting": 30, "textbook": 300}[paper])
    report = Path("reproductions", paper, "README.md").read_text()
    for claim, verdict in verdicts.items():
        assert (
            next(line for line in report.splitlines() if claim in line).split("|")[3].strip()
            == verdict
        )
    figures = re.findall(r"!\[.*\]\((.*)\)", report)
    assert len(figures) >= 2
    assert all(Path("reproductions", paper, figure).exists() for figure in figures)


def test_a_study_is_an_ordinary_tournament_file():
    write("tournament.toml", cli("reproduce", "magb", "--show").stdout)
    assert "gambler-ucb:alpha=0.5" in set(
        run(policies=None, scenarios=None, episodes=2)["magb"].policy
    )


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [(0.0004321, "", "0.000432"), (0.01234, "", "0.0123"), (0.01234, "scaled", "0.012")],
)
def test_a_small_metric_keeps_three_digits(value, unit, shown):
    assert wording.number(value, Metric("m", "lower", unit)) == shown


def test_a_published_csv_hides_the_digits_in_which_processors_differ():
    here = pd.DataFrame({"high": [65.99617093138744, 1e-17, np.inf], "scaled": [0.0012, np.nan, 1]})
    there = pd.DataFrame(
        {"high": [65.99617093138746, -1e-17, np.inf], "scaled": here.scaled + 2e-16}
    )
    written = b"high,scaled\n65.9961709314,0.0012\n0.0,\ninf,1.0\n"
    assert dataframes.published_csv(here) == dataframes.published_csv(there) == written


def test_the_two_cells_of_a_pair_add_up_to_100():
    for wins in range(100):
        a, b = Pair("a", "b", wins, 1, 99 - wins, 0, 0), Pair("b", "a", 99 - wins, 1, wins, 0, 0)
        _, cells = pairs.PairTable(["a", "b"], ["a", "b"], [[None, a], [b, None]], "").as_text()
        assert int(cells[0][2]) + int(cells[1][1]) == 100
