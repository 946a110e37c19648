"""Domain randomisation (Peng et al. 2018), then fine-tuning on the target.

Before each simulated episode, masses, gravity, damping, gears and friction are scaled by factors
between 1/`spread` and `spread`. The policy is feed-forward, where the paper's is recurrent.
"""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from pydantic import Field

import carryover


class DomainRandomisation(carryover.Method):
    class Options(carryover.Options):
        simulator_steps: int = Field(1_000_000, ge=1, le=10**9)
        spread: float = Field(1.5, ge=1, le=10)
        noise: Literal["source", "reset"] = "reset"

    options: Options
    uses_source_policy = False
    needs_model = True
    saved = ("in_source",)

    def start(self) -> None:
        self.in_source = self.simulator_learner(self._randomise)

    def learn(self) -> None:
        self.learn_in_simulator(self.in_source, self.options.simulator_steps)
        if not self.context.target.steps and self.options.noise == "reset":
            self.agent.reset_noise()
        super().learn()

    def _randomise(self, model: Any, rng: np.random.Generator) -> None:
        parameters = self.context.source.parameters
        parameters.apply(parameters.draw(self.options.spread, rng), model)
