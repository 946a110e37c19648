"""A small leg, edited as text and logged with plain MuJoCo."""

import json
from pathlib import Path
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest

LEG = """
<mujoco>
  <option timestep="0.01"/>
  <default><joint axis="0 1 0" armature="0.02" damping="0.3"/><motor ctrlrange="-1 1"/></default>
  <worldbody>
    <body name="thigh" pos="0 0 1">
      <joint name="hip" range="-120 120"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.04"/>
      <body name="shin" pos="0 0 -0.3">
        <joint name="knee" stiffness="2"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.2" size="0.03"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="hip" gear="4"/><motor joint="knee" gear="2"/></actuator>
</mujoco>
"""
HEADER = ["episode", "time", "qpos_0", "qpos_1", "qvel_0", "qvel_1", "action_0", "action_1"]


def motion(text=LEG, rows=240, delay=0, noise=0.0, push=0.0, seed=0):
    """InvertedPendulum-v5 takes two physics steps for each action."""
    model, rng = mujoco.MjModel.from_xml_string(text), np.random.default_rng(seed)
    data, table = mujoco.MjData(model), []
    for row in range(rows):
        if row % 120 == 0:
            mujoco.mj_resetData(model, data)
            action, waiting = np.zeros(2), [np.zeros(2)] * delay
        action = (0.8 * action + rng.normal(0, 0.3, 2)).clip(-1, 1)
        state = np.array([*data.qpos, *data.qvel]) + noise * rng.normal(size=4) * [1, 1, 10, 10]
        table.append([row // 120, round(data.time, 6), *state, *action])
        data.ctrl, *waiting = *waiting, action
        data.qfrc_applied[0] = push * np.sin(row / 3)
        mujoco.mj_step(model, data, nstep=2)
    return np.array(table)


@pytest.fixture
def leg(write, command, monkeypatch):
    write(LEG, "leg.xml")

    monkeypatch.setattr("carryover.fitting.identification._WORK", 400_000)

    def save(table, name="log.csv", header=HEADER):
        np.savetxt(name, table, delimiter=",", header=",".join(header), comments="")
        return Path(name)

    def fit(*logs, output="fit"):
        robot = ["--robot", "InvertedPendulum-v5", "--xml-file", "leg.xml"]
        done = command("fit", *logs, *robot, "--output", output, "--json")
        done.told = json.loads(done.out) if done.status == 0 else None
        return done

    return SimpleNamespace(xml=LEG, header=HEADER, motion=motion, save=save, fit=fit)
