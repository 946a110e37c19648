"""BUC-MatrixRL: the biased ridge estimate, its confidence set, and playing many tasks at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.matrixrl import gram
from carryover.matrixrl.features import Experience, OneHot
from carryover.matrixrl.mdp import (
    MdpTask,
    World,
    greedy,
    optimal_values,
    optimistic_values,
    policy_values,
)

Number = float | Array
BATCH_NUMBERS = 4_000_000
DRAWN_EPISODES = 100
EVALUATED_NUMBERS = 100_000
TIE_BREAK = 1e-10
"""The size of a task's random preferences. Otherwise the first action would win every tie."""


def ridge_estimate(seen: Experience, inverse_gram: Array, bias: Array) -> Array:
    """Returns the core's estimate with the bias W: M = W + V⁻¹ Σ φ(ψᵀK⁻¹ − φᵀW)."""
    return bias + gram.times(inverse_gram, seen.moments - gram.times(seen.gram, bias))


def log_growth(world: World, steps: int, regularisation: Number) -> Array:
    """log D, where D = 1 + nH·C_φ/(λd)."""
    constants = world.features.regularity
    return np.asarray(np.log1p(steps * constants.c_phi / constants.d / regularisation))


def radius(world: World, steps: int, regularisation: Number, distance: Number) -> Array:
    """Returns the confidence radius of Eq. 1 at δ = 1/(NH). `distance` stands for ‖W − M*‖."""
    constants = world.features.regularity
    entropy = 2 * np.log(world.steps) + constants.d * log_growth(world, steps, regularisation)
    noise = constants.c_psi_prime * np.sqrt(constants.d_next * entropy)
    return np.asarray(noise + np.sqrt(regularisation) * distance)


def weighted_error(regularised_gram: Array, error: Array) -> Array:
    """Returns the weighted error ‖V^½ (M − M*)‖, which the confidence radius bounds."""
    return np.sqrt(np.maximum(gram.inner(error, gram.times(regularised_gram, error)), 0))


class TaskPrior(NamedTuple):
    """What a learner brings to a task. In a batch, each field has a first axis for tasks."""

    bias: Array
    regularisation: Number
    precision: Array
    """The ridge penalty's matrix: λI in the paper."""
    distance: Number
    """What the radius takes for ‖W − M*‖."""
    weight: Number = 0.0
    """How much earlier data stands behind the bias, for the estimators that refresh it."""


Refresh = Callable[[TaskPrior, Experience, Array, int], Array]
"""The bias, given the current task's experience, its V⁻¹ and its number of steps."""


def fixed_bias(prior: TaskPrior, seen: Experience, inverse_gram: Array, steps: int) -> Array:
    return prior.bias


@dataclass(frozen=True)
class Trial:
    task: MdpTask
    prior: TaskPrior
    bonus_scale: float


@dataclass(frozen=True)
class Regrets:
    """A trial's expected regret in each episode.

    `covered` says whether the true core stayed in the confidence set of scale 1 throughout.
    """

    regret: Array
    covered: bool


class Episode(NamedTuple):
    policy: gram.Indices
    estimate: Array
    regularised_gram: Array
    radius: Array
    seen: Experience
    """Includes this episode's own steps."""


def _chances(
    world: World, rngs: Sequence[np.random.Generator]
) -> Iterator[tuple[gram.Indices, Array]]:
    """Yields each episode's start states, and a uniform random number for each of its steps."""
    for first in range(0, world.episodes, DRAWN_EPISODES):
        shape = (min(DRAWN_EPISODES, world.episodes - first), world.horizon + 1)
        block = np.stack([rng.random(shape) for rng in rngs], -1)
        starts = world.start.cumsum()[:-1].searchsorted(block[:, 0], side="right")
        yield from zip(starts, block[:, 1:], strict=True)


def episodes(world: World, trials: Sequence[Trial], refresh: Refresh) -> Iterator[Episode]:
    """Yields the trials' episodes. Each estimates the core, plans optimistically, and acts.

    The true cores are used only to sample transitions.
    """
    features, horizon, count = world.features, world.horizon, len(trials)
    cores = np.array([trial.task.core for trial in trials])
    prior = TaskPrior(*map(np.array, zip(*(trial.prior for trial in trials), strict=True)))
    scales = np.array([trial.bonus_scale for trial in trials])
    rngs = [np.random.default_rng(trial.task.noise) for trial in trials]
    preferences = np.stack([rng.random(world.rewards.size) for rng in rngs], -1)
    rewards = world.rewards.reshape(-1, 1) + TIE_BREAK * preferences
    walk = features.simulator(cores)
    step, task = np.ogrid[:horizon, :count]
    seen = Experience(np.zeros_like(prior.precision), np.zeros_like(cores), np.zeros(count))

    for episode, (start, chance) in enumerate(_chances(world, rngs)):
        steps = episode * horizon
        regularised = prior.precision + seen.gram
        inverse = gram.inverse(regularised)
        estimate = ridge_estimate(seen, inverse, refresh(prior, seen, inverse, steps))
        beta = radius(world, steps, prior.regularisation, prior.distance)
        bonus = scales * beta * features.widths(inverse)
        policy = greedy(optimistic_values(world, rewards, estimate, bonus))
        states = walk(policy, start, chance)
        new = features.experience(policy[step, states[:-1], task], states[1:])
        seen = Experience(*map(np.add, seen, new))
        yield Episode(policy, estimate, regularised, beta, seen)


def learn(world: World, trials: Sequence[Trial], refresh: Refresh) -> list[Experience]:
    """Plays training tasks without scoring them, and returns each one's experience."""
    for episode in episodes(world, trials, refresh):
        seen = episode.seen
    return [Experience(*totals) for totals in zip(*seen, strict=True)]


def score(world: World, trials: Sequence[Trial], refresh: Refresh = fixed_bias) -> list[Regrets]:
    """Play the trials, in batches of bounded memory, and evaluate every policy exactly."""
    size = max(1, BATCH_NUMBERS // _numbers_per_trial(world))
    batches = (trials[first : first + size] for first in range(0, len(trials), size))
    return [result for batch in batches for result in _score_batch(world, batch, refresh)]


def _score_batch(world: World, trials: Sequence[Trial], refresh: Refresh) -> list[Regrets]:
    cores = np.array([trial.task.core for trial in trials])
    covered = np.ones(len(trials), bool)

    def policies() -> Iterator[gram.Indices]:
        for episode in episodes(world, trials, refresh):
            error = weighted_error(episode.regularised_gram, episode.estimate - cores)
            covered[error > episode.radius] = False
            yield episode.policy

    # Policies never depend on their evaluation, so many episodes can share one pass.
    played, values = policies(), []
    at_once = max(1, EVALUATED_NUMBERS // (world.horizon * len(world.start) * len(trials)))
    while group := list(islice(played, at_once)):
        values.append(policy_values(world, cores, group))
    regret = optimal_values(world, cores)[:, None] - np.hstack(values)
    # Less than the random preferences can cost is a tie between optimal policies.
    regret[regret < TIE_BREAK * world.horizon] = 0
    return list(map(Regrets, regret, covered.tolist()))


def _numbers_per_trial(world: World) -> int:
    pairs, (d, d_next) = world.rewards.size, world.features.regularity[:2]
    matrices = 0 if isinstance(world.features, OneHot) else (pairs + world.horizon + 8 * d) * d
    by_step = 3 * pairs + 2 * DRAWN_EPISODES
    return matrices + 10 * d * d_next + world.horizon * by_step + 2 * world.episodes
