"""The memory that a run's job asks a cluster for."""

import math
from functools import cache
from typing import NamedTuple

from carryover.inputs.files import WITH_PATHS
from carryover.matrixrl.settings import MetaRun
from carryover.shifts.settings import Robot
from carryover.study.methods import UserMethod
from carryover.study.transfer import TransferRun

PROGRAM_MB = 1000
"""Python with MuJoCo and torch, and the Snakemake processes that start it on the node."""
MATRIXRL_MB = 1500
MARGIN = 1.2
ROLLOUT_COPIES = 4
"""PPO holds each step on its own, stacked, as samples, and as the method's rewards need it."""
ACTIVATION_COPIES = 3
"""An update holds each unit's output for this step and the next, and its gradient."""


class _Sizes(NamedTuple):
    observation: int
    state: int
    action: int
    model_bytes: int


def megabytes(run: TransferRun | MetaRun) -> int:
    if isinstance(run, MetaRun):
        return MATRIXRL_MB
    robot = run.source.model_copy(update={"shifts": (), "fitted": None})
    sizes = _sizes(robot.model_dump_json(context=WITH_PATHS))
    if run.ppo:
        numbers = 2 * (sizes.observation + sizes.state + sizes.action)
        experience = ROLLOUT_COPIES * run.ppo.environments * run.ppo.rollout_steps * 8 * numbers
    else:
        experience = _replay_rows(run) * 4 * (2 * sizes.observation + sizes.action + 2)
    # A robot may have a model of its own: in the target, in the source, and to be evaluated.
    models = (2 * run.learning.environments + run.evaluation.episodes) * sizes.model_bytes
    critic = run.sac.critic_hidden if run.sac else run.learning.hidden
    units = sum(run.learning.hidden) + 2 * sum(critic)
    update = ACTIVATION_COPIES * run.learning.minibatch * 4 * units
    return PROGRAM_MB + math.ceil(MARGIN * (experience + models + update) / 1e6)


def _replay_rows(run: TransferRun) -> int:
    """Each domain has its own buffer. A user's method may fill the source's."""
    assert run.sac
    full = run.sac.buffer_size
    in_source = getattr(run.method, "simulator_steps", full * isinstance(run.method, UserMethod))
    return min(run.steps, full) + min(in_source, full)


@cache
def _sizes(robot_json: str) -> _Sizes:
    """Only the environment knows them. A study with nothing to train does not get here."""
    import mujoco
    import numpy as np

    from carryover.simulation.simulator import simulate

    simulator = simulate(Robot.model_validate_json(robot_json), 1, np.random.default_rng(0))
    engine, widths = simulator.engine, (simulator.observations.size, simulator.states.size)
    return _Sizes(*widths, len(engine.low), engine.is_mujoco and mujoco.mj_sizeModel(engine.model))
