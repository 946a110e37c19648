"""A geared arm whose file has only its links, logged with plain MuJoCo."""

import json
from pathlib import Path

import mujoco
import numpy as np
import pytest

LINKS = {
    "elbow": ("0 1 0", "0.15 0 0", 2, 0.01),
    "pitch": ("0 0 1", "0 0 0", 0.3, 3e-4),
    "roll": ("1 0 0", "0 0 0", 0.1, 5e-5),
}
"""Axis, centre, mass and inertia. With no load from gravity, a gear can mimic the roll's drive."""
DRIVES = {"elbow": (0.3, 4, 3), "pitch": (0.04, 1.2, 2), "roll": (0.01, 0.5, 0.4)}
QUANTITIES = ("armature", "damping", "friction_loss")


def arm(drives=None, joints=tuple(LINKS), gear=1, extra=""):
    bodies = motors = ""
    for name in joints:
        axis, centre, mass, inertia = LINKS[name]
        armature, damping, friction = drives[name] if drives else (0, 0, 0)
        bodies += f"""<body name="{name}" pos="0.2 0 0">
          <inertial pos="{centre}" mass="{mass}" diaginertia="{inertia} {inertia} {inertia}"/>
          <joint name="{name}" axis="{axis}" range="-900 900"
            armature="{armature}" damping="{damping}" frictionloss="{friction}"/>"""
        motors += f'<motor joint="{name}" gear="{gear}" ctrlrange="-50 50"/>'
    return f"""<mujoco><compiler angle="radian"/>
      <option timestep="0.005" integrator="implicitfast"/>
      <default><tendon stiffness="7" range="0 0.1"/></default>
      <worldbody>{bodies}{"</body>" * len(joints)}</worldbody>
      <actuator>{motors}</actuator>{extra}</mujoco>"""


def motion(text, delay=0, noise=0.0, seed=0):
    """Four seconds at 100 Hz: time, positions, velocities and torques."""
    model, rng = mujoco.MjModel.from_xml_string(text), np.random.default_rng(seed)
    data, size, rows = mujoco.MjData(model), model.nv, []
    rates, phases = rng.uniform(2, 12, (3, size)), rng.uniform(0, 6, (3, size))
    waiting = [np.zeros(size)] * delay
    for _ in range(400):
        torques = np.sin(rates * data.time + phases).sum(axis=0) * [8, 4, 2][-size:]
        errors = noise * rng.normal(size=(2, size))
        rows.append([data.time, *data.qpos + errors[0], *data.qvel + 10 * errors[1], *torques])
        data.ctrl, *waiting = *waiting, torques
        mujoco.mj_step(model, data, nstep=2)
    return np.array(rows)


@pytest.fixture
def fit(write, command, monkeypatch):
    monkeypatch.setattr("carryover.fitting.figure.motion_png", lambda *_: b"")
    monkeypatch.setattr("carryover.fitting.identification._WORK", 2_000_000)

    def fit(source, rows):
        size = rows.shape[1] // 3
        names = (f"{group}_{i}" for group in ("qpos", "qvel", "action") for i in range(size))
        np.savetxt("log.csv", rows, delimiter=",", header=",".join(["time", *names]), comments="")
        flags = "--xml-file", write(source, "arm.xml"), "--output", "fit", "--json"
        done = command("fit", "log.csv", *flags)
        assert done.status == 0, done.err
        told = json.loads(done.out)
        return told, {
            n: each["fitted"] for n, each in told["parameters"].items() if each["changed"]
        }

    return fit


def named(drives):
    return {
        f"{quantity}.{joint}": value
        for joint, values in drives.items()
        for quantity, value in zip(QUANTITIES, values, strict=True)
        if value
    }


@pytest.mark.parametrize(("delay", "noise", "within"), [(0, 0, 0.02), (2, 0.0005, 0.1)])
def test_armature_and_friction_are_found_and_the_gears_stay(fit, delay, noise, within):
    told, changed = fit(arm(), motion(arm(DRIVES), delay, noise))
    assert (told["explained"], told["action_delay"]) == (True, delay)
    assert {name: changed[name] for name in named(DRIVES)} == pytest.approx(named(DRIVES), within)
    assert not [name for name in changed if name.startswith("gear")]
    assert mujoco.MjModel.from_xml_path("fit/robot.xml").ntendon == 0


@pytest.mark.parametrize("drive", [(0.05, 0, 0), (0.01, 0.5, 0.4)])
def test_a_wrist_that_a_weak_gear_would_explain_gets_armature(fit, drive):
    drives = {"roll": drive}
    told, changed = fit(arm(joints=drives), motion(arm(drives, drives)))
    assert changed == pytest.approx(named(drives), rel=0.01)
    assert not told["parameters"]["gear.roll"]["identified"]


def test_motors_that_are_truly_weaker_are_still_found(fit):
    _, changed = fit(arm(DRIVES), motion(arm(DRIVES, gear=0.5)))
    assert changed == pytest.approx({f"gear.{joint}": 0.5 for joint in LINKS}, rel=0.01)


@pytest.mark.parametrize(("sign", "name"), [(1, "pitch+roll"), (-1, "pitch-roll")])
def test_a_motor_that_turns_two_joints_gets_a_tendon(fit, sign, name):
    tendon = f"""<tendon><fixed stiffness="0" limited="false" armature="0.02" damping="0.8"
      frictionloss="1"><joint joint="pitch" coef="{sign}"/><joint joint="roll" coef="1"/>
      </fixed></tendon>"""
    true = arm(DRIVES, extra=tendon)
    told, changed = fit(arm(), motion(true))
    found = [changed[f"tendon_{quantity}.{name}"] for quantity in QUANTITIES]
    assert (told["explained"], found) == (True, pytest.approx([0.02, 0.8, 1], rel=0.02))
    replayed = motion(Path("fit/robot.xml").read_text(), seed=1)
    np.testing.assert_allclose(replayed[:, 1:4], motion(true, seed=1)[:, 1:4], atol=0.02)


def test_the_ends_of_a_planned_motion_are_not_taken_for_stops(fit):
    drives = {"roll": DRIVES["roll"]}
    model = mujoco.MjModel.from_xml_string(arm(drives, drives))
    data, rows = mujoco.MjData(model), []
    for _ in range(2400):
        torque = 30 * (np.tanh(3 * np.sin(4 * data.time)) - data.qpos[0]) - 0.3 * data.qvel[0]
        rows.append([data.time, *data.qpos, *data.qvel, torque])
        # A slow push, which no parameter explains, makes open-loop rollouts drift.
        data.ctrl = torque + 0.4 * np.sin(1.3 * data.time)
        mujoco.mj_step(model, data, nstep=2)
    _, changed = fit(arm(joints=drives).replace("-900 900", "-3 3"), np.array(rows))
    assert "damping.roll" in changed
    assert not [name for name in changed if name.startswith(("range", "gear"))]
