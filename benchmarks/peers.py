"""Time one peer on the benchmark's task. Runs in the peers' own environment, and prints JSON."""

import json
import os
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
    episodes = 100
    experiment = Experiment(
        environment=BanditEnvironment(means=np.array(MEANS), reward_model=BernoulliReward()),
        policies={policy: make(n_arms=len(MEANS))},
        config=ExperimentConfig(horizon=HORIZON, n_replicates=episodes, seed=0, backend="rust"),
    )
    began = time.process_time()
    regret = float(np.mean(experiment.run().cumulative_regret[-1]))
    seconds, decisions = time.process_time() - began, episodes * HORIZON
    return {"speed": decisions / seconds, "inner": decisions / sum(inner_seconds), "regret": regret}


def jax_loop() -> dict[str, float]:
    """What a researcher in a hurry would write: float32, and the first arm on a tie."""
    import jax
    import jax.numpy as jnp

    episodes, means = 2000, jnp.array(MEANS)

    def one_round(state, inputs):
        (pulls, totals), (t, key) = state, inputs
        index = jnp.where(pulls > 0, totals / pulls + jnp.sqrt(2 * jnp.log(t) / pulls), jnp.inf)
        arm = jnp.argmax(index)
        reward = jax.random.bernoulli(key, means[arm])
        return (pulls.at[arm].add(1), totals.at[arm].add(reward)), None

    def episode(key):
        nothing, rounds = (
            jnp.zeros(len(MEANS)),
            (jnp.arange(HORIZON), jax.random.split(key, HORIZON)),
        )
        (pulls, _), _ = jax.lax.scan(one_round, (nothing, nothing), rounds)
        return pulls @ (means.max() - means)

    keys = jax.random.split(jax.random.key(0), episodes)
    play = jax.jit(jax.vmap(episode)).lower(keys).compile()
    began = time.process_time()
    regret = float(np.mean(np.asarray(play(keys))))
    return {"speed": episodes * HORIZON / (time.process_time() - began), "regret": regret}


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):  # or JAX would spend CPU time on waking threads
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    result = {"xbandits": xbandits, "jax": jax_loop, "pymab": pymab}[sys.argv[1]](*sys.argv[2:])
    print(json.dumps(result | {"megabytes": peak_megabytes()}))
