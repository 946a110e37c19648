"""L2-SP (Li et al. 2018, "Explicit Inductive Bias for Transfer Learning", arXiv 1802.01483).

A warm start whose actor is pulled toward the source's weights, each with the same force.
"""

import torch

import carryover


class L2ToSource(carryover.Method):
    class Options(carryover.Options):
        strength: float = 0.1

    starts_from_source = True
    saved = ()  # nothing of its own changes while it learns

    def start(self):
        self.load_source(noise=False, critic=False)
        source = self.context.source_weights
        self.anchor = {name: torch.tensor(source[name]) for name in source if "actor" in name}

    def weight_loss(self, weights):
        distance = sum((weights[name] - old).square().sum() for name, old in self.anchor.items())
        return self.options.strength / 2 * distance
