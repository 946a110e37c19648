"""A policy from elsewhere as weights that one of our learners can start from."""

from dataclasses import replace

import numpy as np

from carryover.arrays import Array
from carryover.learners.adam import Adam
from carryover.learners.network import Networks
from carryover.learners.policy import Act, Policy, normalise
from carryover.learners.statistics import Moments
from carryover.simulation.metered import Robots

ROBOTS, STEPS = 16, 400
"""One visit to the source simulator."""
_VISITS, _UPDATES, _MINIBATCH = 4, 1500, 128
_RATE, _NOISE = 3e-3, 0.1
_WEIGHT = 100_000
"""The observations that the normaliser counts as seen, so that it drifts slowly."""


def distilled(teacher: Act, blank: Policy, robots: Robots, rng: np.random.Generator) -> Policy:
    """Returns `blank`, a new agent's policy, with weights that make it act as `teacher` does.

    Weights are copied between networks of one shape. Any other is distilled, on the states that
    the student reaches too (DAgger, Ross et al. 2011).
    """
    seen = _visit(teacher, blank, robots, rng)
    if blank.mean is not None:
        (moments := Moments(seen.shape[1])).add(seen)
        # An entry that has hardly moved yet must not be magnified.
        blank = replace(blank, mean=moments.mean, std=np.maximum(moments.std, 0.05))
    student = _copied(teacher, blank)
    if student is None:
        student = _imitating(blank, seen, teacher(seen), rng)
        for _ in range(_VISITS - 1):
            seen = np.concatenate([seen, _visit(student, blank, robots, rng)])
            student = _imitating(student, seen, teacher(seen), rng)
    if student.std is None:
        return student
    counts = np.array([_WEIGHT, *blank.training["counts"][1:]])
    normaliser = {"counts": counts, "observation_variance": student.std**2 - 1e-8}
    return replace(student, training={**blank.training, **normaliser})


def _visit(policy: Act, blank: Policy, robots: Robots, rng: np.random.Generator) -> Array:
    robots.restart()
    shape, size = (robots.count, len(blank.low)), _NOISE * (blank.high - blank.low) / 2
    steps = (
        robots.step(policy(robots.observations) + size * rng.standard_normal(shape))
        for _ in range(STEPS)
    )
    return np.concatenate([step.observations for step in steps])


def _copied(teacher: Act, blank: Policy) -> Policy | None:
    if not isinstance(teacher, Policy) or teacher.base or teacher.graph:
        return None
    shapes = {(each.widths, each.activation, each.squash) for each in (teacher, blank)}
    if len(shapes) > 1 or (teacher.mean is not None and blank.mean is None):
        return None
    if teacher.mean is None and blank.mean is not None and blank.std is not None:
        (weight, bias), *rest = teacher.layers
        return replace(blank, layers=[(weight * blank.std, bias + weight @ blank.mean), *rest])
    return replace(blank, layers=teacher.layers, mean=teacher.mean, std=teacher.std)


def _imitating(student: Policy, seen: Array, actions: Array, rng: np.random.Generator) -> Policy:
    """Returns the student after training it to give `actions` for the observations `seen`."""
    inputs = seen.astype(np.float32)
    if student.mean is not None and student.std is not None:
        inputs = normalise(seen, student.mean, student.std)
    network = Networks(1, student.widths, activation=student.activation)
    for (weight, bias), given in zip(network.first_copy(), student.layers, strict=True):
        weight[:], bias[:] = given
    optimiser, low, high = Adam(network, epsilon=1e-8), student.low, student.high
    for update in range(_UPDATES):
        rows = rng.integers(len(inputs), size=_MINIBATCH)
        outputs, wanted = network.forward(inputs[rows]), actions[rows]
        if student.squash:
            error = np.tanh(outputs) - (2 * (wanted - low) / (high - low) - 1)
        else:
            error = (outputs - wanted) * (outputs.clip(low, high) != wanted) / (high - low) ** 2
        network.backward(error.astype(np.float32) / _MINIBATCH)
        optimiser.step(_RATE * (1 - update / _UPDATES))
    return replace(student, layers=network.first_copy())
