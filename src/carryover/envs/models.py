"""Loading a robot's MuJoCo model."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gymnasium
import mujoco
import mujoco._rollout

from carryover.envs.locomotion import LOCOMOTION
from carryover.envs.shifts import apply_shifts
from carryover.errors import InputError
from carryover.study.shift import Robot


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
        with quiet():
            return mujoco.MjModel.from_xml_path(path)
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"MuJoCo cannot load {path}: {reason}", ("xml_file",)) from None


def locomotion_model(robot: Robot) -> mujoco.MjModel | None:
    """The shifted model of a robot that the batched simulator can run, or else None."""
    if robot.name not in LOCOMOTION or robot.registered_by:
        return None
    assets = Path(gymnasium.__file__).parent / "envs" / "mujoco" / "assets"
    path = robot.xml_file.verified() if robot.xml_file else assets / LOCOMOTION[robot.name].asset
    model = compile_file(str(path))
    if model.nq != model.nv or model.nq < 3 or model.na or model.nmocap:
        return None
    with quiet():
        return apply_shifts(model, str(path), robot.shifts)
