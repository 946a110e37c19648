"""SAC's equations (Haarnoja et al. 2018, arXiv 1812.05905).

The gradients are written by hand, and tests hold them to autograd.
"""

import numpy as np

from carryover.kernels.compiler import Column, Matrix, Single, Stack, Vector, kernel
from carryover.kernels.functions import HALF, HALF_LOG_TAU, ONE, TWO, ZERO, F, clip, exp, log, tanh

MIN_LOG_STD, MAX_LOG_STD = -20, 2
SQUASH_EPSILON = F(1e-6)


@kernel
def squashed_gaussian(outputs: Matrix, noise: Matrix) -> tuple[Matrix, Vector, Matrix]:
    """Actions in [-1, 1]: tanh(mean + std * noise). `outputs` holds the means, then the log stds.

    Also returns the actions' log-densities (Eq. 26), and std * noise.
    """
    rows, size = noise.shape
    # Each of the three arrays is reused, and flat, so that the loop over it is vectorised.
    actions, terms, spread = np.empty(noise.size, F), np.empty(noise.size, F), noise.flatten()
    for i in range(rows):
        for j in range(size):
            actions[i * size + j], terms[i * size + j] = outputs[i, j], outputs[i, size + j]
    for n in range(noise.size):
        mean, log_std, draw = actions[n], clip(terms[n], F(MIN_LOG_STD), F(MAX_LOG_STD)), spread[n]
        spread[n] = exp(log_std) * draw
        action = actions[n] = tanh(mean + spread[n])
        squashing = log(ONE + SQUASH_EPSILON - action * action)
        terms[n] = -HALF * draw * draw - log_std - HALF_LOG_TAU - squashing
    log_probs = np.zeros(rows, F)
    for i in range(rows):
        for j in range(size):
            log_probs[i] += terms[i * size + j]
    return actions.reshape(rows, size), log_probs, spread.reshape(rows, size)


@kernel
def critic_loss(
    q: Stack,
    next_q: Stack,
    next_log_probs: Vector,
    rewards: Column,
    terminated: Column,
    temperature: Single,
    gamma: Single,
) -> tuple[float, Stack]:
    """Returns the loss of both critics (Eq. 5), and its gradient with respect to `q`.

    A time limit does not count as `terminated`. The batch is the first rows of `q` and the last
    rows of `next_q`, which may be one array.
    """
    rows, loss, at_q = len(rewards), 0.0, np.zeros(q.shape, F)
    for i in range(rows):
        lower = min(next_q[0, i - rows, 0], next_q[1, i - rows, 0])
        next_value = lower - temperature * next_log_probs[i]  # Eq. 3
        target = rewards[i] + gamma * (ONE - terminated[i]) * next_value  # Eq. 2
        for critic in range(2):
            error = q[critic, i, 0] - target
            loss += HALF * error * error
            at_q[critic, i, 0] = error / F(rows)
    return loss / rows, at_q


@kernel
def actor_loss(q: Stack, log_probs: Vector, temperature: Single) -> tuple[float, float, Stack]:
    """Returns the actor's loss (Eq. 9), the entropy, and the loss's gradient with respect to `q`.

    `q` holds both critics' values of the actor's own actions.
    """
    rows, loss, entropy, at_q = len(log_probs), 0.0, 0.0, np.zeros(q.shape, F)
    for i in range(rows):
        lower = 0 if q[0, i, 0] <= q[1, i, 0] else 1
        loss += temperature * log_probs[i] - q[lower, i, 0]
        entropy -= log_probs[i]
        at_q[lower, i, 0] = -ONE / F(rows)
    return loss / rows, entropy / rows, at_q


@kernel
def actor_gradient(
    outputs: Matrix, actions: Matrix, spread: Matrix, at_inputs: Stack, temperature: Single
) -> Stack:
    """Returns the gradient of `actor_loss` with respect to the actor's `outputs` (Eq. 10).

    `at_inputs` is its gradient with respect to each critic's inputs, which end with the actions.
    """
    rows, size = actions.shape
    at_outputs, at_log_prob = np.empty((1, rows, 2 * size), F), temperature / F(rows)
    first = at_inputs.shape[2] - size
    for i in range(rows):
        for j in range(size):
            slope = ONE - actions[i, j] * actions[i, j]
            through_q = at_inputs[0, i, first + j] + at_inputs[1, i, first + j]
            through_log_prob = at_log_prob * TWO * actions[i, j] / (slope + SQUASH_EPSILON)
            at_mean = at_outputs[0, i, j] = (through_q + through_log_prob) * slope
            is_free = MIN_LOG_STD <= outputs[i, size + j] <= MAX_LOG_STD
            at_outputs[0, i, size + j] = at_mean * spread[i, j] - at_log_prob if is_free else ZERO
    return at_outputs
