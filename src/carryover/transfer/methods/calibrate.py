"""Fit the source simulator to a few target transitions, and train in it.

After each of `rounds` stretches of simulated training, the policy takes `probe_steps` on the
target. If the simulator mispredicts them it is fitted again, and if it still does, the rest of
the budget goes to PPO on the target. When even the first fit fails, nothing is simulated.
"""

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.envs.simulator import concatenate
from carryover.study.methods import Calibrate
from carryover.transfer.identification import Identifier, Observed
from carryover.transfer.method import Method

MAX_FIT_STEPS = 200_000
"""The most simulator steps for one fit. Of a small budget it may take half."""
AIM = 0.1
"""A fit searches on for this share of the tolerance: a local minimum can be just tolerable."""


class Calibration(Method):
    saved = ("rehearsal", "probes", "rng", "vector", "seen", "round", "probed", "is_trusted")

    def start(self) -> None:
        context = self.context
        self.settings = Calibrate(**context.options)
        if self.settings.start == "source":
            self.load_source(noise=False, critic=False)
        self._identifier = Identifier(context.source)
        self._probe_steps = min(
            self.settings.probe_steps, context.target.budget // (self.settings.rounds + 1)
        )
        self.vector = np.zeros(self._identifier.parameters.size)
        self.rehearsal = self.simulator_learner(self._calibrated)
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
        while self.is_trusted and self.round <= self.settings.rounds:
            self._rehearse()
            scalars = self._check()
            self.round += 1
            self.context.log(scalars)
        if not self.is_trusted:
            super().learn()

    def _rehearse(self) -> None:
        source, settings = self.context.source, self.settings
        # Each check still to come predicts its own probe in the simulator.
        budget = settings.simulator_steps - (settings.rounds + 1 - self.round) * self._probe_steps
        until = budget * self.round // settings.rounds
        while (left := until - source.steps) >= self.rehearsal.robots.count:
            self.context.log(self.rehearsal.iterate(self, left, source.steps / budget))

    def _check(self) -> dict[str, float]:
        """Probe the target, and refit if the simulator did not foresee what happened."""
        settings, source, fresh = self.settings, self.context.source, self._probe()
        self.seen = np.concatenate([self.seen, fresh])
        left = settings.simulator_steps - source.steps - len(fresh)
        error = np.inf
        if left >= 0 and len(fresh) > 1:
            error = float(self._identifier.errors(self.vector, self._observed(fresh)).mean())
        allowance = min(left, MAX_FIT_STEPS, settings.simulator_steps // 2)
        if (error > settings.tolerance or not self.round) and allowance > len(self.seen) > 1:
            data = self._observed(self.seen)
            self.vector, error = self._identifier.fit(
                self.vector, data, AIM * settings.tolerance, allowance, self.rng
            )
            self.rehearsal.robots.restart()
            self.rehearsal.robots.stagger()
        self.is_trusted = error <= settings.tolerance
        if not self.is_trusted:
            self.agent.reset_noise()
        return {"prediction_error": error, "trusted": int(self.is_trusted)}

    def _probe(self) -> Array:
        """Rows of (s, a, s') from the target: under the source policy first, then the agent's."""
        self.probes.restart()
        steps = []
        for _ in range(self._probe_steps // self.probes.count):
            observations = self.probes.observations
            actions, _ = self.agent.sample(observations, self.rng)
            if not self.round and self.settings.start == "random":
                actions = actions + self.context.source_policy(observations)
            steps.append(self.probes.step(actions))
        self.probed, flat = self.context.target.steps, concatenate(steps)
        return np.column_stack([flat.states, flat.actions, flat.next_states])[~flat.diverged]

    def _observed(self, rows: Array) -> Observed:
        return Observed(*np.split(rows, [self._state_size, -self._state_size], axis=1))

    def _calibrated(self, model: mujoco.MjModel, rng: np.random.Generator) -> None:
        self._identifier.parameters.apply(self.vector, model)


METHOD = Calibration
