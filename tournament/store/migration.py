"""Bring the runs of a format-1 store into format 2. Blocks, failures and files stay as they are."""

import json
import sqlite3
import zlib
from pathlib import PureWindowsPath
from typing import Any

RUNS_TABLE = (
    "CREATE TABLE {schema}.runs (number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, "
    "finished TEXT NOT NULL, value BLOB NOT NULL)"
)


def migrate(db: sqlite3.Connection, schema: str) -> None:
    """Into `main`, within the caller's transaction; or into `temp`, which leaves the file alone.

    SQLite looks for a table in `temp` first, so a reader sees format 2 either way.
    """
    old = db.execute("SELECT value FROM main.runs ORDER BY rowid").fetchall()
    if schema == "main":
        db.execute("DROP TABLE main.runs")
    db.execute(RUNS_TABLE.format(schema=schema))
    for (value,) in old:
        db.execute(f"INSERT INTO {schema}.runs VALUES (NULL, ?, '', ?)", _converted(value))


def _converted(value: bytes) -> tuple[str, bytes]:
    try:
        manifest = json.loads(zlib.decompress(value))
    except (zlib.error, TypeError):  # kept, so that reading it reports the damage
        return "tournament", value
    manifest["sandbox"] = manifest.pop("terms")
    manifest["sandbox"]["access"] = manifest["sandbox"].pop("sight")
    return _name(manifest), zlib.compress(json.dumps(manifest).encode(), 1)


def _name(manifest: dict[str, Any]) -> str:
    """Format 1 has no names, but it lists the settings file among the files that it hides."""
    access = manifest["sandbox"]["access"]
    installed = [f"{package}/{path}" for package, path in access["hidden_in_packages"]]
    paths = map(PureWindowsPath, access["hidden"])  # which reads either kind of slash
    own = [p for p in paths if p.suffix == ".toml" and not any(map(p.match, installed))]
    stems = [path.stem for path in own]
    for scenario in {(s["sweep"] or {}).get("family", s["name"]) for s in manifest["scenarios"]}:
        if scenario in stems:
            stems.remove(scenario)
    return stems[0] if len(stems) == 1 else "tournament"
