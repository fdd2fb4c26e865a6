"""A run as plain files: every episode, a full record, and what it takes to repeat it."""

import hashlib
import io
import json
import zipfile
from collections import defaultdict
from dataclasses import asdict, replace
from typing import Any

import tomli_w

from tournament.catalog.data.files import as_csv, by_name, name_of
from tournament.catalog.games import PASSED
from tournament.catalog.opponents import Opponent
from tournament.catalog.request import request_of
from tournament.contracts.table import file_in
from tournament.downloads.pseudonyms import pseudonym
from tournament.downloads.students import owner_of, part_of, student_of
from tournament.provenance.digests import digest_files
from tournament.records.entrant import Entrant, InMemory, Installed, Submitted, Unplayable
from tournament.records.failure import Failure
from tournament.records.parameters import unswept
from tournament.records.results import RunData
from tournament.report import dataframes
from tournament.report.folder import Content, file_name, fit_any_system
from tournament.store.keys import code_digest
from tournament.store.manifest import RunManifest

_PREFACE = "# Repeats the exported run: tournament run --config tournament.toml\n"


def export_files(manifest: RunManifest, run: RunData, secret: int) -> dict[str, Content]:
    files: dict[str, Content] = {
        ".gitignore": b"*\n",
        "episodes.csv": (
            dataframes.to_csv(frame, header=not i)
            for i, frame in enumerate(dataframes.episode_frames(run))
        ),
    }
    if run.pairs:
        frames = (dataframes.pair_frame(own).assign(scenario=s) for s, own in run.pairs.items())
        files["pairs.csv"] = (dataframes.to_csv(f, header=not i) for i, f in enumerate(frames))
    # The repeat has a store of its own, whose pseudonyms would differ, so it goes by these names.
    shown = {
        e.name: pseudonym(e, secret) if manifest.pseudonyms else e.name for e in manifest.entrants
    }
    paths: list[dict[str, Any]] = []
    adapters: dict[str, dict[str, str]] = defaultdict(dict)
    for number, entrant in enumerate(manifest.entrants, 1):
        source, folder = entrant.source, f"entrants/{number}-{file_name(entrant.name)}"
        if (student := student_of(entrant)) is None:
            continue
        owner = owner_of(replace(entrant, name=shown[entrant.name]))
        paths.append({"path": folder, "name": owner, "id": student.id, "late": student.late})
        paths[-1] |= {"part": part_of(entrant)} if part_of(entrant) else {}
        if isinstance(source, Submitted):
            paths[-1]["entry"] = f"{source.file}:{source.class_name}"
            paths[-1]["singly"] = source.singly
            if source.parameters:
                paths[-1]["parameters"] = _spelled_out(source.parameters)
            if fit_any_system(source.files):
                files |= {f"{folder}/{name}": content for name, content in source.files.items()}
            else:
                paths[-1]["path"] = f"{folder}.zip"
                files[f"{folder}.zip"] = zipped(source.files)
            if source.adapter:
                adapter = f"adapters/{hashlib.sha256(source.adapter).hexdigest()[:10]}.py"
                files[adapter], adapters[part_of(entrant)]["adapter"] = source.adapter, adapter
        elif isinstance(source, Unplayable):
            paths[-1]["unreadable"] = source.failure.reason
            files[f"{folder}/why-it-did-not-play.txt"] = source.failure.reason.encode()
    scenarios: list[dict[str, Any]] = [
        {"name": s.name, **by_name(s.definition)} for s in manifest.scenarios
    ]
    for keys in (keys for keys in scenarios if keys["name"] in manifest.opponents):
        keys["opponents"] = [pack_opponent(e, files) for e in manifest.opponents[keys["name"]]]
    tables = {table for s in manifest.scenarios if (table := file_in(s.definition))}
    files |= {name_of(table): as_csv(table) for table in tables}
    plan = manifest.scenarios[0].settling
    config = {
        "seed": manifest.seed,
        "out": "leaderboards",  # inside the export, so that the original's are left alone
        "store": ".tournament",
        **({"settle": plan.top, "max_episodes": plan.max_episodes} if plan else {}),
        "policies": [e.name for e in manifest.entrants if isinstance(e.source, Installed)],
        **adapters[""],
        "parts": [
            {"name": part.name, **adapters[part.name]}
            | ({"scenarios": part.scenarios} if part.scenarios else {})
            for part in request_of(manifest).parts
        ],
        "paths": paths,
        "scenarios": scenarios,
        "limits": asdict(manifest.sandbox.limits),
    }
    described = {
        "seed": str(manifest.seed),  # as text, because many JSON readers round large integers
        "software": manifest.software,
        "limits": config["limits"],
        "confined": not manifest.sandbox.trust,
        "scenarios": scenarios,
        "sha256_of_files_read_by_games": {
            name: digest for s in manifest.scenarios for name, digest in s.named_files.items()
        },
        "episodes_played": {s.name: s.episodes for s in manifest.scenarios},
        "metrics": {s.name: {m.name: m.better for m in s.metrics} for s in manifest.scenarios},
        "entrants": [
            _describe(entrant, manifest) | {"published_as": shown[entrant.name]}
            for entrant in manifest.entrants
        ],
    }
    files["tournament.toml"] = (_PREFACE + tomli_w.dumps(config)).encode()
    files["record.json"] = json.dumps(described, indent=2, ensure_ascii=False).encode() + b"\n"
    return files


def left_behind(manifest: RunManifest) -> list[str]:
    """What the run rested on, and an export does not hold."""
    classes = [e.name for e in manifest.entrants if isinstance(e.source, InMemory)]
    classes += [s.game for s in manifest.scenarios if s.definition["game"].endswith(PASSED)]
    files = [name for summary in manifest.scenarios for name in summary.named_files]
    found = [f"the class {name}" for name in classes] + [f"the file {name}" for name in files]
    return list(dict.fromkeys(found))


def pack_opponent(opponent: Entrant, files: dict[str, Any]) -> Opponent:
    """As a scenario names it on any machine. Its archive, named by its contents, joins `files`."""
    if not isinstance(source := opponent.source, Submitted):
        return opponent.name
    code = {  # git changes line ends from one machine to the next
        name: content.replace(b"\r\n", b"\n") if name.endswith(".py") else content
        for name, content in source.files.items()
    }
    path = f"opponents/{digest_files(code)}.zip"
    files[path] = zipped(code)
    return {"name": opponent.name, "path": path, "entry": f"{source.file}:{source.class_name}"}


def _spelled_out(parameters: dict[str, Any]) -> str | dict[str, Any]:
    """As a table or, because TOML has no None, as text."""
    try:
        tomli_w.dumps(parameters)
    except TypeError:
        return ",".join(f"{key}={value!r}" for key, value in parameters.items())
    return unswept(parameters)


def zipped(files: dict[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, files[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _describe(entrant: Entrant, manifest: RunManifest) -> dict[str, Any]:
    source = entrant.source
    described: dict[str, Any] = {"name": entrant.name, "kind": source.kind}
    if isinstance(source, Installed):
        described |= {"package": entrant.origin, "sha256": code_digest(source), **asdict(source)}
    elif isinstance(source, Submitted):
        entry = f"{source.file}:{source.class_name}"
        described |= {
            "entry": entry,
            "parameters": source.parameters,
            "files": sorted(source.files),
            "sha256": digest_files(source.files),
        }
    described["failures"] = {
        scenario: {"status": match.status, "reason": match.reason}
        for scenario, by_name in manifest.matches.items()
        if isinstance(match := by_name[entrant.name], Failure)
    }
    return described
