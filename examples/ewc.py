"""Elastic weight consolidation (Kirkpatrick et al. 2017, arXiv 1612.00796), on the actor.

Each weight is pulled toward the source's, in proportion to its Fisher information on the source
robot. Over a sequence of shifts, the informations add up (Huszár 2018, arXiv 1712.03847).
"""

import numpy as np
import torch

import carryover


class EWC(carryover.Method):
    class Options(carryover.Options):
        strength: float = 0.1
        samples: int = 1000

    starts_from_source = True
    saved = ()  # nothing of its own changes while it learns

    def start(self):
        self.load_source(noise=False, critic=False)
        context, policy, source = self.context, self.agent.policy(), self.context.source_weights
        self.anchor = {name: torch.tensor(source[name]) for name in source if "actor" in name}
        earlier = dict(np.load(f)) if (f := context.source_folder / "fisher.npz").exists() else {}
        self.fisher = {name: torch.tensor(earlier.get(name, 0)) for name in self.anchor}
        robot = context.source.robots(1, context.rng("fisher"))
        for _ in range(samples := self.options.samples):
            seen = robot.step(policy(robot.observations)).observations
            score = torch.func.grad(noisy_output)(self.anchor, policy, seen)
            self.fisher = {n: self.fisher[n] + score[n].square() / samples for n in score}
        np.savez(context.folder / "fisher.npz", **{n: f.numpy() for n, f in self.fisher.items()})

    def weight_loss(self, weights):
        terms = (self.fisher[n] * (weights[n] - old).square() for n, old in self.anchor.items())
        return self.options.strength / 2 * sum(term.sum() for term in terms)


def noisy_output(weights, policy, seen):
    """Its gradient is that of the log-density of an action drawn with noise of size 1."""
    x = seen if policy.mean is None else ((seen - policy.mean) / policy.std).clip(-10, 10)
    x = torch.tensor(x).float()
    for depth in range(len(policy.layers)):
        x = getattr(torch, policy.activation)(x) if depth else x
        x = x @ weights[f"actor.{depth}.weight"].T + weights[f"actor.{depth}.bias"]
    return (x * torch.randn_like(x)).sum()
