"""`tournament new` and `tournament check`."""

import sys
from dataclasses import replace
from pathlib import Path

from tournament.catalog.settings import Settings
from tournament.cli.terminal import command, explain, quoted, say
from tournament.contracts.errors import InputError
from tournament.downloads.hand_ins import HandIn
from tournament.downloads.students import owner_of, part_of
from tournament.report import wording
from tournament.sandbox.precompiling import compiling_meanwhile
from tournament.workflows.check import trials
from tournament.workflows.new import new_competition, new_course, new_package, new_policy


def new(name: Path, package: bool, course: bool, competition: bool, duel: bool) -> None:
    if package + course + competition > 1:
        raise InputError("choose either --package, --course or --competition.")
    if duel and not competition:
        raise InputError("--duel goes with --competition.")
    if competition:
        new_competition(name, duel)
        say(f"Wrote the competition {name}. Start with {name / 'HOSTING.md'}")
    elif course:
        say(f"Wrote the course {new_course(name)}. Start with {name / 'README.md'}")
    elif package:
        say(f"Wrote the plugin {new_package(name)}. Next:")
        say(f"  pip install -e {quoted(name if name.is_absolute() else f'./{name}')}")
        say(f"  {command('check', name.name)}")
    else:
        path = new_policy(name)
        trust = ["--trust"] * (sys.platform != "linux")  # the file is the user's own
        steps = (command(step, path, *trust) for step in ("check", "run"))
        say("\n  ".join([f"Wrote {path}. Next:", *steps]))


def check(target: str, settings: Settings) -> int:
    with replace(settings, paths=[HandIn.parse(target)]).safe_imports(), compiling_meanwhile():
        return _check(target, settings)


def _check(target: str, settings: Settings) -> int:
    failures, owner, aimless = [], target, []
    for trial in trials(target, settings):
        scenario, name, owner = trial.scenario, trial.entrant.name, owner_of(trial.entrant)
        where = ", ".join(filter(None, (part_of(trial.entrant), scenario.game_name)))
        size = f"{scenario.episodes} episodes of {scenario.horizon:,} rounds of {scenario.name}"
        if trial.failure and trial.failure.skipped:
            say(f"{where}: skipped, because {name} {trial.failure.reason}")
            continue
        if trial.failure:
            say(f"{where}: {trial.failure.status}", "bold red")
            say(f"  {name} {trial.failure.reason}")
            failures.append(trial.failure)
            continue
        scores = [
            f"{who or name} {wording.number(s, trial.metric)}" for who, s in trial.scores.items()
        ]
        ms, limit = trial.ms_per_decision, settings.limits.decision_ms
        say(f"{where}: ok, in {size}", "bold green")
        say(
            f"  {wording.label(trial.metric)} ({trial.metric.better} is better): "
            + ", ".join(scores)
        )
        say(f"  {ms:.3f} ms per decision, {ms / limit:.1%} of the limit of {limit:g} ms")
        if trial.warning:
            say(f"  {name} {trial.warning}", "yellow")
        if trial.like_random:
            say(f"  {name} does no better than random, as far as these episodes show.", "yellow")
            aimless.append(scenario.name)
    if failures:
        last_lines = "\n".join(failures[0].output.splitlines()[-30:])
        explain(replace(failures[0], output=last_lines))
    elif aimless:
        say(
            f"\n{owner} follows the rules, but these few episodes cannot tell it from random on "
            f"{wording.listed(aimless)}. See that it, and any adapter, learns from the rewards."
        )
    else:
        say(f"\n{owner} follows the rules. So few episodes give only a rough score.")
    return int(bool(failures))
