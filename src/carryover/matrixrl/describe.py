"""A family's size and spread, for `carryover check` and the tables."""

import numpy as np

from carryover.matrixrl.families import build_families
from carryover.matrixrl.family_settings import AnyFamily
from carryover.matrixrl.mdp import TaskFamily


def describe(family: AnyFamily) -> dict[str, float]:
    """Build the family, which raises `InputError` if it is not valid, and measure it."""
    return measure(*build_families(family))


def measure(training: TaskFamily, test: TaskFamily) -> dict[str, float]:
    """The spread is that of the test tasks, whose regret is reported."""
    cores, regularity = test.cores, test.world.features.regularity
    actions, states = test.world.rewards.shape
    zero = np.zeros_like(cores.mean)
    around_mean, around_zero = cores.deviations_around(cores.mean, zero)
    numbers = {
        "states": states,
        "actions": actions,
        "d": regularity.d,
        "d_next": regularity.d_next,
        "variance": cores.variance,
        "mean_absolute_deviation": around_mean,
        "variance_around_zero": cores.variance_around(zero),
        "deviation_around_zero": around_zero,
    }
    if training is not test:
        numbers["variance_around_training_mean"] = cores.variance_around(training.cores.mean)
    return numbers
