"""SAC's training speed beside Stable-Baselines3's, after the warm-up steps.

Run as a program, this times Stable-Baselines3 in a process without carryover's choice of kernels,
as its users run it.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from carryover.bench.contenders import HAS_SB3, experiment
from carryover.bench.training import race
from carryover.determinism.numerics import unpinned_environment
from carryover.learners.sac.settings import SAC
from carryover.simulation.locomotion import LOCOMOTION

TURNS = 3
MATCHED = SAC(critic_norm="none", actor_delay=1, warmup_steps=100)
"""The defaults, less what Stable-Baselines3's SAC lacks."""
OURS = {
    "carryover-sac": SAC(warmup_steps=100),
    "carryover-sac-matched": MATCHED,
    "carryover-sac-textbook": SAC.model_validate({"preset": "textbook"}),
}


def measure(tell: Callable[[str], None]) -> list[dict[str, Any]]:
    rows = []
    for robot in LOCOMOTION:
        tell(f"Measuring SAC on {robot}")
        methods = {name: experiment(robot, 10**6, sac=sac).method for name, sac in OURS.items()}
        systems = {name: partial(_iteration, method) for name, method in methods.items()}
        rates = race(dict(systems), list(systems), TURNS)
        if HAS_SB3:
            command = [sys.executable, "-P", "-m", __name__, robot]
            rates |= json.loads(subprocess.check_output(command, env=unpinned_environment()))
        rows += [{"robot": robot, "system": n, "steps_per_second": r} for n, r in rates.items()]
    return rows


def _iteration(method: Any) -> int:
    before = method.context.target.steps
    method.learner.iterate(method, 256, 0)
    return int(method.context.target.steps - before)


def sb3_sac(robot: str, sac: SAC | None = None, seed: int = 1000) -> Any:
    """Stable-Baselines3's SAC, with its own defaults or with these settings."""
    from stable_baselines3 import SAC as PeerSAC
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    if sac is None:
        return PeerSAC("MlpPolicy", robot, seed=seed, device="cpu")
    return PeerSAC(
        "MlpPolicy",
        VecNormalize(make_vec_env(robot, sac.environments), norm_reward=False),
        learning_rate=sac.learning_rate,
        learning_starts=sac.warmup_steps,
        batch_size=sac.minibatch,
        tau=sac.tau,
        gamma=sac.gamma,
        gradient_steps=round(sac.environments * sac.updates_per_step),
        policy_kwargs={"net_arch": {"pi": list(sac.hidden), "qf": list(sac.critic_hidden)}},
        seed=seed,
        device="cpu",
    )


def _sb3_steps(model: Any) -> int:
    before = model.num_timesteps
    model.learn(128, reset_num_timesteps=False)
    return int(model.num_timesteps - before)


if __name__ == "__main__":
    peers: dict[str, Callable[[], int]] = {
        name: partial(_sb3_steps, sb3_sac(sys.argv[1], sac))
        for name, sac in (("sb3-sac-default", None), ("sb3-sac-matched", MATCHED))
    }
    json.dump(race(peers, list(peers), TURNS), sys.stdout)
