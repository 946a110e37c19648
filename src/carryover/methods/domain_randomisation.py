"""Domain randomisation (Peng et al. 2018), then fine-tuning on the target.

Each simulated episode draws a robot from `ranges`, or from those of the task's `source`. With
neither, masses, gravity, damping, gears and friction are scaled by factors between 1/`spread` and
`spread`. The paper's policy is recurrent, and `history` stands in for that.
"""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from pydantic import Field

import carryover


class DomainRandomisation(carryover.Method):
    class Options(carryover.Options):
        simulator_steps: int = Field(1_000_000, ge=1, le=10**9)
        ranges: carryover.Shift | None = None
        spread: float = Field(2.0, ge=1, le=10)
        noise: Literal["source", "reset"] = "reset"

        @property
        def needs_model(self) -> bool:
            return not self.ranges

    options: Options
    uses_source_policy = False
    saved = ("in_source",)

    def start(self) -> None:
        has_ranges = self.options.ranges or self.context.source.draws()
        vary = None if has_ranges else self._randomise
        self.in_source = self.simulator_learner(vary, ranges=self.options.ranges)

    def learn(self) -> None:
        self.learn_in_simulator(self.in_source, self.options.simulator_steps)
        target = self.context.target
        if target.budget and not target.steps and self.options.noise == "reset":
            self.agent.reset_noise()
        super().learn()

    def _randomise(self, model: Any, rng: np.random.Generator) -> None:
        parameters = self.context.source.parameters
        parameters.apply(parameters.draw(self.options.spread, rng), model)
