"""Your own training script as a method: Stable-Baselines3's SAC."""

from stable_baselines3 import SAC

import carryover


class SoftActorCritic(carryover.Method):
    def learn(self):
        context = self.context
        env = context.target.environment(context.rng("env"))  # it counts the steps
        self.model = SAC("MlpPolicy", env, seed=context.seed, device="cpu", **context.options)
        self.model.learn(total_timesteps=context.target.budget)

    def policy(self):
        return self.model
