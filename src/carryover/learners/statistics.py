"""Running means and variances, and totals over episodes that span several rollouts."""

import numpy as np

from carryover.arrays import Array
from carryover.learners.policy import Policy, normalise


class Moments:
    """Mean 0 and variance 1 until the first rows arrive."""

    saved = ("count", "mean", "variance")

    def __init__(self, *shape: int) -> None:
        self.count = 0
        self.mean: Array = np.zeros(shape)
        self.variance: Array = np.ones(shape)

    def add(self, values: Array) -> None:
        """Merge in `values`, whose leading axes list samples (Chan et al. 1979)."""
        rows = values.reshape(-1, *self.mean.shape)
        if not len(rows):
            return
        self.count += len(rows)
        share, gap = len(rows) / self.count, rows.mean(axis=0) - self.mean
        within = (1 - share) * self.variance + share * rows.var(axis=0)
        self.variance = np.asarray(within + share * (1 - share) * gap**2)
        self.mean = np.asarray(self.mean + share * gap)

    def load(self, policy: Policy) -> None:
        """Go on from the normaliser of a policy that a learner stored."""
        self.count, self.mean = int(policy.training["counts"][0]), np.array(policy.mean)
        self.variance = np.array(policy.training["observation_variance"])

    @property
    def std(self) -> Array:
        std: Array = np.sqrt(self.variance + 1e-8)
        return std

    def normalise(self, values: Array) -> Array:
        """Standard scores in float32, clipped as a policy's observations are."""
        return normalise(values, self.mean, self.std)

    @property
    def rms(self) -> Array:
        rms: Array = np.sqrt(self.variance + self.mean**2 + 1e-16)
        return rms


class EpisodeTotals:
    saved = ("running",)

    def __init__(self, robots: int, *names: str) -> None:
        self._names = names
        self.running = np.zeros((robots, len(names)))

    def add(self, ended: Array, *terms: Array) -> dict[str, float]:
        """Add (time, robots) terms, one per name. Gives the means over the episodes that ended."""
        finished: list[Array] = []
        for over, row in zip(ended, np.stack(terms, axis=-1), strict=True):
            self.running += row
            finished.extend(self.running[over])
            self.running[over] = 0
        if not finished:
            return {}
        return dict(zip(self._names, np.mean(finished, axis=0).tolist(), strict=True))
