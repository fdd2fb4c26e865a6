"""The seed and the private scenarios: how they travel, and the commitment to them."""

import base64
import hashlib
import json
import os
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from tournament.catalog import opponents
from tournament.catalog.data.files import by_name, keys_in, loaded, name_of
from tournament.catalog.discovery import discover
from tournament.catalog.documents import about, as_written, read_toml
from tournament.catalog.lineup import Lineup, read_opponent
from tournament.catalog.opponents import is_file, opponent_paths
from tournament.catalog.scenarios import choose_scenarios
from tournament.catalog.settings import SEED_VARIABLE, Settings, secret_seed
from tournament.competition import clock, json_files, sealed_data
from tournament.competition.entries.git import Repository
from tournament.competition.final import final_lineup, try_opponents
from tournament.competition.layout import Layout
from tournament.contracts.errors import InputError
from tournament.contracts.table import Table, file_in, with_file
from tournament.records.scenario import ResolvedScenario
from tournament.report import wording
from tournament.workflows.export import pack_opponent

PRIVATE_VARIABLE = "TOURNAMENT_PRIVATE"
SEALED = "sealed.json"
SECRETS_FILE = "secrets.env"
SEED_DIGITS = 30
"""The seed salts the commitment, so it must be too long to search for."""
MAX_SECRET_BYTES = 48_000  # GitHub's limit
_SEAL = "`tournament competition seal`"
_SEED, _PRIVATE = "the seed", "the private scenarios"


@dataclass(frozen=True)
class Seal:
    """All that decides the final ranking, but for the entries and the limits."""

    seed: int
    """Never published. The seeds that are played, and the cache's key, are hashes of it."""
    private: list[dict[str, Any]]
    public: list[Any]
    sizes: dict[str, Any]
    """The other settings that say what is played, and how often."""
    files: dict[str, bytes] = field(default_factory=dict)
    """The scenarios' tables and opponents, by the names in their keys, which hold their digests."""

    def key(self, purpose: str) -> bytes:
        return hashlib.sha256(f"{purpose}|{self.seed}".encode()).digest()

    @property
    def public_seed(self) -> int:
        return int.from_bytes(self.key("public boards")[:16])

    @property
    def final(self) -> dict[str, Any]:
        """The settings of the final ranking."""
        seed = int.from_bytes(self.key("final ranking")[:16])
        return {"seed": seed, "scenarios": [*self.public, *self.private], **self.sizes}

    @property
    def final_with_data(self) -> dict[str, Any]:
        return self.final | {"scenarios": self.with_data(self.final["scenarios"])}

    def with_data(self, scenarios: list[Any]) -> list[Any]:
        table = cache(lambda name: Table.from_bytes(self.files[name]))
        return [with_file(s, table(name)) if (name := file_in(s)) else s for s in scenarios]

    @property
    def opponents(self) -> dict[str, bytes]:
        """The archive of each that is a file."""
        return {name: self.files[name] for name in _opponents_in(self.final["scenarios"])}

    @property
    def private_names(self) -> list[str]:
        """Of the private scenarios' files."""
        return [*filter(None, map(file_in, self.private)), *_opponents_in(self.private)]

    @property
    def text(self) -> bytes:
        """Made of the files' keys, so that comments, line ends and upgrades change nothing."""
        seeds = {"seed": str(self.final["seed"]), "public_seed": str(self.public_seed)}
        return json.dumps(self.final | seeds, indent=2, sort_keys=True).encode() + b"\n"

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text).hexdigest()

    @property
    def commitment(self) -> bytes:
        """As `sha256sum --check` reads it."""
        return f"{self.digest}  {SEALED}\n".encode()

    @property
    def parts(self) -> dict[str, str]:
        """A digest of each thing that is sealed, by its name. Those of secrets are salted."""
        public = {s["name"] if isinstance(s, dict) else s: s for s in self.public}
        salt = self.key("parts").hex()
        parts = {_SEED: salt, _PRIVATE: [salt, self.private], "`scenarios`": list(public)}
        parts |= {f"the scenario {name}": keys for name, keys in public.items()}
        parts |= {f"`{key}`": value for key, value in self.sizes.items()}
        texts = {name: json.dumps(part, sort_keys=True).encode() for name, part in parts.items()}
        return {name: hashlib.sha256(text).hexdigest()[:16] for name, text in texts.items()}


