"""The memory that a run's job asks a cluster for."""

import math
from functools import cache

from carryover.inputs.files import WITH_PATHS
from carryover.learners.settings import Sizes
from carryover.matrixrl.settings import MetaRun
from carryover.shifts.settings import Robot
from carryover.study.methods import UserMethod
from carryover.study.transfer import TransferRun

PROGRAM_MB = 1000
"""Python with MuJoCo and torch, and the Snakemake processes that start it on the node."""
MATRIXRL_MB = 1500
MARGIN = 1.2


def megabytes(run: TransferRun | MetaRun) -> int:
    if isinstance(run, MetaRun):
        return MATRIXRL_MB
    robot = run.source.model_copy(update={"shifts": (), "fitted": None})
    sizes, model_bytes = _sizes(robot.model_dump_json(context=WITH_PATHS))
    # A user's method may take any number of steps in the source.
    unstated = math.inf if isinstance(run.method, UserMethod) else 0
    learner = run.learning.memory(
        sizes, [run.steps, getattr(run.method, "simulator_steps", unstated)]
    )
    # A robot may have a model of its own: in the target, in the source, and to be evaluated.
    evaluated = run.evaluation.episodes + (run.evaluation.final_episodes or 0)
    models = (2 * run.learning.environments + evaluated) * model_bytes
    return PROGRAM_MB + math.ceil(MARGIN * (learner + models) / 1e6)


@cache
def _sizes(robot_json: str) -> tuple[Sizes, int]:
    """With the model's bytes. A study with nothing to train does not get here."""
    import mujoco
    import numpy as np

    from carryover.simulation.simulator import simulate

    simulator = simulate(Robot.model_validate_json(robot_json), 1, np.random.default_rng(0))
    engine, widths = simulator.engine, (simulator.observations.size, simulator.states.size)
    return Sizes(*widths, len(engine.low)), engine.is_mujoco and mujoco.mj_sizeModel(engine.model)
