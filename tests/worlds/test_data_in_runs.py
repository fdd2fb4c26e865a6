"""A scenario's data is part of it: in the store, an export and a seal, and kept from entrants."""

import base64
import re
import shlex
import shutil
import sys
import zipfile
from contextlib import chdir
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from support import (
    GREEDY,
    ROOT,
    UNCONFINED,
    board,
    cli,
    contents,
    needs_confinement,
    policy_file,
    run,
    sql,
    write,
)
from tournament.catalog.lineup import line_up
from tournament.catalog.settings import load_settings
from tournament.scheduling.referee import Task
from tournament.scheduling.tasks import pack, run_task

pytestmark = pytest.mark.usefixtures("no_plots")
SCENARIO = 'game = "classic"\narms = {{ file = "pay.csv"{} }}\nhorizon = 3\nepisodes = 20\n'
PAY = "wages,tips\n0.731,0.1\n0.731,0.9\n0.731,0.2\n"


@pytest.fixture
def pay():
    write("study/pay.csv", PAY)
    return write("study/pay.toml", SCENARIO.format(""))


def test_an_edit_plays_the_scenario_again_and_a_move_does_not(pay):
    def played(scenario):
        results = run(scenarios=[scenario], policies=["random"])
        return board(results, "pay").payoff.item(), bool(results.blocks_played)

    first, _ = played(pay)
    shutil.move("study", "moved")
    write("moved/pay.csv", PAY.replace("\n", "\r\n").replace(",", ";").encode())
    assert played("moved/pay.toml") == (first, False)
    write("moved/pay.csv", "wages,tips\n2,2\n")
    assert played("moved/pay.toml") == (6, True)
    assert sql("SELECT count(*) FROM files") == [(2,)]
    cli("runs", "--prune")
    assert sql("SELECT count(*) FROM files") == [(1,)]
    assert "agrees" in cli("replay", "random").stdout


def test_replay_and_an_export_need_no_file_and_keep_the_names(pay):
    inline = SCENARIO.format(', order = "listed"')
    write("study/tournament.toml", f'policies = ["random"]\n[[scenarios]]\nname = "pay"\n{inline}')
    cli("run", "--config", "study/tournament.toml", "--store", "store", "--out", "boards")
    shutil.rmtree("study")
    said = cli("replay", "random", "--store", "store").stdout
    rows = re.findall(r"(?m)^ *(\d) +\d +(\w+) +1 +([\d.]+) +(\S+)", said)
    assert [float(reward) for _, _, reward, _ in rows] == [
        pd.read_csv(write("again.csv", PAY))[name][int(t) - 1] for t, name, _, _ in rows
    ]
    assert float(rows[2][3]) == pytest.approx(3 * 0.731 - sum(float(row[2]) for row in rows))
    assert "(wages) 0.731" in said
    assert ">wages, mean 0.731<" in next(Path().rglob("random.pay.0.svg")).read_text()
    cli("export", "--store", "store", "--to", "export")
    shutil.move("export", "elsewhere")
    cli("run", "--config", "elsewhere/tournament.toml")
    assert contents("elsewhere/leaderboards", "*.csv") == contents("boards", "*.csv") != {}


@pytest.mark.parametrize("shared", [None, Path()])
def test_a_task_carries_its_data_to_a_worker_or_shares_it_on_this_machine(pay, shared):
    lineup = line_up(load_settings(False, scenarios=[pay], policies=["random"]))
    packed = pack(
        Task(lineup.scenarios[0], lineup.entrants[0].source, 0, 0, lineup.sandbox), shared
    )
    assert (np.array([0.731, 0.1]).tobytes() in packed) == (not shared)
    here = run(scenarios=[pay], policies=["random"]).episodes().payoff
    shutil.rmtree("study")
    assert run_task("key", packed, "flag")[1].metrics["payoff"].tolist() == here.tolist()


@needs_confinement
def test_an_entrant_cannot_read_the_data_even_in_its_own_folder(pay):
    data = Path("study/pay.csv").resolve()
    policy_file("study/by_path.py", f"return len(open({str(data)!r}).read()) * 0")
    policy_file("study/by_name.py", "return len(open('pay.csv').read()) * 0")
    results = run("study/by_path.py", "study/by_name.py", scenarios=[pay])
    assert board(results, "pay").status.tolist() == ["error", "error"]
    assert not any("pay.csv" in entrant.source.files for entrant in results.run.entrants)


def test_private_data_is_sealed_and_stays_secret_until_the_reveal(monkeypatch):
    cli("new", "cup", "--competition")
    monkeypatch.chdir("cup")
    settings = 'scenarios = ["open/pay.toml"]\npolicies = ["random"]\njobs = 1\n'
    write("tournament.toml", settings + f"trust = {str(bool(UNCONFINED)).lower()}\n")
    write("open/pay.toml", SCENARIO.format(""))
    write("open/pay.csv", "a,b\n0,1\n")
    write("private/final.toml", SCENARIO.format(""))
    write("private/pay.csv", PAY)
    assert "sealed-data" in cli("competition", "seal").stdout
    sealed = contents("sealed-data")
    cli("competition", "seal")
    assert contents("sealed-data") == sealed
    for path in ("private/pay.csv", "open/pay.csv"):
        kept = Path(path).read_text()
        write(path, kept + "1,1\n")
        assert "changed after" in cli("competition", "publish", status=2).stderr
        write(path, kept)

    for line in Path("private/secrets.env").read_text().split():  # as on a runner
        monkeypatch.setenv(*line.split("=", 1))
    digest = re.search(rb"[0-9a-f]{64}", base64.b64decode(line.split("=", 1)[1]))[0]
    shutil.rmtree("private")
    cli("competition", "publish")
    public = contents("leaderboards") | sealed | contents(".", "seals.json")
    for secret in (b"wages", b"0.731,", digest[:16]):
        assert not any(secret in name.encode() + content for name, content in public.items())

    write("entries/entrant-01/policy.py", GREEDY)
    cli("competition", "close")
    write("tournament.toml", "reveal = true\n" + Path("tournament.toml").read_text())
    monkeypatch.setattr("tournament.competition.reveal.installation_for", lambda *_: {})
    cli("competition", "publish")
    zipfile.ZipFile("leaderboards/reveal.zip").extractall("..")
    with chdir("../reveal"):
        cli("run")
        again = Path("leaderboards/final.csv").read_bytes()
    assert again in contents("leaderboards", "final.csv").values()
    shutil.rmtree("sealed-data")
    assert "commit that folder" in cli("competition", "publish", status=2).stderr


def test_the_guide_runs(monkeypatch, capsys):
    page = (ROOT / "docs" / "data.md").read_text(encoding="utf-8")
    page = page.replace("horizon = 500", "horizon = 100").replace("horizon=500", "horizon=50")
    write("tournament.toml", 'episodes = 30\njobs = 1\npolicies = ["random", "ucb1", "linucb"]')
    notebook = ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    steps = re.findall(r"(?:`(\w+\.toml)`:\n\n)?```(\w+)\n(.*?)```", page, re.DOTALL)
    for name, language, text in steps:
        if language == "python":
            exec(text, vars(notebook))
        elif language == "toml":
            assert len(text.splitlines()) <= 5
            scenario = write(name, text).stem
        elif "replay" in text:
            assert "plum" in cli(*shlex.split(text)[1:]).stdout
        else:
            cli(*shlex.split(text)[1:])
            scores = pd.read_csv(f"leaderboards/{scenario}.csv").set_index("policy").score
            assert scores.min() < scores["random"]
    assert "market" in capsys.readouterr().out
