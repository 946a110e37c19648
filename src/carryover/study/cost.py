"""What a run costs on one typical core, for time estimates and a cluster's time limits."""

from carryover.learners.settings import PER_ACTING_CALL
from carryover.matrixrl.settings import MetaRun
from carryover.study.transfer import TransferRun

# Microseconds for a step of the robot.
_PHYSICS = {
    "Ant-v5": 190,
    "HalfCheetah-v5": 32,
    "Hopper-v5": 65,
    "InvertedPendulum-v5": 50,
    "Pendulum-v1": 40,
    "Swimmer-v5": 70,
    "Walker2d-v5": 100,
}
_OTHER_PHYSICS = 150
_TYPICAL_EPISODE = 1000
_EARLY_POINTS = 4
"""With the evaluation of random actions."""
_START = 1.0


def meta_seconds(run: MetaRun) -> float:
    return (_START + run.seconds) / 2


def transfer_seconds(run: TransferRun) -> float:
    physics = _PHYSICS.get(run.target.name, _OTHER_PHYSICS)
    simulated = 0 if run.is_trained_apart else getattr(run.method, "simulator_steps", 0)
    trained = run.method.cost * run.budget + max(run.method.cost, 1) * simulated
    episodes, final = run.evaluation.episodes, run.evaluation.final_episodes
    points = run.evaluation.points + _EARLY_POINTS if run.steps else 1
    evaluated = (points * episodes + (final or episodes)) * _TYPICAL_EPISODE
    training = trained * (physics + run.learning.microseconds)
    evaluation = evaluated * (physics + PER_ACTING_CALL / episodes)
    return _START + (training + evaluation) / 1e6
