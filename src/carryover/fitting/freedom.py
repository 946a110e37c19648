"""Which parameters a fit may change, how far, and which of them share a value."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError, unknown
from carryover.fitting.prior import Prior
from carryover.fitting.settings import FitSettings
from carryover.shifts.physics import Physics

KNOWN = ("gravity", "length", "position")
"""These, and a spring that the model lacks, change only on overwhelming evidence."""
ROLLOUTS_ONLY = ("offset", "range", "torque_limit", "speed_limit")
"""The filter-error fit leaves these as they are."""


@dataclass(frozen=True)
class Freedom:
    """Which parameters a search may change (`free`), their bounds, their ties and their prior."""

    physics: Physics
    free: Array
    known: Array
    low: Array
    high: Array
    leaders: Array
    """For each parameter, the one whose value it takes."""
    prior: Prior | None = None
    estimate: Array | None = None
    """A `Physics` vector that is nearer to the robot than the source is."""

    @classmethod
    def of(cls, physics: Physics, settings: FitSettings | None = None) -> "Freedom":
        settings = settings or FitSettings()

        def matching(key: str, *patterns: str) -> Array:
            found = np.zeros(physics.size, dtype=bool)
            for pattern in patterns:
                forms = (pattern, f"{pattern}.*")
                hits = [
                    n == pattern or any(fnmatchcase(n, f) for f in forms) for n in physics.names
                ]
                if not any(hits):
                    valid = {*physics.names, *physics.quantities.tolist()}
                    raise InputError(unknown("parameter", pattern, valid), (key, pattern))
                found |= hits
            return found

        freed, leaders = matching("free", *settings.free), np.arange(physics.size)
        # A speed limit is as stated, or lifted. Were it searched, it would stand in for friction.
        free = (~matching("fixed", *settings.fixed) & (physics.quantities != "speed_limit")) | freed
        known = np.isin(physics.quantities, KNOWN)
        known |= (physics.quantities == "stiffness") & (physics.source == 0)
        low, high = np.outer([-np.inf, np.inf], np.ones(physics.size))
        for pattern, (least, most) in settings.bounds.items():
            chosen = matching("bounds", pattern)
            low[chosen], high[chosen] = low[chosen].clip(least), high[chosen].clip(max=most)
            freed |= chosen & (pattern.partition(".")[0] in KNOWN)
        for pattern in settings.tie:
            tied = np.flatnonzero(np.isin(leaders, leaders[matching("tie", pattern)]))
            if len({*physics.quantities[tied]}) > 1:
                message = f"{pattern!r} matches different quantities. Tie one at a time"
                raise InputError(message, ("tie",))
            leaders[tied] = min(tied, key=lambda member: free[member])
            low[tied], high[tied] = low[tied].max(), high[tied].min()
        low, high = np.maximum(physics.vector_of(low), physics.least), physics.vector_of(high)
        for at in np.flatnonzero(low > high + 1e-12)[:1]:
            least = physics.values(low)[at]
            message = f"{physics.names[at]} cannot be below {least:.3g}. Raise its upper bound"
            raise InputError(message, ("bounds",))
        free &= leaders == np.arange(physics.size)
        return cls(physics, free, known & ~freed, low, high, leaders)

    @property
    def start(self) -> Array:
        """The source or the prior's mean, moved into its bounds."""
        centre = self.prior.mean * self.free if self.prior else np.zeros(self.physics.size)
        return np.asarray(centre.clip(self.low, self.high))

    @property
    def first_changes(self) -> Array:
        """The changes that a search starts from. They stay only if the data support them."""
        if self.prior or self.estimate is None:
            return np.zeros(self.physics.size)
        return np.asarray((self.estimate.clip(self.low, self.high) - self.start) * self.free)

    @property
    def directions(self) -> Array:
        """The directions in which the prior allows free movement, then the one to the source."""
        if not self.prior:
            return np.zeros((self.physics.size, 0))
        return np.column_stack([self.prior.directions * self.free[:, None], self.start])

    def toward(self, prior: Prior) -> "Freedom":
        """Returns a copy that uses `prior`.

        Parameters that differed on the prior's earlier robots are removed from `known`.
        """
        differs = (prior.mean != 0) | prior.directions.any(axis=1)
        return replace(self, prior=prior, known=self.known & ~differs)

    @property
    def room(self) -> tuple[Array, Array]:
        """The least and greatest allowed change of each parameter, measured from `start`."""
        return self.low - self.start, self.high - self.start

    def allowed(self, changes: Array) -> Array:
        vector = (self.start + changes * self.free).clip(self.low, self.high)
        follows = self.leaders != np.arange(len(vector))
        if follows.any():
            shared = self.physics.vector_of(self.physics.values(vector)[self.leaders])
            return np.where(follows, shared, vector)
        return np.asarray(vector)

    def without(self, fixed: Array) -> "Freedom":
        return replace(self, free=self.free & ~fixed)
