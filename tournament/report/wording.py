"""How a board reads: its numbers, headings and notes, for the terminal, Markdown and the page."""

import math

from tournament.contracts.game import Metric
from tournament.records.results import ScenarioSummary, Settling
from tournament.standings.boards import Board, Boards, Row
from tournament.standings.ranking import MIN_EPISODES
from tournament.standings.scaling import HIGHEST, LOWEST, counting, width
from tournament.standings.scores import HANDFUL
from tournament.standings.settling import TWIN_EPISODES, left_open
from tournament.standings.verdicts import Finding

PERCENT_UNITS = ("rate", "share")


GUIDES = {
    "oracle": "The oracle is told which arm is best in each round, and plays it.",
    "ceiling": "No policy that has to find the best arm can expect to end above the ceiling.",
    "Lai-Robbins": "Lai-Robbins is the slowest growth of regret, C ln t, that a policy for all "
    "arms can keep up in the long run. Over a short horizon a policy can lie below it.",
}
"""What the reference lines of a plot mean."""
_NAMED = 6
"""The most names in one sentence."""


def unit(metric: Metric) -> tuple[int, str]:
    """What a value is multiplied by to be shown, and what follows it."""
    return (100, "%") if metric.unit in PERCENT_UNITS else (1, "")


def number(value: float, metric: Metric, signed: bool = False) -> str:
    if math.isnan(value):
        return ""
    # A small difference keeps its sign, since that says on which side of 0 an interval ends.
    sign = "+" + "z" * (abs(value) < 1e-9) if signed else "z"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if metric.unit in PERCENT_UNITS:
        return f"{100 * value:{sign}.2f}" + (" pt" if signed else "%")
    decimals = 0 if abs(value) >= 1000 else 1 if abs(value) >= 10 else 2 if abs(value) >= 2 else 3
    if metric.unit != "scaled" and 1e-9 < abs(value) < 0.1:  # such as a simple regret
        decimals = min(2 - math.floor(math.log10(abs(value))), 6)
    return f"{value:{sign},.{decimals}f}"


def interval(low: float, high: float, metric: Metric, signed: bool = False) -> str:
    if math.isnan(low):
        return ""
    return f"{number(low, metric, signed)} to {number(high, metric, signed)}"


def label(metric: Metric) -> str:
    return "99th percentile" if metric.name == "p99" else metric.name.replace("_", " ")


def arrow(metric: Metric) -> str:
    return "↑" if metric.sign > 0 else "↓"


def curve_title(board: Board, metric: Metric) -> str:
    return f"{board.name}: mean {label(metric).removeprefix('final ')}"


def rank_range(row: Row) -> str:
    if row.failure:
        return ""
    return str(row.rank_low) if row.rank_low == row.rank_high else f"{row.rank_low}–{row.rank_high}"


def table(board: Board) -> tuple[list[str], list[list[str]]]:
    """The headings and the cells. The entrant's name is the third column, and notes the last."""
    mixed = not all(row.entrant.baseline for row in board.rows)
    others = [(label(m) if board.scenario else m.name) + " " + arrow(m) for m in board.others]
    score = f"{label(board.metric)} {arrow(board.metric)}"
    headings = ["rank", "rank range", "entrant", score, "95% interval", *others, "note"]
    cells = [
        [
            "" if row.skipped else str(row.rank),
            rank_range(row),
            row.name,
            number(row.score, board.metric),
            interval(row.score_low, row.score_high, board.metric),
            *(number(row.others.get(m.name, math.nan), m) for m in board.others),
            _note(board, row, mixed),
        ]
        for row in board.listed
    ]
    return headings, cells


def no_score(row: Row) -> str:
    """What stands in place of the score of an entrant that has none."""
    return "skipped" if row.skipped else f"failed: {row.status}"


def unscored(row: Row) -> str:
    """The same beside its scaled scores, where "skipped" would belie those that it has."""
    return "played {} of {}".format(*row.played) if row.skipped and row.played else no_score(row)


def marks(board: Board, row: Row) -> list[str]:
    """Warnings that go wherever the row's score does."""
    found = {
        "impossible": row.impossible,
        "few episodes": row.few_episodes and not board.too_few_episodes,
    }
    return [mark for mark, applies in found.items() if applies]


def _note(board: Board, row: Row, mark_baselines: bool) -> str:
    if row.failure:
        return ", ".join([unscored(row), *marks(board, row)])
    return ", ".join(["baseline"] * (mark_baselines and row.entrant.baseline) + marks(board, row))


def scale(scenarios: list[ScenarioSummary]) -> str:
    """What 0 and 1 stand for in the overall score of these."""
    duels = {summary.is_duel for summary in counting(scenarios)}
    if duels == {True}:
        return "0 is losing every game and 1 is winning every game"
    usual = "0 is uniform play and 1 is the best possible"
    return f"{usual} (a duel counts by its win share)" if True in duels else usual


