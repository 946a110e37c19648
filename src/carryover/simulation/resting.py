"""The controls that keep a robot where it is. They act until a delayed first action arrives."""

import mujoco
import numpy as np

from carryover.arrays import Array

_Gain, _Dynamics = mujoco.mjtGain, mujoco.mjtDyn
_REMEMBERING = (_Dynamics.mjDYN_FILTER, _Dynamics.mjDYN_FILTEREXACT, _Dynamics.mjDYN_INTEGRATOR)
_POSITION = int(mujoco.mjtCtrlInput.mjINPUT_POS)


def resting_controls(model: mujoco.MjModel, poses: Array) -> Array:
    """For each row of positions, the controls at which no actuator pushes a still robot.

    A position servo's target is where it stands. A torque or a speed is 0. Ranges are not applied.
    """
    controls = np.zeros((len(poses), model.nu))
    if not (model.actuator_biastype.any() or model.nplugin):
        return controls
    data = mujoco.MjData(model)
    for row, pose in zip(controls, poses, strict=True):
        data.qpos = pose
        for i, inputs in enumerate(_resting_inputs(model, data)):
            if model.actuator_dyntype[i] != _Dynamics.mjDYN_INTEGRATOR:
                row[model.actuator_ctrladr[i] :][: len(inputs)] = inputs
    return controls


def settle(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """Make the actuators that filter, integrate or delay their controls hold the present pose.

    MuJoCo starts their activations at 0. One that a keyframe or an environment has set is kept.
    """
    if not (model.na or model.nhistory):
        return
    still = mujoco.MjData(model)
    still.qpos = data.qpos
    for i, inputs in enumerate(_resting_inputs(model, still)):
        if _Dynamics(model.actuator_dyntype[i]) in _REMEMBERING:
            activations = data.act[model.actuator_actadr[i] :][: len(inputs)]
            activations[:] = activations if activations.any() else inputs
        if model.actuator_delay[i] and model.actuator_ctrlnum[i] == 1:
            control = resting_controls(model, data.qpos[None])[0, model.actuator_ctrladr[i]]
            past = np.full(model.actuator_history[i, 0], control)
            mujoco.mj_initCtrlHistory(model, data, i, None, past)


def _resting_inputs(model: mujoco.MjModel, data: mujoco.MjData) -> list[Array]:
    """Each actuator's first inputs at which its force is 0. Its other inputs rest at 0."""
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_tendon, mujoco.mj_transmission):
        stage(model, data)
    lengths = np.split(data.actuator_length, model.actuator_outadr[1:])
    return [_resting_input(model, i, lengths[i]) for i in range(model.nactuator)]


def _resting_input(model: mujoco.MjModel, i: int, length: Array) -> Array:
    kind, inputs = _Gain(model.actuator_gaintype[i]), model.actuator_ctrlspec[i]
    if kind == _Gain.mjGAIN_SO3 and inputs == mujoco.mjtCtrlChart.mjCHART_QUAT:
        turn = np.array([1.0, 0, 0, 0])
        mujoco.mju_quatIntegrate(turn, length, 1)
        return turn
    # MuJoCo's one actuator plugin is a PID controller of the length.
    if kind == _Gain.mjGAIN_SO3 or model.actuator_plugin[i] >= 0:
        return length
    if kind in (_Gain.mjGAIN_PID, _Gain.mjGAIN_DCMOTOR):
        return length if inputs & _POSITION else length[:0]
    gain, bias = model.actuator_gainprm[i], model.actuator_biasprm[i]
    strength = gain[0] + (gain[1] * length[0] if kind == _Gain.mjGAIN_AFFINE else 0)
    is_affine = kind in (_Gain.mjGAIN_FIXED, _Gain.mjGAIN_AFFINE) and (
        model.actuator_biastype[i] == mujoco.mjtBias.mjBIAS_AFFINE
    )
    return 0 - (bias[0] + bias[1] * length) / strength if is_affine and strength else length[:0]
