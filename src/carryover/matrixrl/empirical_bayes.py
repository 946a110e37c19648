"""A bias, λ and radius fitted to earlier tasks. This method is carryover's, not the paper's.

Ridge regression is the posterior mean when targets have noise σ² and cores scatter around W
with variance σ²/λ. W itself scatters around the uniform core with variance σ², so features that
no earlier task saw get a weak prior, however close the family is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.matrixrl import gram
from carryover.matrixrl.agent import TaskPrior
from carryover.matrixrl.estimators import Finished, isotropic
from carryover.matrixrl.features import Experience
from carryover.matrixrl.mdp import World
from carryover.matrixrl.settings import TASKS_FOR_A_SPREAD

CANDIDATES = np.logspace(-2, 5, 29).tolist()


class EvidenceFit(NamedTuple):
    regularisation: float
    bias: Array
    bias_precision: Array
    noise: float
    """d′σ²"""
    deviance: float
    """−2/d′ times the log marginal likelihood, up to a constant."""


def fit(world: World, seen: Experience, regularisation: float) -> EvidenceFit:
    """Returns the bias W's posterior and the model's deviance, for one `regularisation`.

    Each task's core is integrated out, and then W. `seen` has a first axis for tasks.
    """
    identity, centre = world.features.identity, world.features.uniform_core
    steps = len(seen.squares) * world.steps
    inverse = gram.inverse(seen.gram + regularisation * identity)
    estimates = gram.times(inverse, seen.moments)
    # A task weighs λV/(V + λ): by its visits while they are few, and never more than λ.
    precision = identity + regularisation * gram.times(inverse, seen.gram).sum(0)
    evidence = centre + regularisation * estimates.sum(0)
    bias = gram.times(gram.inverse(precision), evidence)
    within = (seen.squares - gram.inner(seen.moments, estimates)).sum()
    residual = within + gram.inner(centre, centre) - gram.inner(evidence, bias)
    noise = max(float(residual) / steps, np.finfo(float).tiny.item())
    complexity = np.log1p(gram.eigenvalues(seen.gram) / regularisation).sum()
    deviance = steps * np.log(noise) + complexity + np.log(gram.eigenvalues(precision)).sum()
    return EvidenceFit(regularisation, bias, precision, noise, float(deviance))


def empirical_bayes(world: World, history: Sequence[Finished], fixed: float | None) -> TaskPrior:
    features = world.features
    if not history:
        return isotropic(world, features.uniform_core, fixed or 1.0, features.regularity.core_norm)
    seen = Experience(*map(np.array, zip(*(task.seen for task in history), strict=True)))
    candidates = [fixed or 1.0] if fixed or len(history) < TASKS_FOR_A_SPREAD else CANDIDATES
    best = min((fit(world, seen, value) for value in candidates), key=lambda fit: fit.deviance)
    # A new core is as uncertain as the tasks' scatter and the bias's own error together.
    covariance = features.identity / best.regularisation + gram.inverse(best.bias_precision)
    distance = (features.regularity.d * best.noise / best.regularisation) ** 0.5
    return TaskPrior(best.bias, best.regularisation, gram.inverse(covariance), distance)
