"""Read a repository's commits. Nothing of an entry is ever checked out."""

import re
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tournament.contracts.errors import InputError
from tournament.report.folder import file_name

_PULL = re.compile(
    r"Merge (branch '|remote-tracking branch '(refs/remotes/)?origin/)(main|master)'"
)
"""What `git pull` writes. Its second parent is the main line as everyone else has seen it."""


@dataclass(frozen=True)
class Commit:
    date: datetime
    parents: list[str]
    """Those on the main line, and so not the branch of a pull request."""


@dataclass(frozen=True)
class Repository:
    root: Path

    def ask(self, *words: str) -> str:
        try:
            done = subprocess.run(["git", *words], cwd=self.root, capture_output=True)
        except FileNotFoundError:
            raise InputError("this competition is in git, which is not installed.") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise InputError(f"`git {words[0]}` failed in {self.root.resolve()}: {cause}")
        return done.stdout.decode(errors="replace")

    def commit(self, name: str) -> str:
        try:
            return self.ask(
                "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"
            ).strip()
        except InputError as error:
            raise InputError(f"the commit {name} cannot be found. {error}") from None

    def fetch_main(self) -> str | None:
        """The commit at which origin's main line stands now, if there is one."""
        if "origin" not in self.ask("remote").split():
            return None
        self.ask("fetch", "--quiet", "origin")
        names = (f"refs/remotes/origin/{name}" for name in ("main", "HEAD", "master"))
        found = (self.ask("for-each-ref", "--format=%(objectname)", name) for name in names)
        return next(filter(None, map(str.strip, found)), None)

    def paths(self, command: str, *words: str) -> list[str]:
        return self.ask(command, "-z", *words).split("\0")[:-1]

    def main_line(self, head: str) -> dict[str, Commit]:
        """By id, oldest first."""
        line, wanted = {}, {head}
        options = "--date-order", "--no-show-signature", "--format=%H %ct %P|%s"
        for row in self.paths("log", *options, head, "--"):
            about, _, subject = row.partition("|")
            commit, time, *parents = about.split()
            if commit in wanted:
                parents = parents if _PULL.match(subject) else parents[:1]
                line[commit] = Commit(datetime.fromtimestamp(int(time), UTC), parents)
                wanted.update(parents)
        return dict(reversed(line.items()))

    def has_tree(self, tree: str) -> bool:
        try:
            return self.ask("cat-file", "-t", "--end-of-options", tree).strip() == "tree"
        except InputError:
            return False

    def folders(self, commit: str, parent: str) -> dict[str, str]:
        """By name, the ids of the folders in a folder."""
        lines = (line.split("\t", 1) for line in self.paths("ls-tree", "-d", commit, f"{parent}/"))
        found = ((path.partition("/")[2], *about.split()) for about, path in lines)
        return {name: tree for name, _, kind, tree in found if kind == "tree"}

    def pack(self, tree: str, name: str, into: Path) -> Path:
        """A folder as an archive, which is then read as warily as any hand-in."""
        name = file_name(name)
        path = into.resolve() / tree / f"{name}.zip"
        path.parent.mkdir(exist_ok=True)
        words = "--format=zip", f"--prefix={name}/", f"--output={path}"
        self.ask("-c", "core.autocrlf=false", "archive", *words, tree)
        return path
