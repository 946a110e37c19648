"""The protocol: train on tasks in order, and meet each test task with a copy of the prior."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from carryover.matrixrl import estimators
from carryover.matrixrl.agent import Refresh, Regrets, TaskPrior, Trial, fixed_bias, learn, score
from carryover.matrixrl.empirical_bayes import empirical_bayes
from carryover.matrixrl.estimators import Finished
from carryover.matrixrl.mdp import MdpTask, World
from carryover.matrixrl.settings import MetaMethod

Estimator = Callable[[World, Sequence[Finished], float | None], TaskPrior]

ESTIMATORS: dict[str, tuple[Estimator, Refresh]] = {
    "no-bias": (estimators.no_bias, fixed_bias),
    "low-bias": (estimators.low_bias, estimators.refresh_low_bias),
    "high-bias": (estimators.high_bias, estimators.refresh_high_bias),
    "empirical-bayes": (empirical_bayes, fixed_bias),
    "frozen": (empirical_bayes, fixed_bias),
}
"""Every method but the oracle. None of these is given a task or a family."""


@dataclass(frozen=True)
class MetaTraining:
    history: list[Finished]
    priors: dict[int, TaskPrior]
    """By the number of tasks seen."""


def checkpoints(train_tasks: int) -> list[int]:
    """Returns the numbers of training tasks after which to test: 0, 1, 2, 4, ... and all."""
    return sorted({0, train_tasks, *(2**power for power in range(train_tasks.bit_length()))})


def train_biases(
    world: World, method: MetaMethod, sequences: Sequence[Sequence[MdpTask]]
) -> list[MetaTraining]:
    """Trains a bias on each sequence of tasks, in order. The sequences share each batch."""
    estimate, refresh = ESTIMATORS[method.kind]
    priors = [estimate(world, [], method.regularisation_after(0)) for _ in sequences]
    trainings = [MetaTraining([], {0: prior}) for prior in priors]
    kept = checkpoints(len(sequences[0]))
    for earlier, tasks in enumerate(zip(*sequences, strict=True)):
        scale = method.scale_after(earlier)
        trials = [Trial(task, prior, scale) for task, prior in zip(tasks, priors, strict=True)]
        for at, seen in enumerate(learn(world, trials, refresh)):
            history = trainings[at].history
            history.append(estimators.finish(world, seen, float(priors[at].regularisation)))
            priors[at] = estimate(world, history, method.regularisation_after(len(history)))
            if len(history) in kept:
                trainings[at].priors[len(history)] = priors[at]
    return trainings


def train_bias(world: World, method: MetaMethod, tasks: Sequence[MdpTask]) -> MetaTraining:
    return train_biases(world, method, [tasks])[0]


def score_method(world: World, method: MetaMethod, trials: Sequence[Trial]) -> list[Regrets]:
    if method.kind == "frozen":
        # It learns nothing, so it has no reason to explore, and every episode is like its first.
        first = score(replace(world, episodes=1), [replace(t, bonus_scale=0.0) for t in trials])
        return [Regrets(np.repeat(one.regret, world.episodes), one.covered) for one in first]
    refresh = fixed_bias if method.kind == "oracle" else ESTIMATORS[method.kind][1]
    return score(world, trials, refresh)
