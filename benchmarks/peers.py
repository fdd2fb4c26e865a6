"""Time one peer on the benchmark's task. Runs in the peers' own environment, and prints JSON."""

import json
import sys
import time

import numpy as np

from task import HORIZON, MEANS, peak_megabytes


def xbandits() -> dict[str, float]:
    from xbandits.algo import ucb
    from xbandits.core.rollout import play

    episodes, means = 2000, np.array(MEANS)
    began = time.process_time()
    rewards = np.random.default_rng(0).random((episodes, HORIZON, len(means))) < means
    arms = play(rewards.astype(float), ucb.initialize, ucb.select_arm, ucb.update)
    regret = (means.max() - means[arms]).sum(axis=1).mean()
    return {"speed": episodes * HORIZON / (time.process_time() - began), "regret": regret}


def pymab(policy: str) -> dict[str, float]:
    from pymab import BanditEnvironment, Experiment, ExperimentConfig, _native, policies
    from pymab.distributions import BernoulliReward

    make = {
        "ucb1": policies.UCBPolicy,
        "thompson": policies.BernoulliThompsonSamplingPolicy,
        "bayes-ucb": policies.BernoulliBayesianUCBPolicy,
        "kl-ucb": policies.KLUCBPolicy,
    }[policy]
    inner_seconds, inner_loop = [], _native.run_experiment

    def timed(*arguments: object) -> object:
        began = time.process_time()
        output = inner_loop(*arguments)
        inner_seconds.append(time.process_time() - began)
        return output

    _native.run_experiment = timed
    episodes = 200
    experiment = Experiment(
        environment=BanditEnvironment(means=np.array(MEANS), reward_model=BernoulliReward()),
        policies={policy: make(n_arms=len(MEANS))},
        config=ExperimentConfig(horizon=HORIZON, n_replicates=episodes, seed=0, backend="rust"),
    )
    began = time.process_time()
    regret = float(np.mean(experiment.run().cumulative_regret[-1]))
    seconds, decisions = time.process_time() - began, episodes * HORIZON
    return {"speed": decisions / seconds, "inner": decisions / sum(inner_seconds), "regret": regret}


if __name__ == "__main__":
    result = xbandits() if sys.argv[1] == "xbandits" else pymab(sys.argv[2])
    print(json.dumps(result | {"megabytes": peak_megabytes()}))
