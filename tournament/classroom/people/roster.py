"""Who gets the mark of each hand-in. Whatever is not certain is refused."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tournament.catalog.documents import about
from tournament.catalog.marking import Adjustment
from tournament.classroom.gradebooks.formats import Line
from tournament.classroom.people.directory import Directory, Index, Person, ids_of
from tournament.classroom.people.groups import Member
from tournament.classroom.rules.assessments import Assessment
from tournament.classroom.rules.by_hand import HandMarks
from tournament.classroom.rules.verdicts import Verdict
from tournament.contracts.errors import InputError
from tournament.downloads.names import agree, plain_id, squeezed, words
from tournament.downloads.students import Student

_REPEATED_REPOSITORY = re.compile(r"-[1-9]\d?$")


def _in_any_order(name: str) -> str:
    return " ".join(sorted(words(name)))


class Roster:
    """The rows of the gradebook and the groups, either of which may be empty."""

    def __init__(
        self,
        lines: list[Line],
        groups: Mapping[str, list[Member]],
        adjustments: Mapping[str, Adjustment],
        by_hand: Sequence[HandMarks] = (),
    ) -> None:
        self._by_hand = by_hand
        self._lines, self._groups, self._adjustments = lines, groups, adjustments
        self._handed_in: set[str] = set()
        self._accounts_are_logins = False
        self._by_id = Index(lines, lambda line: [line.id])
        self._by_any_id = Index(lines, lambda line: map(plain_id, ids_of(line)))
        self._by_name = Index(lines, lambda line: [_in_any_order(line.name)])
        self._by_name_and_id = Index(lines, lambda line: [squeezed(line.name) + line.id])
        self._by_label = Index(lines, lambda line: map(squeezed, line.labels))
        self._group_called = Index(groups, lambda title: [squeezed(title)])
        self._group_of = Index(groups, lambda title: (i for m in groups[title] for i in m.ids))

    def people(self, works: list[Assessment], whole_class: bool = True) -> list[Person]:
        """Unless this is the `whole_class`, an exception may be for somebody who is not here."""
        self._handed_in = {work.student.name for work in works}
        works = list(map(self._under_its_account, works))
        # Anyone may choose a classmate's login as a GitHub account, but not a whole class.
        accounts = [work.student.id for work in works if work.student.platform == "github"]
        self._accounts_are_logins = all(self._by_any_id[plain_id(each)] for each in accounts)
        people = [person for work in works for person in self._owners(work)]
        seen: dict[object, Person] = {}
        for person in people:
            key = person.line.id if person.line else person.id or person.name
            if (first := seen.setdefault(key, person)).work is not person.work:
                raise _two_hand_ins(first, person)
        taken = {person.line.id for person in seen.values() if person.line}
        absent = [self._absent(line) for line in self._lines if line.id not in taken]
        return self._adjusted([*seen.values(), *absent], whole_class)

    def _absent(self, line: Line) -> Person:
        titles = (title for each in ids_of(line) for title in self._group_of[plain_id(each)])
        return Person(line.name, line.id, None, line, next(titles, ""))

    def _under_its_account(self, work: Assessment) -> Assessment:
        """A second repository of `login` is `login-1`, which may also be an account of its own."""
        student = work.student
        first = _REPEATED_REPOSITORY.sub("", student.name)
        if student.platform != "github" or first == student.name or self._knows(student.name):
            return work
        if first in self._handed_in:
            raise InputError(
                f"{first} and {student.name} look like two repositories of one student. Which "
                "counts? Remove the other, and run again. If they are two accounts, list both "
                "in the file that `groups` names."
            )
        return (
            replace(work, student=replace(student, name=first, id=first))
            if self._knows(first)
            else work
        )

    def _knows(self, account: str) -> bool:
        in_groups = any(title.casefold() == account.casefold() for title in self._groups)
        return in_groups or bool(self._by_any_id[plain_id(account)])

    def _owners(self, work: Assessment) -> list[Person]:
        student = work.student
        only_an_account = student.platform == "github" and not self._accounts_are_logins
        if only_an_account and not self._group_called[squeezed(student.name)]:
            return [Person(work.name, student.id, work, None)]
        if title := self._listed_group(work):
            members = [self._member(member, work, title) for member in self._groups[title]]
            if (
                student.platform == "moodle"
                and title not in self._group_called[squeezed(student.name)]
            ):
                self._own_line(work)  # or the id is a group's, and the members are strangers
            return members
        if lines := self._worksheet_group(work):
            if student.named_by_id and (others := set(self._by_id[student.id]) - set(lines)):
                raise InputError(
                    f"the late hand-in '{student.id}' may be from the group {student.name} or "
                    f"from {others.pop()}. Give it its group's name, and run again."
                )
            return [Person(line.name, line.id, work, line, student.name) for line in lines]
        line = self._own_line(work)
        if student.platform == "canvas-group":
            return [Person(line.name if line else work.name, student.id, work, line, student.name)]
        quiz = line and student.platform == "canvas"  # whose id may have run into the name
        return [Person(work.name, line.id if line and quiz else student.id, work, line)]

    def _listed_group(self, work: Assessment) -> str:
        """By its name or else by a member's id, which is all that Canvas gives."""
        student = work.student
        named = self._group_called[squeezed(student.name)]
        named = [title for title in named if title == student.name] or named
        holding = self._group_of[plain_id(student.id or student.name)]
        if named and not student.platform.startswith("canvas"):
            holding = []
        if len(titles := list(dict.fromkeys([*named, *holding]))) > 1:
            raise InputError(
                f"the hand-in '{work.name}' fits two of the groups, {titles[0]} and {titles[1]}. "
                "Correct the file of groups."
            )
        return titles[0] if titles else ""

    def _member(self, member: Member, work: Assessment, title: str) -> Person:
        tries = (self._by_id[number] or self._by_any_id[number] for number in member.ids)
        lines = next(filter(None, tries), self._by_name[_in_any_order(member.name)])
        line = self._only(lines, f"{member.name} of the group {title}", "in the file of groups")
        if line and plain_id(member.name) not in member.ids and not agree(member.name, line.name):
            raise InputError(
                f"the id {line.id} is {member.name} in the file of groups, but {line.name} in the "
                "gradebook. Correct the file of groups."
            )
        return Person(
            *((line.name, line.id) if line else (member.name, member.ids[0])), work, line, title
        )

    def _worksheet_group(self, work: Assessment) -> list[Line]:
        """Moodle names a team's folder by the group's id, which may also be a participant's."""
        student, name = work.student, squeezed(work.student.name)
        own = any(squeezed(line.name) == name for line in self._by_id[plain_id(student.id)])
        lines = [] if own or student.name == student.id else self._by_label[name]
        spellings = {text for line in lines for text in line.labels if squeezed(text) == name}
        if len(spellings) > 1 and not spellings <= self._handed_in:
            raise InputError(
                f"the hand-in '{work.name}' fits the groups {' and '.join(sorted(spellings))}. "
                "Give them names that differ in more than case or punctuation."
            )
        return [line for line in lines if len(spellings) == 1 or student.name in line.labels]

    def _own_line(self, work: Assessment) -> Line | None:
        student, number = work.student, plain_id(work.student.id or work.student.name)
        nameless = student.id == student.name and student.platform != "canvas"
        if not student.id or nameless:  # a login, or the name of a file
            lines = self._by_any_id[number] or self._by_name[_in_any_order(student.name)]
        elif student.platform:
            lines = self._by_name_and_id[squeezed(student.name) + student.id] or self._by_id[number]
        else:
            lines = self._by_id[number] or self._by_any_id[number]
        line = self._only(lines, f"the hand-in '{work.name}'", "under `paths`, and run again")
        if (
            line
            and student.platform in ("canvas", "moodle")
            and student.id not in ("", student.name)
            and not self._is_blind(student, line)
        ):
            confirmed = [a.name for k, a in self._adjustments.items() if plain_id(k) == number]
            name = next(filter(None, confirmed), student.name)
            if not (agree(name, line.name) or agree(name + student.id, line.name + line.id)):
                raise InputError(
                    f"the id {student.id} is '{name}' in the download, but '{line.name}' in the "
                    "gradebook. Use the download and the gradebook of one assignment. If that is "
                    "a group's name, set `groups`. If it is one person, confirm it in the "
                    f'settings: under [students."{student.id}"], write name = "{line.name}".'
                )
        return line

    @staticmethod
    def _is_blind(student: Student, line: Line) -> bool:
        """Moodle then names every folder Participant, in the downloader's language."""
        word = squeezed(student.name).removesuffix(student.id)
        return student.platform == "moodle" and word in ("participant", squeezed(line.role))

    @staticmethod
    def _only(lines: list[Line], who: str, where: str) -> Line | None:
        if len({line.id for line in lines}) > 1:
            raise InputError(
                f"it is not clear whose row {who} belongs in: {lines[0]} or {lines[1]}. Give the "
                f"right id {where}."
            )
        return lines[0] if lines else None

    def _adjusted(self, everyone: list[Person], whole_class: bool) -> list[Person]:
        """A student's own exception or row wins over that of their group."""
        directory = Directory(everyone, whole_class, bool(self._lines))
        with about("students"):
            adjustments = directory.hand_out(self._adjustments, "tables")
        by_hand: dict[Person, list[Verdict]] = defaultdict(list)
        for sheet in self._by_hand:
            with about(sheet.path):
                nothing = {key for key, verdict in sheet.verdicts.items() if not verdict.points}
                given = directory.hand_out(sheet.verdicts, "rows", nothing)
                _require_rows([p for p in everyone if p.work and p not in given], whole_class)
            for person, verdicts in given.items():
                by_hand[person].append(verdicts[-1])
        adjusted = [
            replace(p, adjustment=_joined(*adjustments.get(p, ())), by_hand=tuple(by_hand[p]))
            for p in everyone
        ]
        return [p for p in adjusted if p.work or p.by_hand or p.adjustment.points is not None]


