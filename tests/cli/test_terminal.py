"""What is printed can be read and pasted, on every system."""

import io
import re
import shlex
import sys

from hypothesis import given
from hypothesis import strategies as st

from support import eventually, posix_only
from tournament.cli import progress, terminal

NAMES = st.text("ab '\"$`%!&|;,(=é\\", min_size=1, max_size=8)


@posix_only
@given(NAMES)
def test_a_name_is_one_word_of_a_command(name):
    assert shlex.split(terminal.command("replay", name)) == ["tournament", "replay", name]


@given(NAMES)
def test_on_windows_nothing_in_a_name_is_expanded_or_left_outside_the_quotes(monkeypatch, name):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        word = terminal.quoted(name)
    inside = word[1:-1] if word.startswith('"') else word
    assert not set(inside) & set('"$`%!')
    assert word.startswith('"') or not set(word) & set(" '&|;,(=")
    assert not word.endswith('\\"')


def test_redirected_output_on_windows_needs_no_arrows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert terminal.harmless("regret ↓ 1–3 Zoë") == "regret (v) 1-3 Zoë"


def test_a_terminal_gets_a_bar_with_the_share_that_is_done(monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.Progress("Playing") as shown:
        shown.playing(1, 4)
        eventually(lambda: re.search(r"Playing .*25%, .* left", screen.getvalue()))
