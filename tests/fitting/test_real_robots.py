"""Logs from a simulator that is not MuJoCo, with the flaws of a real robot, and a URDF."""

import json
import math
from pathlib import Path

import mujoco
import numpy as np
import pytest

URDF = """<?xml version="1.0"?>
<robot xmlns="https://example.org/urdf" name="pendulum">
  <link name="base"><visual><geometry><mesh filename="package://a/absent.stl"/></geometry></visual></link>
  <joint name="weld" type="fixed"><parent link="world"/><child link="base"/></joint>
  <link name="arm"><inertial><origin xyz="0 0 -0.3"/><mass value="0.5"/>
    <inertia ixx="0.004" iyy="0.004" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="Hinge (1)" type="revolute"><parent link="base"/><child link="arm"/><axis xyz="0 1 0"/>
    <limit effort="0.5" lower="-3.1416" upper="3.1416" velocity="5"/></joint>
</robot>"""  # noqa: E501
TRUE = {"inertia": 0.07, "weight": 1.8, "damping": 0.02, "friction": 0.05}


def pendulum(seed, seconds=6, flaws=True, push=0, servo=None, offset=0, stop=9, delay=0.015):
    """Rows of time, angle, speed and action, near 100 Hz, integrated in steps of 0.5 ms."""
    rng, step = np.random.default_rng(seed), 0.0005
    angle = speed = motor = 0.0
    phases, history, sent, rows, due = rng.uniform(0, 6, 3), [], [], [], 0
    for tick in range(round(seconds / step)):
        time = tick * step
        history.append((angle, speed))
        if tick >= due:
            action = float(np.sin(time * np.array([1.3, 3.7, 9.1]) + phases) @ [0.4, 0.3, 0.3])
            read, late = angle + offset, history[max(tick - 60 * flaws, 0)][1]
            rows.append([time, round(read / 0.0015) * 0.0015 if flaws else read, late, action])
            due = tick + 20 + flaws * (rng.integers(-3, 4) + 20 * (rng.random() < 0.02))
        sent.append(action)
        torque = sent[tick - round(delay / step)] if time >= delay else 0.0
        # Backlash: the motor's shaft follows the arm only at the ends of its play.
        motor = min(max(motor, angle - 0.004), angle + 0.004) if flaws else angle
        if servo:
            torque = min(max(servo[0] * (torque - motor - offset), -servo[1]), servo[1])
        friction = (TRUE["friction"] + 0.03 * flaws * abs(torque)) * math.tanh(speed / 0.02)
        torque -= TRUE["weight"] * math.sin(angle) + TRUE["damping"] * speed + friction
        torque += push * (2 < time < 2.15) - (angle > stop) * (300 * (angle - stop) + 6 * speed)
        speed += step * torque / TRUE["inertia"]
        angle += step * speed
    return np.array(rows)


@pytest.fixture
def fit(write, command, monkeypatch):
    monkeypatch.setattr("carryover.fitting.figure.motion_png", lambda *_: b"")
    monkeypatch.setattr("carryover.fitting.identification._WORK", 2_000_000)
    write(URDF, "arm.urdf")

    def fit(rows, *flags, settings="", status=0):
        np.savetxt("log.csv", rows, delimiter=",", header="t,Angle,speed,command", comments="")
        columns = "columns: {time: t, qpos: Angle, qvel: speed, action: command}\n"
        flags = (*flags, "--settings", write(columns + settings, "fit.yaml"))
        done = command("fit", "log.csv", "--xml-file", "arm.urdf", "--output", "fit", *flags)
        assert done.status == status, done.err
        if not status:
            done.told = json.loads(Path("fit/fit.json").read_text())
            done.values = {name: each["fitted"] for name, each in done.told["parameters"].items()}
            done.model = mujoco.MjModel.from_xml_path("fit/robot.xml")
        return done

    return fit


def open_loop_error(model, delay, rows):
    """In plain MuJoCo, over the whole of a log with no flaws in its readings."""
    data, errors = mujoco.MjData(model), []
    for row in range(len(rows)):
        errors.append(data.qpos[0] - rows[row, 1])
        data.ctrl = rows[row - round(delay), 3] * (row >= round(delay))
        mujoco.mj_step(model, data, nstep=round(0.01 / model.opt.timestep))
    return np.sqrt(np.mean(np.square(errors)))


