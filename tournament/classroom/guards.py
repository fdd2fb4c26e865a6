"""Refuse to mark a run that is not the one which the settings mean."""

import hashlib
import json
from datetime import datetime
from pathlib import Path

from tournament.catalog.discovery import discover
from tournament.catalog.documents import about
from tournament.catalog.lineup import read_adapter, read_opponent
from tournament.catalog.request import Request, read_by_unfinished_run, request_of
from tournament.catalog.scenarios import ScenarioChoice, choose_scenarios
from tournament.catalog.settings import Settings, terms_of_entry
from tournament.classroom.csv_files import cells, readings
from tournament.classroom.gradebooks.formats import Sheet
from tournament.classroom.rules.assessments import Assessment
from tournament.contracts.errors import InputError
from tournament.downloads.hand_ins import digest_of
from tournament.downloads.students import part_of
from tournament.records.entrant import Entrant, Submitted
from tournament.records.scenario import ResolvedScenario
from tournament.standings.boards import OVERALL
from tournament.store.keys import code_digest
from tournament.store.manifest import RunManifest

MARKED = ".marked.json"
"""In a folder of grades: which assignment it holds, and whose hand-ins were marked."""
_AGAIN = "Repeat `tournament run`, which plays only what has changed."
_OR_AS_PLAYED = f"{_AGAIN} To mark the files as they were then, pass --as-played."


def require_current(settings: Settings, manifest: RunManifest) -> None:
    if not settings.marking.grading:
        raise InputError(
            "there are no grading rules. Add [[grading]] tables to the settings, or name the file "
            "that has them with --config."
        )
    request = request_of(manifest)
    if _is_another(settings, request.config):
        raise InputError(
            f"the last run called '{settings.run_name}' was made with "
            f"{_found(settings, request.config or '')}, not {settings.config}. Give each of "
            'the two files a name of its own, as in run = "hw1", and run again.'
        )
    _require_same_scenarios(settings, manifest)
    asked = [(part.name, part.entry, part.scenarios) for part in request.parts]
    if asked != [(part.name, part.entry, part.scenarios) for part in settings.parts]:
        raise InputError(f"the parts in {settings.config} have changed since the run. {_AGAIN}")
    paths = {"": settings.adapter} | {p.name: p.adapter or settings.adapter for p in settings.parts}
    adapters = {part: read_adapter(path) for part, path in paths.items() if path}
    for entrant in (e for e in manifest.entrants if part_of(e) in adapters):
        if (
            isinstance(source := entrant.source, Submitted)
            and source.adapter != adapters[part_of(entrant)]
        ):
            raise InputError(f"{paths[part_of(entrant)]} has changed since the run. {_AGAIN}")
    _require_same_terms(settings, request)


def _require_same_terms(settings: Settings, asked: Request) -> None:
    """A remedy that was written into the settings but never played would leave a wrong mark."""
    if not (settings.config and asked.config and asked.terms):
        return
    if _found(settings, asked.config) == settings.config.resolve():
        now = terms_of_entry(settings.config)
        if changed := [key for key in now | asked.terms if now.get(key) != asked.terms.get(key)]:
            raise InputError(
                f"{changed[0]} in {settings.config} has changed since the run. {_AGAIN}"
            )


def _found(settings: Settings, recorded: str) -> Path:
    return (settings.store / recorded).resolve()


def _is_another(settings: Settings, recorded: str | None) -> bool:
    """Whether that is a second settings file. One that is gone may just have been moved."""
    if not (recorded and settings.config) or settings.run:
        return False
    path = _found(settings, recorded)
    return path.exists() and not path.samefile(settings.config)


def _require_same_scenarios(settings: Settings, manifest: RunManifest) -> None:
    catalog, played = discover(), {summary.name: summary for summary in manifest.scenarios}

    def resolved(choices: list[ScenarioChoice] | None, suites: list[str]) -> list[ResolvedScenario]:
        return choose_scenarios(catalog, choices, None, suites) if choices or suites else []

    meant = resolved(settings.scenarios, settings.suite)
    wholes = {part.name for part in settings.parts if part.scenarios}
    by_play = [rule for rule in settings.marking.grading if not rule.from_]
    on_all = any(rule.scenario == OVERALL and rule.part not in wholes for rule in by_play)
    if meant and on_all and {scenario.name for scenario in meant} != played.keys():
        raise InputError(
            f"the run played {', '.join(played)}, but {settings.config} grades the overall score "
            f"of {', '.join(scenario.name for scenario in meant)}. Run again without --scenario."
        )
    files = [_found(settings, name) for name in request_of(manifest).scenario_files]
    for now in (*meant, *resolved([path for path in files if path.exists()], [])):
        family = now.sweep and now.sweep.family
        if now.name not in played:
            changed = any(family and s.sweep and s.sweep.family == family for s in played.values())
        else:
            (then,) = resolved([{"name": now.name, **played[now.name].definition}], [])
            episodes = request_of(manifest).episodes.get(now.name, now.episodes)
            changed = then.private != now.private or (then.identity, then.rank_by, episodes) != (
                now.identity,
                now.rank_by,
                now.episodes,
            )
            digests = played[now.name].named_files
            changed |= any(digests.get(name, its) != its for name, its in now.named_files.items())
            changed |= then.opponents.keys() != now.opponents.keys()
        if changed:
            raise InputError(
                f"the scenario {family or now.name} has changed since the run. {_AGAIN}"
            )
        _require_same_field(settings, now, manifest.opponents.get(now.name, []))


