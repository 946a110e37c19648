"""Judging a lead at each look, as seeds are added, with one 5% error rate over all looks.

These are repeated confidence intervals (Jennison and Turnbull 1989). Lan and DeMets's (1983)
Pocock-type spending function divides the error among the looks. Fixed seeds are one look.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Final

import numpy as np
from scipy.special import ndtr

from carryover.analysis.intervals import ERROR_RATE, Interval
from carryover.analysis.significance import Lead, pooled
from carryover.arrays import Array
from carryover.study.study import NEGLIGIBLE, Study

BETTER, WORSE, OPEN = "better", "worse", "open"
TIE: Final = "no practical difference"
_GRID = 500


@cache
def error_rates(looks: tuple[int, ...]) -> tuple[float, ...]:
    """Returns the two-sided error rate of the interval at each look, to three digits.

    `looks` are numbers of seeds. The sum over seeds is a random walk, and this follows the density
    of the walks that have not yet stopped (Armitage, McPherson and Rowe 1969).
    """
    if len(looks) == 1:
        return (ERROR_RATE,)
    times, rates = np.divide(looks, looks[-1]), []
    points, mass = np.zeros(1), np.ones(1)
    for time, step in zip(times, np.sqrt(np.diff(times, prepend=0)), strict=True):
        spent = ERROR_RATE * math.log1p((math.e - 1) * time)
        edges = np.linspace(1.5, 5, _GRID)[:, None] * math.sqrt(time)
        staying = (ndtr((edges - points) / step) - ndtr((-edges - points) / step)) @ mass
        edge = np.interp(1 - spent, staying, edges[:, 0])
        rates.append(float(f"{2 * ndtr(-edge / math.sqrt(time)):.3g}"))
        inside = edge * (2 * (np.arange(_GRID) + 0.5) / _GRID - 1)
        density = np.exp(-(((inside[:, None] - points) / step) ** 2) / 2) / math.sqrt(math.tau)
        points, mass = inside, density @ mass * 2 * edge / (_GRID * step)
    return tuple(rates)


def outcome_of(low: Any, high: Any, negligible: Any, by: float = 0.0) -> Any:
    """Reads the outcome off an interval, or off arrays of them. All are in the metric's units.

    An interval within ± `negligible` is a tie. Any other is better if it lies above `by`, worse
    if it lies below, and open if it holds `by`.
    """
    is_tie = (low >= -negligible) & (high <= negligible)
    return np.select([is_tie, low > by, high < by], [TIE, BETTER, WORSE], OPEN)


def line_to_write(study: Study) -> str | None:
    """Returns the line of a study file that adds seeds in stages, or None if it has that."""
    if study.stages:
        return None
    start = max(len(study.seeds), 5)
    first = f", first: {study.seeds[0]}" if study.seeds[0] else ""
    return f"seeds: {{start: {start}, up_to: {8 * start}{first}}}"


@dataclass(frozen=True)
class Comparison:
    """A lead at the look that settled it, or else at the last look that it has seeds for."""

    leads: tuple[Lead, ...]
    """At each look up to that one."""
    interval: Interval
    negligible: float
    """In the metric's units. NaN if there can be no tie."""
    by: float = 0.0
    """The lead that a claim needs."""
    methods: tuple[str, ...] = ()
    """The methods whose runs it rests on."""
    next_look: int | None = None
    """The number of seeds that they need next, if it is open and has a look left."""

    def __str__(self) -> str:
        seeds = self.interval.seeds
        return f"{self.interval} on {seeds} seeds" if seeds > 1 else str(self.interval)

    @property
    def outcome(self) -> str:
        return str(outcome_of(self.interval.low, self.interval.high, self.negligible, self.by))

    def needing(self, by: float) -> "Comparison":
        """Returns it as a claim with the margin `by` sees it. Such a lead is never negligible."""
        return replace(self, by=by, negligible=min(self.negligible, abs(by))) if by else self


@dataclass(frozen=True)
class Design:
    """When a study looks at its comparisons, and which share of the gain counts as a tie."""

    looks: tuple[int, ...]
    negligible: float = NEGLIGIBLE

    @classmethod
    def of(cls, study: Study) -> "Design":
        return cls(study.looks, study.negligible)

    def interval(self, lead: Lead, look: int) -> tuple[Any, Any, Any, Any]:
        """Returns value, low, high and negligible at a look, counted from 0."""
        return *lead.interval(error_rates(self.looks)[look]), self.negligible * lead.gain

    def compare(
        self,
        lead_at: Callable[[int], Lead],
        seeds: int,
        methods: Iterable[str] = (),
        margins: Collection[float] = (),
    ) -> Comparison:
        """Goes through the looks, and stops at the first that settles the lead.

        Args:
            lead_at: gives the lead on that many of the first seeds.
            seeds: how many there are. Those after the stop are ignored.
            methods: those that need more seeds while it is open.
            margins: each `by` that claims put on this lead. It must be settled for all.
        """
        leads: list[Lead] = []
        for count in [count for count in self.looks if count <= seeds] or [seeds]:
            leads.append(lead_at(count))
            found = replace(self._judged(leads), methods=tuple(methods))
            if all(found.needing(by).outcome != OPEN for by in margins or [0]):
                return found
        return replace(found, next_look=min(self.looks[len(leads) :], default=None))

    def compare_paired(
        self, lead_of: Callable[..., Lead], *samples: Array, methods: Iterable[str] = ()
    ) -> Comparison:
        """`compare` for a lead that is a function of `samples`, each with one value per seed."""
        seeds = min(map(len, samples))
        return self.compare(lambda n: lead_of(*(each[:n] for each in samples)), seeds, methods)

    def over_tasks(self, tasks: Sequence[Comparison]) -> Comparison:
        """Returns the mean scaled lead. At each look, a task that has stopped keeps its seeds."""
        leads: list[Lead] = []
        for look in range(max(len(task.leads) for task in tasks)):
            parts = [task.leads[: look + 1][-1] for task in tasks]
            leads.append(pooled(parts))
            by = np.mean([task.by / part.unit for task, part in zip(tasks, parts, strict=True)])
            if (found := self._judged(leads).needing(float(by))).outcome != OPEN:
                break
        return found

    def _judged(self, leads: Sequence[Lead]) -> Comparison:
        value, low, high, negligible = map(float, self.interval(leads[-1], len(leads) - 1))
        return Comparison(tuple(leads), Interval(value, low, high, leads[-1].seeds), negligible)
