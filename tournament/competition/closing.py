"""Closing: a signed record of the entries that count, whatever git or the hand-ins say later."""

import hashlib
import hmac
import json
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from tournament.catalog.documents import as_written
from tournament.catalog.lineup import read_adapter
from tournament.catalog.settings import Settings
from tournament.competition import clock, json_files
from tournament.competition.entries.committed import Committed
from tournament.competition.entries.handed_in import HandedIn
from tournament.competition.entries.updates import Entries, Update, standing
from tournament.competition.history import History
from tournament.competition.layout import Layout
from tournament.competition.sealing import Seal, unseal
from tournament.contracts.errors import InputError

_CLOSE = "`tournament competition close`"


@dataclass(frozen=True)
class Closing:
    """Its JSON form is closed.json."""

    date: datetime
    entries: dict[str, str]
    """The digest of each entry that counts."""
    updates: list[Update]
    """The history that led there, so that it cannot be rewritten either."""
    terms: dict[str, Any]
    """The settings that the seal leaves open, and that decide what plays and against whom."""
    signature: str = ""
    """It takes the seed to make, so no commit of an entrant's can change this record."""

    def signed(self, seal: Seal) -> "Closing":
        updates = [(int(update.date.timestamp()), update.changes) for update in self.updates]
        record = int(self.date.timestamp()), self.entries, updates, self.terms
        text = json.dumps(record, sort_keys=True)
        signature = hmac.digest(seal.key("closing"), text.encode(), "sha256")
        return replace(self, signature=signature.hex())


def entries_of(
    settings: Settings, layout: Layout, note: Callable[[str], None], accepted: Collection[str] = ()
) -> Entries:
    if not layout.in_git or settings.hand_ins or any(layout.history.glob("[0-9]*.json")):
        return HandedIn(settings, layout, note, accepted)
    if accepted:
        raise InputError("--accept is for a folder of hand-ins. In git, merge what came in time.")
    return Committed(settings, layout, note)


def close(settings: Settings, accepted: list[str], note: Callable[[str], None]) -> Closing:
    layout, date, closes = Layout.of(settings), clock.now(), settings.contest.closes
    if layout.revealed.exists() or settings.reveal:
        sign = f"{layout.revealed} exists" if layout.revealed.exists() else "`reveal` is true"
        raise InputError(
            f"{sign}, so entries may have been written with the draws in sight. Restore "
            f"{layout.closing} if there was one. Only if no final ranking was ever published, "
            "undo that and close."
        )
    if layout.closing.exists():
        raise InputError(
            f"entries have been closed already. To close them anew, delete {layout.closing}."
        )
    if closes and not settings.contest.is_past(date):
        raise InputError(
            f"entries are open until {clock.spelled(closes)}. To close sooner, change `closes` in "
            f"{layout.config}."
        )
    seal = unseal(settings, layout)
    entries = entries_of(settings, layout, note, accepted)
    if isinstance(entries, Committed):
        entries.require_up_to_date()
    updates = entries.updates()
    History.of(updates, set(), settings.contest, note)  # while a second entry can still be removed
    if not (counting := standing(updates)):
        raise InputError("there are no entries to close. Pull first, or pass --submissions.")
    closing = Closing(date, counting, updates, _terms(settings)).signed(seal)
    json_files.write(layout.closing, Closing, closing)
    return closing


def read_closing(settings: Settings, layout: Layout, seal: Seal) -> Closing | None:
    """None while entries are open. Refuses whatever could let an entry in after a reveal."""
    closing = json_files.read(layout.closing, Closing) if layout.closing.exists() else None
    if closing and closing != closing.signed(seal):
        raise InputError(
            f"{layout.closing} has been changed, or was made under another seed. Restore the one "
            f"that {_CLOSE} wrote."
        )
    if closing:
        _require_same_terms(closing, settings, layout)
    if layout.revealed.exists():
        undo = f"If nobody else has seen that ranking, delete {layout.revealed} and any cache."
        if not closing or closing.signature.encode() not in layout.revealed.read_bytes():
            raise InputError(
                f"this competition has been revealed, and {layout.closing} is not as it was then. "
                f"Restore it. {undo}"
            )
        if not settings.reveal:
            raise InputError(f"this competition has been revealed, so pass --reveal. {undo}")
    if settings.reveal and not closing:
        raise InputError(
            f"entries must be closed before the reveal. Leave `reveal` false, run {_CLOSE} and "
            f"keep {layout.closing} (in git, commit it). If you have closed, restore that file."
        )
    return closing


def _terms(settings: Settings) -> dict[str, Any]:
    adapter = read_adapter(settings.adapter)
    return {
        "policies": as_written(settings.policies),
        "limits": asdict(settings.limits),
        "entry": settings.entry,
        "adapter": adapter and hashlib.sha256(b"\n".join(adapter.splitlines())).hexdigest(),
    }


def _require_same_terms(closing: Closing, settings: Settings, layout: Layout) -> None:
    for key, value in _terms(settings).items():
        if value != closing.terms[key]:
            raise InputError(
                f"`{key}` has changed since entries closed, which could change the ranking. Make "
                f"it as {layout.closing} has it or, before the reveal, delete that and close anew."
            )
