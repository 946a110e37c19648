"""A learner of your own in place of PPO: Stable-Baselines3's SAC, from scratch on the target."""

from stable_baselines3 import SAC

import carryover


class SoftActorCritic(carryover.Method):
    def start(self):
        context = self.context
        # This environment counts its steps, and has `policy` scored at each point of the curve.
        env = context.target.environment(context.rng("sac"))
        self.sac = SAC("MlpPolicy", env, seed=context.seed, device="cpu", **context.options)

    def learn(self):
        target = self.context.target
        while target.remaining:
            self.sac.learn(min(1000, target.remaining), reset_num_timesteps=False)
            self.context.log({"temperature": self.sac.log_ent_coef.exp().item()})

    def policy(self):
        # Any function of a batch of observations would do. A Policy is also stored with the run.
        linear = [*self.sac.actor.latent_pi[::2], self.sac.actor.mu]
        layers = [(each.weight.detach().numpy(), each.bias.detach().numpy()) for each in linear]
        low, high = self.context.low, self.context.high
        return carryover.Policy(layers, low, high, activation="relu", squash=True)
