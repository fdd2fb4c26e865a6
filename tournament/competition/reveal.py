"""reveal.zip: all that it takes to check the commitment and to repeat the final ranking."""

import platform
import tomllib
from itertools import chain

import tomli_w

from tournament.competition.layout import Layout
from tournament.competition.program import installation_for
from tournament.competition.sealing import SEALED, Seal
from tournament.records.results import RunData
from tournament.report.folder import Content
from tournament.store.manifest import RunManifest
from tournament.workflows.export import export_files, zipped

_PYTHON = ".".join(platform.python_version_tuple()[:2])
_README = f"""# The final ranking, to check and to repeat

`{SEALED}` holds the seed and the scenarios. Its SHA-256 is the commitment that every board has
carried, and `tournament.toml` has the same values. `public_seed` is the seed of the public boards.
`closed.json` lists the entries as they stood at closing, and `vendor/` holds the program that
played them.

With Python {_PYTHON}, in this folder and a new environment:

```sh
sha256sum {SEALED}
pip install -r requirements.txt
tournament run
```

The boards in `leaderboards/` then equal the published ones, unless an entry is near a time limit.
This plays strangers' code, which only Linux confines. `episodes.csv` holds every episode's result.
"""


def reveal_archive(layout: Layout, seal: Seal, manifest: RunManifest, run: RunData) -> bytes:
    """One archive, so that no entrant's file is served as a page of the site."""
    files = {name: _whole(content) for name, content in export_files(manifest, run, 0).items()}
    del files[".gitignore"], files["record.json"]  # which quotes failing entrants
    config = tomllib.loads(files["tournament.toml"].decode()) | seal.final | {"reveal": True}
    files |= {
        "tournament.toml": tomli_w.dumps(config).encode(),
        SEALED: seal.text,
        **seal.opponents,
        "README.md": _README.encode(),
        layout.closing.name: layout.closing.read_bytes(),
        **installation_for(layout, chain(manifest.entrants, *manifest.opponents.values())),
    }
    return zipped({f"reveal/{name}": content for name, content in files.items()})


def _whole(content: Content) -> bytes:
    return content if isinstance(content, bytes) else b"".join(content)
