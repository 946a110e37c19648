"""What a program that deploys a policy must know of the robot that it was trained on."""

from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from carryover.shifts import parts
from carryover.shifts.motors import gains, gears, servos
from carryover.shifts.settings import Robot
from carryover.simulation.history import History
from carryover.simulation.making import make_unshifted
from carryover.simulation.models import quiet
from carryover.simulation.own_robot import RobotEnv
from carryover.simulation.probing import copies, try_out
from carryover.simulation.robot import State
from carryover.simulation.simulator import make_engine


def interface_of(robot: Robot) -> dict[str, Any]:
    """The gains are those to command, not the ones that a shift or a fit makes of them."""
    robot = robot.model_copy(update={"shifts": (), "fitted": None})
    with quiet():
        engine = make_engine(robot, 1)
        names = [f"observation.{i}" for i in range(len(engine.start(0, 0)[0]))]
        history = History(robot.history, engine.low, engine.high)
        ranges = {"action_low": engine.low.tolist(), "action_high": engine.high.tolist()}
        ranges["history"] = robot.history or 0
        if not engine.is_mujoco:
            return {
                "observation_names": history.names(names, [*map(str, range(len(engine.low)))]),
                **ranges,
            }
        model, (showing, shown, *_) = engine.model, copies(try_out(robot))
    states = [f"qpos.{name}" for name in parts.entry_names(model, model.jnt_qposadr, model.nq)]
    states += [f"qvel.{name}" for name in parts.entry_names(model, model.jnt_dofadr, model.nv)]
    if isinstance(inner := make_unshifted(robot).unwrapped, RobotEnv):
        names = _own_names(inner, model) or names
    for entry, source in zip(showing, shown, strict=True):
        names[entry] = states[source]
    is_servo = np.isin(np.arange(model.nactuator), servos(model))
    gain, gear, (kp, kd) = model.actuator_gainprm[:, 0], gears(model), gains(model)
    actions = parts.motor_names(model)
    return {
        "joint_names": list(parts.joints(model)),
        "observation_names": history.names(names, actions),
        "control_period": round(engine.period, 9),
        "action_names": actions,
        "action_kinds": ["servo" if each else "motor" for each in is_servo],
        "action_scale": np.where(
            is_servo, gain / np.where(is_servo, kp * gear, 1), gain * gear
        ).tolist(),
        **ranges,
        "kp": (0 + is_servo * kp * gear**2).tolist(),
        "kd": (0 + is_servo * kd * gear**2).tolist(),
    }


def _own_names(env: RobotEnv, model: mujoco.MjModel) -> list[str]:
    seen = env.robot.observe(State(model.qpos0[None].copy(), np.zeros((1, model.nv))))
    sizes = (
        {name: np.size(part) for name, part in seen.items()} if isinstance(seen, Mapping) else {}
    )
    return [f"{name}.{i}" if n > 1 else name for name, n in sizes.items() for i in range(n)]
