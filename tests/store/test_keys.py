"""A block's key covers what can change its result, and nothing else."""

import pytest

from support import GREEDY, run, tiny, write
from tournament.provenance import digests

SMALL = [tiny(episodes=1, horizon=5)]


def test_upgrading_a_library_plays_only_those_who_import_it_again(tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    write(site / "acme_maths.py", "")
    write(site / "acme.dist-info/top_level.txt", "acme_maths")
    monkeypatch.syspath_prepend(site)
    paths = write("user.py", "import acme_maths\n" + GREEDY), write("other.py", GREEDY)
    played = []
    for version in (1, 1, 2):
        write(site / "acme.dist-info/METADATA", f"Name: acme\nVersion: {version}\n")
        played.append(run(*paths, scenarios=SMALL).blocks_played)
    assert played == [2, 0, 1]


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("report/templates/page.css", False),
        ("cli/commands.py", False),
        ("standings/boards.py", False),
        ("engine/rounds.py", True),
        ("entrants/playing/singly.py", True),
        ("contracts/selection.py", True),
    ],
)
def test_only_code_that_runs_during_play_is_in_the_key(file, matters, monkeypatch):
    files, before = digests.package_files("tournament"), digests.digest_on_disk("tournament")
    files[f"tournament/{file}"] += b" "
    monkeypatch.setattr(digests, "package_files", lambda _: files)
    assert (digests.digest_on_disk("tournament") != before) == matters
