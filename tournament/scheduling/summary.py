"""Ask a scenario's game for all that reading its results takes."""

import math
from dataclasses import replace

from tournament.contracts.errors import InputError
from tournament.contracts.table import with_file
from tournament.engine.own_luck import watch_on
from tournament.engine.references import try_briefly
from tournament.records.results import UNIFORM_PLAY, EpisodeResults, ScenarioSummary
from tournament.records.scenario import ResolvedScenario
from tournament.scheduling.referee import blamed_on


def summarise(scenario: ResolvedScenario) -> ScenarioSummary:
    """Where the game has no formula for the scale, it stays (0, 0) until `with_measured_scale`."""
    game, arms, horizon, has = scenario.game, scenario.arms, scenario.horizon, scenario.has_formula
    definition = {
        "description": scenario.description,
        "game": scenario.game_choice or scenario.game_name,
        **scenario.layer_keys,
        "horizon": horizon,
        "episodes": scenario.episodes,
        "rank_by": scenario.rank_by,
        "opponents": "all" if scenario.is_round_robin else list(scenario.opponents) or None,
        "private": scenario.private or None,
        **scenario.game_keys,
    }
    if scenario.outside_code:
        with blamed_on(scenario):
            try_briefly(scenario)
    with blamed_on(scenario), watch_on(scenario.game_name, scenario.outside_code, [game]):
        uniform, best = map(float, game.scale(arms, horizon)) if has("scale") else (0.0, 0.0)
        if scenario.rules.seats == 2:  # from losing every game to winning every game
            uniform, best = 0.0, 1.0
        ceiling = game.ceiling(arms, horizon) if has("ceiling") else None
        growth = game.lai_robbins(arms) if has("lai_robbins") else None
        numbers = [uniform, best, ceiling or 0, growth or 0]
        if not math.isfinite(uniform + best) or any(map(math.isnan, numbers)):
            raise InputError(
                f"the game '{scenario.game_name}' must return finite numbers from scale, ceiling "
                "and lai_robbins. To have the scale measured, return False from formulas_hold."
            )
    return ScenarioSummary(
        name=scenario.name,
        description=scenario.description,
        game=scenario.game_name,
        horizon=horizon,
        episodes=scenario.episodes,
        metrics=tuple(game.metrics),
        ranking=tuple(dict.fromkeys([scenario.rank_by or game.metrics[0].name, *game.tie_breaks])),
        scale=(uniform, best),
        ceiling=None if ceiling is None else float(ceiling),
        sweep=scenario.sweep,
        definition=with_file(
            {k: v for k, v in definition.items() if v is not None}, scenario.table
        ),
        arm_count=arms.count,
        named_files=scenario.named_files,
        lai_robbins=None if growth is None else float(growth),
    )


def with_measured_scale(summary: ScenarioSummary, oracle: EpisodeResults) -> ScenarioSummary:
    uniform, best = oracle.metrics[UNIFORM_PLAY], oracle.metrics[summary.metrics[0].name]
    scale, spread = (float(uniform.mean()), float(best.mean())), max(uniform.std(), best.std())
    return replace(summary, scale=scale, spread=float(spread))
