"""Running means and variances."""

import numpy as np

from carryover.arrays import Array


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

    @property
    def std(self) -> Array:
        std: Array = np.sqrt(self.variance + 1e-8)
        return std

    @property
    def rms(self) -> Array:
        rms: Array = np.sqrt(self.variance + self.mean**2 + 1e-16)
        return rms
