"""One hand-in for each student, where downloads, late work and single paths overlap."""

from dataclasses import replace

from tournament.contracts.errors import InputError
from tournament.downloads.hand_ins import HandIn, Work
from tournament.records.entrant import Submitted, Unplayable


class Register:
    """The hand-ins so far. Of two from one student, the one that is added later counts."""

    def __init__(self) -> None:
        self._works: dict[object, Work] = {}
        self.replaced: list[str] = []

    @property
    def works(self) -> list[Work]:
        return list(self._works.values())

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
                work = self._completed(work, old) if late else work
                if late and old.sources == work.sources:  # nothing is new, and so nothing is late
                    continue
                if not student.id:
                    student = replace(old.student, named_by_id=student.name == old.student.id)
                self._note(old)
            self._works[key] = replace(work, student=replace(student, late=student.late or late))

    def add_path(self, hand_in: HandIn, work: Work) -> None:
        """It stays as late as the hand-in that it replaces, and may replace one part alone."""
        key = work.student.id or (
            ("named", hand_in.name) if hand_in.part and hand_in.name else None
        )
        if old := self._works.get(key):
            if old.sources.keys() & work.sources.keys():
                self._note(old)
            student = replace(old.student, name=hand_in.name or old.student.name)
            sources = (old.sources if hand_in.part else {}) | work.sources
            work = replace(work, student=student, sources=sources)
        if hand_in.late is not None:
            work = replace(work, student=replace(work.student, late=hand_in.late))
        self._works[key or object()] = work

    def _completed(self, late: Work, old: Work) -> Work:
        """One part, or a report, that is sent late takes nothing else away."""
        sources = dict(late.sources)
        for part, source in late.sources.items():
            if isinstance(source, Unplayable) and isinstance(old.sources[part], Submitted):
                sources[part] = old.sources[part]
                self.replaced.append(
                    f"{_who(old)} keeps the earlier {f'part {part}' if part else 'hand-in'}, "
                    f"because the late work {source.failure.reason}"
                )
        return replace(late, sources=sources)

    def _note(self, old: Work) -> None:
        self.replaced.append(f"The hand-in of {_who(old)} is replaced by the one named later.")


def _as_canvas_writes(group: str) -> str:
    """Team 1 may be team_1 or team1. Without a number it may be a person, in either order."""
    gap = "" if any(map(str.isdigit, group)) else "_"
    return gap.join(group.casefold().replace("_", " ").split())


def _who(work: Work) -> str:
    return f"{work.student.name} ({work.student.id})" if work.student.id else work.student.name
