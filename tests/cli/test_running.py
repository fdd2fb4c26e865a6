"""What `run` prints."""

from support import GREEDY, TINY_TOML, cli, write


def test_several_scenarios_show_their_top_few_and_your_own_and_then_everyone(no_plots):
    write("a.toml", TINY_TOML)
    write("b.toml", TINY_TOML.replace("120", "60"))
    write("mine.py", GREEDY.replace("view.means.argmax()", "view.means.argmin()"))
    built_in = ["thompson", "ucb1", "moss", "kl-ucb", "random"]
    flags = [word for name in built_in for word in ("--policy", name)]
    shown = cli("run", "mine.py", *flags, "--scenario", "a.toml", "--scenario", "b.toml").stdout
    *scenarios, overall = shown.strip().split("\n\n")[:3]
    for text in scenarios:
        assert " mine " in text
        assert " random " not in text
        assert "... and 2 more\n" in text
        assert "winner" in text.splitlines()[-1].lower()
    assert all(f" {name} " in overall for name in ("mine", *built_in))
