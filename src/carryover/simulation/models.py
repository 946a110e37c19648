"""Loading a robot's MuJoCo model."""

import copy
import ctypes
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path

import gymnasium
import mujoco
import mujoco._rollout
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.shifts.applying import apply_shifts
from carryover.shifts.blueprint import Origin, compiled
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Robot
from carryover.simulation.locomotion import LOCOMOTION, Ant


@contextmanager
def quiet() -> Iterator[None]:
    """Keep MuJoCo from printing warnings, and from leaving MUJOCO_LOG.TXT in the user's folder."""
    previous = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda message: None)
    try:
        yield
    finally:
        mujoco.set_mju_user_warning(previous)


def stop_profiling() -> None:
    """Stop MuJoCo from timing each stage of each step, which takes a seventh of a step's time.

    Its C interface skips the timers while `mjcb_time` is null. The Python bindings install a
    clock there, and `set_mjcb_time(None)` only puts that clock back.
    """
    ctypes.c_void_p.in_dll(ctypes.CDLL(mujoco._rollout.__file__), "mjcb_time").value = None


def compile_file(path: str) -> mujoco.MjModel:
    try:
        with quiet(), warnings.catch_warnings(action="ignore"):
            return compiled(path)
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"MuJoCo cannot load {path}: {reason}", ("xml_file",)) from None


def locomotion_model(robot: Robot) -> tuple[mujoco.MjModel, str] | None:
    """The unshifted model and its file, if the batched simulator can run the robot."""
    if robot.name not in LOCOMOTION or robot.registered_by or robot.kwargs:
        return None
    task = LOCOMOTION[robot.name]
    assets = Path(gymnasium.__file__).parent / "envs" / "mujoco" / "assets"
    path = str(robot.xml_file.verified() if robot.xml_file else assets / task.model)
    model = compile_file(path)
    low, high = model.actuator_ctrlrange.T
    if has_hidden_state(model) or not (model.nu and (low < high).all()):
        return None
    if not (_is_free(model) if task is Ant else model.nq == model.nv >= 3):
        return None
    with quiet():
        ends = (robot.at(repeat(end)) for end in ((0, 1) if robot.has_ranges else (0,)))
        if task is Ant and any(rise(model, changed_model(copy.copy(model), path, e)) for e in ends):
            return None
    return model, path


def changed_model(model: mujoco.MjModel, origin: Origin, robot: Robot) -> mujoco.MjModel:
    """Returns `model`, which was compiled from `origin`, with the robot's shifts and its fit."""
    model = apply_shifts(model, origin, robot.shifts)
    if robot.fitted:
        physics = Physics(model)
        physics.apply(physics.vector(robot.fitted.changes), model)
    return model


def has_hidden_state(model: mujoco.MjModel) -> bool:
    """Whether a step depends on more than positions, velocities and the action."""
    size = mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS)
    sleeps = model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_SLEEP
    return bool(size > 1 + model.nq + model.nv or model.nmocap or sleeps)


def moved_pose(pose: Array, before: mujoco.MjModel, after: mujoco.MjModel) -> Array:
    """Returns the start `pose` of the model `before`, moved to suit the shifted model `after`.

    If `pose` is a keyframe, the result is the same keyframe of `after`.
    """
    keys = np.flatnonzero((before.key_qpos == pose).all(axis=1) & (pose != before.qpos0).any())
    return np.array(after.key_qpos[keys[0]] if len(keys) else pose + after.qpos0 - before.qpos0)


def rise(before: mujoco.MjModel, after: mujoco.MjModel) -> float:
    """Returns how much higher a free-floating robot starts in `after`, or 0 for other robots."""
    return float(after.qpos0[2] - before.qpos0[2]) if _is_free(before) else 0.0


def _is_free(model: mujoco.MjModel) -> bool:
    return bool(model.njnt and model.jnt_type[0] == mujoco.mjtJoint.mjJNT_FREE)
