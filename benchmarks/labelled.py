"""LinUCB on scikit-learn's wine and digits, here and in MABWiser: mistakes, and decisions a second.

Both sides have one ridge regression for each arm, with alpha = 1 and a penalty of 1, and draw rows
with replacement. They take turns, on one core, and are timed in CPU time.
Needs `pip install mabwiser`, which brings scikit-learn.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import statistics
import tempfile
import time

import numpy as np
from mabwiser.mab import MAB, LearningPolicy
from sklearn import datasets

import tournament

HORIZON, TURNS, OUR_EPISODES, THEIR_EPISODES = 1000, 3, 500, 10


def data_sets():
    wine, digits = datasets.load_wine(as_frame=True), datasets.load_digits(as_frame=True)
    yield "wine", (wine.data - wine.data.mean()) / wine.data.std(), wine.target
    yield "digits", digits.data / 16, digits.target


def ours(features, labels, seed, episodes=OUR_EPISODES):
    """A whole run: reading the data, playing, storing and ranking."""
    arms = {"file": features.assign(label=labels), "label": "label"}
    scenario = tournament.Scenario("data", game="contextual", arms=arms, horizon=HORIZON)
    options = {"episodes": episodes, "seed": seed, "jobs": 1, "out": False, "config": False}
    with tempfile.TemporaryDirectory() as store:
        results = tournament.run(scenarios=[scenario], policies=["linucb"], store=store, **options)
    return results.episodes().regret.tolist()


def theirs(features, labels, seed, episodes=THEIR_EPISODES):
    rng, features, labels = np.random.default_rng(seed), features.to_numpy(), labels.to_numpy()
    mistakes = []
    for _ in range(episodes):
        arms = rng.permutation(np.unique(labels)).tolist()  # it gives a tie to the first arm
        policy = MAB(arms, LearningPolicy.LinUCB(alpha=1.0, l2_lambda=1.0))
        policy.fit(
            arms[:1], [0], np.zeros_like(features[:1])
        )  # it must be fitted; this adds nothing
        wins = 0
        for row in rng.integers(len(labels), size=HORIZON):
            arm = policy.predict(context := features[row : row + 1])
            policy.partial_fit([arm], [won := int(arm == labels[row])], context)
            wins += won
        mistakes.append(HORIZON - wins)
    return mistakes


def main():
    print("| data | side | mistakes | standard error | decisions a second |\n|---|---|--:|--:|--:|")
    for name, features, labels in data_sets():
        sides = {"here": ours, "MABWiser": theirs}
        mistakes, speeds = {side: [] for side in sides}, {side: [] for side in sides}
        for play in sides.values():
            play(features, labels, 0, episodes=1)  # imports and compiles
        for seed in range(TURNS):
            for side, play in sides.items():
                began = time.process_time()
                played = play(features, labels, seed)
                speeds[side].append(len(played) * HORIZON / (time.process_time() - began))
                mistakes[side] += played
        for side, found in mistakes.items():
            error, speed = (
                statistics.stdev(found) / len(found) ** 0.5,
                statistics.median(speeds[side]),
            )
            print(
                f"| {name} | {side} | {statistics.mean(found):.1f} | {error:.1f} | {speed:,.0f} |"
            )


if __name__ == "__main__":
    main()
