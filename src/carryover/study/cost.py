"""What a run costs on one core, for time estimates and a cluster's time limits."""

from typing import NamedTuple

from carryover.learners.settings import PER_ACTING_CALL
from carryover.matrixrl.settings import MetaRun
from carryover.study.transfer import TransferRun

# Microseconds on a slow core, for when a robot's own cannot be measured.
_PHYSICS = {
    "Ant-v5": 520,
    "HalfCheetah-v5": 65,
    "Hopper-v5": 140,
    "InvertedPendulum-v5": 110,
    "Pendulum-v1": 80,
    "Swimmer-v5": 260,
    "Walker2d-v5": 200,
}
_OTHER_PHYSICS = 300
_TYPICAL_EPISODE = 1000
_EARLY_POINTS = 4
"""With the evaluation of random actions."""
_START = 2.0


class Speed(NamedTuple):
    pace: float = 1.0
    """The time of the same arithmetic here, over that on the slow core."""
    physics: float | None = None
    """Microseconds here for a step of the robot."""


def meta_seconds(run: MetaRun, pace: float = 1.0) -> float:
    return pace * (_START / 2 + run.seconds)


def transfer_seconds(run: TransferRun, speed: Speed | None = None) -> float:
    pace, measured = speed or Speed()
    physics = measured or pace * _PHYSICS.get(run.target.name, _OTHER_PHYSICS)
    simulated = 0 if run.is_trained_apart else getattr(run.method, "simulator_steps", 0)
    trained = run.method.cost * run.budget + max(run.method.cost, 1) * simulated
    episodes, final = run.evaluation.episodes, run.evaluation.final_episodes
    points = run.evaluation.points + _EARLY_POINTS if run.steps else 1
    evaluated = (points * episodes + (final or episodes)) * _TYPICAL_EPISODE
    training = trained * (physics + pace * run.learning.microseconds)
    evaluation = evaluated * (physics + pace * PER_ACTING_CALL / episodes)
    return pace * _START + (training + evaluation) / 1e6
