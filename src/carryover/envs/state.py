"""Whether a task has what the methods that reach into the source simulator need."""

from carryover.envs.models import has_hidden_state
from carryover.envs.simulator import make_engine
from carryover.study.shift import Robot


def missing_model(robot: Robot) -> str | None:
    """Why a method cannot edit the robot's model, or None if it can."""
    return None if make_engine(robot, 1).is_mujoco else f"{robot.name} is not a MuJoCo environment"


def missing_state(source: Robot, target: Robot) -> str | None:
    """Why the source cannot be stepped from the target's states, or None if it can."""
    if reason := missing_model(source) or missing_model(target):
        return f"{reason}, so its simulator cannot be put in a given state"
    engine = make_engine(source, 1)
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
    if len(engine.low) != model.nu:
        return f"the actions of {source.name} are not its model's controls"
    return None
