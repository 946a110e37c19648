"""Domain randomisation (Peng et al. 2018), then fine-tuning on the target.

Before each simulated episode, masses, gravity, damping, gears and friction are scaled by factors
between 1/`spread` and `spread`. The policy is feed-forward, where the paper's is recurrent.
"""

import mujoco
import numpy as np

from carryover.envs.parameters import Parameters
from carryover.transfer.method import Method


class DomainRandomisation(Method):
    saved = ("rehearsal",)

    def start(self) -> None:
        self._parameters = Parameters(self.context.source.model)
        self.rehearsal = self.simulator_learner(self._randomise)

    def learn(self) -> None:
        context = self.context
        budget = context.options["simulator_steps"]
        while (left := budget - context.source.steps) >= self.rehearsal.robots.count:
            context.log(self.rehearsal.iterate(self, left, 1 - left / budget))
        if not context.target.steps and context.options["noise"] == "reset":
            self.agent.reset_noise()
        super().learn()

    def _randomise(self, model: mujoco.MjModel, rng: np.random.Generator) -> None:
        self._parameters.apply(self._parameters.draw(self.context.options["spread"], rng), model)


METHOD = DomainRandomisation
