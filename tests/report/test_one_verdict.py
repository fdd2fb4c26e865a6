"""The terminal, Markdown, the page, `compare` and --settle agree."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import permutations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from made_up import CRASHED, SKIPPED, results_of, run_of, summary
from tournament.catalog.settings import Settings
from tournament.cli import running
from tournament.records.results import Settling
from tournament.report import markdown
from tournament.report.masthead import Masthead
from tournament.report.page import page_data
from tournament.standings.settling import open_rows


@st.composite
def runs(draw):
    """Twins, near ties, rare disasters, leads in a few episodes, skips and failures."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    plan = Settling(1, 1000, 1)
    sizes = draw(st.lists(st.sampled_from([200, 60, 20, 19, 4]), min_size=1, max_size=2))
    scale = draw(st.sampled_from([12.0, 30.0, 300.0])), 0.0
    summaries = [
        replace(summary(n, f"s{i}", scale=scale), settling=plan) for i, n in enumerate(sizes)
    ]

    def match(n):
        if not rng.integers(12):
            return rng.choice([SKIPPED, CRASHED])
        noise = rng.normal(size=n) * rng.choice([0, 1]) + 20 * (
            rng.random(n) < rng.choice([0, 0.04])
        )
        return rng.choice([5, 5.3, 9]) + noise

    return run_of(
        summaries, {x: [match(n) for n in sizes] for x in "abcd"[: draw(st.integers(2, 4))]}
    )


@settings(max_examples=80)
@given(runs())
def test_no_two_outputs_disagree(run):
    results, masthead = results_of(run), Masthead()
    boards, data = results.boards, page_data(run, results.boards, masthead)
    with redirect_stdout(io.StringIO()) as terminal:
        running._show_all(results, Settings())
    front = markdown.front_page(boards, [], masthead).decode()
    pairs = permutations((entrant.name for entrant in run.entrants), 2)
    compared = {pair: results.compare(*pair).set_index("scenario").verdict for pair in pairs}

    for board, shown in zip(boards, data["boards"], strict=True):
        headline = shown["verdict"]
        assert headline in terminal.getvalue().partition(f"\n{board.name}\n")[2]
        assert f"({board.name}.csv)): {headline}\n" in front
        assert f"**{headline}**" in markdown.board_page(run, boards, board, masthead).decode()
        won = headline.startswith(("Winner", "Joint winners"))
        assert won == shown["won"] == (shown["brief"] in ("winner", "joint winners"))

        names = [row.name for row in board.finishers]
        said = {pair: verdicts[board.name] for pair, verdicts in compared.items()}
        for lower, duels in enumerate(shown["duels"]):
            for upper, duel in enumerate(duels):
                on_page = shown["phrases"][int(duel.split("|")[0])].format(names[upper])
                assert (
                    on_page == said[names[upper], names[lower]] == said[names[lower], names[upper]]
                )

        if len(names) > 1:
            first, *rest = names
            beats_all = all(
                said[first, other] == f"{first} is better"
                or said[first, other].startswith("the same")
                for other in rest
            )
            assert won == (beats_all and not board.unranked_leaders)
            assert beats_all == (not open_rows(board))
            if "too few episodes" in headline:
                assert {said[pair] for pair in permutations(names, 2)} == {
                    "too few episodes to judge"
                }
