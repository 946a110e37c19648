"""carryover's own learners, set up to be timed."""

from typing import Any

from carryover.bench.peers import ppo_defaults
from carryover.learners.policy import Act
from carryover.learners.sac.settings import SAC
from carryover.shifts.settings import Robot
from carryover.study.methods import Settings, settings_of
from carryover.study.transfer import Evaluation, TransferRun
from carryover.transfer.experiment import Experiment


def timed_run(
    robot: str | Robot,
    steps: int,
    method: Settings | None = None,
    ppo: dict[str, Any] | None = None,
) -> TransferRun:
    """A run on the unshifted robot, with the default settings but for those in `ppo`."""
    robot = Robot(name=robot) if isinstance(robot, str) else robot
    learning: dict[str, Any] = {"ppo": ppo_defaults(robot.name, **(ppo or {}))}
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
