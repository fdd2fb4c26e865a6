"""Who meets whom in a game with two seats, and whose games count once some have failed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from tournament.contracts.errors import InputError
from tournament.records.duels import Pairing
from tournament.records.entrant import Source, Submitted, Unplayable
from tournament.records.failure import Failure
from tournament.records.scenario import ResolvedScenario
from tournament.scheduling.schedule import Schedule
from tournament.store.keys import code_digest

_NO_OPPONENT = Failure("skipped", "has no opponent left to play.")
_FAILED_ELSEWHERE = Failure("skipped", "failed in another round robin, and so leaves them all.")


class OpponentFailed(InputError):
    def __init__(self, message: str, against: str) -> None:
        super().__init__(message)
        self.against = against


class Duels:
    """One scenario's. Its `outcome` is known once the schedule has been played."""

    def __init__(
        self,
        schedule: Schedule,
        scenario: ResolvedScenario,
        entrants: Mapping[str, Source],
        opponents: Mapping[str, Source],
    ) -> None:
        """Without `opponents` it is a round robin."""
        self._scenario, self._names, self._is_round_robin = scenario, list(entrants), not opponents
        self._out = {n: s.failure for n, s in entrants.items() if isinstance(s, Unplayable)}
        playing = sorted(entrants.keys() - self._out.keys())
        if opponents:
            pairs = [(name, opponent) for name in playing for opponent in opponents]
        else:
            seated = sorted(playing, key=lambda name: _place(name, entrants[name]))
            pairs = list(combinations(seated, 2))
        rivals = opponents or entrants
        self._matches = {(a, b): schedule.add(scenario, entrants[a], rivals[b]) for a, b in pairs}

    def outcome(
        self, joined: Sequence["Duels"] = ()
    ) -> tuple[dict[str, list[str] | Failure], list[Pairing]]:
        """Each entrant's failure or else no blocks of its own, and the games that count.

        `joined` are the round robins that one overall score averages, this among them.
        """
        if self._is_round_robin:
            out = self._left(joined or [self]) | self._out
        else:
            out = self._out | self._failed(self._faults())
        pairings = [
            Pairing(*pair, match.blocks)
            for pair, match in self._matches.items()
            if out.keys().isdisjoint(pair if self._is_round_robin else pair[:1])
        ]
        played = {name for pairing in pairings for name in (pairing.first, pairing.second)}
        out = dict.fromkeys(set(self._names) - played, _NO_OPPONENT) | out
        return {name: out.get(name) or [] for name in self._names}, pairings

    def _faults(self) -> dict[tuple[str, str], Failure]:
        return {pair: match.failure for pair, match in self._matches.items() if match.failure}

    def _skippers(self) -> dict[str, Failure]:
        return {p[f.seat]: replace(f, seat=0) for p, f in self._faults().items() if f.skipped}

    def _left(self, joined: Sequence["Duels"]) -> dict[str, Failure]:
        """Whoever fails in one leaves all, so the overall scores are as if it had not entered."""
        faults: dict[tuple[str, ...], Failure] = {}
        for each in joined:
            gone, board = each._skippers().keys(), each._scenario.name
            faults |= {(*p, board): f for p, f in each._faults().items() if gone.isdisjoint(p)}
        leavers = _leavers(faults)
        here = [(p, f) for p, f in faults.items() if p[2] == self._scenario.name]
        here.sort(key=lambda each: each[0][1 - each[1].seat] in leavers)
        own = {pair[fault.seat]: replace(fault, seat=0) for pair, fault in reversed(here)}
        return {name: own.get(name, _FAILED_ELSEWHERE) for name in leavers} | self._skippers()

    def _failed(self, faults: Mapping[tuple[str, str], Failure]) -> dict[str, Failure]:
        """A fixed opponent is part of the scenario, so without it there is nothing to rank."""
        out = {name: fault for (name, _), fault in reversed(dict(faults).items()) if not fault.seat}
        for (name, opponent), fault in faults.items():
            if fault.seat and name not in out:
                raise OpponentFailed(
                    f"in {self._scenario.name}, against {name}, the opponent {opponent} "
                    f"{fault.reason} Mend it, or take it out of `opponents`.",
                    against=name,
                )
        return out


def _place(name: str, source: Source) -> tuple[str, str]:
    """Who sits first depends on neither the order of entry nor the name that files came under."""
    if not isinstance(source, Submitted):
        return "", name
    nameless = {str(i): text for i, text in enumerate(sorted(source.files.values()))}
    return code_digest(replace(source, files=nameless, file="")), name


def _leavers(faults: Mapping[tuple[str, ...], Failure]) -> dict[str, Failure]:
    """A fault against an entrant that leaves goes with the rest of that entrant's games."""
    standing = [(pair[f.seat], pair[1 - f.seat], replace(f, seat=0)) for pair, f in faults.items()]
    out: dict[str, Failure] = {}
    while standing:
        faulty = {name for name, _, _ in standing}
        for name, _, fault in [each for each in standing if each[1] not in faulty] or standing:
            out.setdefault(name, fault)
        standing = [each for each in standing if out.keys().isdisjoint(each[:2])]
    return out
