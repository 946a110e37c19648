"""The paper's choices of bias: none, the truth, and its two estimators from earlier tasks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from carryover.arrays import Array
from carryover.matrixrl import gram
from carryover.matrixrl.agent import TaskPrior
from carryover.matrixrl.features import Experience
from carryover.matrixrl.mdp import World
from carryover.matrixrl.settings import TASKS_FOR_A_SPREAD

MAX_REGULARISATION = 1e12


@dataclass(frozen=True)
class Finished:
    """The data that a learner keeps from a finished training task."""

    seen: Experience
    regularisation: float
    estimate: Array
    """The ridge estimate with W = 0."""


def finish(world: World, seen: Experience, regularisation: float) -> Finished:
    inverse = gram.inverse(seen.gram + regularisation * world.features.identity)
    return Finished(seen, regularisation, gram.times(inverse, seen.moments))


def paper_regularisation(world: World, variance: float) -> float:
    """λ = 1/(T·Var_W), capped where the variance vanishes."""
    return 1 / max(world.steps * variance, 1 / MAX_REGULARISATION)


def isotropic(world: World, bias: Array, regularisation: float, distance: float) -> TaskPrior:
    return TaskPrior(bias, regularisation, regularisation * world.features.identity, distance)


def no_bias(world: World, history: Sequence[Finished], fixed: float | None) -> TaskPrior:
    """Returns the prior of plain UC-MatrixRL, with zero bias. `fixed` is the user's λ, if any."""
    constants = world.features.regularity
    zero = np.zeros((constants.d, constants.d_next))
    return isotropic(world, zero, fixed or 1.0, constants.core_norm)


def oracle(
    world: World, bias: Array, core: Array, variance: float, fixed: float | None
) -> TaskPrior:
    """Returns the oracle's prior, the only one that uses the true core and true variance."""
    regularisation = fixed or paper_regularisation(world, variance)
    return isotropic(world, bias, regularisation, float(np.linalg.norm(bias - core)))


def _plug_in(
    world: World, history: Sequence[Finished], bias: Array, fixed: float | None
) -> TaskPrior:
    """Returns a prior around `bias`, with Var_W estimated from the earlier tasks' estimates.

    The square root of that variance is used for ‖W − M*‖.
    """
    if len(history) < TASKS_FOR_A_SPREAD:
        return no_bias(world, history, fixed)._replace(bias=bias)
    spread = float(np.mean([np.square(task.estimate - bias).sum() for task in history]))
    return isotropic(world, bias, fixed or paper_regularisation(world, spread), spread**0.5)


def low_bias(world: World, history: Sequence[Finished], fixed: float | None) -> TaskPrior:
    """The mean of earlier tasks' estimates."""
    zero = no_bias(world, history, fixed).bias
    bias = sum((task.estimate for task in history), zero) / max(len(history), 1)
    weight = np.full((1, 1), float(len(history) * world.steps))
    return _plug_in(world, history, bias, fixed)._replace(weight=weight)


def refresh_low_bias(prior: TaskPrior, seen: Experience, inverse_gram: Array, steps: int) -> Array:
    """Returns the bias Ŵ = Σ (T/Z) M̂_g + (nH/Z) M̂, with the current task's estimate M̂."""
    share = steps / np.maximum(prior.weight + steps, 1)
    return np.asarray((1 - share) * prior.bias + share * gram.times(inverse_gram, seen.moments))


def high_bias(world: World, history: Sequence[Finished], fixed: float | None) -> TaskPrior:
    """One ridge regression over the steps of all earlier tasks."""
    start, identity = no_bias(world, history, fixed), world.features.identity
    pooled_gram = sum((task.seen.gram for task in history), 0 * identity)
    moments = sum((task.seen.moments for task in history), start.bias)
    # λ depends on the spread around Ŵ, and Ŵ on λ. The last task's λ breaks the circle.
    last = history[-1].regularisation if history else start.regularisation
    centre = gram.times(gram.inverse(pooled_gram + last * identity), moments)
    prior = _plug_in(world, history, centre, fixed)
    weight = pooled_gram + prior.precision
    return prior._replace(bias=gram.times(gram.inverse(weight), moments), weight=weight)


def refresh_high_bias(prior: TaskPrior, seen: Experience, inverse_gram: Array, steps: int) -> Array:
    """Returns the bias Ŵ = (Ṽ^λ)⁻¹ Σ φψᵀK⁻¹, over the earlier tasks and the current one."""
    earlier = np.asarray(prior.weight)
    moments = gram.times(earlier, prior.bias) + seen.moments
    return gram.times(gram.inverse(earlier + seen.gram), moments)
