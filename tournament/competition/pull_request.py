"""Check a pull request by the rules of the checked-out commit. It needs no secret."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from tournament.catalog.contest import Contest
from tournament.catalog.settings import Settings
from tournament.competition import clock
from tournament.competition.entries.git import Repository
from tournament.competition.layout import ENTRIES, Layout
from tournament.workflows.check import Trial, trials


@dataclass(frozen=True)
class Review:
    folder: str
    refusal: str = ""
    paths: list[str] = field(default_factory=list)
    """Those that the refusal is about."""
    trials: list[Trial] = field(default_factory=list)
    """None for a pull request that withdraws its entry."""

    @property
    def passed(self) -> bool:
        return not self.refusal and not any(trial.failure for trial in self.trials)


def review(settings: Settings, commit: str, author: str, sent: datetime) -> Review:
    layout, contest = Layout.of(settings), settings.contest
    git = Repository(layout.root)
    base, commit = git.commit("HEAD"), git.commit(commit)
    changed = git.paths("diff", "--name-only", "--no-renames", f"{base}...{commit}")
    before, after = git.folders(base, ENTRIES), git.folders(commit, ENTRIES)
    # Logins ignore case. The spelling that is there already stays, or one author would have two.
    own = [_find(name, [*before, *after]) or name for name in _folders_of(author, contest)]
    touched = (n for n in own if any(path.startswith(f"{ENTRIES}/{n}/") for path in changed))
    name = next(touched, own[0] if own else author)
    folder = f"{ENTRIES}/{name}/"
    if settings.reveal or layout.closing.exists():
        return Review(folder, "The competition has closed, and takes no more entries.")
    if contest.closes and contest.is_past(sent):
        return Review(folder, f"This came after the deadline, {clock.spelled(contest.closes)}.")
    if not own:
        return Review(folder, f"By [owners] in {layout.config.name}, {folder} belongs to others.")
    if _find(name, contest.disqualified):
        return Review(folder, f"{name} has been disqualified.")
    if outside := [path for path in changed if not path.startswith(folder)]:
        refusal = f"A pull request by {author} may change only {folder}, but this one changes:"
        return Review(folder, refusal, outside)
    if not changed:
        return Review(folder, f"This changes nothing. Put your policy in {folder} and commit it.")
    if name not in after:
        return Review(folder)
    with tempfile.TemporaryDirectory() as scratch:
        archive = git.pack(after[name], name, Path(scratch))
        return Review(folder, trials=list(trials(archive, replace(settings, singly=True))))


def _folders_of(author: str, contest: Contest) -> list[str]:
    """A login that [owners] names has no folder of its own besides: each enters once."""
    listed = [folder for folder, logins in contest.owners.items() if _find(author, logins)]
    return listed or ([] if _find(author, contest.owners) else [author])


def _find(name: str, names: Iterable[str]) -> str | None:
    """Only ASCII has a case here, since the Kelvin sign would else pass for a K."""
    return next((n for n in names if n.encode().lower() == name.encode().lower()), None)
