"""One hand-in for each student, where downloads, late work and single paths overlap."""

from dataclasses import replace
from pathlib import Path

from tournament.contracts.errors import InputError
from tournament.downloads.hand_ins import HandIn, Work
from tournament.downloads.late_work import laid_over


class Register:
    """The hand-ins so far. Of two from one student, the one that is added later counts."""

    def __init__(self) -> None:
        self._works: dict[object, Work] = {}
        self._late_files: list[Path] = []
        self.replaced: list[str] = []

    @property
    def works(self) -> list[Work]:
        return list(self._works.values())

    @property
    def names(self) -> set[str]:
        """Those by which late work may go."""
        return {word for work in self.works for word in (work.student.name, work.student.id)}

    def add_download(self, works: list[Work], late: bool) -> None:
        """Late work without an id may go by the name or the id of an earlier hand-in."""
        keys: dict[str, set[object]] = {}
        in_canvas: dict[str, set[object]] = {}
        for key, work in self._works.items() if late else ():
            for word in filter(None, (work.student.name, work.student.id)):
                keys.setdefault(word, set()).add(key)
            if work.student.platform.startswith("canvas"):
                in_canvas.setdefault(_as_canvas_writes(work.student.name), set()).add(key)
        for work in works:
            student = work.student
            self._late_files += work.paths if late else []
            named = keys.get(student.name) or in_canvas.get(_as_canvas_writes(student.name), set())
            known = set() if student.id else set(named)
            if len(known) > 1:
                raise InputError(
                    f"the late hand-in {student.name} fits several students. Name it by the id."
                )
            key = known.pop() if known else student.id or object()
            if old := self._works.get(key):
                if student.id and old.student.name != student.name:
                    raise InputError(
                        f"{old.student.name} and {student.name} both have the id {student.id}. "
                        "Use downloads of one assignment only."
                    )
                work = laid_over(work, old) if late else work
                student, doubt = work.student, work.student.doubt
                if doubt and doubt != old.student.doubt:
                    self.replaced.append(f"{_who(old)} {doubt}")
                if late and old.sources == work.sources:  # nothing is new, and so nothing is late
                    self._works[key] = replace(old, student=replace(old.student, doubt=doubt))
                    continue
                if not student.id:
                    by_id = student.name == old.student.id
                    student = replace(old.student, named_by_id=by_id, doubt=doubt)
                self._note(old)
            self._works[key] = replace(work, student=replace(student, late=student.late or late))

    def add_path(self, hand_in: HandIn, work: Work) -> None:
        """It stays as late as the hand-in that it replaces, and may replace one part alone."""
        key = work.student.id or (
            ("named", hand_in.name) if hand_in.part and hand_in.name else None
        )
        if hand_in.id:
            self._give_id(hand_in)
        if old := self._works.get(key):
            if old.sources.keys() & work.sources.keys():
                self._note(old)
            if _any_within(self._late_files, hand_in.path):
                work = laid_over(work, old)
            student = replace(old.student, name=hand_in.name or old.student.name, doubt="")
            sources = (old.sources if hand_in.part else {}) | work.sources
            work = replace(work, student=student, sources=sources)
        if (late := self._lateness(hand_in, old)) is not None:
            work = replace(work, student=replace(work.student, late=late))
        self._works[key or object()] = work

    def _lateness(self, hand_in: HandIn, old: Work | None) -> bool | None:
        """None where it stays as it was."""
        if hand_in.late is not None:
            return hand_in.late
        if _any_within(self._late_files, hand_in.path):
            return True
        if old and old.student.doubt and not old.student.late:
            raise InputError(
                f"{_who(old)} has a hand-in that is on time, and late work that did not play. Say "
                f"which {hand_in.path} stands for, with late = true or late = false beside its id."
            )
        return None

    def _give_id(self, hand_in: HandIn) -> None:
        """To a hand-in without one that is named by that id, or that holds the path."""
        number = str(hand_in.id)
        for key, work in list(self._works.items()):
            if work.student.id:
                continue
            if work.student.name != number and not _any_within(work.paths, hand_in.path):
                continue
            del self._works[key]
            own = self._works.get(number, work)
            late = own.student.late or work.student.late
            self._works[number] = replace(own, student=replace(own.student, id=number, late=late))

    def _note(self, old: Work) -> None:
        self.replaced.append(f"The hand-in of {_who(old)} is replaced by the one named later.")


def _any_within(files: list[Path], path: Path) -> bool:
    place = path.resolve()
    return any(file.is_relative_to(place) for file in files)


def _as_canvas_writes(group: str) -> str:
    """Team 1 may be team_1 or team1. Without a number it may be a person, in either order."""
    gap = "" if any(map(str.isdigit, group)) else "_"
    return gap.join(group.casefold().replace("_", " ").split())


def _who(work: Work) -> str:
    return f"{work.student.name} ({work.student.id})" if work.student.id else work.student.name
