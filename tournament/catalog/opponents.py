"""The key `opponents` of a game with two seats: a fixed field, or "all"."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from tournament.catalog.documents import build
from tournament.contracts.errors import InputError
from tournament.contracts.policy import Rules
from tournament.downloads.archives import is_archive
from tournament.downloads.hand_ins import HandIn

Opponent = str | dict[str, str]
"""As on the command line or, as an export has it, a table of its `name`, `path` and `entry`."""
Opponents = list[Opponent] | Literal["all"] | None
MAX_OPPONENTS = 100


@dataclass(frozen=True)
class _Table:
    name: str
    path: str
    entry: str = ""


def is_file(opponent: object) -> bool:
    """Anything else is an installed policy's name."""
    if not isinstance(opponent, str | Path):
        return isinstance(opponent, Mapping) and isinstance(opponent.get("path"), str)
    path = re.split(r":(?![/\\])", str(opponent))[0]  # before a class or parameters; not C:\
    return bool(re.search(r"[/\\]|\.(py|ipynb)$", path, re.I)) or is_archive(path)


def with_opponents_in(keys: Any, folder: Path) -> Any:
    """A scenario whose opponents' files are relative to `folder`."""
    if not isinstance(listed := isinstance(keys, Mapping) and keys.get("opponents"), list):
        return keys

    def beside(opponent: Any) -> Any:
        if isinstance(opponent, Mapping):
            return {**opponent, "path": beside(opponent["path"])}
        return str((folder / opponent).absolute())

    return {**keys, "opponents": [beside(each) if is_file(each) else each for each in listed]}


def hand_in_of(opponent: Opponent) -> HandIn:
    """Of a file. A table's parameters are those that its name spells out."""
    if not isinstance(opponent, Mapping):
        return HandIn.parse(opponent)
    table = build(_Table, opponent)
    return replace(HandIn.parse(table.name), path=Path(table.path), entry=table.entry)


def opponent_paths(keys: Any) -> list[Path]:
    listed = keys.get("opponents") if isinstance(keys, Mapping) else None
    files = filter(is_file, listed if isinstance(listed, list | tuple) else ())
    return [Path(e["path"]) if isinstance(e, Mapping) else hand_in_of(e).path for e in files]


def name_of(opponent: Opponent) -> str:
    """On the boards, which must not show where a file lies."""
    if not isinstance(opponent, str):
        return build(_Table, opponent).name
    if not is_file(opponent):
        return opponent
    path = HandIn.parse(opponent).path
    return path.name + opponent.removeprefix(str(path)) * opponent.startswith(str(path))


def checked(opponents: Opponents, rules: Rules, rank_by: str | None) -> tuple[Opponent, ...]:
    """Empty for a round robin, and for a game with one seat."""
    if rules.seats == 1:
        if opponents is not None:
            raise InputError(f"the game {rules.game} has one seat, so remove opponents.")
        return ()
    if rank_by not in (None, "win_share"):
        raise InputError("a duel is ranked by win_share, so remove rank_by.")
    if not opponents:
        raise InputError(
            f'the game {rules.game} has two seats. Add opponents = "all" for a round robin, or a '
            'field such as opponents = ["ucb1", "rival.py"].'
        )
    if opponents == "all":
        return ()
    if len(opponents) > MAX_OPPONENTS:
        raise InputError(f"there are {len(opponents)} opponents; the limit is {MAX_OPPONENTS}.")
    names = list(map(name_of, opponents))
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two opponents are called {twice[0]}. Remove or rename one.")
    return tuple(opponents)
