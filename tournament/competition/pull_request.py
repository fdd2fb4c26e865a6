"""Check a pull request by the rules of the checked-out commit. It needs no secret."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tournament.catalog.settings import Settings
from tournament.competition.git import Repository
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


def review(settings: Settings, commit: str, author: str) -> Review:
    git = Repository(Layout.of(settings).root)
    base, commit = git.commit("HEAD"), git.commit(commit)
    changed = git.paths("diff", "--name-only", "--no-renames", f"{base}...{commit}")
    before, after = git.folders(base, ENTRIES), git.folders(commit, ENTRIES)
    # Logins ignore case. The spelling that is there already stays, or one author would have two.
    name = next(
        (n for n in (*before, *after) if n.isascii() and n.lower() == author.lower()), author
    )
    folder = f"{ENTRIES}/{name}/"
    if settings.reveal:
        return Review(folder, "The competition is over, and takes no more entries.")
    if outside := [path for path in changed if not path.startswith(folder)]:
        refusal = f"A pull request by {author} may change only {folder}, but this one changes:"
        return Review(folder, refusal, outside)
    if not changed:
        return Review(folder, f"This changes nothing. Put your policy in {folder} and commit it.")
    if name not in after:
        return Review(folder)
    with tempfile.TemporaryDirectory() as scratch:
        archive = git.pack(after[name], name, Path(scratch))
        return Review(folder, trials=list(trials(archive, settings)))
