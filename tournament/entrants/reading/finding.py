"""Find the policy in a submission by reading its source. Nothing is imported."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from tournament.entrants.interfaces import CHOOSING_METHODS, HOW_TO_BE_A_POLICY
from tournament.entrants.reading.adapter_advice import fitting, unknown_interface
from tournament.entrants.reading.agents import agents, reads_as_agent
from tournament.entrants.reading.definitions import Definition, Family, definitions
from tournament.entrants.reading.notebooks import (
    BadNotebook,
    as_python,
    in_cells,
    is_notebook,
    scripts_of,
)
from tournament.provenance.imports import parse
from tournament.records.entrant import Submitted, Unplayable
from tournament.records.failure import Failure

_RESUBMITTED = re.compile(r"(-[1-9]\d*| ?\(\d+\))(?=\.(py|ipynb)$)")
_MAX_COLUMNS = 160
_AGENT = re.compile(rb"def\s+\w*(agent|\s*\(\s*obs)", re.I)
_KAGGLE_FILES = ("submission.py", "main.py")
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_DOWNLOADED = re.compile(r"_assignsubmission_|_\d+_\d+_")
_CHOOSES = re.compile(rf"def\s+({'|'.join(CHOOSING_METHODS)})\b".encode())


@dataclass(frozen=True)
class Choice:
    """FILE:Class, of which either part may be empty."""

    file: str = ""
    class_name: str = ""
    spoken_for: frozenset[str] = frozenset()
    """The `base_name` of every choice in the same files. task-2.py is then no copy of task.py."""

    @property
    def base_name(self) -> str:
        return base_name(self.file)

    def __str__(self) -> str:
        return ":".join(filter(None, (self.file, self.class_name)))

    @classmethod
    def parse(cls, text: str) -> "Choice":
        file, colon, class_name = text.replace("\\", "/").removeprefix("./").rpartition(":")
        return (
            cls(class_name)
            if not colon and class_name.endswith((".py", ".ipynb"))
            else cls(file, class_name)
        )


def find_policy(
    files: dict[str, bytes], choice: Choice, adapter: bytes | None = None
) -> Submitted | Unplayable:
    """A notebook counts only where the .py files hold no policy, or where `choice` names it."""
    scripts = as_python({name: text for name, text in files.items() if not is_notebook(name)})
    found = _find(scripts, choice, adapter)
    notebooks = {name for name in files if is_notebook(name)}
    has_own = any(mentions_policy(text) for name, text in scripts.items() if _is_source(name))
    if not notebooks or isinstance(found, Submitted) or (has_own and not is_notebook(choice.file)):
        return found
    try:
        scripts = as_python(files)
    except BadNotebook as error:
        return _refusal(str(error))
    if not is_notebook(choice.file):
        found = _find(scripts, choice, adapter)
    elif named := _matching(sorted(notebooks), choice):
        made = [scripts_of(notebook, scripts) for notebook in named]
        found = _find(scripts, choice, adapter, [names[0] for names in made])
        written = [name for names in made for name in names[1:] if _is_source(name)]
        if isinstance(found, Unplayable) and written:
            other = _find(scripts, choice, adapter, written)
            found = other if isinstance(other, Submitted) else found
        if written and not (adapter or choice.class_name) and _kaggle_agents(scripts, written):
            found = _find(scripts, choice, adapter, [names[0] for names in made] + written)
    else:
        found = _refusal(f"has no file {choice.file}. Its notebooks: {_some(sorted(notebooks))}.")
    if isinstance(found, Unplayable):
        return Unplayable(replace(found.failure, reason=in_cells(found.failure.reason, scripts)))
    return found


def _is_source(name: str) -> bool:
    return name.lower().endswith(".py")


def _find(
    files: dict[str, bytes], choice: Choice, adapter: bytes | None, wanted: list[str] | None = None
) -> Submitted | Unplayable:
    """Among the files that are `wanted`, or else those that `choice` names."""
    sources = list(filter(_is_source, sorted(files)))
    wanted = wanted or (_matching(sources, choice) if choice.file else sources)
    if not wanted:
        return _refusal(_nothing_to_run(files, sources, choice))
    defined: list[Definition] = []
    broken = {}
    for name in sources:
        try:
            defined += definitions(name, parse(files[name], name))
        except SyntaxError as error:
            broken[name] = error
    family = Family([each for each in defined if not each.function])
    # Of two definitions in one file, Python keeps the later.
    considered = list({(d.file, d.name): d for d in defined if d.file in wanted}.values())
    found = _candidates(considered, family, choice, adapter)
    if seeks_agent := not (found or adapter or choice.class_name):
        found = _kaggle_agents(files, wanted)
    found = _distinct(found, files)
    # A file that cannot be read may be the real hand-in, beside an older copy that can.
    suspects = [n for n in broken if n in wanted and (not found or mentions_policy(files[n]))]
    suspects += [n for n in broken if n in wanted and seeks_agent and _AGENT.search(files[n])]
    if suspects:
        fault = broken[suspects[0]]
        place = f"{suspects[0]}, line {fault.lineno or 1}"
        reason = f"has a syntax error ({place}): {fault.msg}. Fix that line."
        return Unplayable(Failure("error", reason, _offending_line(fault, files[suspects[0]])))
    if len(found) == 1 and not adapter and _needs_adapter(found[0], family):
        return _refusal(unknown_interface(found, family))
    if len(found) == 1:
        return Submitted(files, found[0].file, found[0].name, adapter)
    if len({c.file.partition("/")[0] for c in found if _DOWNLOADED.search(c.file)}) > 1:
        return _refusal("looks like a whole class's download. Enter that with --submissions.")
    if found:
        return _refusal(
            f"has several policies: {_some(list(map(str, found)))}. Keep one, or pick it with "
            "PATH:Class or --entry FILE:Class."
        )
    if choice.class_name:
        if len(wanted) == 1 and choice.class_name.encode() in files[wanted[0]]:
            return Submitted(files, wanted[0], choice.class_name, adapter)  # imported, or made
        others = _some([str(each) for each in defined if adapter or not each.function]) or "none"
        return _refusal(f"has no class {choice}. Its classes: {others}.")
    if adapter:
        others = _some(list(map(str, considered))) or "none"
        return _refusal(
            f"has nothing that the adapter fits. Name it with --entry. Its definitions: {others}."
        )
    return _refusal(
        unknown_interface(considered, family)
        or f"has no policy in {_some(wanted)}. {HOW_TO_BE_A_POLICY}"
    )


def _offending_line(fault: SyntaxError, source: bytes) -> str:
    """With a caret under the place."""
    lines, number = source.splitlines(), fault.lineno or 0
    line = lines[number - 1].decode("utf-8-sig", "replace") if 0 < number <= len(lines) else ""
    if not line.strip():
        return ""
    column = min(max((fault.offset or 1) - 1, 0), len(line))
    start = max(len(line) - len(line.lstrip()), column - _MAX_COLUMNS // 2)
    shown = line[start : start + _MAX_COLUMNS].replace("\t", " ")
    return f"{shown}\n{' ' * (column - start)}^\n"


def _needs_adapter(found: Definition, family: Family) -> bool:
    """A class that was named, and that has no base from which a known interface could come."""
    if found.function and reads_as_agent(found.function):
        return False
    known = family.plays(found) or family.may_play(found) or family.outside_bases(found)
    return not known and bool(unknown_interface([found], family))


def base_name(file: str) -> str:
    """By which two files are namesakes, whatever their folders and their case."""
    return PurePosixPath(file).name.casefold()


def restored(name: str) -> str:
    """A second helper.py becomes helper-1.py on Canvas, and helper (1).py in a browser."""
    return _RESUBMITTED.sub("", name)


def _matching(sources: list[str], choice: Choice) -> list[str]:
    """The files of that name; the one at exactly that path wins over copies in subfolders."""
    if (file := choice.file) in sources:
        return [file]

    def as_written(name: str) -> str:
        is_named = base_name(name) in choice.spoken_for and "(" not in name
        return "/" + (name if is_named else restored(name)).casefold()

    matches = [name for name in sources if as_written(name).endswith(as_written(file))]
    return [name for name in matches if name.count("/") == file.count("/")] or matches


def _refusal(reason: str) -> Unplayable:
    return Unplayable(Failure("error", reason))


def _some(names: list[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def _nothing_to_run(files: Mapping[str, bytes], sources: list[str], choice: Choice) -> str:
    if sources:
        return f"has no file {choice.file}. Its Python files: {_some(sources)}."
    held = f", only {_some(sorted(files))}" if files else ""
    return f"has no Python file{held}. Hand in a .py file, a notebook, a .zip or a .tar.gz."


def mentions_policy(source: bytes) -> bool:
    return bool(_CHOOSES.search(source))


def _candidates(
    considered: list[Definition], family: Family, choice: Choice, adapter: bytes | None
) -> list[Definition]:
    if choice.class_name:
        return [each for each in considered if each.name == choice.class_name]
    if adapter:
        return fitting(adapter, considered, family)
    return list(filter(family.plays, considered)) or list(filter(family.may_play, considered))


def _kaggle_agents(files: Mapping[str, bytes], wanted: list[str]) -> list[Definition]:
    """A file with the name that Kaggle asks for is the hand-in, and the others are its rivals."""
    found = []
    for file in wanted:
        with suppress(SyntaxError):
            found += [Definition(file, name, (), {}) for name in agents(parse(files[file], file))]
    return [each for each in found if PurePosixPath(each.file).name in _KAGGLE_FILES] or found


def _distinct(found: list[Definition], files: Mapping[str, bytes]) -> list[Definition]:
    found = [c for c in found if not _TEST_FILE.search(c.file)] or found
    # Identical copies of a folder are one hand-in; the shallowest stands for them.
    distinct: dict[object, Definition] = {}
    for c in sorted(found, key=lambda c: (c.file.count("/"), len(c.file), c.file)):
        distinct.setdefault((c.name, _lines(files[c.file]), _siblings(c.file, files)), c)
    return sorted(distinct.values(), key=str)


def _lines(source: bytes) -> bytes:
    return b"\n".join(source.strip().splitlines())


def _siblings(file: str, files: Mapping[str, bytes]) -> frozenset[bytes]:
    """The helper modules beside a file that it names."""
    paths = [PurePosixPath(name) for name in files if name.endswith(".py") and name != file]
    beside = [path for path in paths if path.parent == PurePosixPath(file).parent]
    return frozenset(_lines(files[str(p)]) for p in beside if p.stem.encode() in files[file])
