import json
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.envs.mujoco.inverted_pendulum_v5 import InvertedPendulumEnv

from carryover.fitting.fit import fit
from carryover.fitting.logs.log import Log
from carryover.fitting.mjcf import fitted_mjcf
from carryover.fitting.predictor import Predictor
from carryover.fitting.settings import FitSettings
from carryover.fitting.simulator import simulator_of
from carryover.fitting.subject import model_of
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Robot, Shift
from carryover.simulation.simulator import simulate


@pytest.fixture(autouse=True)
def no_figure(request, monkeypatch):
    if "draws" not in request.node.name:
        monkeypatch.setattr("carryover.fitting.figure.motion_png", lambda *_: b"")


def changed(told):
    return {name: each["fitted"] for name, each in told["parameters"].items() if each["changed"]}


def test_fit_finds_an_edit_and_a_delay_and_draws_them(leg):
    true = leg.xml.replace('stiffness="2"', 'stiffness="5"').replace("0 0 -0.3", "0 0 -0.4")
    told = leg.fit(leg.save(leg.motion(true, delay=2))).told
    assert (told["action_delay"], told["explained"]) == (2, True)
    assert told["error"]["fitted"] < told["error"]["source"] / 1000
    assert changed(told)["stiffness.knee"] == pytest.approx(5, rel=1e-3)
    shin = told["parameters"]["position.shin.z"]
    assert shin["low"] <= -0.4 <= shin["high"] or not shin["identified"]
    # A link that only swings shows its mass and its centre as a product.
    assert not told["parameters"]["mass.thigh"]["identified"]
    assert any("mass.thigh" in group for group in told["confounded"])
    replayed = leg.motion(Path("fit/robot.xml").read_text(), seed=1)
    np.testing.assert_allclose(replayed, leg.motion(true, seed=1), atol=5e-3)
    assert Path("fit/fit.png").read_bytes().startswith(b"\x89PNG")


def test_weaker_motors_are_not_taken_for_a_heavier_robot(leg):
    true = leg.xml.replace('gear="4"', 'gear="2"').replace('"knee" gear="2"', '"knee" gear="1"')
    told = leg.fit(leg.save(leg.motion(true))).told
    assert changed(told) == pytest.approx({"gear.hip": 2, "gear.knee": 1}, rel=1e-3)


@pytest.mark.parametrize("noise", [0, 0.005])
def test_the_unchanged_robot_shows_no_change(leg, noise):
    told = leg.fit(leg.save(leg.motion(noise=noise))).told
    assert (changed(told), told["action_delay"], told["explained"]) == ({}, 0, True)
    assert told["sensor_noise"]["qpos"] == pytest.approx([noise] * 2, rel=0.3)


def test_noisy_positions_alone_give_an_interval_around_the_truth(leg):
    table = leg.motion(leg.xml.replace('stiffness="2"', 'stiffness="5"'), delay=1, noise=0.001)
    kept = [0, 2, 3, 6, 7]
    told = leg.fit(leg.save(table[:, kept], header=[leg.header[i] for i in kept])).told
    assert (told["action_delay"], told["explained"]) == (1, True)
    assert changed(told) == {"stiffness.knee": pytest.approx(5, rel=0.03)}
    knee = told["parameters"]["stiffness.knee"]
    assert 4 < knee["low"] < 5 < knee["high"] < 6


@pytest.mark.parametrize("noise", [0, 0.001])
def test_a_force_that_no_parameter_gives_is_not_explained(leg, noise):
    done = leg.fit(leg.save(leg.motion(push=2, noise=noise)))
    assert not done.told["explained"]
    assert "no parameters explain this log" in done.err


