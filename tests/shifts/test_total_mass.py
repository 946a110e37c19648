"""Models whose file has `settotalmass`, which MuJoCo deprecates."""

import pickle
import tomllib
from contextlib import nullcontext
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from packaging.requirements import Requirement

from carryover.fitting.mjcf import fitted_mjcf
from carryover.fitting.settings import FitSettings
from carryover.fitting.subject import model_of
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Robot, Shift
from carryover.simulation import models
from carryover.simulation.simulator import simulate

CHEETAH = Path(gymnasium.__file__).parent / "envs/mujoco/assets/half_cheetah.xml"
# What the compiler derives from the masses, and a body that it merges with another.
DERIVED = {
    '<motor gear="120" joint="bthigh"': '<position kp="9" dampratio="1" joint="bthigh"',
    'name="bshin" pos="0 0 0"': 'name="bshin" springdamper=".1 1" pos="0 0 0"',
    "<compiler ": '<compiler fusestatic="true" ',
    '<body name="bthigh"': '<body pos="0 0 .1"><geom size=".1"/></body><body name="bthigh"',
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("edits", [{}, DERIVED])
def test_the_model_is_mujocos_own_without_the_attribute(write, monkeypatch, capfd, edits):
    text = CHEETAH.read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    path = str(write(text, "cheetah.xml"))
    with models.quiet():
        wanted = mujoco.MjModel.from_xml_path(path)
    monkeypatch.setattr(models, "quiet", nullcontext)
    monkeypatch.setattr(models.warnings, "catch_warnings", lambda action: nullcontext())
    assert pickle.dumps(models.compile_file(path)) == pickle.dumps(wanted)
    assert capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kwargs", [{}, {"ctrl_cost_weight": 0}], ids=["batched", "general"])
def test_neither_a_simulator_nor_its_exported_file_warns(write, tmp_path, capfd, kwargs):
    robot = Robot(name="HalfCheetah-v5", kwargs=kwargs).shifted(Shift(length={"bshin": "x2"}))
    physics = Physics(simulate(robot, 1, np.random.default_rng(0)).engine.model)
    spec, model, period = model_of(robot, FitSettings())
    text = fitted_mjcf(spec, Physics(model), physics.vector({}), period)
    exported = mujoco.MjModel.from_xml_string(text)
    np.testing.assert_allclose(exported.body_mass, physics.base.body_mass, rtol=1e-5)
    assert "settotalmass" not in text
    assert (capfd.readouterr(), list(tmp_path.iterdir())) == (("", ""), [])


def test_no_later_mujoco_is_allowed_while_gymnasium_needs_the_attribute():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    (allowed,) = (
        r.specifier for r in map(Requirement, project["dependencies"]) if r.name == "mujoco"
    )
    major, minor = map(int, mujoco.__version__.split(".")[:2])
    assert "settotalmass" in CHEETAH.read_text(), "Gymnasium has dropped it: widen the range"
    assert mujoco.__version__ in allowed and f"{major}.{minor + 1}" not in allowed
