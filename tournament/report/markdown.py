"""The boards in Markdown."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from tabulate import tabulate

from tournament.records.results import RunData
from tournament.report import pairs, wording
from tournament.report.masthead import Masthead
from tournament.report.pictures import Plot
from tournament.standings.boards import Board, Boards

_MOST_PAIRED = 40
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# An underscore inside a word is harmless. The last three choices would start a link or an emoji.
_SPECIAL = re.compile(r"[\\`*\[\]|$~#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.|[&<>]")


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda c: _ENTITIES.get(c[0], "\\" + c[0]), " ".join(text.split()))


def paragraph(text: str) -> str:
    """Text at the start of a line, where it could also begin a list or a rule."""
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", escape(text))


def verbatim(text: str) -> str:
    """An indented block, which nothing in the text can end."""
    return "\n".join(f"    {line}" for line in text.splitlines())


def pipe_table(headings: Sequence[str], cells: Sequence[Sequence[str]], left: Sequence[int]) -> str:
    """`left` numbers the columns that hold words; the others are aligned right."""
    return tabulate(
        [list(map(escape, row)) for row in cells],
        list(map(escape, headings)),
        tablefmt="pipe",
        disable_numparse=True,
        colalign=["left" if i in left else "right" for i in range(len(headings))],
    )


def image(plot: Plot) -> str:
    return f"![{escape(plot.title)}]({quote(plot.path)})"


def document(*blocks: str) -> bytes:
    return ("\n\n".join(filter(None, blocks)) + "\n").encode()


def standings(boards: Boards, board: Board, masthead: Masthead | None = None) -> list[str]:
    headings, cells = wording.table(board)
    for row, text in zip(board.listed, cells, strict=True):
        if masthead and (reason := masthead.reason(row)):
            text[-1] += f" ({reason})"
    if not any(row[-1] for row in cells):
        headings, cells = headings[:-1], [row[:-1] for row in cells]
    return [
        paragraph(wording.introduction(boards, board)),
        f"**{escape(wording.verdict(board))}**",
        pipe_table(headings, cells, left=(2, len(board.others) + 5)),
        escape(wording.footnotes(board)),
    ]


def _pairs(run: RunData, board: Board) -> list[str]:
    if not (table := pairs.PairTable.of(run, board, _MOST_PAIRED)):
        return []
    link = f"[All pairs as CSV]({quote(pairs.csv_path(board.name))})"
    return [f"## {pairs.TITLE}", escape(table.note), pipe_table(*table.as_text(), left=(0,)), link]


def board_page(run: RunData, boards: Boards, board: Board, masthead: Masthead) -> bytes:
    name = quote(board.name, safe="")
    summaries = [board.scenario] if board.scenario else boards.summaries
    curved = any(metric.curve for summary in summaries for metric in summary.metrics)
    words = "Curves and head to head" if curved else "Head to head"
    links = f"[{words}](index.html#{name}) · [CSV]({name}.csv)"
    title = f"# {escape(masthead.tagged(board.name))}"
    return document(title, *standings(boards, board, masthead), links, *_pairs(run, board))


def heading(masthead: Masthead) -> list[str]:
    facts = [f"- {paragraph(f'{label}: {fact}')}" for label, fact in masthead.facts.items()]
    links = [
        f"[{escape(words)}]({quote(address, safe=':/?#@=&%+,;').replace('&', '&amp;')})"
        for words, address in masthead.all_links.items()
    ]
    return [f"# {escape(masthead.title)}", "\n".join(facts), " · ".join(links)]


def front_page(boards: Boards, plots: list[Plot], masthead: Masthead) -> bytes:
    lines = [
        f"- [{escape(masthead.tagged(board.name))}]({quote(board.name)}.md) "
        f"([CSV]({quote(board.name)}.csv)): {escape(wording.verdict(board))}"
        for board in sorted(boards, key=lambda board: board is boards.overall)
    ]
    return document(
        *heading(masthead),
        "Open [index.html](index.html) in a browser to see curves, and to search and compare "
        "entrants.",
        "\n".join(lines),
        "## Overall" if boards.main is boards.overall else f"## {escape(boards.main.name)}",
        *standings(boards, boards.main, masthead),
        *map(image, plots),
    )
