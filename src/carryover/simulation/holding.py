"""The action that holds a Gymnasium environment still, whatever its code makes of actions."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import gymnasium
import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.simulation.making import Env, action_range, is_mujoco, layers
from carryover.simulation.resting import resting_controls, settle

_TRIES = 30
_NUDGE, _CLOSE = 0.01, 1e-6
"""A trial step and a tolerance, as shares of an action's range."""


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
        """The controls after one step from the pose of `env`, and the speed that it leaves."""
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
