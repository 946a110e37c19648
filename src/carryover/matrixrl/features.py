"""The known features of P(s′|s,a) = φ(s,a)ᵀ M ψ(s′), and every sum over states that uses them.

The pair (s, a) has the index a·S + s. Tasks are the first axis of matrices, such as cores,
and the last axis of all else.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.matrixrl.gram import Indices

Walk = Callable[[Indices, Indices, Array], Indices]
"""An episode's states (H + 1, tasks), from a policy, first states and a uniform number a step."""

TICKS = 2**36
"""Probabilities are whole ticks, so that a task's place in a batch cannot change their rounding."""


def _ticks(probability: Array) -> Indices:
    return (probability * TICKS).astype(np.intp)


class Experience(NamedTuple):
    """The sufficient statistics of ridge regression, with the targets y = K⁻¹ψ(s′)."""

    gram: Array
    """Σ φφᵀ"""
    moments: Array
    """Σ φyᵀ"""
    squares: Array
    """Σ ‖y‖²"""


class Regularity(NamedTuple):
    """The constants of the paper's assumptions. The features alone decide them."""

    d: int
    d_next: int
    c_phi: float
    c_psi: float
    c_psi_prime: float
    core_norm: float
    """√(C_M d), which no core's Frobenius norm exceeds."""


@dataclass(frozen=True)
class OneHot:
    """φ and ψ that make the core the transition table."""

    states: int
    actions: int

    @cached_property
    def regularity(self) -> Regularity:
        d = self.states * self.actions
        return Regularity(d, self.states, 1.0, self.states**0.5, 1.0, d**0.5)

    @property
    def identity(self) -> Array:
        return np.ones((self.regularity.d, 1))

    @property
    def uniform_core(self) -> Array:
        return np.full((self.regularity.d, self.states), 1 / self.states)

    def project(self, values: Array) -> Array:
        return values

    def predict(self, weights: Array) -> Array:
        return weights

    def widths(self, inverse_gram: Array) -> Array:
        return np.sqrt(inverse_gram[..., 0].T)

    def simulator(self, cores: Array) -> Walk:
        # All rows' cumulative probabilities lie end to end, so one search serves every task.
        tasks, pairs, states = cores.shape
        cumulative = cores.clip(0).cumsum(-1)
        rows = np.arange(tasks * pairs).reshape(tasks, pairs, 1)
        edges = (_ticks(cumulative / cumulative[..., -1:]) + rows * TICKS).ravel()
        landing = (np.arange(states) * tasks + rows // pairs).ravel()
        task = np.arange(tasks)

        def walk(policy: Indices, start: Indices, chance: Array) -> Indices:
            path = [start * tasks + task]
            for draws in policy * TICKS + (task * pairs * TICKS + _ticks(chance))[:, None]:
                path.append(landing.take(edges.searchsorted(draws.take(path[-1]), "right")))
            return np.asarray(np.array(path) // tasks)

        return walk

    def experience(self, pairs: Indices, next_states: Indices) -> Experience:
        steps, tasks = pairs.shape
        d = self.regularity.d
        cells = (pairs + d * np.arange(tasks)) * self.states + next_states
        counts = np.bincount(cells.ravel(), minlength=tasks * d * self.states)
        moments = counts.reshape(tasks, d, self.states).astype(float)
        return Experience(moments.sum(-1, keepdims=True), moments, np.full(tasks, float(steps)))


@dataclass(frozen=True, eq=False)
class Dense:
    """Any features: `phi` is (A·S, d) and `psi` is (S, d′). Nothing here grows with S²."""

    phi: Array
    psi: Array

    @cached_property
    def targets(self) -> Array:
        """The regression's target for each next state: ΨK⁻¹, as (S, d′)."""
        return np.asarray(np.linalg.solve(self.psi.T @ self.psi, self.psi.T).T)

    @cached_property
    def _phi_inverse(self) -> Array:
        return np.asarray(np.linalg.pinv(self.phi))

    @cached_property
    def regularity(self) -> Regularity:
        c_psi_prime = float(np.linalg.norm(self.targets, axis=1).max())
        # Each row of ΦM is a mean of targets, so ‖ΦM‖_F ≤ √(SA) C′_ψ.
        reach = len(self.phi) ** 0.5 * float(np.linalg.norm(self._phi_inverse, 2))
        return Regularity(
            d=self.phi.shape[1],
            d_next=self.psi.shape[1],
            c_phi=float(np.square(self.phi).sum(1).max()),
            c_psi=len(self.psi) ** 0.5 * float(np.linalg.norm(self.psi, 2)),
            c_psi_prime=c_psi_prime,
            core_norm=reach * c_psi_prime,
        )

    @property
    def identity(self) -> Array:
        return np.eye(self.phi.shape[1])

    @cached_property
    def uniform_core(self) -> Array:
        """The core nearest to making every next state equally likely."""
        return np.outer(self._phi_inverse.sum(1), self.targets.mean(0))

    def project(self, values: Array) -> Array:
        """Returns Ψᵀv, as (d′, tasks), from state values of (S, tasks)."""
        return self.psi.T @ values

    def predict(self, weights: Array) -> Array:
        """Returns φᵀw for every state and action, from weights of (d, tasks)."""
        return self.phi @ weights

    def widths(self, inverse_gram: Array) -> Array:
        """Returns ‖φ‖ in the norm of V⁻¹, as (pairs, tasks)."""
        squares = np.einsum("tpd,pd->pt", self.phi @ inverse_gram, self.phi)
        return np.asarray(np.sqrt(np.maximum(squares, 0)))

    def simulator(self, cores: Array) -> Walk:
        task, cumulative_psi = np.arange(len(cores)), self.psi.cumsum(0)[:-1].T

        def walk(policy: Indices, start: Indices, chance: Array) -> Indices:
            path = [start]
            for pairs, uniform in zip(policy, chance, strict=True):
                mixture = np.vecmat(self.phi[pairs[path[-1], task]], cores)
                path.append((mixture @ cumulative_psi <= uniform[:, None]).sum(-1))
            return np.array(path)

        return walk

    def experience(self, pairs: Indices, next_states: Indices) -> Experience:
        """Returns the sums for ridge regression. Both arguments are indices, as (steps, tasks)."""
        phi, targets = self.phi[pairs.T], self.targets[next_states.T]
        return Experience(phi.mT @ phi, phi.mT @ targets, np.square(targets).sum((1, 2)))


Features = OneHot | Dense


def same_features(first: Features, second: Features) -> bool:
    if isinstance(first, Dense) and isinstance(second, Dense):
        return np.array_equal(first.phi, second.phi) and np.array_equal(first.psi, second.psi)
    return first == second
