"""Read the file that says who belongs to which group."""

from dataclasses import dataclass
from pathlib import Path

from tournament.catalog.documents import about
from tournament.classroom.csv_files import cell, cells, readings
from tournament.contracts.errors import InputError
from tournament.downloads.names import plain_id, squeezed

# Squeezed headings, the most telling first. They cover Canvas's export of a group set and GitHub
# Classroom's roster.
_GROUP = ("group", "groupname", "team", "teamname", "githubusername")
_IDS = ("id", "canvasuserid", "studentid", "identifier", "login", "loginid", "username", "userid")
_NAMES = ("name", "student", "member", "fullname")


@dataclass(frozen=True)
class Member:
    name: str
    ids: tuple[str, ...]


def read_groups(path: Path) -> dict[str, list[Member]]:
    """By the group's name. Those in no group are left out."""
    with about(path):
        for table in readings(path):
            for start, row in enumerate(table.rows[:50]):
                header = list(map(squeezed, cells(row)))
                group, ids, names = (
                    [header.index(name) for name in wanted if name in header]
                    for wanted in (_GROUP, (*_IDS, "email"), _NAMES)
                )
                if "githubusername" in header and ids:  # whose `name` is any text from a profile
                    names = []
                if group and (ids or names):
                    body = [each for each in table.rows[start + 1 :] if each != row]
                    return _groups(body, group, ids, names)
        raise InputError("it needs the headings group and id, and then one row for each student.")


def _groups(
    rows: list[list[str]], group: list[int], ids: list[int], names: list[int]
) -> dict[str, list[Member]]:
    groups: dict[str, list[Member]] = {}
    spellings: dict[str, str] = {}
    homes: dict[str, str] = {}
    for row in rows:
        title, name = (next(filter(None, (cell(row, i) for i in c)), "") for c in (group, names))
        numbers = tuple(plain_id(text) for i in ids if (text := cell(row, i)))
        if not (title and (name or numbers)):
            continue
        title = spellings.setdefault(" ".join(plain_id(title).split()), title)
        member = Member(name or numbers[0], numbers or (plain_id(name),))
        if member.ids[0] not in homes:
            groups.setdefault(title, []).append(member)
        if (home := homes.setdefault(member.ids[0], title)) != title:
            raise InputError(f"{member.name} is in two groups, {home} and {title}. Keep one row.")
    if not groups:
        raise InputError("it lists nobody in a group.")
    return groups
