"""Deep inverse dynamics (Christiano et al. 2016, arXiv 1610.03518), as a method of your own.

The source simulator says where the source policy would go next. A network, trained on the
target's steps, gives the action that gets there on the target.
"""

import numpy as np
import torch
from torch import nn

import carryover


class InverseDynamics(carryover.Method):
    class Options(carryover.Options):
        noise: float = 0.2
        updates: int = 200

    needs_state = True
    saved = ("model", "optimiser", "robots", "inputs", "actions")

    def start(self):
        size, actions = 2 * self.context.observation_size, len(self.context.low)
        layers = nn.Linear(size, 128), nn.Tanh(), nn.Linear(128, 128), nn.Tanh()
        self.model = nn.Sequential(nn.BatchNorm1d(size), *layers, nn.Linear(128, actions)).eval()
        self.optimiser = torch.optim.Adam(self.model.parameters())
        self.robots = self.context.target.robots(4, self.context.rng("robots"))
        self.inputs, self.actions = torch.zeros(0, size), torch.zeros(0, actions)

    def policy(self):
        return self.corrected if self.optimiser.state else self.context.source_policy

    def corrected(self, observations):
        # A cheetah observes its whole state but for x, on which its motion does not depend.
        states = np.insert(observations, 0, 0.0, axis=1)
        wanted = self.context.source.predict(states, self.context.source_policy(observations))
        inputs = np.hstack([observations, np.nan_to_num(wanted[:, 1:] - observations)])
        return self.model(torch.tensor(inputs).float()).detach().numpy()

    def learn(self):
        while length := min(250, self.context.target.remaining // self.robots.count):
            for _ in range(length):
                actions = self.policy()(self.robots.observations)
                step = self.robots.step(np.random.normal(actions, self.options.noise))
                inputs = np.hstack([step.observations, step.next_observations - step.observations])
                self.inputs = torch.cat([self.inputs, torch.tensor(inputs).float()])
                self.actions = torch.cat([self.actions, torch.tensor(step.actions).float()])
            self.model.train()
            total = 0.0
            for rows in torch.randint(len(self.inputs), (self.options.updates, 128)):
                loss = (self.model(self.inputs[rows]) - self.actions[rows]).square().mean()
                self.optimiser.zero_grad()
                loss.backward()
                self.optimiser.step()
                total += loss.item()
            self.model.eval()
            self.context.log({"inverse_loss": total / self.options.updates})
