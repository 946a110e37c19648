"""A video of policies side by side, rendered with no display. Import this before MuJoCo."""

import ctypes
import os
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing, redirect_stderr
from ctypes.util import find_library
from dataclasses import dataclass
from io import StringIO
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import imageio_ffmpeg
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from carryover.arrays import Array
from carryover.errors import InputError, RunError
from carryover.shifts.settings import Robot

WIDTH, HEIGHT = 400, 304
FRAMES_PER_SECOND = 25


@dataclass(frozen=True)
class Scene:
    title: str
    robot: Robot
    policy: Callable[[Array], Array]


def load_opengl() -> None:
    """Chooses an OpenGL library that needs no display. Call it before importing MuJoCo."""
    if sys.platform == "linux" and not os.environ.get("MUJOCO_GL"):
        os.environ["MUJOCO_GL"] = "osmesa" if _has_osmesa() else "egl"
    # A missing library surfaces as almost any error, and then as a traceback from a destructor.
    with redirect_stderr(StringIO()):
        try:
            import mujoco

            mujoco.Renderer(mujoco.MjModel.from_xml_string("<mujoco/>")).close()
            return
        except Exception as error:
            cause = str(error)
    raise InputError(
        "a video needs an OpenGL library that works with no display. Install OSMesa "
        "(`apt install libosmesa6`), or EGL (`apt install libegl1 libgl1-mesa-dri`). "
        f"Nothing else needs it. With MUJOCO_GL={os.environ.get('MUJOCO_GL', '')}: {cause}"
    )


def _has_osmesa() -> bool:
    try:
        ctypes.CDLL(find_library("OSMesa") or "libOSMesa.so")
    except OSError:
        return False
    return True


def record(scenes: Sequence[Scene], seed: int, seconds: float) -> bytes:
    """An MP4 of one episode of each scene, in real time, until all end or `seconds` are up."""
    with ExitStack() as stack:
        films = [stack.enter_context(closing(_frames(scene, seed))) for scene in scenes]
        draft = Path(stack.enter_context(TemporaryDirectory()), "video.mp4")
        size = (WIDTH * len(scenes), HEIGHT)
        with closing(imageio_ffmpeg.write_frames(draft, size, fps=FRAMES_PER_SECOND)) as writer:
            writer.send(None)
            still = 0
            for _ in range(max(1, round(seconds * FRAMES_PER_SECOND))):
                pictures, ended = zip(*map(next, films), strict=True)
                writer.send(np.hstack(pictures))
                still += all(ended)
                if still == FRAMES_PER_SECOND:
                    break
        # The writer ignores ffmpeg's exit status, and an MP4 that was cut short cannot be read.
        try:
            imageio_ffmpeg.count_frames_and_secs(draft)
        except RuntimeError:
            raise RunError(f"ffmpeg could not finish {draft}. Check the free space") from None
        return draft.read_bytes()


def _frames(scene: Scene, seed: int) -> Generator[tuple[Image.Image, bool], None, None]:
    """Yields each frame and whether the episode has ended, then repeats the last for ever."""
    import mujoco

    from carryover.simulation.environment import make
    from carryover.simulation.making import is_mujoco
    from carryover.simulation.seeding import seeded

    with seeded(make(scene.robot), scene.robot) as env:
        if not is_mujoco(env):
            raise InputError(
                f"only MuJoCo robots can be filmed, and {scene.robot.name} is not one. Use "
                "carryover.load_policy with Gymnasium's RecordVideo wrapper"
            )
        observation, _ = env.reset(seed=seed)
        robot: Any = env.unwrapped
        _prepare(robot.model)
        camera = mujoco.MjvCamera()
        camera.distance, camera.elevation, camera.azimuth = 3.6, -12, 90
        camera.lookat[2] = robot.data.subtree_com[0, 2]
        total, steps, ended = 0.0, 0, False
        with mujoco.Renderer(robot.model, HEIGHT, WIDTH) as renderer:
            for frame in count():
                while not ended and steps * robot.dt < frame / FRAMES_PER_SECOND - 1e-9:
                    action = scene.policy(observation.ravel()).reshape(env.action_space.shape or -1)
                    observation, reward, fell, timed_out, _ = env.step(action)
                    total, steps, ended = total + float(reward), steps + 1, fell or timed_out
                camera.lookat[:2] = robot.data.subtree_com[0, :2]
                renderer.update_scene(robot.data, camera)
                # In software these would take most of the time.
                renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
                renderer.scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
                status = f"{steps * robot.dt:.1f} s, return {total:.0f}{', ended' if ended else ''}"
                picture = _captioned(renderer.render(), f"{scene.title}\n{status}")
                yield picture, ended
                while ended:
                    yield picture, ended


def _prepare(model: Any) -> None:
    """Sets the image size and enlarges the drawn floor, so that a fast robot stays on it."""
    import mujoco

    model.vis.global_.offwidth, model.vis.global_.offheight = WIDTH, HEIGHT
    model.vis.quality.offsamples = 0
    for plane in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE):
        model.geom_size[plane] = 1000, 500, 100
        if (material := model.geom_matid[plane]) >= 0:
            model.mat_texuniform[material], model.mat_texrepeat[material] = True, 1


def _captioned(pixels: Any, text: str) -> Image.Image:
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, WIDTH, 42), fill="black")
    pen.line((0, 0, 0, HEIGHT), fill="black", width=3)
    pen.text((8, 3), text, fill="white", font=ImageFont.load_default(15))
    return picture