def _opponents_in(scenarios: list[Any]) -> list[str]:
    return [path.as_posix() for keys in scenarios for path in opponent_paths(keys)]


@dataclass(frozen=True)
class PastSeal:
    """A line of seals.json, which is public."""

    date: datetime | None
    """None for a commitment that is older than that file."""
    commitment: str
    parts: dict[str, str]

    def changed(self, parts: dict[str, str]) -> str:
        names = [name for name in self.parts | parts if self.parts.get(name) != parts.get(name)]
        if _SEED in names:  # which salts the other
            names.remove(_PRIVATE)
            names.append(f"perhaps {_PRIVATE}")
        return wording.listed(names)


def past_seals(layout: Layout) -> list[PastSeal]:
    """Oldest first."""
    return json_files.read(layout.seals, list[PastSeal]) if layout.seals.exists() else []


def seal(settings: Settings) -> Path:
    """Write the commitment. Returns the file with the secrets that a workflow needs."""
    layout = Layout.of(settings)
    if layout.in_git and Repository(layout.root).paths("ls-files", layout.private.name):
        raise InputError(
            f"git tracks files in {layout.private}, so they are no longer secret. Run `git rm -r "
            f"--cached {layout.private}`, delete the seed there, and change the scenarios' numbers."
        )
    layout.private.mkdir(exist_ok=True)
    layout.private.chmod(0o700)
    (layout.private / ".gitignore").write_text("*\n")
    seed_file = layout.private / "seed"
    if not (seed_file.exists() or layout.commitment.exists() or SEED_VARIABLE in os.environ):
        seed_file.write_text(f"{10**39 + secrets.randbits(128)}\n")
    sealed = _read(settings, layout)
    final = final_lineup(replace(settings, **sealed.final_with_data), sealed.opponents)
    public = choose_scenarios(discover(), sealed.with_data(sealed.public), None, settings.suite)
    _require_one_kind(public, final.scenarios)
    if not layout.commitment.exists():
        _require_sealable(final)
    for scenario in public:
        if scenario.private:
            raise InputError(
                f"{layout.config} lists the private scenario {scenario.name}. Take it off that "
                f"list, and move its file into {layout.private}."
            )
    packed = base64.b64encode(json.dumps(sealed.private).encode()).decode()
    if len(packed) > MAX_SECRET_BYTES:
        raise InputError("the private scenarios are larger than 36 KB, so no secret can hold them.")
    if committed := layout.commitment.exists():
        _require_unchanged(sealed, layout)
    if not _is_listed(sealed, layout):
        latest = PastSeal(None if committed else clock.now(), sealed.digest, sealed.parts)
        json_files.write(layout.seals, list[PastSeal], [*past_seals(layout), latest])
    private_files = {name: sealed.files[name] for name in sealed.private_names}
    sealed_data.write(layout.sealed_data, private_files, sealed.key)
    path = layout.private / SECRETS_FILE
    path.write_bytes(f"{SEED_VARIABLE}={sealed.seed}\n{PRIVATE_VARIABLE}={packed}\n".encode())
    layout.commitment.write_bytes(sealed.commitment)
    return path


def _require_sealable(final: Lineup) -> None:
    for scenario in final.scenarios:
        for name in scenario.named_files:
            raise InputError(
                f"the game of {scenario.name} reads {name} for itself, so no seal can cover that "
                "file. Give its numbers as keys, or as arms = { file = ... }."
            )
    try_opponents(final)


def _require_one_kind(public: list[ResolvedScenario], final: list[ResolvedScenario]) -> None:
    """Beside any other scenario, a round robin does not count towards the overall score."""
    deciding = [s for s in final if s.private or all(s.is_round_robin for s in public)]
    robins = [scenario.name for scenario in deciding if scenario.is_round_robin]
    if robins and (others := [scenario.name for scenario in final if not scenario.is_round_robin]):
        raise InputError(
            f"the round robin {robins[0]} would count for nothing in the final ranking, since "
            f'{others[0]} is not one. Give every scenario opponents = "all", or give {robins[0]} '
            'a fixed field, such as opponents = ["thompson", "rival.py"].'
        )