def summary(boards: Boards, board: Board) -> str:
    """What was played and which direction is better."""
    if not (summary := board.scenario):
        if not board.others:
            return "No scenario counts towards the overall score, so it is 0 for everyone."
        return (
            f"Each scenario is scaled so that {scale(boards.summaries)}. The overall score "
            "averages these within each game, and then across games. Higher is better."
        )
    ranking = ", then ".join(label(summary.metric(name)) for name in summary.ranking)
    text = (
        f"Game {summary.game}: {counted(summary.episodes, 'episode')} of up to "
        f"{counted(summary.horizon, 'round')}{_opposition(summary)}. "
        f"Ranked by {ranking}; {board.metric.better} is better."
    )
    if summary.ceiling is not None:
        first = summary.metrics[0]
        text += (
            f" The {label(first)} ceiling, which no policy can beat in expectation, is "
            f"{number(summary.ceiling, first)}."
        )
    return text


def _opposition(summary: ScenarioSummary) -> str:
    if summary.is_round_robin:
        return ", against each of the other entrants"
    return ", against each fixed opponent" if summary.is_duel else ""


def introduction(boards: Boards, board: Board) -> str:
    """All that stands above a table, but for the verdict."""
    if board.scenario is None:
        return f"{summary(boards, board)} {left_out(boards)}".strip()
    about = board.scenario.description.strip()
    return f"{about}{'.' * about[-1:].isalnum()} {summary(boards, board)}".strip()


def footnotes(board: Board) -> str:
    """What a reader needs in order to read this board's table."""
    return " ".join(
        [*_notes(board), *([_settled(board, board.settling)] if board.settling else [])]
    )


def shared_footnotes(boards: Boards) -> str:
    """The same for all the boards, each sentence once."""
    return " ".join(dict.fromkeys(note for board in boards for note in _notes(board)))


def _notes(board: Board) -> list[str]:
    notes = [RANGE_NOTE]
    if any(row.skipped for row in board.listed):
        notes.append(
            "A skipped entrant is not made for the scenario, which is no failure."
            if board.scenario
            else "An entrant that skipped a scenario has no overall rank."
        )
    if any(row.few_episodes for row in board.rows) and not board.too_few_episodes:
        notes.append(
            f'"Few episodes" means that {HANDFUL} episodes make up more than half of the score, so '
            "that even its interval is unsure. Play more."
        )
    if board.verdict.finding is Finding.FRAGILE:
        notes.append("A range makes no allowance for a disaster that the episodes did not show.")
    scaled = [] if board.scenario else [x for row in board.rows for x in row.others.values()]
    if any(value > 1 for value in scaled):
        notes.append(
            "A scaled score can pass 1 by luck, or where the arm with the best mean is not "
            "always the best move."
        )
    if any(math.isclose(value, LOWEST) or math.isclose(value, HIGHEST) for value in scaled):
        notes.append(f"No scaled score counts for less than {LOWEST:g} or more than {HIGHEST:g}.")
    return notes


def _top_ranks(settling: Settling) -> str:
    return "the first rank" if settling.top == 1 else f"the first {settling.top} ranks"


def _settled(board: Board, settling: Settling) -> str:
    text = (
        f"The run could add episodes to settle {_top_ranks(settling)}, so the ranges allow for "
        f"{counted(settling.looks, 'look')} at the results."
    )
    names = listed([row.name for row in left_open(board)], _NAMED)
    return f"{text} Still open at the most episodes allowed: {names}." if names else text


def settling_outcome(boards: Boards) -> str:
    """What --settle achieved; empty without it."""
    if (settling := boards.overall.settling) is None:
        return ""
    lines = [
        f"  {board.name}: {listed([row.name for row in rows], _NAMED)}"
        for board in boards
        if (rows := left_open(board))
    ]
    if not lines:
        if unwon := [board.name for board in boards if not board.verdict.winners]:
            return (
                f"No more episodes are needed for {_top_ranks(settling)}, but there is no winner "
                f"on {listed(unwon, _NAMED)}. The headline says why."
            )
        return f"Settled on every board: {_top_ranks(settling)}."
    heading = f"Still open at the cap of {counted(settling.max_episodes, 'episode')}:"
    return "\n".join([heading, *lines, "Raise --max-episodes to play on; what was played is kept."])


