"""What a program that deploys a policy must know of the robot that it was trained on."""

from typing import Any, NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import parts
from carryover.shifts.applying import shifted_by
from carryover.shifts.blueprint import Blueprint, differences, embed_mesh, write_values
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Robot
from carryover.shifts.speed import broken_limits, speed_limits
from carryover.simulation.making import Env, action_range, is_mujoco, make_unshifted, origin_of
from carryover.simulation.models import quiet
from carryover.simulation.probing import ProbeSteps, copies, driven_control, try_out
from carryover.simulation.robot import observed_names
from carryover.simulation.seeding import make_seeded
from carryover.simulation.sensors import History
from carryover.simulation.user_robot import RobotEnv

FORMAT = 2
"""Format 1 has no key `format`. It judged a robot by one step, and some of it may be wrong."""

_COMMAND_KEYS = (
    *("action_names", "action_kinds", "action_scale", "action_offset"),
    *("command_low", "command_high", "kp", "kd", "torque_low", "torque_high"),
)
"""One for each field of a `Command`."""

_UNLIMITED = np.array([-np.inf, np.inf])


class Command(NamedTuple):
    """The command is `action * scale + offset`, clipped to `low` and `high`.

    A motor's torque is the command. A servo's is `kp * (command - position) - kd * velocity`, and
    a velocity servo's is `kd * (command - velocity)`, each clipped to the two torques given here.
    """

    name: str
    kind: str = "other"
    scale: float | None = None
    offset: float | None = None
    low: float | None = None
    high: float | None = None
    kp: float | None = None
    kd: float | None = None
    torque_low: float | None = None
    torque_high: float | None = None


def interface_of(robot: Robot) -> dict[str, Any]:
    """Returns the metadata of a policy for `robot`, leaving out what a trial does not confirm.

    The gains are the ones to command, before any shift or fit. The model includes shifts and fit.
    """
    scored_on, robot = robot.typical, robot.model_copy(update={"shifts": (), "fitted": None})
    env = make_seeded(robot)
    inner: Any = env.unwrapped
    low, high = _bounds(env)
    names = [f"observation.{i}" for i in range(np.size(env.reset(seed=0)[0]))]
    metadata: dict[str, Any] = {"format": FORMAT, "history": robot.history or 0}
    metadata |= {"action_low": low.tolist(), "action_high": high.tolist()}
    if is_mujoco(env):
        model, trial = inner.model, try_out(robot)
        user_names = observed_names(inner.robot) if isinstance(inner, RobotEnv) else []
        names = _observation_names(model, trial, user_names)
        # An environment may draw other gains for each episode.
        first, second = (_commands(env, trial, seed) for seed in range(2))
        commands = [a if a == b else Command(a.name) for a, b in zip(first, second, strict=True)]
        metadata |= zip(_COMMAND_KEYS, map(list, zip(*commands, strict=True)), strict=True)
        metadata |= {
            "joint_names": list(parts.joints(model)),
            "control_period": _period(trial, inner.dt),
            "timestep": model.opt.timestep,
            "integrator": mujoco.mjtIntegrator(model.opt.integrator).name,
        }
        metadata |= _physics_of(scored_on)
    actions = metadata.get("action_names", [*map(str, range(len(low)))])
    return metadata | {"observation_names": History(robot.history, low, high).names(names, actions)}


def _physics_of(robot: Robot) -> dict[str, Any]:
    """The speed limits that hold in the shifted and fitted robot, and a user's robot as MJCF."""
    inner: Any = make_unshifted(robot).unwrapped
    with quiet():
        model = shifted_by(blueprint := Blueprint(origin_of(inner), inner.model), robot.shifts)
        if robot.fitted:
            physics = Physics(model)
            physics.apply(physics.vector(robot.fitted.changes), model)
            model.opt.disableflags = physics.base.opt.disableflags
        broken = broken_limits(model)
        found = {"speed_limits": {n: v for n, v in speed_limits(model).items() if n not in broken}}
        if not isinstance(inner, RobotEnv):
            return found
        try:
            if robot.shifts or robot.fitted:
                write_values(model, blueprint.spec)
            is_same = not differences(model, blueprint.spec.compile())
        except (ValueError, mujoco.FatalError):
            is_same = False
        text = portable_mjcf(blueprint.spec) if is_same else None
    return found | ({"model_xml": text, "action_delay": robot.action_delay} if text else {})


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


def _observation_names(
    model: mujoco.MjModel, trial: ProbeSteps, user_names: list[str]
) -> list[str]:
    """Returns a name for each entry of an observation. `user_names` come from `observe`."""
    states = [f"qpos.{name}" for name in parts.entry_names(model, model.jnt_qposadr, model.nq)]
    states += [f"qvel.{name}" for name in parts.entry_names(model, model.jnt_dofadr, model.nv)]
    names = user_names or [str(i) for i in range(trial.observations.shape[1])]
    # A name of the user's must not pass for an entry of the state.
    is_kept = [
        bool(user_names) and name.partition(".")[0] not in ("qpos", "qvel") for name in names
    ]
    names = [n if kept else f"observation.{n}" for n, kept in zip(names, is_kept, strict=True)]
    for entry, source, low, high in zip(*copies(trial), strict=True):
        if np.isinf([low, high]).all():
            names[entry] = states[source]
        elif not is_kept[entry]:
            names[entry] = f"clip({states[source]}, {low:.7g}, {high:.7g})"
    return names


