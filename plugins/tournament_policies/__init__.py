"""The built-in policies: a plugin like anyone's."""

from tournament import hookimpl
from tournament_policies import (
    bayesian,
    betting,
    divergence,
    duelling,
    exponential,
    gambler,
    greedy,
    halving,
    linear,
    lookahead,
    scout,
    surplus,
    ucb,
    windowed,
)


@hookimpl
def tournament_policies() -> dict[str, type]:
    return {
        "random": greedy.Random,
        "empirical-means": greedy.EmpiricalMeans,
        "epsilon-greedy": greedy.EpsilonGreedy,
        "ucb1": ucb.UCB1,
        "bayes-ucb": bayesian.BayesUCB,
        "thompson": bayesian.Thompson,
        "gambler-ucb": gambler.GamblerUCB,
        "gambler-bayes-ucb": gambler.GamblerBayesUCB,
        "betting-ucb": betting.BettingUCB,
        "kl-ucb": divergence.KLUCB,
        "imed": divergence.IMED,
        "moss": ucb.MOSS,
        "ucb-tuned": ucb.UCBTuned,
        "gwa-ucb1": ucb.GWAUCB1,
        "exp3": exponential.Exp3,
        "softmax": exponential.Softmax,
        "explore-then-commit": greedy.ExploreThenCommit,
        "gittins": lookahead.Gittins,
        "knowledge-gradient": lookahead.KnowledgeGradient,
        "coin-thompson": bayesian.CoinThompson,
        "gaussian-thompson": bayesian.GaussianThompson,
        "sliding-window-ucb": windowed.SlidingWindowUCB,
        "sequential-halving": halving.SequentialHalving,
        "linucb": linear.LinUCB,
        "linear-thompson": linear.LinearThompson,
        "decay-ucb": duelling.DecayUCB,
        "rival-reader": duelling.RivalReader,
        "surplus": surplus.Surplus,
        "scout": scout.Scout,
    }
