"""The user's code of the tiny studies."""

import random
from typing import Any

import gymnasium
import numpy as np
import torch

import carryover


def lean(observation: Any) -> list[float]:
    return [5 * observation[1]]


def windy(**kwargs: Any) -> Any:
    env = gymnasium.make("Pendulum-v1", max_episode_steps=30, **kwargs)
    return gymnasium.wrappers.TransformAction(env, lambda a: a + np.random.normal(), None)


gymnasium.register("Windy-v0", windy)


class Own(carryover.Method):
    saved = ("bias",)

    def start(self) -> None:
        self.bias = torch.randn(1, requires_grad=True)

    def parameters(self) -> list[torch.Tensor]:
        return [self.bias]

    def loss(self) -> Any:
        return lambda observations, mean, log_std: (mean - self.bias).square().mean()

    def after_update(self) -> dict[str, float]:
        env = self.context.source.environment(self.context.rng("env"))
        env.reset(seed=random.randrange(99))
        return {"angle": env.step(np.random.rand(1))[0][1]}


class Decayed(carryover.Method):
    def start(self) -> None:
        for weight in self.agent.weights.values():
            weight *= 0.5

    def weight_loss(self, weights: dict[str, torch.Tensor]) -> Any:
        return sum(weight.square().sum() for weight in weights.values())


class Script(carryover.Method):
    def learn(self) -> None:
        self.actor = torch.nn.Sequential(
            torch.nn.Linear(4, 4), torch.nn.Tanh(), torch.nn.Linear(4, 1)
        )
        env = self.context.target.environment(self.context.rng("env"))
        env.reset()
        while True:
            self.actor[2].bias.data += env.step(np.random.randn(1))[0][1] / 100

    def policy(self) -> Any:
        return self.actor


class Swing(carryover.Robot):
    model, period, time_limit = "swing.urdf", 0.02, 10

    def reward(self, before: Any, actions: Any, after: Any) -> Any:
        return after.qvel[:, 0]
