"""A method of your own: a warm start that is charged for straying from the source's actions."""

import numpy as np

import carryover


class StayClose(carryover.Method):
    starts_from_source = True
    saved = ("gap",)  # all that changes while it learns, so that a stopped run can resume

    def start(self):
        self.load_source(noise=False, critic=False)
        self.gap = 0.0

    def reward(self, rollout):
        steps = rollout.steps
        gaps = np.square(steps.actions - self.context.source_policy(steps.observations)).sum(-1)
        self.gap = float(gaps.mean())
        return steps.rewards - self.context.options.get("weight", 0.1) * (1 - self.progress) * gaps

    def after_update(self):
        return {"gap": self.gap}
