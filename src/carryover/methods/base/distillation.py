"""A policy from elsewhere as weights that one of our learners can start from."""

from dataclasses import replace

import numpy as np

from carryover.arrays import Array
from carryover.learners.adam import Adam, Parameters
from carryover.learners.policy import Act, Layers, Policy, normalise
from carryover.learners.statistics import Moments
from carryover.simulation.metered import Robots

ROBOTS, STEPS = 16, 400
"""One visit to the source simulator."""
_VISITS, _UPDATES, _MINIBATCH = 4, 1500, 128
_RATE, _NOISE = 3e-3, 0.1
_WEIGHT = 100_000
"""The observations that the normaliser counts as seen, so that it drifts slowly."""


def distilled(teacher: Act, blank: Policy, robots: Robots, rng: np.random.Generator) -> Policy:
    """`blank`, a new agent's policy, acting as `teacher` does.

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
    """Adam on the squared difference of actions, or on their cross-entropy if they are squashed."""
    inputs = seen.astype(np.float32)
    if student.mean is not None and student.std is not None:
        inputs = normalise(seen, student.mean, student.std)
    arrays = [array for layer in student.layers for array in layer]
    parameters = Parameters([array.shape for array in arrays])
    parameters.flat[:] = np.concatenate([array.ravel() for array in arrays])
    layers = list(zip(parameters.arrays[::2], parameters.arrays[1::2], strict=True))
    optimiser = Adam(parameters, epsilon=1e-8)
    for update in range(_UPDATES):
        rows = rng.integers(len(inputs), size=_MINIBATCH)
        parameters.gradient[:] = _gradient(student, layers, inputs[rows], actions[rows])
        optimiser.step(_RATE * (1 - update / _UPDATES), np.inf)
    return replace(student, layers=layers)


def _gradient(student: Policy, layers: Layers, inputs: Array, actions: Array) -> Array:
    is_tanh, values = student.activation == "tanh", [inputs]
    for weight, bias in layers[:-1]:
        total = values[-1] @ weight.T + bias
        values.append(np.tanh(total) if is_tanh else np.maximum(total, 0))
    outputs, low, high = values[-1] @ layers[-1][0].T + layers[-1][1], student.low, student.high
    if student.squash:
        error = np.tanh(outputs) - (2 * (actions - low) / (high - low) - 1)
    else:
        error = (outputs - actions) * (outputs.clip(low, high) != actions) / (high - low) ** 2
    error, parts = error.astype(np.float32) / len(inputs), list[Array]()
    for (weight, _), value in zip(reversed(layers), reversed(values), strict=True):
        parts[:0] = (error.T @ value).ravel(), error.sum(axis=0)
        error = error @ weight * (1 - value**2 if is_tanh else value > 0)
    # The floor keeps the moments of a dead unit from becoming denormal, which is slow.
    return np.asarray(np.concatenate(parts) + np.float32(1e-15))
