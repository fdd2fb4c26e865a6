"""A paper's study: an ordinary tournament file, and the claims to hold against its results."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tournament.report import markdown
from tournament.report.pictures import Plot
from tournament.results import Results


@dataclass(frozen=True)
class Claim:
    statement: str
    measured: str
    verdict: str


def verdict(*tests: tuple[bool, bool]) -> str:
    """Each test says whether the data confirm a part of a claim, and whether they refute it."""
    if all(confirmed for confirmed, _ in tests):
        return "holds"
    if all(refuted for _, refuted in tests):
        return "does not hold"
    if any(refuted for _, refuted in tests):
        return "holds in part" if any(confirmed for confirmed, _ in tests) else "does not hold"
    return "not settled by this many episodes"


@dataclass(frozen=True)
class Study:
    title: str
    introduction: str
    file: Path
    claims: Callable[[Results], list[Claim]]
    figures: Callable[[Results], list[Plot]]

    def files(self, results: Results) -> dict[str, bytes]:
        """The report, which takes the place of the leaderboards' front page."""
        figures = self.figures(results)
        cells = [[c.statement, c.measured, c.verdict] for c in self.claims(results)]
        boards = ", ".join(f"[{board.name}]({board.name}.md)" for board in results.boards)
        report = markdown.document(
            f"# {self.title}",
            self.introduction,
            markdown.pipe_table(
                ["the paper's claim", "measured", "verdict"], cells, left=(0, 1, 2)
            ),
            *map(markdown.image, figures),
            f"Full boards: {boards}, or all in one [page](index.html).",
        )
        return {"README.md": report} | {figure.path: figure.svg for figure in figures}
