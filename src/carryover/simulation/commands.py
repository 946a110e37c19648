"""What an action commands at a joint: a torque, a position or a velocity, in the joint's units."""

from typing import NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts import parts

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


def command_of(
    model: mujoco.MjModel, control: int, scale: float, offset: float, actions: Array
) -> Command:
    """Of an action that sets `control` to `action * scale + offset`. `actions` are its bounds."""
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