def test_fit_replaces_its_own_files_whole_and_no_others(leg, on_a_full_disk):
    log, robot = leg.save(leg.motion(rows=40)), "InvertedPendulum-v5"
    first = leg.fit(log).told
    room = Path("fit/fit.json").stat().st_size // 2
    on_a_full_disk(
        "fit", log, "--robot", robot, "--xml-file", "leg.xml", "--output", "fit", room=room
    )
    assert leg.fit(log).told == first
    Path("fit/fit.json").write_text(edited := json.dumps(first | {"rows": "counted"}, indent=2))
    assert "fit.json is not as a fit wrote it" in leg.fit(log).err
    assert Path("fit/fit.json").read_text() == edited
    Path("fit/fit.json").write_text(older := edited.replace('"checksum"', '"note"'))
    assert leg.fit(log).told == first
    assert [path.read_text() for path in Path("fit").glob("fit-*.json")] == [older]
    Path("fit/robot.xml").write_text("mine")
    done = leg.fit(log)
    assert (done.status, Path("fit/robot.xml").read_text()) == (2, "mine")
    assert "robot.xml is not as a fit wrote it" in done.err


@pytest.mark.parametrize("name", ["HalfCheetah-v5", "Ant-v5"])
def test_the_written_model_steps_in_plain_mujoco_as_the_fitted_simulator_does(name):
    robot, rng = Robot(name=name), np.random.default_rng(0)
    simulator, robots = simulator_of(robot), simulate(robot, 4, rng)
    vector = rng.normal(0, 0.1, simulator.physics.size)
    simulator.physics.apply(vector, simulator.model)
    spec, source, period = model_of(robot, FitSettings())
    model = mujoco.MjModel.from_xml_string(fitted_mjcf(spec, Physics(source), vector, period))
    data, frames = mujoco.MjData(model), gymnasium.make(name).unwrapped.frame_skip
    for _ in range(12):
        step = robots.step(rng.uniform(-1, 1, (4, model.nu)))
    expected = simulator.paths(step.states, step.actions[:, None])[:, 0]
    for state, action, after in zip(step.states, step.actions, expected, strict=True):
        (data.qpos, data.qvel), data.ctrl = np.split(state, [model.nq]), action
        mujoco.mj_step(model, data, nstep=frames)
        np.testing.assert_allclose([*data.qpos, *data.qvel], after, atol=1e-3)
    assert abs(expected - step.next_states).max() > 0.1


@pytest.mark.parametrize("steps", [5, 300, 3000, 9000])
def test_a_fit_keeps_within_its_steps(steps):
    robot, rng = Robot(name="HalfCheetah-v5"), np.random.default_rng(0)
    robots = simulate(robot.shifted(Shift(total_mass="x2")), 1, rng)
    taken = [robots.step(rng.uniform(-1, 1, (1, 6))) for _ in range(60)]
    states, actions = (
        np.concatenate([getattr(s, n) for s in taken]) for n in ("states", "actions")
    )
    charged = []
    fit(
        Predictor(simulator_of(robot, charged.append), Log(states, actions, np.arange(60))),
        steps,
        0,
    )
    assert 0 < sum(charged) <= steps


def test_the_written_model_needs_no_other_file(leg, write):
    write("v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4", "art/a.obj")
    asset = '<compiler meshdir="art"/><asset><mesh file="a.obj" scale="2 1 1"/></asset>'
    geom = '<geom name="rock" type="mesh" mesh="a" pos="5 0 0" euler="0 0 30"/>'
    write(leg.xml.replace("<worldbody>", f"{asset}<worldbody>{geom}"), "leg.xml")
    assert leg.fit(leg.save(leg.motion(rows=40))).status == 0
    text, corners = Path("fit/robot.xml").read_text(), []
    assert "file=" not in text and str(Path.cwd()) not in text
    for model in (mujoco.MjModel.from_xml_string(text), mujoco.MjModel.from_xml_path("leg.xml")):
        mujoco.mj_forward(model, data := mujoco.MjData(model))
        rock = data.geom("rock")
        corners.append(model.mesh_vert @ rock.xmat.reshape(3, 3).T + rock.xpos)
    np.testing.assert_allclose(*corners, atol=1e-4)