def unseal(settings: Settings, layout: Layout) -> Seal:
    """No message of it holds a secret, so it may run where the log is public."""
    if not layout.commitment.exists():
        raise InputError(f"{layout.commitment} is missing. Run {_SEAL} first.")
    sealed = _read(settings, layout)
    _require_unchanged(sealed, layout)
    if not _is_listed(sealed, layout):
        raise InputError(
            f"{layout.seals} does not list this commitment. Run {_SEAL}, and commit that file."
        )
    held_back = (name for name in sealed.private_names if name not in sealed.files)
    files = {name: sealed_data.read(layout.sealed_data, name, sealed.key) for name in held_back}
    return replace(sealed, files=sealed.files | files)


def _is_listed(sealed: Seal, layout: Layout) -> bool:
    return [past.commitment for past in past_seals(layout)[-1:]] == [sealed.digest]


def _require_unchanged(sealed: Seal, layout: Layout) -> None:
    committed = layout.commitment.read_bytes()
    if sealed.digest.encode() in committed:
        return
    known = (past for past in past_seals(layout) if past.commitment.encode() in committed)
    what = next((past.changed(sealed.parts) for past in known), "the seed, a scenario or a setting")
    raise InputError(
        f"{what} changed after {layout.commitment} was made. Undo that. Or, to change it in "
        f"everyone's sight, delete {layout.commitment}, run {_SEAL} and set the secrets anew."
    )


def _read(settings: Settings, layout: Layout) -> Seal:
    files: dict[str, bytes] = {}

    def packed(opponent: Any) -> Any:
        if not is_file(opponent):
            return opponent
        with about(f"the opponent {opponents.name_of(opponent)}"):
            return pack_opponent(read_opponent(opponent, settings), files)

    def sealed(scenario: Any) -> Any:
        if isinstance(scenario, Path):
            scenario = {**keys_in(scenario), "name": scenario.stem}
        if not isinstance(scenario, Mapping):
            return as_written(scenario)
        if table := file_in(keys := loaded(scenario)):
            files[name_of(table)] = table.to_bytes()
        if isinstance(keys.get("opponents"), list):
            keys["opponents"] = list(map(packed, keys["opponents"]))
        return by_name(keys)

    public = list(map(sealed, settings.scenarios or ()))
    sizes = {key: getattr(settings, key) for key in ("suite", "episodes", "settle", "max_episodes")}
    sizes = {key: value for key, value in sizes.items() if value}
    return Seal(_seed(layout), _private(layout, sealed), public, sizes, files)


def _seed(layout: Layout) -> int:
    path = layout.private / "seed"
    if "seed" in read_toml(layout.config):
        raise InputError(f"{layout.config} is public, so it cannot hold the seed. Remove that key.")
    if SEED_VARIABLE in os.environ:
        origin, text = SEED_VARIABLE, os.environ[SEED_VARIABLE]
    elif path.exists():
        origin, text = str(path), path.read_text(encoding="utf-8-sig", errors="replace")
    else:
        raise InputError(f"there is no seed. Set {SEED_VARIABLE}, or restore {path}.")
    if len(str(seed := secret_seed(text, origin))) < SEED_DIGITS:
        raise InputError(
            f"{origin} could be guessed. Use {SEED_DIGITS} or more random digits, or remove it and "
            f"let {_SEAL} make a seed."
        )
    return seed


def _private(layout: Layout, sealed: Callable[[Path], Any]) -> list[dict[str, Any]]:
    if PRIVATE_VARIABLE not in os.environ:
        files = [path for path in layout.private.glob("[!.]*") if path.suffix.lower() == ".toml"]
        return [sealed(path) | {"private": True} for path in sorted(files, key=str)]
    try:
        return list(map(dict, json.loads(base64.b64decode(os.environ[PRIVATE_VARIABLE]))))
    except (ValueError, TypeError):
        raise InputError(
            f"{PRIVATE_VARIABLE} is empty or damaged. Copy its value from "
            f"{layout.private / SECRETS_FILE}."
        ) from None
