"""What an environment's observations and actions are, found by trying it over their whole range."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts.settings import Robot
from carryover.simulation.making import action_range
from carryover.simulation.models import quiet
from carryover.simulation.seeding import make_seeded

_STEPS = 150
_SIZES = np.geomspace(0.1, 1e4, 41)
"""The magnitudes of the positions and velocities that are forced on the robot."""
_HEAVY = 1e12
_FLOAT32 = 1e-6
"""The relative error that is allowed, as a wrapper may round to single precision."""


class ProbeSteps(NamedTuple):
    """Data from test steps, a row per step. `observations` and `states` also include resets."""

    actions: Array
    controls: Array
    seconds: Array
    """The duration of each step that did not end an episode."""
    observations: Array
    states: Array


class Copies(NamedTuple):
    """The observation's `entries` that equal the state's entries `sources`, after clipping."""

    entries: Array
    sources: Array
    low: Array
    high: Array


def try_out(robot: Robot) -> ProbeSteps:
    """Records random episodes of a MuJoCo robot, then single steps from extreme states."""
    rng = np.random.default_rng(0)
    rows: dict[str, list[Any]] = {name: [] for name in ProbeSteps._fields}
    env = make_seeded(robot)
    inner: Any = env.unwrapped
    space = action_range(env)

    def look(observation: Array) -> None:
        rows["observations"].append(np.array(observation, dtype=float).ravel())
        rows["states"].append(np.concatenate([inner.data.qpos, inner.data.qvel]))

    def step() -> bool:
        # A part of the actions is at the bounds.
        wide = space.low + rng.uniform(-0.1, 1.1, space.shape) * (space.high - space.low)
        action, start = wide.astype(space.dtype).clip(space.low, space.high), inner.data.time
        observation, _, terminated, truncated, _ = env.step(action.copy())
        is_over, diverged = terminated or truncated, inner.data.warning.number.any()
        if not diverged:
            look(observation)
            rows["actions"].append(action.ravel().astype(float))
            rows["controls"].append(inner.data.ctrl.copy())
            rows["seconds"] += [] if is_over else [inner.data.time - start]
        return bool(is_over or diverged)

    with quiet(), np.errstate(all="ignore"):
        is_over = True
        for seed in range(_STEPS):
            if is_over:
                look(env.reset(seed=seed)[0])
            is_over = step()
        for size in _SIZES:
            state = size * rng.choice([-1, 1], len(rows["states"][0]))
            for sign in (1, -1):
                env.reset(seed=0)
                forced = sign * state * rng.uniform(0.5, 1, len(state))
                # An environment's code may refuse a state that it never meets.
                with suppress(Exception), _forced(inner.model, inner.data, forced):
                    step()
    return ProbeSteps(**{name: np.array(column) for name, column in rows.items()})


@contextmanager
def _forced(model: mujoco.MjModel, data: mujoco.MjData, state: Array) -> Iterator[None]:
    """Puts the robot in `state`, and makes it too heavy for any force to change its velocities."""
    armature, flags = model.dof_armature.copy(), model.opt.disableflags
    model.dof_armature[:] = _HEAVY
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    try:
        mujoco.mj_setConst(model, data)
        data.qpos, data.qvel = np.split(state, [model.nq])
        mujoco.mj_normalizeQuat(model, data.qpos)
        mujoco.mj_forward(model, data)
        yield
    finally:
        model.dof_armature[:], model.opt.disableflags = armature, flags
        mujoco.mj_setConst(model, data)


def copies(trial: ProbeSteps) -> Copies:
    """Finds the observation's entries that always equal an entry of the state, maybe clipped."""
    found, states = [], trial.states
    for entry, seen in enumerate(trial.observations.T):
        low, high = seen.min(), seen.max()
        inside = (low < seen) & (seen < high)
        matches = _same(states.clip(low, high), seen[:, None]).all(axis=0)
        if inside.any() and matches.any():
            source = matches.argmax()
            least, most = states[:, source].min(), states[:, source].max()
            bounds = -np.inf if _same(least, low) else low, np.inf if _same(most, high) else high
            found.append((entry, source, *bounds))
    entries, sources, low, high = np.array(found, dtype=float).reshape(-1, 4).T
    return Copies(entries.astype(int), sources.astype(int), low, high)


def driven_control(trial: ProbeSteps, action: int) -> tuple[int, float, float] | None:
    """Returns (control, scale, offset) if one control is a linear function of `action`, or None."""
    sent, controls = trial.actions[:, action], trial.controls
    if len(sent) < _STEPS / 2:
        return None
    scales, offsets = np.polyfit(sent, np.nan_to_num(controls), 1)
    misses, sizes = abs(np.outer(sent, scales) + offsets - controls), abs(controls).max(axis=0)
    follows = (misses.max(axis=0) <= _FLOAT32 * sizes) & (np.ptp(controls, axis=0) > 0)
    if follows.sum() != 1:
        return None
    at = int(follows.argmax())
    offset = offsets[at] if abs(offsets[at]) > _FLOAT32 * sizes[at] else 0
    return at, float(f"{scales[at]:.7g}"), float(f"{offset:.7g}")


def _same(one: Array, other: Array) -> Array:
    return np.asarray(np.isclose(one, other, rtol=_FLOAT32, atol=1e-12))
