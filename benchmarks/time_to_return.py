"""CPU seconds until HalfCheetah's training episodes average a fixed return.

    OMP_NUM_THREADS=1 python benchmarks/time_to_return.py

The peer is Stable-Baselines3 with the HalfCheetah settings of RL Baselines3 Zoo. Both follow
their schedule for 1M steps, and stop at the return or at the time limit.
"""

import json
import time
from collections import deque

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from carryover.bench.contenders import experiment, sb3_iteration
from carryover.simulation.models import quiet

ROBOT, RETURN, LIMIT = "HalfCheetah-v5", 1500, 180
ZOO = {
    "n_steps": 512,
    "batch_size": 64,
    "n_epochs": 20,
    "gamma": 0.98,
    "gae_lambda": 0.92,
    "learning_rate": 2.0633e-5,
    "ent_coef": 0.000401762,
    "clip_range": 0.1,
    "max_grad_norm": 0.8,
    "vf_coef": 0.58096,
    "policy_kwargs": {
        "log_std_init": -2,
        "ortho_init": False,
        "activation_fn": torch.nn.ReLU,
        "net_arch": {"pi": [256, 256], "vf": [256, 256]},
    },
}


def ours():
    """Yields the steps so far, and the mean return of the latest episodes."""
    method, returns = experiment(ROBOT, 1_000_000).method, deque([0], maxlen=3)
    target = method.context.target
    while True:
        scalars = method.learner.iterate(method, target.remaining, method.progress)
        returns.extend([scalars["episode_return"]] if "episode_return" in scalars else [])
        yield target.steps, np.mean(returns)


def zoo():
    with quiet():
        env = Monitor(gymnasium.make(ROBOT))
    envs = VecNormalize(DummyVecEnv([lambda: env]), gamma=ZOO["gamma"])
    model = PPO("MlpPolicy", envs, seed=1000, device="cpu", **ZOO)
    while True:
        sb3_iteration(model)
        yield model.num_timesteps, np.mean(env.get_episode_rewards()[-5:] or [0])


def until_return(training):
    start = time.process_time()
    for steps, mean in training:
        seconds = time.process_time() - start
        if mean >= RETURN or seconds > LIMIT:
            reached = bool(mean >= RETURN)
            return {
                "reached": reached,
                "seconds": round(seconds),
                "steps": steps,
                "return": round(mean),
            }
    return None


if __name__ == "__main__":
    systems = {"carryover": until_return(ours()), "sb3-zoo": until_return(zoo())}
    print(json.dumps({"robot": ROBOT, "return": RETURN, **systems}, indent=2))
