"""The controls and actions that hold a robot still, until a delayed first action arrives."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import gymnasium
import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.simulation.making import Env, action_range, is_mujoco, layers

_Gain, _Dynamics = mujoco.mjtGain, mujoco.mjtDyn
_REMEMBERING = (_Dynamics.mjDYN_FILTER, _Dynamics.mjDYN_FILTEREXACT, _Dynamics.mjDYN_INTEGRATOR)
_POSITION = int(mujoco.mjtCtrlInput.mjINPUT_POS)
_TRIES = 30
_NUDGE, _CLOSE = 0.01, 1e-6
"""A trial step and a tolerance, as shares of an action's range."""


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


class Holder:
    """Finds the action that holds a robot still, by trying actions on a copy from `make_twin`."""

    def __init__(self, make_twin: Callable[[], Env]) -> None:
        self._make_twin = make_twin

    @cached_property
    def _twin(self) -> Env:
        return self._make_twin()

    @cached_property
    def _range(self) -> tuple[Array, Array]:
        space = action_range(self._twin)
        return space.low.ravel().astype(float), space.high.ravel().astype(float)

    @cached_property
    def is_direct(self) -> bool:
        """Whether the actions reach the actuators as they are."""
        actions = np.random.default_rng(0).uniform(*self._range, (3, len(self._range[0])))
        tried = ((action, self._try(action, self._twin, 0)[0]) for action in actions)
        return all(a.shape == b.shape and np.allclose(a, b, 1e-6, 1e-9) for a, b in tried)

    def hold(self, env: Env, seed: int) -> Array:
        """The action that holds `env`, which `seed` has just reset. Its actuators are settled."""
        (low, high), inner = self._range, _inner(env)
        wanted: Any = 0.0
        if is_mujoco(env):
            settle(inner.model, inner.data)
            wanted = resting_controls(inner.model, inner.data.qpos[None])[0]
        if self.is_direct:
            return np.asarray((wanted + np.zeros_like(low)).clip(low, high))
        action = zero = np.zeros_like(low).clip(low, high)
        controls, push = self._try(zero, env, seed)
        best, least, least_push = zero, np.linalg.norm(controls - wanted), push
        # Newton's method, with the slopes that were measured once.
        for _ in range(_TRIES):
            before = action
            action = (action - self._inverse_slopes @ (controls - wanted)).clip(low, high)
            if (abs(action - before) <= _CLOSE * (high - low)).all():
                break
            controls, new_push = self._try(action, env, seed)
            if (miss := np.linalg.norm(controls - wanted)) >= least:
                break
            best, least, least_push = action, miss, new_push
        # Code that adds to the action, such as a gravity compensation, may hold better at zero.
        return zero if push < least_push / 2 else best

    @cached_property
    def _inverse_slopes(self) -> Array:
        low, high = self._range
        middle, nudges = (low + high) / 2, _NUDGE * (high - low)
        actions = (middle, *middle + np.diag(nudges))
        here, *nudged = (self._try(action, self._twin, 0)[0] for action in actions)
        return np.linalg.pinv((np.array(nudged) - here).T / nudges)

    def _try(self, action: Array, env: Env, seed: int) -> tuple[Array, float]:
        """Steps `action` once from the pose of `env`. Returns the controls and the speed."""
        twin, space = self._twin, action_range(self._twin)
        twin.reset(seed=seed)
        given = action.astype(space.dtype).reshape(space.shape)
        if not is_mujoco(twin):
            for layer in layers(twin):
                given = layer.action(given) if isinstance(layer, gymnasium.ActionWrapper) else given
            return np.array(given, dtype=float).ravel(), 0.0
        model, data, start = _inner(twin).model, _inner(twin).data, _inner(env).data
        if (start.qpos.shape, start.act.shape) == (data.qpos.shape, data.act.shape):
            data.qpos, data.qvel, data.act = start.qpos, 0, start.act
            mujoco.mj_forward(model, data)
        twin.step(given)
        return data.ctrl.copy(), float(np.linalg.norm(data.qvel))


def _inner(env: Env) -> Any:
    return env.unwrapped
