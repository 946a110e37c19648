"""Running means and variances, and totals over episodes that span several rollouts."""

import numpy as np

from carryover.arrays import Array
from carryover.kernels.running import episode_sums, standard_scores
from carryover.learners.policy import OBSERVATION_CLIP, Policy, normalise


class Moments:
    """A running mean and variance. For example, `Moments(17)` tracks vectors of 17 numbers.

    Attributes:
        count: The number of samples that were added.
        mean, variance: Arrays with the shape of one sample. They start at 0 and 1.
    """

    saved = ("count", "mean", "variance")

    def __init__(self, *shape: int) -> None:
        self.count = 0
        self.mean: Array = np.zeros(shape)
        self.variance: Array = np.ones(shape)

    def add(self, values: Array) -> None:
        """Adds the samples in `values`, with the formula of Chan et al. (1979).

        `values` may have any leading axes. For `Moments(17)`, its shape is (..., 17).
        """
        rows = values.reshape(-1, *self.mean.shape)
        if not len(rows):
            return
        self.count += len(rows)
        share, gap = len(rows) / self.count, rows.mean(axis=0) - self.mean
        within = (1 - share) * self.variance + share * rows.var(axis=0)
        self.variance = np.asarray(within + share * (1 - share) * gap**2)
        self.mean = np.asarray(self.mean + share * gap)

    def load(self, policy: Policy) -> None:
        """Continues from the observation normaliser of a `policy` that a learner trained."""
        self.count, self.mean = int(policy.training["counts"][0]), np.array(policy.mean, float)
        self.variance = np.array(policy.training["observation_variance"], float)

    @property
    def std(self) -> Array:
        """The standard deviation. It is at least 1e-4, so it is safe to divide by."""
        std: Array = np.sqrt(self.variance + 1e-8)
        return std

    def normalise(self, values: Array) -> Array:
        """Returns `(values - mean) / std` in float32, clipped to ±10."""
        if values.shape[1:] == self.mean.shape != () and values.ndim == 2:  # The quickest way.
            rows = np.ascontiguousarray(values, float)
            return standard_scores(rows, self.mean, self.std, OBSERVATION_CLIP)
        return normalise(values, self.mean, self.std)

    @property
    def rms(self) -> Array:
        """The root mean square."""
        rms: Array = np.sqrt(self.variance + self.mean**2 + 1e-16)
        return rms


class EpisodeSums:
    """A sum for each robot, which starts again when its episode ends."""

    saved = ("running",)

    def __init__(self, robots: int, decay: float = 1.0) -> None:
        self._decay, self.running = decay, np.zeros(robots)

    def add(self, ended: Array, terms: Array) -> Array:
        """Adds `terms`, and returns the running sums. All arrays are (time, robots)."""
        ended, terms = np.ascontiguousarray(ended, bool), np.ascontiguousarray(terms, float)
        sums = episode_sums(terms, ended, self.running, self._decay)
        if len(sums):
            self.running = np.where(ended[-1], 0, sums[-1])
        return sums


class EpisodeTotals:
    """Sums quantities over whole episodes, even if an episode spans several rollouts.

    Args:
        robots: The number of robots, such as `self.learner.robots.count`.
        *names: A name for each quantity, such as "bonus".
    """

    saved = ("sums",)

    def __init__(self, robots: int, *names: str) -> None:
        self.sums = {name: EpisodeSums(robots) for name in names}

    def add(self, ended: Array, *terms: Array) -> dict[str, float]:
        """Adds one rollout's values to the sums.

        Args:
            ended: True where an episode ended, as (time, robots). Pass `rollout.steps.ended`.
            *terms: One array of shape (time, robots) for each name, in the same order.

        Returns:
            A dict with each name's sum, averaged over the episodes that ended in this rollout.
            The dict is empty if no episode ended.
        """
        totals = {
            name: sums.add(ended, each)[ended]
            for (name, sums), each in zip(self.sums.items(), terms, strict=True)
        }
        return {name: float(each.mean()) for name, each in totals.items() if len(each)}