def _require_rows(missing: list[Person], whole_class: bool) -> None:
    if not missing:
        return
    names = ", ".join(map(str, missing[:10]))
    advice = (
        "Give each a row, with 0 for one who earns nothing."
        if whole_class
        else "Gradescope has its own rubric for that, so leave this rule out of the autograder."
    )
    more = f" and {len(missing) - 10} more" * (len(missing) > 10)
    raise InputError(f"there are no points for {names}{more}. {advice}")


def _two_hand_ins(first: Person, second: Person) -> InputError:
    works = (person.work for person in (first, second) if person.work)
    one, other = sorted(works, key=lambda work: not work.student.id)
    advice = "Remove one"
    if first.group and one.student.platform in ("canvas", "moodle", "blackboard"):
        advice = (
            "Unless this is group work, take `groups` out of the settings. If it is, remove one"
        )
    if other.student.late and not other.student.id:
        namesake = one.name != one.student.name and one.student.id
        name = namesake or one.student.name
        advice = f"To let '{other.name}' replace the other, rename it to '{name}'"
    return InputError(
        f"the hand-ins '{one.name}' and '{other.name}' both belong to "
        f"{second.line or second.name}. {advice}, and run again."
    )


def _joined(*adjustments: Adjustment) -> Adjustment:
    """A group's, and then a member's own, whose penalty holds in spite of the group's extension."""
    if len(adjustments) > 1 and adjustments[1].late_penalty:
        adjustments = replace(adjustments[0], late=None), adjustments[1]
    given = (vars(each).items() for each in adjustments)
    return Adjustment(**{k: v for items in given for k, v in items if v is not None and v != ""})
