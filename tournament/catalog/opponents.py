"""The key `opponents` of a game with two seats: a fixed field, or "all"."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from tournament.contracts.errors import InputError
from tournament.contracts.policy import Rules
from tournament.downloads.archives import is_archive
from tournament.downloads.hand_ins import HandIn

Opponents = list[str] | Literal["all"] | None
MAX_OPPONENTS = 100


def is_file(opponent: object) -> bool:
    """Anything else is an installed policy's name."""
    if not isinstance(opponent, str | Path):
        return False
    path = re.split(r":(?![/\\])", str(opponent))[0]  # before a class or parameters; not C:\
    return bool(re.search(r"[/\\]|\.(py|ipynb)$", path, re.I)) or is_archive(path)


def with_opponents_in(keys: Any, folder: Path) -> Any:
    """A scenario whose opponents' files are relative to `folder`."""
    if not isinstance(listed := isinstance(keys, Mapping) and keys.get("opponents"), list):
        return keys
    beside = [str((folder / each).absolute()) if is_file(each) else each for each in listed]
    return {**keys, "opponents": beside}


def opponent_paths(keys: Any) -> list[Path]:
    listed = keys.get("opponents") if isinstance(keys, Mapping) else None
    files = filter(is_file, listed if isinstance(listed, list | tuple) else ())
    return [HandIn.parse(each).path for each in files]


def name_of(opponent: str) -> str:
    """On the boards, which must not show where a file lies."""
    if not is_file(opponent):
        return opponent
    path = HandIn.parse(opponent).path
    return path.name + opponent.removeprefix(str(path)) * opponent.startswith(str(path))


def checked(opponents: Opponents, rules: Rules, rank_by: str | None) -> tuple[str, ...]:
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
