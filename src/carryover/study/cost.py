"""A rough cost of a transfer run on one core, for time estimates and a cluster's time limits."""

from itertools import pairwise

from carryover.learners.ppo.settings import PPO
from carryover.learners.sac.settings import SAC
from carryover.study.transfer import TransferRun

# Microseconds on a slow core. `carryover bench` gives their scale, and benchmarks/ppo_cost.py
# their proportions.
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
_PER_ACTING_CALL = 270
_PER_MINIBATCH = 600
_PER_SAMPLE = 2
_PER_WEIGHT = 5e-4
_PER_SAC_UPDATE = 1900

_TYPICAL_OBSERVATIONS = 17
_TYPICAL_EPISODE = 700


def transfer_seconds(run: TransferRun) -> float:
    physics = _PHYSICS.get(run.target.name, _OTHER_PHYSICS)
    trained = run.method.cost * run.steps + getattr(run.method, "simulator_steps", 0)
    points = run.evaluation.points + 4 if trained else 2
    evaluated = points * run.evaluation.episodes * _TYPICAL_EPISODE
    training = trained * (physics + (_sac(run.sac) if run.sac else _ppo(run.ppo or PPO())))
    evaluation = evaluated * (physics + _PER_ACTING_CALL / run.evaluation.episodes)
    return 3 + (training + evaluation) / 1e6


def _ppo(ppo: PPO) -> float:
    """A step's share of one call that acts for all robots, and of each epoch of the update."""
    weights = sum(n * m for n, m in pairwise((_TYPICAL_OBSERVATIONS, *ppo.hidden)))
    minibatch = min(ppo.minibatch, ppo.environments * ppo.rollout_steps)
    epoch = _PER_MINIBATCH / minibatch + _PER_SAMPLE + _PER_WEIGHT * weights
    return _PER_ACTING_CALL / ppo.environments + ppo.epochs * epoch


def _sac(sac: SAC) -> float:
    weights = sum(n * m for n, m in pairwise((_TYPICAL_OBSERVATIONS, *sac.critic_hidden)))
    update = _PER_SAC_UPDATE + _PER_WEIGHT * weights * sac.minibatch
    return _PER_ACTING_CALL / sac.environments + sac.updates_per_step * update