def test_gravity_changes_only_if_nothing_else_will_do(leg, write):
    moon = leg.xml.replace("<option ", '<option gravity="0 0 -1.6" ')
    assert changed(leg.fit(leg.save(leg.motion(moon))).told) == {"gravity": pytest.approx(-1.6)}
    flags = "--settings", write("fixed: [gravity]", "fit.yaml")
    assert "gravity" not in changed(leg.fit("log.csv", *flags).told)


def test_a_log_in_which_the_robot_mostly_rests_still_tells_mass_from_gravity(command, write):
    env = gymnasium.make("HalfCheetah-v5").unwrapped
    model, data, rng, table = env.model, env.data, np.random.default_rng(0), []
    mujoco.mj_setTotalmass(model, 2.5 * model.body_mass.sum())
    mujoco.mj_setConst(model, data)
    model.opt.gravity[2] = -15
    for row in range(2000):
        action = rng.uniform(-1, 1, model.nu) * (row % 1000 < 30)
        table.append([*data.qpos, *data.qvel, *action])
        data.ctrl = action
        mujoco.mj_step(model, data, nstep=env.frame_skip)
    qpos, qvel, action = np.split(np.array(table), [model.nq, model.nq + model.nv], axis=1)
    np.savez("log.npz", qpos=qpos, qvel=qvel, action=action)
    done = command("fit", "log.npz", "--robot", "HalfCheetah-v5", "--output", "fit", "--json")
    found = changed(json.loads(done.out))
    assert found["gravity"] == pytest.approx(-15, rel=1e-3)
    assert found["mass.torso"] == pytest.approx(model.body("torso").mass[0], rel=1e-3)


def test_parameters_can_be_fixed_bounded_and_tied(leg, write):
    true = leg.xml.replace('damping="0.3"', 'damping="0.5"').replace('ness="2"', 'ness="5"')
    settings = (
        "{fixed: [mass.*, gear, armature], tie: damping.*, bounds: {stiffness.knee: [3, 4.5]}}"
    )
    told = leg.fit(
        leg.save(leg.motion(true, rows=80)), "--settings", write(settings, "s.yaml")
    ).told
    found = changed(told)
    assert found["damping.hip"] == pytest.approx(found["damping.knee"]) != 0.3
    assert found["stiffness.knee"] == pytest.approx(4.5, abs=0.05)
    assert told["parameters"]["stiffness.knee"]["high"] <= 4.5 + 1e-9
    assert not [name for name in found if name.startswith(("mass", "gear", "armature"))]


def test_a_slow_loop_is_not_taken_for_another_robot(leg):
    done = leg.fit(leg.save(leg.motion(leg.xml.replace('"0.01"', '"0.0104"'))))
    assert (changed(done.told), done.told["control_period"]) == ({}, 0.02)
    assert "rows are 0.0208 s apart" in done.err


@pytest.mark.parametrize(
    ("wrap", "status"),
    [
        (lambda env: gymnasium.wrappers.RescaleAction(env, np.float32(-3), np.float32(3)), 2),
        (lambda env: gymnasium.wrappers.TransformAction(env, np.flip, None), 2),
        (lambda env: gymnasium.wrappers.MaxAndSkipObservation(env, 2), 2),
        (lambda env: gymnasium.wrappers.TransformReward(env, abs), 0),
    ],
)
def test_a_robot_whose_actions_are_not_its_controls_is_refused(leg, command, wrap, status):
    def make(**options):
        return wrap(InvertedPendulumEnv(str(Path("leg.xml").absolute()), **options))

    name = f"Wrapped{id(wrap)}-v0"
    gymnasium.register(name, entry_point=make, max_episode_steps=1000)
    done = command("fit", leg.save(leg.motion(rows=40)), "--robot", name, "--output", "fit")
    del gymnasium.registry[name]
    assert (done.status, "as the controls" in done.err) == (status, bool(status)), done.err
