"""The other libraries that are timed, with carryover's settings as far as they have them.

python -m carryover.bench.peers PEER ROBOT CASE

Each runs in a process of its own, on one core, without carryover's choice of kernels.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium
import numpy as np

from carryover.determinism.numerics import unpinned_environment
from carryover.errors import InputError
from carryover.learners.ppo.settings import PPO, ROBOT_DEFAULTS
from carryover.learners.sac.settings import SAC

MODULES = {"sb3": "stable_baselines3", "sbx": "sbx", "rltools": "rltools"}
SACS = {
    "sac-matched": SAC(critic_norm="none", actor_delay=1, warmup_steps=100),
    "sac-textbook": SAC.model_validate({"preset": "textbook"}),
}
"""Matched is the defaults, less batch norm and the delayed actor, which not every peer has."""
SECONDS = 3.0

Work = Callable[[], int]
"""It trains a little, and gives the steps that it took."""


def installed() -> list[str]:
    return [peer for peer, module in MODULES.items() if find_spec(module)]


def rate_of(peer: str, robot: str, case: str) -> int:
    command = [sys.executable, "-P", "-m", __name__, peer, robot, case]
    done = subprocess.run(command, env=unpinned_environment(), capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise InputError(f"{peer} failed on {robot}: {cause} Repair or uninstall it")
    return int(done.stdout.splitlines()[-1])


def ppo_defaults(robot: str, **changes: Any) -> PPO:
    return PPO(**ROBOT_DEFAULTS.get(robot, {}) | changes)


def baselines_model(peer: str, robot: str, own: PPO | SAC | None, seed: int = 1000) -> Any:
    """Of Stable-Baselines3, or of SBX, which has its interface. None is its own default PPO."""
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    library, common = import_module(MODULES[peer]), {"seed": seed, "device": "cpu"}
    if own is None:
        return library.PPO("MlpPolicy", robot, **common)
    envs: Any = make_vec_env(robot, own.environments)
    common |= {"learning_rate": own.learning_rate, "gamma": own.gamma, "batch_size": own.minibatch}
    if isinstance(own, PPO):
        networks = {"net_arch": list(own.hidden), "log_std_init": own.initial_log_std}
        ppo = {"n_steps": own.rollout_steps, "n_epochs": own.epochs, "gae_lambda": own.gae_lambda}
        envs = VecNormalize(envs, gamma=own.gamma)
        return library.PPO("MlpPolicy", envs, policy_kwargs=networks, **ppo, **common)
    return library.SAC(
        "MlpPolicy",
        VecNormalize(envs, norm_reward=False) if own.normalise_observations else envs,
        learning_starts=own.warmup_steps,
        tau=own.tau,
        gradient_steps=round(own.environments * own.updates_per_step),
        policy_kwargs={"net_arch": {"pi": list(own.hidden), "qf": list(own.critic_hidden)}},
        **common,
    )


def _baselines(model: Any) -> Work:
    def work() -> int:
        before = model.num_timesteps
        model.learn(128, reset_num_timesteps=False)
        return int(model.num_timesteps - before)

    return work


def _rltools(robot: str, own: PPO | SAC) -> Work:
    """It compiles each case once, which needs g++. Its loop makes one update for each round."""
    library = import_module("rltools")

    def make() -> Any:
        env = gymnasium.wrappers.RescaleAction(gymnasium.make(robot), np.float32(-1), np.float32(1))
        env.reset(seed=1000)
        return env

    settings = {"enable_evaluation": False, "GAMMA": own.gamma, "STEP_LIMIT": 10**6}
    settings |= {"OPTIMIZER_ALPHA": own.learning_rate}
    for network in ("ACTOR", "CRITIC"):
        settings |= {f"{network}_HIDDEN_DIM": own.hidden[0], f"{network}_NUM_LAYERS": 3}
    name = "".join(filter(str.isalnum, f"{robot}{own.minibatch}"))
    if isinstance(own, PPO):
        steps = own.environments * own.rollout_steps
        loop = library.PPO(
            make,
            interface_name=name,
            N_ENVIRONMENTS=own.environments,
            ON_POLICY_RUNNER_STEPS_PER_ENV=own.rollout_steps,
            BATCH_SIZE=own.minibatch,
            N_EPOCHS=own.epochs,
            LAMBDA=own.gae_lambda,
            INITIAL_ACTION_STD=float(np.exp(own.initial_log_std)),
            NORMALIZE_OBSERVATIONS=True,
            ACTOR_ACTIVATION_FUNCTION="FAST_TANH",
            CRITIC_ACTIVATION_FUNCTION="FAST_TANH",
            **settings,
        )
    else:
        steps = round(1 / own.updates_per_step)
        sizes = {f"{network}_BATCH_SIZE": own.minibatch for network in ("ACTOR", "CRITIC")}
        loop = library.SAC(
            make,
            interface_name=name,
            N_ENVIRONMENTS=steps,
            REPLAY_BUFFER_CAP=100_000,
            **sizes,
            **settings,
        )
    state, rounds = loop.State(1000), max(128 // steps, 1)
    return lambda: sum(steps for _ in range(rounds) if not state.step())


def _measured(peer: str, robot: str, case: str) -> int:
    """After two untimed calls, which compile and pass the warm-up."""
    from carryover.simulation.models import stop_profiling

    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    stop_profiling()
    own = None if case == "ppo-default" else SACS.get(case) or ppo_defaults(robot)
    work = (
        _rltools(robot, own)
        if peer == "rltools" and own
        else _baselines(baselines_model(peer, robot, own))
    )
    for _ in range(2):
        work()
    steps, start = 0, time.process_time()
    while (seconds := time.process_time() - start) < SECONDS:
        steps += work()
    return round(steps / seconds)


if __name__ == "__main__":
    sys.stdout.write(f"\n{_measured(*sys.argv[1:])}\n")
