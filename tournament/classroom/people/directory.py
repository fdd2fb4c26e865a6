"""The people who get a mark, and whom a key in the settings or in a file means."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from tournament.catalog.marking import Adjustment
from tournament.classroom.gradebooks.formats import Line
from tournament.classroom.rules.assessments import Assessment
from tournament.classroom.rules.verdicts import Verdict
from tournament.contracts.errors import InputError, unknown
from tournament.downloads.names import plain_id, squeezed

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Person:
    name: str
    id: str
    work: Assessment | None
    """None for someone who has only an override, or points given by hand."""
    line: Line | None = None
    group: str = ""
    adjustment: Adjustment = Adjustment()  # noqa: RUF009 - it is frozen
    by_hand: tuple[Verdict, ...] = ()

    def __str__(self) -> str:
        named = f"{self.name} ({self.id})" if self.id not in self.name else self.name
        return str(self.line or named)

    @property
    def full_name(self) -> str:
        """As in the gradebook. A download's may be run together, or stand for anyone."""
        return self.line.name if self.line else self.name

    @property
    def groups(self) -> tuple[str, ...]:
        """The names that its group may have. Without a hand-in, only Moodle's cells may say."""
        return (self.group,) if self.group or self.work or not self.line else self.line.labels

    @property
    def ids(self) -> list[str]:
        return [self.id, *(ids_of(self.line) if self.line else ())]


class Index(Generic[T]):
    def __init__(self, items: Iterable[T], keys: Callable[[T], Iterable[str]]) -> None:
        self._items: dict[str, list[T]] = defaultdict(list)
        for item in items:
            for key in set(filter(None, keys(item))):
                self._items[key].append(item)

    def __getitem__(self, key: str) -> list[T]:
        return self._items.get(key, [])


def ids_of(line: Line) -> list[str]:
    """An email address also stands for the login before its @."""
    return [line.id, *line.other_ids, *(text.partition("@")[0] for text in line.other_ids)]


class Directory:
    """Finds whom the instructor means by an id, a login, a group's name or a name."""

    def __init__(self, everyone: list[Person], whole_class: bool, has_gradebook: bool) -> None:
        self._everyone, self._whole_class = everyone, whole_class
        self._hint = "" if has_gradebook else " For one who has no hand-in, pass --gradebook."
        self._by_id = Index(everyone, lambda person: [plain_id(person.id)])
        self._by_any_id = Index(everyone, lambda person: map(plain_id, person.ids))
        self._by_name = Index(everyone, lambda p: [squeezed(p.name), squeezed(p.full_name)])
        self._by_group = Index(everyone, lambda person: map(squeezed, person.groups))

    def hand_out(
        self, items: Mapping[str, T], noun: str, optional: Collection[str] = ()
    ) -> dict[Person, list[T]]:
        """For each person, their group's item and then their own. Every key must fit somebody."""
        own: dict[Person, T] = {}
        shared: dict[Person, T] = {}
        for key, item in items.items():
            found = self._by_id[plain_id(key)] or self._by_any_id[plain_id(key)]
            if not found and (members := self._by_group[squeezed(key)]):
                if members[0] in shared:
                    raise InputError(f"the group {key} has two {noun}. Join them.")
                shared |= dict.fromkeys(members, item)
            elif len(found := found or self._by_name[squeezed(key)]) > 1:
                raise InputError(f"'{key}' fits several students. Use the id.")
            elif found and found[0] in own:
                raise InputError(f"{found[0].name} has two {noun}. Join them.")
            elif found:
                own[found[0]] = item
            elif self._whole_class and key not in optional:
                known = [person.id or person.name for person in self._everyone]
                raise InputError(f"{unknown('student', key, known)}{self._hint}")
        return {p: [each[p] for each in (shared, own) if p in each] for p in shared | own}
