"""Totals over episodes that span several rollouts."""

import numpy as np

from carryover.arrays import Array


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
