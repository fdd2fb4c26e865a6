"""The boards in Markdown."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from tabulate import tabulate

from tournament.report import wording
from tournament.report.canvas import Plot
from tournament.standings.boards import Board, Boards

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# An underscore inside a word is harmless. The last three choices would start a link or an emoji.
_SPECIAL = re.compile(r"[\\`*\[\]|$~#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.|[&<>]")


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda c: _ENTITIES.get(c[0], "\\" + c[0]), " ".join(text.split()))


def paragraph(text: str) -> str:
    """Text at the start of a line, where it could also begin a list or a rule."""
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", escape(text))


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


def _standings(board: Board, notes: str = "") -> list[str]:
    headings, cells = wording.table(board)
    if not any(row[-1] for row in cells):
        headings, cells = headings[:-1], [row[:-1] for row in cells]
    return [
        paragraph(board.scenario.description) if board.scenario else "",
        escape(f"{wording.summary(board)} {notes}"),
        f"**{escape(wording.verdict(board))}**",
        pipe_table(headings, cells, left=(2, len(board.others) + 5)),
        wording.RANGE_NOTE,
    ]


def board_page(board: Board, plots: list[Plot], notes: str) -> bytes:
    return document(f"# {escape(board.name)}", *_standings(board, notes), *map(image, plots))


def front_page(boards: Boards, plots: list[Plot]) -> bytes:
    lines = [
        f"- [{escape(board.name)}]({quote(board.name)}.md) ([CSV]({quote(board.name)}.csv)): "
        + escape(wording.verdict(board))
        for board in boards
    ]
    return document(
        "# Leaderboards",
        "Open [index.html](index.html) in a browser to sort, search and compare entrants.",
        "\n".join(lines),
        "## Overall",
        *_standings(boards.overall, wording.left_out(boards)),
        *map(image, plots),
    )
