"""Whether a task has what the methods that reach into the source simulator need."""

import numpy as np

from carryover.shifts.settings import Robot
from carryover.simulation.engine import Engine
from carryover.simulation.models import has_hidden_state, quiet
from carryover.simulation.simulator import batched_engine, make_engine


def missing_model(robot: Robot) -> str | None:
    """Why a method cannot edit the robot's model, or None if it can."""
    return None if make_engine(robot, 1).is_mujoco else f"{robot.name} is not a MuJoCo environment"


def missing_state(source: Robot, target: Robot) -> str | None:
    """Why the source cannot be stepped from the target's states, or None if it can."""
    if reason := missing_model(source) or missing_model(target):
        return f"{reason}, so its simulator cannot be put in a given state"
    engine = make_engine(source := source.typical, 1)
    model, other = engine.model, make_engine(target, 1).model
    if (model.nq, model.nv) != (other.nq, other.nv):
        return (
            f"the source's state has {model.nq} positions and {model.nv} velocities, "
            f"and the target's has {other.nq} and {other.nv}"
        )
    if has_hidden_state(model):
        return (
            "the source's model has state beyond positions and velocities, such as an actuator's "
            "delay or activation, which the target's readings do not show"
        )
    is_physics_alone = len(engine.low) == model.nu and (
        batched_engine(source, 1) or _steps_as_its_model(engine)
    )
    if not is_physics_alone:
        return (
            f"a step of {source.name} is not a step of its model with the action as the controls. "
            "Use the environment without the wrappers or code that rescale, filter or repeat "
            "actions, or that add forces, and give actions in the units of the controls"
        )
    return None


def _steps_as_its_model(engine: Engine) -> bool:
    """Whether `predict`, which is the physics alone, gives what the environment's own step does."""
    low, high = np.nan_to_num([engine.low, engine.high], neginf=-1, posinf=1)
    rng, slot = np.random.default_rng(0), np.array([0])
    with quiet():
        for seed in range(2):
            before = engine.start(0, seed)[1][None].copy()
            for actions in rng.uniform(low, high, (min(3, engine.time_limit), 1, len(low))):
                predicted, step = engine.predict(before, actions), engine.advance(slot, actions)
                if step.diverged[0]:
                    break
                miss, move = (np.linalg.norm(step.states - each) for each in (predicted, before))
                if miss > 1e-3 * move + 1e-9:
                    return False
                if step.terminated[0] or step.truncated[0]:
                    break
                before = step.states.copy()
    return True
