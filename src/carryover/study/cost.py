"""A rough cost of a transfer run on one core, for time estimates and a cluster's time limits."""

from carryover.learners.settings import PER_ACTING_CALL
from carryover.study.transfer import TransferRun

# Microseconds on a slow core. `carryover bench` gives their scale.
_PHYSICS = {
    "Ant-v5": 520,
    "HalfCheetah-v5": 65,
    "Hopper-v5": 140,
    "InvertedPendulum-v5": 110,
    "Pendulum-v1": 80,
    "Swimmer-v5": 260,
    "Walker2d-v5": 200,
}
_OTHER_PHYSICS = 620
_TYPICAL_EPISODE = 700


def transfer_seconds(run: TransferRun) -> float:
    physics = _PHYSICS.get(run.target.name, _OTHER_PHYSICS)
    simulated = 0 if run.is_trained_apart else getattr(run.method, "simulator_steps", 0)
    trained = run.method.cost * run.budget + simulated
    points = run.evaluation.points + 4 if trained and run.budget else 2
    evaluated = points * run.evaluation.episodes * _TYPICAL_EPISODE
    training = trained * (physics + run.learning.microseconds)
    evaluation = evaluated * (physics + PER_ACTING_CALL / run.evaluation.episodes)
    return 3 + (training + evaluation) / 1e6
