"""The two papers' studies. Like a user's script, they know policies and games only by name."""

from tournament.contracts.errors import InputError, unknown
from tournament.workflows.reproduce import betting, magb
from tournament.workflows.reproduce.study import Study


def find_study(name: str) -> Study:
    known = {"magb": magb.STUDY, "betting": betting.STUDY}
    if name not in known:
        raise InputError(unknown("paper", name, known))
    return known[name]
