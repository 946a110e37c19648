"""`contact_friction` changes grip and nothing else, and `Parameters` does as the shifts do."""

import mujoco
import numpy as np
import pytest

import carryover
from carryover.shifts.applying import apply_shifts
from carryover.shifts.randomising import Parameters
from carryover.shifts.settings import Shift

BLOCK = """
<mujoco>
  <default><geom {settings}/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body pos="0 0 .02">
      <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 1 0"/><joint type="slide"/>
      <geom type="box" size=".5 .5 .02"/>
    </body>
  </worldbody>
</mujoco>
"""
SETTINGS = {
    "default": 'friction="1"',
    "hopper": 'friction="2" solimp=".8 .8 .01" margin=".001"',
    "cheetah": 'friction=".4" solimp="0 .8 .01"',
}


def resting(write, settings, factor):
    path = str(write(BLOCK.format(settings=SETTINGS[settings]), "block.xml"))
    shifts = [Shift(contact_friction=f"x{factor}")] if factor != 1 else []
    model = apply_shifts(mujoco.MjModel.from_xml_path(path), path, shifts)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, nstep=500)
    return model, data


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_block_sinks_equally_deep_at_any_friction(write, settings):
    def depth(factor):
        model, data = resting(write, settings, factor)
        return model.geom_margin.sum() - data.qpos[2]

    assert [depth(f) for f in (0, 0.25, 0.5, 2, 4)] == pytest.approx([depth(1)] * 5, rel=0.1)


@pytest.mark.parametrize("settings", ["default", "hopper"])
@pytest.mark.parametrize("factor", [0.25, 0.5, 2, 4])
def test_a_block_slides_at_the_force_that_its_friction_gives(write, settings, factor):
    """A soft contact creeps at a steady speed under any push. Sliding is gaining speed."""

    def acceleration(share):
        model, data = resting(write, settings, factor)
        grip = factor * {"default": 1, "hopper": 2}[settings] * 9.81
        data.xfrc_applied[1, 0] = share * grip * model.body_mass[1]
        mujoco.mj_step(model, data, nstep=1500)
        speed = data.qvel[0]
        mujoco.mj_step(model, data, nstep=10_000)
        return (data.qvel[0] - speed) / 20 / grip

    assert acceleration(0.95) == pytest.approx(0, abs=0.005)
    assert acceleration(1.1) == pytest.approx(0.1, abs=0.03)


def test_contacts_within_the_robot_stay_as_they_were():
    def folded(shift):
        model = carryover.make_env("Hopper-v5", shift).unwrapped.model
        data = mujoco.MjData(model)
        data.qpos[1], data.qpos[3:] = 5, (-2.6, -2.9, 0.7)
        mujoco.mj_forward(model, data)
        assert data.ncon
        return data.qacc

    np.testing.assert_allclose(folded({"contact_friction": "x2"}), folded(None), rtol=1e-9)


PAIR = '<contact><pair geom1="floor" geom2="leg" friction=".8 .8"/></contact>'
MODELS = {
    "plain": {},
    "pair": {"extra": PAIR},
    "floor with priority": {
        "floor": '<geom type="plane" size="9 9 1" priority="2" friction=".5" solimp="0 .8 .01"/>'
    },
    "servo": {"actuator": '<position joint="hip" kp="60" kv="1" ctrlrange="-1 1"/>'},
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("friction", [0.25, 3])
def test_the_parameter_vector_moves_as_the_shift_does(lab, name, friction):
    model = lab.by_hand(**MODELS[name])
    plain, parameters = lab.motion(model), Parameters(model)
    vector = np.zeros(parameters.size)
    vector[parameters.slices["mass"].stop - 1] = np.log(2.5)
    vector[parameters.slices["friction"].stop - 1] = np.log(friction)
    vector[parameters.slices["gear"]] = -0.5
    for _ in range(2):
        parameters.apply(vector, model)
    shift = {"mass": "x2.5", "contact_friction": f"x{friction}", "gear": "x0.5"}
    wanted = lab.motion(lab.shifted(shift, **MODELS[name]))
    np.testing.assert_allclose(lab.motion(model), wanted, atol=1e-7)
    parameters.apply(np.zeros(parameters.size), model)
    np.testing.assert_allclose(lab.motion(model), plain, atol=1e-7)
