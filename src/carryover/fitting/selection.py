"""Least squares that leaves at zero whatever the data do not clearly ask for."""

import numpy as np

from carryover.arrays import Array

EVIDENCE = 25.0
"""The fall in chi-square that a change must bring: five standard deviations."""


def sparse_minimum(
    gram: Array, pull: Array, chosen: Array, is_one_sided: Array, evidence: Array | float = EVIDENCE
) -> Array:
    """A minimum of x'(gram)x - 2(pull)'x + evidence for each entry that is not 0.

    Entries are added and dropped one at a time, starting from those `chosen` and from none.
    """
    evidence = np.broadcast_to(evidence, pull.shape)
    best, lowest = _stepwise(gram, pull, chosen, is_one_sided, evidence)
    fresh, cost = _stepwise(gram, pull, np.zeros_like(chosen), is_one_sided, evidence)
    return fresh if cost < lowest else best


def _stepwise(
    gram: Array, pull: Array, chosen: Array, is_one_sided: Array, evidence: Array
) -> tuple[Array, float]:
    chosen = chosen.copy()
    for _ in range(4 * len(pull)):
        inverse = np.linalg.inv(gram[np.ix_(chosen, chosen)])
        found, across = np.zeros(len(pull)), gram[:, chosen]
        found[chosen] = inverse @ pull[chosen]
        losses = found[chosen] ** 2 / inverse.diagonal()
        losses[(is_one_sided & (found < 0))[chosen]] = 0
        left = pull - gram @ found
        gains = left**2 / (gram.diagonal() - (across @ inverse * across).sum(axis=1)).clip(1e-9)
        gains[chosen | (is_one_sided & (left < 0))] = 0
        losses, gains = losses - evidence[chosen], gains - evidence
        if losses.min(initial=np.inf) < 0:
            chosen[np.flatnonzero(chosen)[losses.argmin()]] = False
        elif gains.max(initial=0) > 0:
            chosen[gains.argmax()] = True
        else:
            break
    return found, float(evidence @ (found != 0) - pull @ found)