def verdict(board: Board) -> str:
    if all(row.skipped for row in board.rows):
        return "Every entrant was skipped." if board.scenario else "No entrant played everything."
    if board.verdict.finding is Finding.NO_SCORE:
        return "No entrant finished."
    won = board.verdict.winners
    sentences = [_winners(board) if won else f"No clear winner: {_why_no_winner(board)}"]
    if flagged := [row.name for row in board.rows if row.impossible]:
        sentences.append(f"Impossible, being well above the ceiling: {', '.join(flagged)}")
    if not board.scenario:
        ranked, entrants = len(board.finishers), counted(len(board.listed), "entrant")
        failed = sum(not row.skipped for row in board.listed) - ranked
        after = f", ahead of {failed:,} that failed" if failed else ""
        sentences.append(f"This board ranks {ranked:,} of {entrants}{after}")
    return ". ".join(sentences) + "."


def in_brief(board: Board) -> tuple[list[Row], str]:
    """For a list of the boards: who is first, and in a word or two how sure that is."""
    if winners := board.verdict.winners:
        return winners, "winner" if len(winners) == 1 else "joint winners"
    words = {
        Finding.NO_SCORE: "no scores",
        Finding.IMPOSSIBLE: "impossible",
        Finding.OPEN: "no clear winner",
    }
    first = [row for row in board.finishers if row.rank == 1]
    return first, words.get(board.verdict.finding, "needs more episodes")


def sameness(board: Board) -> str:
    return f"the same {label(board.metric) if board.scenario else 'overall score'} in every episode"


def _winners(board: Board) -> str:
    names = [row.name for row in board.verdict.winners]
    if len(names) == 1:
        who, whose = f"Winner: {names[0]}", "Its"
    else:
        who, whose = f"Joint winners: {listed(names, _NAMED)}, with {sameness(board)}", "Their"
    alone = len(names) == len(board.finishers)
    text = f"{who}. {'Nobody else has a score' if alone else f'{whose} lead is beyond luck'}"
    if len(names) > 1 and (episodes := board.scores.episodes) < TWIN_EPISODES:
        text += f". One may yet be better, in episodes too rare for these {episodes} to show"
    return text


def _why_no_winner(board: Board) -> str:
    found, first = board.verdict, board.rows[0]
    names = [row.name for row in found.leaders]
    match found.finding:
        case Finding.IMPOSSIBLE:
            return "the top score is impossible"
        case Finding.NO_SCALE:
            return "no scenario counts"
        case Finding.PARTS_UNRANKED:
            return "each part plays only its own scenarios, so only the baselines are ranked"
        case Finding.LED_BY_UNRANKED:
            leaders = list(dict.fromkeys(board.unranked_leaders.values()))
            return (
                f"{counted(len(board.unranked_leaders), 'scenario')} "
                f"{'is' if len(board.unranked_leaders) == 1 else 'are'} led by "
                f"{listed(leaders, _NAMED)}, which did not play everything"
            )
        case Finding.TOO_FEW:
            return f"too few episodes to judge. Play at least {MIN_EPISODES}"
        case Finding.THIN:
            return f"the lead of {listed(names, _NAMED)} rests on a handful of episodes"
        case Finding.FRAGILE:
            return (
                f"{listed(names, _NAMED)} {'leads' if len(names) == 1 else 'lead'}, but three more "
                "episodes that went no better than uniform play could undo that. "
                f"About {found.episodes_needed:,} episodes would settle it"
            )
    if len(names) == 1 or found.unsettled:
        return f"{first.name} leads, but not beyond luck"
    alike = all(board.scores.same_play(first.index, row.index) for row in found.leaders)
    aside = f". They have {sameness(board)}" if alike else ""
    return f"{listed(names, _NAMED, 'or')} could be first{aside}"


def left_out(boards: Boards) -> str:
    """Which scenarios do not count towards the overall score, and why."""
    by_reason: dict[str, list[str]] = {}
    for summary in boards.left_out:
        by_reason.setdefault(_why_left_out(summary), []).append(summary.name)
    return " ".join(
        f"Left out of the overall score, because {reason}: {listed(names)}."
        for reason, names in by_reason.items()
    )


def _why_left_out(summary: ScenarioSummary) -> str:
    if summary.is_round_robin:
        return "a round robin's scores depend on who else has entered"
    if width(summary) < 0:
        return "playing the best mean did worse than uniform play, which leaves no scale"
    if width(summary) == 0:
        return "uniform play and the best possible came out the same"
    return (
        "uniform play and the best possible are too close to tell apart in "
        f"{counted(summary.episodes, 'episode')}"
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], most: int = 1000, last: str = "and") -> str:
    """'a, b and c' or, of more than `most` names, the first few: 'a, b and 7 more'."""
    shown = names if len(names) <= most else [*names[: most // 2], f"{len(names) - most // 2} more"]
    return f" {last} ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


RANGE_NOTE = (
    "With 95% confidence, every entrant's true rank lies in its rank range. "
    "↑ means that higher is better, and ↓ that lower is."
)