def test_a_flawed_log_with_a_push_gives_a_physical_model_that_predicts_another_log(fit):
    done = fit(pendulum(0, push=3))
    told, errors = done.told, done.told["rollout_error"]
    assert (told["explained"], told["control_period"]) == (True, 0.01)
    assert errors["fitted"] < errors["source"] < errors["hold"]
    assert (done.model.opt.gravity[2], done.model.jnt_limited[0]) == (-9.81, False)
    assert 0.4 < done.values["mass.arm"] < 0.8
    assert told["velocity_delay"] == pytest.approx(3, abs=0.5)
    fresh = pendulum(1, flaws=False)
    assert open_loop_error(done.model, told["action_delay"], fresh) < 0.1 * fresh[:, 1].std()


def test_a_delay_of_part_of_a_step_and_both_frictions_are_found(fit):
    done = fit(pendulum(2, flaws=False))
    assert done.told["action_delay"] == pytest.approx(1.5, abs=0.3)
    scale = done.model.dof_M0[0] / TRUE["inertia"]
    assert done.values["friction_loss.Hinge (1)"] / scale == pytest.approx(0.05, rel=0.2)
    assert done.values["damping.Hinge (1)"] / scale == pytest.approx(0.02, rel=0.3)


def test_a_servos_gain_torque_limit_and_encoder_offset_are_found(fit):
    rows = pendulum(3, flaws=False, servo=(3, 1.2), offset=0.08, delay=0)
    done = fit(rows, settings="actuators: {kind: servo, kp: 4, torque_limit: 5}")
    model = done.model
    scale = model.dof_M0[0] / TRUE["inertia"]
    assert model.actuator_gainprm[0, 0] / scale == pytest.approx(3, rel=0.1)
    assert model.actuator_forcerange[0, 1] / scale == pytest.approx(1.2, rel=0.1)
    # A centre of mass that is off to one side acts as an offset does.
    centre = model.body("arm").ipos
    assert model.qpos0[0] - centre[0] / centre[2] == pytest.approx(0.08, abs=0.02)


def test_a_hard_stop_is_found(fit, write):
    write(URDF.replace('"-3.1416"', '"-2"').replace('"3.1416"', '"2"'), "arm.urdf")
    done = fit(pendulum(4, flaws=False, stop=0.15))
    assert done.model.jnt_range[0].tolist() == pytest.approx([-2, 0.15], abs=0.02)


def test_a_log_that_no_model_predicts_returns_the_source_or_better_and_says_so(fit):
    rows = pendulum(5, seconds=4)
    rows[:, 3] = pendulum(6, seconds=5)[: len(rows), 3]
    done = fit(rows)
    errors = done.told["rollout_error"]
    assert errors["fitted"] <= errors["source"]
    assert (done.told["explained"], "no parameters explain" in done.err) == (False, True)
    assert done.model.opt.gravity[2] == -9.81


def test_a_test_log_is_scored_and_teaches_nothing(fit):
    rows, header = pendulum(0, seconds=2), "t,Angle,speed,command"
    np.savetxt("other.csv", pendulum(7, seconds=2), delimiter=",", header=header, comments="")
    alone, scored = fit(rows).told, fit(rows, "--test", "other.csv").told
    assert alone["parameters"] == scored["parameters"]
    assert alone["rollout_error"]["hold"] != scored["rollout_error"]["hold"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("fixed: [mas.*]", "unknown parameter 'mas.*'"),
        ("bounds: {mass.arm: [2, 1]}", "fit.yaml: line 2: bounds"),
        ("bounds: {mass.arm: [-2, -1]}", "mass.arm cannot be below"),
        ("tie: ['*']", "different quantities"),
        ("actuators: {kind: servo}", "a servo needs `kp`"),
        ("actuators: {joints: [elbow]}", "unknown joint 'elbow'"),
        ("bse: fixed", "Did you mean 'base'"),
    ],
)
def test_a_bad_setting_is_named(fit, settings, message):
    assert message in fit(pendulum(0, seconds=1), settings=settings, status=2).err
    assert not Path("fit").exists()
