"""Fit the source simulator to a few target transitions, and train in it.

After each of `rounds` stretches of simulated training, the policy takes `probe_steps` on the
target. If the simulator mispredicts them it is fitted again, and if it still does, the rest of
the budget goes to PPO on the target. When even the first fit fails, nothing is simulated.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

import carryover

MAX_FIT_STEPS = 200_000
"""The most simulator steps for one fit. Of a small budget it may take half."""
AIM = 0.1
"""A fit searches on for this share of the tolerance: a local minimum can be just tolerable."""
FIT_ROWS = 96
MAX_EVALUATIONS = 20
_PRIOR = 1e-3
"""A faint pull toward the source's values, which settles parameters that the data do not."""
_MISS = 10.0


class Observed(NamedTuple):
    states: np.ndarray
    actions: np.ndarray
    next_states: np.ndarray

    def rows(self, chosen: np.ndarray) -> Observed:
        return Observed(*(column[chosen] for column in self))


class Identifier:
    """Fits the source simulator's parameters to transitions. It cannot reach the target."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self.parameters = source.parameters

    def residuals(self, vector: np.ndarray, data: Observed) -> np.ndarray:
        """Prediction errors, with each dimension in units of its usual change per step."""
        self.parameters.apply(vector, self._source.model)
        scale = np.sqrt(((data.next_states - data.states) ** 2).mean(axis=0)) + 1e-6
        errors = (self._source.predict(data.states, data.actions) - data.next_states) / scale
        return np.asarray(np.nan_to_num(errors, nan=_MISS))

    def errors(self, vector: np.ndarray, data: Observed) -> np.ndarray:
        """Per transition, the root mean square residual. About 1 is no better than no motion."""
        return np.asarray(np.sqrt((self.residuals(vector, data) ** 2).mean(axis=1)))

    def fit(
        self,
        start: np.ndarray,
        data: Observed,
        tolerance: float,
        steps: int,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, float]:
        """The best parameters that `steps` simulator steps find, and their held-out error.

        The search starts from `start`, and again from random points while the error is too large.
        """
        limit, order = self._source.steps + steps, rng.permutation(len(data.states))
        held_out, usable = data.rows(order[::2][:200]), data.rows(order[1::2])
        best, lowest = start, float(self.errors(start, held_out).mean())
        sample = usable.rows(np.arange(min(FIT_ROWS, len(usable.states))))
        cost = len(sample.states) * (self.parameters.size + 1)
        guess = start
        while (affordable := (limit - self._source.steps - len(held_out.states)) // cost) > 1:
            found = self._descend(guess, sample, min(affordable, MAX_EVALUATIONS))
            if (error := float(self.errors(found, held_out).mean())) < lowest:
                best, lowest = found, error
            if lowest <= tolerance:
                break
            guess = (best + self.parameters.draw(2.0, rng)).clip(-3, 3)
        return best, lowest

    def _descend(self, start: np.ndarray, data: Observed, evaluations: int) -> np.ndarray:
        def residuals(vector: np.ndarray) -> np.ndarray:
            # Steps are taken from one, so that the differences and first trust region have a scale.
            actual = vector - 1 + start
            return np.concatenate([self.residuals(actual, data).ravel(), _PRIOR * actual])

        from scipy.optimize import least_squares

        found = least_squares(
            residuals,
            np.ones_like(start),
            bounds=(-4 - start + 1, 4 - start + 1),
            loss="soft_l1",
            f_scale=0.1,
            diff_step=1e-4,
            xtol=1e-4,
            ftol=1e-3,
            max_nfev=evaluations,
        )
        return np.asarray(found.x - 1 + start)


class Calibration(carryover.Method):
    class Options(carryover.Options):
        simulator_steps: int = Field(1_000_000, ge=1, le=1_000_000)
        probe_steps: int = Field(400, ge=16, le=10_000)
        rounds: int = Field(2, ge=1, le=20)
        tolerance: float = Field(0.02, gt=0)
        start: Literal["random", "source"] = "source"

        @property
        def starts_from_source(self) -> bool:
            return self.start == "source"

    options: Options
    needs_state = True
    cost = 0
    saved = ("in_source", "probes", "rng", "vector", "seen", "round", "probed", "is_trusted")

    def start(self) -> None:
        context = self.context
        if self.options.starts_from_source:
            self.load_source(noise=False, critic=False)
        self._identifier = Identifier(context.source)
        self._probe_steps = min(
            self.options.probe_steps, context.target.budget // (self.options.rounds + 1)
        )
        self.vector = np.zeros(self._identifier.parameters.size)
        self.in_source = self.simulator_learner(self._calibrated)
        self.probes = context.target.robots(2, context.rng("probes"))
        self.rng = context.rng("calibrate")
        self._state_size = context.source.model.nq + context.source.model.nv
        self.seen = np.zeros((0, 2 * self._state_size + len(context.low)))
        self.round, self.probed, self.is_trusted = 0, 0, self._probe_steps >= 16

    @property
    def progress(self) -> float:
        """Of PPO on the target, whose schedule begins when probing has ended."""
        return (self.context.target.steps - self.probed) / self.context.target.budget

    def learn(self) -> None:
        while self.is_trusted and self.round <= self.options.rounds:
            self._simulate()
            scalars = self._check()
            self.round += 1
            self.context.log(scalars)
        if not self.is_trusted:
            super().learn()

    def _simulate(self) -> None:
        source, options = self.context.source, self.options
        # Each check still to come predicts its own probe in the simulator.
        budget = options.simulator_steps - (options.rounds + 1 - self.round) * self._probe_steps
        until = budget * self.round // options.rounds
        while (left := until - source.steps) >= self.in_source.robots.count:
            self.context.log(self.in_source.iterate(self, left, source.steps / budget))

    def _check(self) -> dict[str, float]:
        """Probe the target, and refit if the simulator did not foresee what happened."""
        options, source, fresh = self.options, self.context.source, self._probe()
        self.seen = np.concatenate([self.seen, fresh])
        left = options.simulator_steps - source.steps - len(fresh)
        error = np.inf
        if left >= 0 and len(fresh) > 1:
            error = float(self._identifier.errors(self.vector, self._observed(fresh)).mean())
        allowance = min(left, MAX_FIT_STEPS, options.simulator_steps // 2)
        if (error > options.tolerance or not self.round) and allowance > len(self.seen) > 1:
            data = self._observed(self.seen)
            self.vector, error = self._identifier.fit(
                self.vector, data, AIM * options.tolerance, allowance, self.rng
            )
            self.in_source.robots.restart()
            self.in_source.robots.stagger()
        self.is_trusted = error <= options.tolerance
        if not self.is_trusted:
            self.agent.reset_noise()
        return {"prediction_error": error, "trusted": int(self.is_trusted)}

    def _probe(self) -> np.ndarray:
        """Rows of (s, a, s') from the target: under the source policy first, then the agent's."""
        self.probes.restart()
        steps = []
        for _ in range(self._probe_steps // self.probes.count):
            observations = self.probes.observations
            actions, _ = self.agent.sample(observations, self.rng)
            if not self.round and self.options.start == "random":
                actions = actions + self.context.source_policy(observations)
            steps.append(self.probes.step(actions))
        self.probed, flat = (
            self.context.target.steps,
            carryover.Transitions(*map(np.concatenate, zip(*steps, strict=True))),
        )
        return np.column_stack([flat.states, flat.actions, flat.next_states])[~flat.diverged]

    def _observed(self, rows: np.ndarray) -> Observed:
        return Observed(*np.split(rows, [self._state_size, -self._state_size], axis=1))

    def _calibrated(self, model: Any, rng: np.random.Generator) -> None:
        self._identifier.parameters.apply(self.vector, model)
