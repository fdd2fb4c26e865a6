"""A block's key in the store: a hash of everything that determines its result."""

import hashlib
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from tournament.provenance.conditions import inherited_conditions
from tournament.provenance.digests import digest_files
from tournament.provenance.fingerprint import SoftwareFingerprint
from tournament.records.entrant import Source, Submitted
from tournament.records.limits import SandboxConfig
from tournament.records.scenario import ResolvedScenario


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def code_digest(source: Source) -> str:
    """Of an entrant's code and parameters; not of its name, nor of where its files lie."""
    if isinstance(source, Submitted):
        return _hash(
            digest_files(source.files),
            source.file,
            source.class_name,
            source.parameters,
            digest_files({"": source.adapter or b""}),
        )
    return _hash(source.token if source.kind == "in-memory" else asdict(source))


def match_key(
    scenario: ResolvedScenario, source: Source | None, seed: int, sandbox: SandboxConfig
) -> str:
    oracle = ["oracle", scenario.rank_by]  # whose blocks hold uniform play's score in that metric
    singly = isinstance(source, Submitted) and source.singly
    entrant = oracle if source is None else [code_digest(source), sandbox.confines(source), singly]
    return _hash(
        seed, scenario.identity, entrant, asdict(SoftwareFingerprint.of(scenario, source, sandbox))
    )


def joined(match_keys: Sequence[str]) -> str:
    """Of those in the seats, in their order."""
    return match_keys[0] if len(match_keys) == 1 else _hash(*match_keys)


def block_key(match: str, scenario: ResolvedScenario, block: int) -> str:
    return _hash(match, block, scenario.episodes_in(block))


def circumstances(sandbox: SandboxConfig) -> str:
    """What else reaches a confined process: installing a missing package must bring a new try."""
    # A folder's name has the package and its version. Parsing its files would slow every run.
    folders = (found for entry in sys.path for found in Path(entry).glob("*.*-info"))
    installed = {folder.name for folder in folders if _is_library(metadata.Distribution.at(folder))}
    return _hash(asdict(sandbox.limits), sorted(installed), inherited_conditions())


def _is_library(distribution: metadata.Distribution) -> bool:
    """Installing one more entrant is no reason to try everyone's failures again."""
    return "tournament" not in distribution.entry_points.groups