def _require_same_field(settings: Settings, now: ResolvedScenario, then: list[Entrant]) -> None:
    for opponent in (each for each in then if isinstance(each.source, Submitted)):
        with about(subject := f"in {now.name}, the opponent {opponent.name}"):
            source = read_opponent(now.opponents[opponent.name], settings).source
        if code_digest(source) != code_digest(opponent.source):
            raise InputError(f"{subject} has changed since the run. {_AGAIN}")


def require_same_hand_ins(settings: Settings, manifest: RunManifest, finished: str) -> None:
    """By their contents, whether a flag or the settings named them. What is gone is not newer."""
    request = request_of(manifest)
    if read_by_unfinished_run(settings) not in (None, request.read):
        raise InputError(
            f"a run with other hand-ins began later, and did not finish. {_OR_AS_PLAYED}"
        )
    if request.read is None:
        changed = _modified_after(finished, settings.hand_ins)
    else:
        off_limits = {_found(settings, name) for name in request.off_limits}
        then = {_found(settings, name): digest for name, digest in request.read.items()}
        changed = [p for p in then if p.exists() and digest_of(p, off_limits) != then[p]]
    if changed:
        raise InputError(f"{changed[0]} has changed since the run. {_OR_AS_PLAYED}")


def _modified_after(finished: str, paths: list[Path]) -> list[Path]:
    """A run from store format 2 has only its time to go by, and one from format 1 not even that."""
    if not finished:
        return []
    then = datetime.fromisoformat(finished).timestamp() + 1  # it is kept in whole seconds

    def is_newer(path: Path) -> bool:
        code = (file for pattern in ("*.py", "*.ipynb", "*.zip") for file in path.rglob(pattern))
        files = code if path.is_dir() else [path]
        return any(file.exists() and file.stat().st_mtime > then for file in files)

    return list(filter(is_newer, paths))


def require_known_lateness(
    settings: Settings, works: list[Assessment], sheet: Sheet | None
) -> None:
    """Moodle's download does not say who was late, so a penalty would pass them all by."""
    from_moodle = any(work.student.platform == "moodle" for work in works)
    if not (settings.marking.late_penalty and from_moodle) or (sheet and sheet.says_who_is_late):
        return
    if sheet and sheet.platform == "moodle":
        raise InputError(
            "late_penalty needs the worksheet's column of statuses, which was not recognised. "
            "Change its heading to Status; Moodle does not read that column back."
        )
    decided = (adjustment.late for adjustment in settings.marking.students.values())
    if not (any(decided) or any(work.student.late for work in works)):
        raise InputError(
            "only Moodle's grading worksheet says who was late. Pass it with --gradebook, or "
            "remove late_penalty from the settings."
        )


def record_of(settings: Settings, works: list[Assessment]) -> bytes:
    config = settings.config and settings.seen_from_store(settings.config)
    hand_ins = [[work.name, work.student.id] for work in works]
    record = {"run": settings.run_name, "config": config, "hand_ins": hand_ins}
    return json.dumps(record | {"code": _code_digests(works)}).encode()


def _code_digests(works: list[Assessment]) -> list[str]:
    """One for each hand-in that has something to play."""
    digests = []
    for work in works:
        sources = (part.entrant.source for part in work.parts)
        files = {text for s in sources if isinstance(s, Submitted) for text in s.files.values()}
        if files:
            digests.append(hashlib.sha256(b"".join(sorted(files))).hexdigest())
    return digests


def require_same_assignment(
    settings: Settings, folder: Path, works: list[Assessment], drop_missing: bool
) -> None:
    """The files in `folder` are about to be replaced."""
    run, config, before, code = _marked_in(folder)
    if run not in (None, settings.run_name) or _is_another(settings, config):
        other = _found(settings, config) if config else f"the run '{run}'"
        raise InputError(
            f"{folder} holds the marks of another assignment, {other}. Choose another with --to."
        )
    names, ids = {work.name for work in works}, {work.student.id for work in works} - {""}
    missing = [name for name, number in before if name not in names and number not in ids]
    if missing and not drop_missing:
        shown = ", ".join(missing[:5]) + ", ..." * (len(missing) > 5)
        raise InputError(
            f"the run lacks {len(missing)} of the {len(before)} hand-ins that are marked in "
            f"{folder}: {shown}. Run the whole class again, late work included; only what is new "
            "is played. If they are meant to go, pass --drop-missing."
        )
    # The next assignment has the same students, and may have the same settings, but new code.
    now = set(_code_digests(works))
    gone = sum(digest not in now for digest in code)
    if gone > max(1, 0.9 * len(code)) and not drop_missing:
        raise InputError(
            f"{gone} of the {len(before)} hand-ins that are marked in {folder} have other code in "
            "this run, so it looks like another assignment. To keep both, copy the settings to a "
            "file such as hw2.toml, and give that to `run` and `grade` with --config. To replace "
            "those marks, pass --drop-missing."
        )


def _marked_in(folder: Path) -> tuple[str | None, str | None, list[list[str]], list[str]]:
    """The run, its settings file, each hand-in's name and id, and the digests of their code."""
    try:
        record = json.loads((folder / MARKED).read_bytes())
        return record["run"], record["config"], record["hand_ins"], record.get("code", [])
    except (OSError, ValueError):  # 0.1.0 wrote only the table
        table = folder / "grades.csv"
        rows = next(readings(table)).rows[1:] if table.is_file() else []
        return None, None, [cells(row)[:2] for row in rows if len(row) > 1], []
