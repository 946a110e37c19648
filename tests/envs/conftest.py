"""A small robot to write variants of, and plain MuJoCo to step them."""

from types import SimpleNamespace

import mujoco
import numpy as np
import pytest

import carryover

ROBOT = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.005" {option}/>
  <worldbody>
    {floor}
    <body name="trunk" pos="0 0 {height}">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <joint name="pitch" axis="0 1 0"/>
      <geom name="trunk" type="capsule" fromto="-.3 0 0 .3 0 0" size=".05"/>
      <body name="leg">
        <joint name="hip" axis="0 1 0" damping="1" {hip}/>
        {leg}
      </body>
    </body>
  </worldbody>
  <actuator>{actuator}</actuator>
  {extra}
</mujoco>
"""
PIECES = {
    "option": "",
    "floor": '<geom name="floor" type="plane" size="9 9 1"/>',
    "height": 0.45,
    "hip": 'range="-1 1" armature=".1"',
    "leg": '<geom name="leg" type="capsule" fromto="0 0 0 0 0 -.4" size=".04"/>',
    "actuator": '<motor joint="hip" gear="30" ctrlrange="-1 1"/>',
    "extra": "",
}


def motion(model, steps=200):
    """The positions under seeded controls, with nothing but MuJoCo."""
    data, rng, path = mujoco.MjData(model), np.random.default_rng(0), []
    for step in range(steps):
        if step % 20 == 0:
            data.ctrl = rng.uniform(*model.actuator_ctrlrange.T)
        mujoco.mj_step(model, data)
        path.append(data.qpos.copy())
    return np.array(path)


@pytest.fixture
def lab(write):
    """Keyword arguments replace pieces of ROBOT."""

    def file(name="robot.xml", **pieces):
        return write(ROBOT.format(**PIECES | pieces), name).absolute()

    def shifted(shift, **pieces):
        env = carryover.make_env("HalfCheetah-v5", shift, xml_file=file(**pieces))
        return env.unwrapped.model

    def by_hand(**pieces):
        return mujoco.MjModel.from_xml_path(str(file("by_hand.xml", **pieces)))

    return SimpleNamespace(file=file, shifted=shifted, by_hand=by_hand, motion=motion)
