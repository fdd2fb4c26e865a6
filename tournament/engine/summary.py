"""Ask a scenario's game for all that reading its results takes."""

from tournament.engine.referee import blamed_on
from tournament.records.results import ScenarioSummary
from tournament.records.scenario import ResolvedScenario


def summarise(scenario: ResolvedScenario) -> ScenarioSummary:
    game, arms = scenario.game, scenario.arms
    drawn = {"count": arms.count, "low": arms.low, "high": arms.high}
    definition = {
        "description": scenario.description,
        "game": scenario.game_name,
        "arms": drawn if arms.means is None else list(arms.means),
        "concentration": arms.concentration,
        "horizon": scenario.horizon,
        "episodes": scenario.episodes,
        "rank_by": scenario.rank_by,
        **scenario.game_keys,
    }
    with blamed_on(scenario):
        uniform, best = map(float, game.scale(arms, scenario.horizon))
        ceiling = game.ceiling(arms, scenario.horizon)
    return ScenarioSummary(
        name=scenario.name,
        description=scenario.description,
        game=scenario.game_name,
        horizon=scenario.horizon,
        episodes=scenario.episodes,
        metrics=tuple(game.metrics),
        ranking=tuple(dict.fromkeys([scenario.rank_by or game.metrics[0].name, *game.tie_breaks])),
        scale=(uniform, best),
        ceiling=None if ceiling is None else float(ceiling),
        sweep=scenario.sweep,
        definition={key: value for key, value in definition.items() if value is not None},
    )