def _period(trial: ProbeSteps, stated: float) -> float | None:
    """Returns the measured seconds per step, including action repeats, or None if they vary."""
    seconds = trial.seconds if len(trial.seconds) else np.array([stated])
    return round(float(seconds[0]), 9) if np.ptp(seconds) < 1e-9 < seconds[0] else None


def command_of(
    model: mujoco.MjModel, control: int, scale: float, offset: float, actions: Array
) -> Command:
    """Describes an action within `actions` that sets `control` to action * scale + offset."""
    i = np.repeat(np.arange(model.nactuator), model.actuator_ctrlnum)[control]
    if model.actuator_trntype[i] > int(mujoco.mjtTrn.mjTRN_JOINTINPARENT):
        return Command(model.actuator(i).name or str(control))
    joint, gear = model.actuator_trnid[i, 0], model.actuator_gear[model.actuator_outadr[i], 0]
    name, gain = list(parts.joints(model))[joint], gear * model.actuator_gainprm[i, 0]
    bias = model.actuator_biasprm[i, :3] if model.actuator_biastype[i] else np.zeros(3)
    push, kp, kd = bias * [gear, -(gear**2), -(gear**2)] + 0
    if not (gain and _is_linear(model, i, joint)) or kp < 0 or (not kp and kd < 0):
        return Command(name)
    kind, unit = ("servo", kp) if kp else ("velocity", kd) if kd else ("motor", 1)
    torques = np.sort(gear * _range(model, "actuator_force", i))
    torques = torques.clip(*_range(model, "jnt_actfrc", joint))
    sent, controls = actions * scale + offset, _range(model, "actuator_ctrl", control)
    if model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CLAMPCTRL:
        controls = _UNLIMITED
    asked, given = (np.sort((gain * each + push) / unit) for each in (sent, sent.clip(*controls)))
    given = given.clip(*torques) if kind == "motor" else given
    scale, offset = gain * scale / unit, (gain * offset + push) / unit + 0
    # Programs take an action times its scale for the whole command, unless the kind tells them not.
    is_plain = not offset and np.allclose(asked, given, rtol=0, atol=1e-6 * abs(asked).max())
    numbers = (scale, offset, *given, kp, kd, *torques)
    finite = (float(each) if np.isfinite(each) else None for each in numbers)
    return Command(name, kind if is_plain else f"mapped_{kind}", *finite)


def _is_linear(model: mujoco.MjModel, i: int, joint: int) -> bool:
    """Whether the actuator's torque is at once linear in its control, position and velocity."""
    on_joint = model.actuator_trntype <= int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    drivers = on_joint & (model.actuator_trnid[:, 0] == joint) & (model.actuator_ctrlnum > 0)
    shares_a_limit = model.jnt_actfrclimited[joint] and drivers.sum() > 1
    lifts = model.jnt_actgravcomp[joint] and model.body_gravcomp.any()
    group = int(model.actuator_group[i])
    is_off = 0 <= group <= 30 and model.opt.disableactuator >> group & 1
    return bool(
        model.jnt_type[joint] >= int(mujoco.mjtJoint.mjJNT_SLIDE)
        and model.actuator_gaintype[i] == mujoco.mjtGain.mjGAIN_FIXED
        and model.actuator_biastype[i] <= int(mujoco.mjtBias.mjBIAS_AFFINE)
        and model.actuator_plugin[i] < 0
        and not (model.actuator_dyntype[i] or model.actuator_delay[i])
        and not (shares_a_limit or lifts or is_off)
    )


def _range(model: mujoco.MjModel, field: str, at: int) -> Array:
    is_limited = getattr(model, f"{field}limited")[at]
    return np.asarray(getattr(model, f"{field}range")[at]) if is_limited else _UNLIMITED


def portable_mjcf(spec: mujoco.MjSpec) -> str | None:
    """Returns the model as MJCF that needs no other file. Meshes become their convex hulls.

    Gives None if the model needs another kind of file, or if the text would be another model.
    """
    spec = spec.copy()
    model = spec.compile()
    if (model.mesh_graphadr < 0).any():
        return None
    if model.nmesh:
        write_values(model, spec)  # Masses must not come from the hulls.
    for at, mesh in {mesh.id: mesh for mesh in spec.meshes}.items():
        # A graph has its two sizes, then an address for each corner, then each corner's vertex.
        graph = model.mesh_graph[model.mesh_graphadr[at] :]
        corners = model.mesh_vert[model.mesh_vertadr[at] + graph[2 + graph[0] : 2 + 2 * graph[0]]]
        embed_mesh(model, at, mesh, corners, [])
    spec.meshdir = spec.texturedir = ""
    spec.compiler.savecompiled = False  # Or numbers keep only six digits.
    try:
        spec.compile()
        text = str(spec.to_xml())
        changed = differences(model, mujoco.MjModel.from_xml_string(text))
    except ValueError:
        return None
    # MuJoCo places a mesh by its centre, and its hull has another.
    is_same = set(changed) <= ({"geom_pos"} if model.nmesh else set())
    return text if is_same and " file=" not in text else None
