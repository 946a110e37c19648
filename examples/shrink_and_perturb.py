"""Shrink and perturb (Ash and Adams 2020, "On Warm-Starting Neural Network Training").

Training starts from the source's weights, made smaller, plus a share of a new network's.
"""

import carryover


class ShrinkAndPerturb(carryover.Method):
    class Options(carryover.Options):
        shrink: float = 0.8
        perturb: float = 0.2

    starts_from_source = True
    saved = ()  # nothing of its own changes while it learns

    def start(self):
        new = self.agent.weights.copy()
        self.load_source(noise=False, critic=False)  # the actor, and how it normalises its inputs
        for name, weight in self.agent.weights.items():
            if name.startswith("actor"):
                weight *= self.options.shrink
                weight += self.options.perturb * new[name]
