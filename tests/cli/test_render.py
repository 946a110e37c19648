import subprocess
import sys
from ctypes.util import find_library

import imageio_ffmpeg
import numpy as np
import onnx
import pytest
from fixtures.made_up_runs import write_runs
from safetensors.numpy import save_file

from carryover.cli.render import render
from carryover.errors import InputError
from carryover.exchange.onnx_in import for_robot
from carryover.exchange.onnx_out import onnx_bytes
from carryover.learners.policy import Policy
from carryover.store.folder import open_run, seal

STUDY = """
seeds: 1
transfer:
  tasks: {moon: {robot: HalfCheetah-v5, shift: {gravity: -0.1}}}
  methods: [warm-start]
"""
# MuJoCo chooses its OpenGL library once, so each video needs a new process.
COMMAND = """
import typer
from carryover.cli.render import render
from carryover.cli.terminal import reporting_errors
app = typer.Typer(pretty_exceptions_enable=False)
app.command()(render)
with reporting_errors():
    app()
"""
HIDE = """
import ctypes, re
load = ctypes.CDLL.__init__
def without(self, name, *arguments, **options):
    load(self, re.sub("{}", "Absent", str(name)) if name else name, *arguments, **options)
ctypes.CDLL.__init__ = without
"""


@pytest.fixture
def run_folder(tmp_path, monkeypatch):
    """A run whose ONNX graph pushes with every motor, beside a source run that does nothing."""
    for name in ("MUJOCO_GL", "PYOPENGL_PLATFORM", "DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    for torque, entry in enumerate(write_runs(tmp_path, STUDY).runs):
        folder, ones = tmp_path / entry.path, np.ones(6, np.float32)
        policy = Policy([(np.zeros((6, 17), np.float32), torque * ones)], -ones, ones)
        if torque:
            graph = for_robot(onnx.load_from_string(onnx_bytes(policy)), (17, 6))
            policy = Policy([], -ones, ones, graph=graph.SerializeToString())
        save_file(policy.to_arrays(), folder / "policy.safetensors")
        seal(folder, entry.key, [*open_run(folder).checksums, "policy.safetensors"])
    return folder


def film(folder, output, prelude=""):
    command = [sys.executable, "-c", prelude + COMMAND, folder, "--output", output]
    return subprocess.run([*command, "--seconds", "0.32"], capture_output=True, text=True)


@pytest.mark.skipif(not find_library("OSMesa"), reason="needs OSMesa (Debian: libosmesa6)")
def test_three_scenes_start_alike_and_part_ways(run_folder, tmp_path):
    done = film(run_folder, tmp_path / "new folder" / "gaits.mp4")
    assert (done.returncode, done.stderr) == (0, "")
    about, *frames = imageio_ffmpeg.read_frames(tmp_path / "new folder" / "gaits.mp4")
    assert (about["size"], len(frames)) == ((1200, 304), 8)
    below_captions = np.array([np.frombuffer(f, np.uint8) for f in frames]).reshape(8, 304, 3, -1)
    first, last = (np.diff(below_captions[at, 48:].astype(int), axis=1) for at in (0, -1))
    assert (np.abs(first) > 80).mean() < 0.001
    # Gravity sets the first two apart, and the policy the last two.
    assert ((np.abs(last) > 80).mean(axis=(0, 2)) > 0.002).all()


@pytest.mark.skipif(not find_library("EGL_mesa"), reason="needs EGL (Debian: libegl1)")
def test_without_osmesa_it_films_with_egl(run_folder, tmp_path):
    done = film(run_folder, tmp_path / "gaits.mp4", HIDE.format("OSMesa"))
    assert done.returncode == 0, done.stderr
    _, *frames = imageio_ffmpeg.read_frames(tmp_path / "gaits.mp4")
    assert np.frombuffer(frames[-1], np.uint8).reshape(304, -1)[48:].std() > 20


@pytest.mark.skipif(sys.platform != "linux", reason="other systems come with OpenGL")
def test_without_a_gl_library_it_says_what_to_install(run_folder, tmp_path):
    done = film(run_folder, tmp_path / "gaits.mp4", HIDE.format("OSMesa|EGL"))
    assert done.returncode == 2
    assert "apt install libosmesa6" in done.stderr and "libegl1" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "gaits.mp4").exists()


def test_bad_arguments_are_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match="mp4"):
        render(tmp_path, tmp_path / "gaits.gif")
    with pytest.raises(InputError, match="--seconds"):
        render(tmp_path, tmp_path / "gaits.mp4", seconds=float("nan"))
    with pytest.raises(InputError, match="not a finished run"):
        render(tmp_path, tmp_path / "gaits.mp4")
