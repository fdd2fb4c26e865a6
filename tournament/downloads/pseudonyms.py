"""Names that hide who is who, and the way back from any name to its entrant."""

import hashlib
import hmac
from dataclasses import replace
from difflib import get_close_matches

from tournament.contracts.errors import InputError, unknown
from tournament.downloads.names import squeezed
from tournament.downloads.students import owner_of, part_of, student_of
from tournament.records.entrant import Entrant
from tournament.records.results import RunData


def pseudonym(entrant: Entrant, secret: int) -> str:
    """Keyed by the store's secret, so a class list does not reveal who is who."""
    if (student := student_of(entrant)) is None:
        return entrant.name
    who = f"id {student.id}" if student.id else f"name {owner_of(entrant)}"
    digest = hmac.new(f"pseudonym {secret}".encode(), who.encode(), hashlib.sha256).hexdigest()
    return _with_part(f"entrant-{digest[:10]}", entrant)


def _with_part(name: str, entrant: Entrant) -> str:
    return f"{name}/{part_of(entrant)}" if part_of(entrant) else name


def find_entrant(entrants: list[Entrant], name: str, secret: int) -> Entrant:
    """By name, pseudonym or id."""
    named = {entrant.name: entrant for entrant in entrants}
    ids = {_with_part(s.id, e): e for e in entrants if (s := student_of(e)) and s.id}
    known = ids | {pseudonym(entrant, secret): entrant for entrant in entrants} | named
    if name in known:
        return known[name]
    starts = (f"{name} (", f"{name}/")
    if namesakes := list(dict.fromkeys(e.name for k, e in known.items() if k.startswith(starts))):
        raise InputError(f"'{name}' could be {' or '.join(map(repr, namesakes))}.")
    if ids and len(alike := [e for e in entrants if squeezed(e.name) == squeezed(name)]) == 1:
        return alike[0]  # as a gradebook spells what Canvas writes in one word
    if ids and not get_close_matches(name.lower(), [e.name for e in entrants if e.origin]):
        # The nearest name would be another student's.
        raise InputError(f"unknown entrant '{name}'. Give the id, or the name in the download.")
    raise InputError(unknown("entrant", name, named))


def with_pseudonyms(run: RunData, secret: int) -> RunData:
    """Sorted anew, so that not even the order of the rows gives a name away."""
    run = run.renamed({entrant.name: pseudonym(entrant, secret) for entrant in run.entrants})
    return replace(run, entrants=sorted(run.entrants, key=lambda entrant: entrant.name))
