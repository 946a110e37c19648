"""What a run costs on one slow core, for time estimates and a cluster's time limits."""

from carryover.learners.settings import PER_ACTING_CALL
from carryover.matrixrl.settings import MetaRun
from carryover.study.transfer import TransferRun

# Microseconds for a step of the robot.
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


def meta_seconds(run: MetaRun) -> float:
    return _START / 2 + run.seconds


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
