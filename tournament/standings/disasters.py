"""The disaster that a sample may lack: how bad it is, and how often it could come."""

from tournament.records.results import UNIFORM_RANKING, Numbers, RunData, ScenarioSummary
from tournament.standings.scores import Disasters

UNSEEN = 3
"""n episodes cannot rule out, at 95%, a thing that happens in 3 of n."""


def disasters(summary: ScenarioSummary, score: float | None = None) -> Disasters:
    """Episodes of uniform play, whose `score` is by default that in the first metric.

    Uniform play pulls the best of K arms one time in K, and a policy that has locked on to another
    never does. So each of its disasters is worth K / (K - 1) such episodes, and at most two.
    """
    arms = max(summary.n_arms or 2, 2)
    return Disasters(UNSEEN * arms / (arms - 1), summary.scale[0] if score is None else score)


def ranking_disasters(run: RunData, summary: ScenarioSummary, values: list[Numbers]) -> Disasters:
    """In the metric that ranks, of which the finishers have these `values`."""
    metric, oracle = summary.metric(), run.oracle.get(summary.name)
    if metric == summary.metrics[0]:
        return disasters(summary)
    if oracle and UNIFORM_RANKING in oracle.metrics:
        return disasters(summary, float(oracle.metrics[UNIFORM_RANKING].mean()))
    # Runs in the store's formats 1 and 2 did not measure it. Their worst episode stands in.
    ends = [float(end) for row in values for end in (row.min(), row.max())]
    return disasters(summary, min(ends, key=lambda end: metric.sign * end, default=0.0))
