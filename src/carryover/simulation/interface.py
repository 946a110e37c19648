"""What a program that deploys a policy must know of the robot that it was trained on."""

from typing import Any

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import parts
from carryover.shifts.settings import Robot
from carryover.shifts.speed import speed_limits
from carryover.simulation.commands import Command, command_of
from carryover.simulation.history import History
from carryover.simulation.making import Env, action_range, is_mujoco
from carryover.simulation.own_robot import RobotEnv
from carryover.simulation.portable import portable_mjcf
from carryover.simulation.probing import ProbeSteps, copies, driven_control, try_out
from carryover.simulation.robot import observed_names
from carryover.simulation.seeding import make_seeded

FORMAT = 2
"""Format 1 has no key `format`. It judged a robot by one step, and some of it may be wrong."""

_COMMAND_KEYS = (
    *("action_names", "action_kinds", "action_scale", "action_offset"),
    *("command_low", "command_high", "kp", "kd", "torque_low", "torque_high"),
)
"""One for each field of a `Command`."""


def interface_of(robot: Robot) -> dict[str, Any]:
    """The metadata of a policy for `robot`, which is taken without its shifts and its fit.

    So the gains are those to command. What does not hold in every step of a trial is not stated.
    """
    robot = robot.model_copy(update={"shifts": (), "fitted": None})
    env = make_seeded(robot)
    inner: Any = env.unwrapped
    low, high = _bounds(env)
    names = [f"observation.{i}" for i in range(np.size(env.reset(seed=0)[0]))]
    told: dict[str, Any] = {"format": FORMAT, "history": robot.history or 0}
    told |= {"action_low": low.tolist(), "action_high": high.tolist()}
    if is_mujoco(env):
        model, trial = inner.model, try_out(robot)
        own = observed_names(inner.robot) if isinstance(inner, RobotEnv) else []
        names = _observation_names(model, trial, own)
        # An environment may draw other gains for each episode.
        first, second = (_commands(env, trial, seed) for seed in range(2))
        commands = [a if a == b else Command(a.name) for a, b in zip(first, second, strict=True)]
        told |= zip(_COMMAND_KEYS, map(list, zip(*commands, strict=True)), strict=True)
        told |= {
            "joint_names": list(parts.joints(model)),
            "control_period": _period(trial, inner.dt),
            "timestep": model.opt.timestep,
            "integrator": mujoco.mjtIntegrator(model.opt.integrator).name,
            "speed_limits": speed_limits(model),
        }
        if isinstance(inner, RobotEnv) and (text := portable_mjcf(inner.blueprint)):
            told["model_xml"] = text
    actions = told.get("action_names", [*map(str, range(len(low)))])
    return told | {"observation_names": History(robot.history, low, high).names(names, actions)}


def _commands(env: Env, trial: ProbeSteps, seed: int) -> list[Command]:
    env.reset(seed=seed)
    return [
        command_of(env.get_wrapper_attr("model"), *found, bounds)
        if (found := driven_control(trial, i))
        else Command(str(i))
        for i, bounds in enumerate(_bounds(env).T)
    ]


def _bounds(env: Env) -> Array:
    space = action_range(env)
    return np.array([space.low.ravel(), space.high.ravel()], dtype=float)


def _observation_names(model: mujoco.MjModel, trial: ProbeSteps, own: list[str]) -> list[str]:
    """`own` are the names that the robot's `observe` gives, if any."""
    states = [f"qpos.{name}" for name in parts.entry_names(model, model.jnt_qposadr, model.nq)]
    states += [f"qvel.{name}" for name in parts.entry_names(model, model.jnt_dofadr, model.nv)]
    names = own or [str(i) for i in range(trial.observations.shape[1])]
    # A name of the user's must not pass for an entry of the state.
    is_kept = [bool(own) and name.partition(".")[0] not in ("qpos", "qvel") for name in names]
    names = [n if kept else f"observation.{n}" for n, kept in zip(names, is_kept, strict=True)]
    for entry, source, low, high in zip(*copies(trial), strict=True):
        if np.isinf([low, high]).all():
            names[entry] = states[source]
        elif not is_kept[entry]:
            names[entry] = f"clip({states[source]}, {low:.7g}, {high:.7g})"
    return names


def _period(trial: ProbeSteps, stated: float) -> float | None:
    """The seconds of a step, which a wrapper that repeats actions lengthens. None if they vary."""
    seconds = trial.seconds if len(trial.seconds) else np.array([stated])
    return round(float(seconds[0]), 9) if np.ptp(seconds) < 1e-9 < seconds[0] else None
