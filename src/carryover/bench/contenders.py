"""The learners that are timed: carryover's own, and Stable-Baselines3's."""

from importlib.util import find_spec
from typing import Any

import gymnasium

from carryover.learners.policy import Act
from carryover.learners.ppo.settings import PPO, ROBOT_DEFAULTS
from carryover.learners.sac.settings import SAC
from carryover.shifts.settings import Robot
from carryover.simulation.models import quiet
from carryover.study.methods import Settings, settings_of
from carryover.study.transfer import Evaluation, TransferRun
from carryover.transfer.experiment import Experiment

HAS_SB3 = find_spec("stable_baselines3") is not None


def defaults(robot: str, **changes: Any) -> PPO:
    return PPO(**ROBOT_DEFAULTS.get(robot, {}) | changes)


def timed_run(
    robot: str | Robot,
    steps: int,
    method: Settings | None = None,
    ppo: dict[str, Any] | None = None,
) -> TransferRun:
    """A run on the unshifted robot, with the default settings but for those in `ppo`."""
    robot = Robot(name=robot) if isinstance(robot, str) else robot
    learning: dict[str, Any] = {"ppo": defaults(robot.name, **(ppo or {}))}
    return TransferRun(
        seed=1000,
        source=robot,
        target=robot,
        steps=steps,
        **learning,
        evaluation=Evaluation(points=1, episodes=1),
        method=method or settings_of("scratch")(kind="scratch"),
    )


def experiment(
    robot: str | Robot,
    steps: int,
    method: Settings | None = None,
    source_policy: Act | None = None,
    ppo: dict[str, Any] | None = None,
    sac: SAC | None = None,
) -> Experiment:
    run = timed_run(robot, steps, method, ppo)
    if sac:
        run = run.model_copy(update={"learner": "sac", "sac": sac})
    made = Experiment(run, source_policy, lambda scalars: None)
    # With every point filled in, nothing is evaluated.
    made.curve.returns = [0.0] * len(made.curve.steps)
    return made


def sb3(robot: str, matched: bool) -> Any:
    """Stable-Baselines3's PPO, with its own defaults or with carryover's."""
    from stable_baselines3 import PPO as PeerPPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    ppo = defaults(robot)
    with quiet():
        count = ppo.environments if matched else 1
        envs = DummyVecEnv([lambda: gymnasium.make(robot)] * count)
    if not matched:
        return PeerPPO("MlpPolicy", envs, seed=1000, device="cpu")
    return PeerPPO(
        "MlpPolicy",
        VecNormalize(envs, gamma=ppo.gamma),
        learning_rate=ppo.learning_rate,
        n_steps=ppo.rollout_steps,
        batch_size=ppo.minibatch,
        n_epochs=ppo.epochs,
        gamma=ppo.gamma,
        gae_lambda=ppo.gae_lambda,
        policy_kwargs={"net_arch": list(ppo.hidden), "log_std_init": ppo.initial_log_std},
        seed=1000,
        device="cpu",
    )


def sb3_iteration(model: Any) -> int:
    """One rollout and one update. Gives the steps taken."""
    before = model.num_timesteps
    model.learn(1, reset_num_timesteps=False)
    return int(model.num_timesteps - before)
