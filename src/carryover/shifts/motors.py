"""A motor's strength. MuJoCo's `gear` scales its force, but also the position that it reads."""

from collections.abc import Mapping

import mujoco
import numpy as np

from carryover.arrays import Array

_Gain, _Bias, _Joint = mujoco.mjtGain, mujoco.mjtBias, mujoco.mjtJoint


def gears(model: mujoco.MjModel) -> Array:
    """Returns each motor's gear: the largest of its six entries."""
    rows = model.actuator_gear[model.actuator_outadr]
    return np.asarray(rows[np.arange(len(rows)), abs(rows).argmax(axis=1)])


def servos(model: mujoco.MjModel) -> Array:
    """Returns the indices of the position servos on hinge and slide joints.

    Such a servo's force is kp (action - position) - kd velocity.
    """
    kp = model.actuator_gainprm[:, 0]
    is_servo = (model.actuator_gaintype == _Gain.mjGAIN_FIXED) & (kp > 0) & (gears(model) != 0)
    is_servo &= (model.actuator_biastype == _Bias.mjBIAS_AFFINE) & (model.actuator_plugin < 0)
    is_servo &= model.actuator_biasprm[:, 1] < 0
    on_joint = np.flatnonzero(is_servo & (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT))
    kinds = model.jnt_type[model.actuator_trnid[on_joint, 0]]
    return np.compress(kinds >= int(_Joint.mjJNT_SLIDE), on_joint)


def gains(model: mujoco.MjModel) -> tuple[Array, Array]:
    """Each servo's kp and kd."""
    return -model.actuator_biasprm[:, 1], 0 - model.actuator_biasprm[:, 2]


def set_gain(model: mujoco.MjModel, name: str, wanted: Mapping[int, float]) -> None:
    """Sets the gain `name` (kp or kd) of the `wanted` servos. Actions keep their set points."""
    for servo, value in wanted.items():
        if name == "kp":
            model.actuator_gainprm[servo, 0] *= -value / model.actuator_biasprm[servo, 1]
        model.actuator_biasprm[servo, 1 if name == "kp" else 2] = -value


class Motors:
    """Scales the motors of a model like the one given, from the strength that they have there."""

    def __init__(self, model: mujoco.MjModel) -> None:
        gain, bias = model.actuator_gaintype, model.actuator_biastype
        on_joint = model.actuator_trntype <= int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)
        joints = np.where(on_joint, model.actuator_trnid[:, 0], 0)
        is_plain = (gain == _Gain.mjGAIN_FIXED) & (bias == _Bias.mjBIAS_NONE)
        is_affine = (gain <= int(_Gain.mjGAIN_AFFINE)) & (bias <= int(_Bias.mjBIAS_AFFINE))
        is_muscle = (gain == _Gain.mjGAIN_MUSCLE) & (bias == _Bias.mjBIAS_MUSCLE)
        # MuJoCo wraps these servos' set points around a circle whose size is the gear.
        wraps = on_joint & (model.jnt_type[joints] == _Joint.mjJNT_BALL)
        wraps |= model.actuator_gear[model.actuator_outadr, 3:].any(axis=1)
        self.scalable: Array = (model.actuator_plugin < 0) & (model.actuator_outnum == 1)
        self.scalable &= is_plain | ((is_affine | is_muscle) & ~wraps)
        self._rows = model.actuator_outadr.copy()
        self._servos = np.flatnonzero(self.scalable & is_affine & ~is_plain)
        self._muscles = np.flatnonzero(self.scalable & is_muscle)
        # A joint's force limit follows its servos and muscles. A tendon's acts before the gear.
        drives = on_joint & (joints == np.arange(model.njnt)[:, None])
        follows = self.scalable & ~is_plain
        self._joints = np.flatnonzero(drives.any(axis=1) & ~(drives & ~follows).any(axis=1))
        self._shares = drives[self._joints] / drives[self._joints].sum(axis=1, keepdims=True)
        self._force_limits = model.jnt_actfrcrange[self._joints]
        fields = ("gear", "gainprm", "biasprm", "lengthrange", "damping", "dampingpoly", "armature")
        self._base = {name: getattr(model, f"actuator_{name}").copy() for name in fields}
        for name in ("gainprm", "biasprm"):
            # A muscle with no peak force derives one from its gear.
            muscles = self._base[name][self._muscles]
            derived = muscles[:, 3] / model.actuator_acc0[self._rows[self._muscles]].clip(1e-15)
            self._base[name][self._muscles, 2] = np.where(muscles[:, 2] < 0, derived, muscles[:, 2])

    def scale(self, model: mujoco.MjModel, factors: Array) -> None:
        """Multiplies each motor's force by its factor, at every position, speed and action."""
        base, servos, muscles = self._base, self._servos, self._muscles
        factors = np.where(self.scalable, factors, 1.0)[:, None]
        model.actuator_gear[self._rows] = base["gear"][self._rows] * factors
        if not len(servos) + len(muscles):
            return
        divisors = np.where(factors == 0, 1.0, factors)
        for name in ("gainprm", "biasprm"):
            values = getattr(model, f"actuator_{name}")
            values[servos, 1:3] = base[name][servos, 1:3] / divisors[servos]
            values[muscles, 2] = base[name][muscles, 2]
        rows = self._rows[muscles]
        model.actuator_lengthrange[rows] = base["lengthrange"][rows] * divisors[muscles]
        strengths = (self._shares * abs(divisors.T)).sum(axis=1, keepdims=True)
        model.jnt_actfrcrange[self._joints] = self._force_limits * strengths
        for name in ("damping", "dampingpoly", "armature"):
            # These reach the joint through the square of the gear.
            kept = (base[name][servos].T / divisors[servos, 0] ** 2).T
            getattr(model, f"actuator_{name}")[servos] = kept
