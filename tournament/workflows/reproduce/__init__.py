"""Published studies. Like a user's script, they know policies and games only by name."""

from tournament.contracts.errors import InputError, unknown
from tournament.workflows.reproduce.study import Study


def find_study(name: str) -> Study:
    from tournament.workflows.reproduce import betting, magb, textbook  # load matplotlib

    known = {"magb": magb.STUDY, "betting": betting.STUDY, "textbook": textbook.STUDY}
    if name not in known:
        raise InputError(unknown("paper", name, known))
    return known[name]
