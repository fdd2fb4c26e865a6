"""Bring an older store's runs into today's format. Blocks, failures and files stay as they are."""

import json
import sqlite3
import zlib
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

RUNS_TABLE = (
    "CREATE TABLE {schema}.runs (number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, "
    "finished TEXT NOT NULL, value BLOB NOT NULL)"
)


def migrate(db: sqlite3.Connection, schema: str, version: int) -> None:
    """Into `main`, within the caller's transaction; or into `temp`, which leaves the file alone.

    SQLite looks for a table in `temp` first, so a reader sees today's format either way.
    """
    columns = "rowid, 'tournament', ''" if version == 1 else "number, name, finished"
    old = db.execute(f"SELECT {columns}, value FROM main.runs ORDER BY rowid").fetchall()
    if schema == "main":
        db.execute("DROP TABLE main.runs")
    db.execute(RUNS_TABLE.format(schema=schema))
    for number, name, finished, value in old:
        with suppress(zlib.error, TypeError):  # else kept, so that reading it reports the damage
            manifest = json.loads(zlib.decompress(value))
            if version == 1:
                manifest["sandbox"] = manifest.pop("terms")
                manifest["sandbox"]["access"] = manifest["sandbox"].pop("sight")
                name = _name(manifest)
            for entrant in manifest["entrants"]:
                notes = {key: entrant.pop(key) for key in ("student", "part") if key in entrant}
                entrant |= {"notes": notes, "selective": bool(notes.get("part"))}
            value = zlib.compress(json.dumps(manifest).encode(), 1)
        db.execute(
            f"INSERT INTO {schema}.runs VALUES (?, ?, ?, ?)", (number, name, finished, value)
        )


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
