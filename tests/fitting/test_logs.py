import re
from pathlib import Path

import gymnasium
import h5py
import numpy as np
import pytest

from carryover import InputError
from carryover.fitting.logs.reading import read_logs
from carryover.inputs.files import ModelFile
from carryover.shifts.settings import Robot


@pytest.fixture
def read(leg):
    robot = Robot(name="InvertedPendulum-v5", xml_file=ModelFile.find("leg.xml", Path.cwd()))
    return lambda name: read_logs([Path(name)], robot)


def test_every_format_gives_the_clean_files_rows(leg, read):
    table = leg.motion()
    arrays = {"qpos": table[:, 2:4], "qvel": table[:, 4:6], "actions": table[:, 6:]}
    header = "Action_Knee;action_hip;QVEL_knee;qvel_hip;qpos_knee;qpos hip;Time;note"
    rows = [";".join(map(repr, row[:0:-1])).replace(".", ",") + ";ok" for row in table.tolist()]
    Path("sheet.csv").write_text("\r\n".join(["\ufeffMy leg", "", header, ";;;", *rows]), "utf-8")
    np.savez("log.npz", **arrays, episode=table[:, 0], video=np.array([{}]))
    with h5py.File("d4rl.hdf5", "w") as file:
        file["infos/qpos"], file["infos/qvel"], file["actions"] = arrays.values()
        file["timeouts"] = np.arange(240) % 120 == 119
    with h5py.File("minari.hdf5", "w") as file:
        for episode, own in enumerate(np.split(np.arange(240), 2)):
            file[f"episode_{episode}/actions"] = arrays["actions"][own]
            for name in ("qpos", "qvel"):
                file[f"episode_{episode}/infos/{name}"] = arrays[name][[*own, 0]]
    for name in (leg.save(table), "sheet.csv", "log.npz", "d4rl.hdf5", "minari.hdf5"):
        np.testing.assert_equal(read(name)[:3], (table[:, 2:6], table[:, 6:], np.arange(240) % 120))


def test_a_runners_observations_stand_in_for_its_state(write):
    env, rng, rows = gymnasium.make("HalfCheetah-v5"), np.random.default_rng(0), []
    observation, _ = env.reset(seed=0)
    for action in rng.uniform(-1, 1, (30, 6)):
        rows.append((observation, action, env.unwrapped.state_vector()))
        observation = env.step(action)[0]
    observations, actions, states = map(np.array, zip(*rows, strict=True))
    np.savez("log.npz", observations=observations, actions=actions)
    log = read_logs([Path("log.npz")], Robot(name="HalfCheetah-v5"))
    np.testing.assert_equal(log.states[:, 1:], states[:, 1:])
    np.testing.assert_allclose(np.diff(log.states[:, 0]), np.diff(states[:, 0]), atol=0.03)


def scaled(columns, factor):
    return lambda table: table * np.where(np.isin(np.arange(8), columns), factor, 1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: np.where(t == t[7, 3], np.nan, t), "line 9: qpos_1 is 'nan'"),
        (lambda t: np.delete(t, 50, axis=0), "line 52: there is a gap in time"),
        (lambda t: t[::2], "0.04 s apart, but the robot's control period is 0.02 s"),
        (lambda t: t[:10], "at least 20"),
        (scaled([1], 1000), "Give the time in seconds"),
        (scaled([2, 3, 4, 5], 180 / np.pi), "qpos_0 is .* degrees"),
        (scaled([5], 180 / np.pi), "qvel_1 does not match .* degrees"),
        (scaled([6], 100), "action_0 is .* not the torque"),
    ],
)
def test_a_mistake_is_named(leg, read, spoil, message):
    with pytest.raises(InputError, match=message):
        read(leg.save(spoil(leg.motion())))


def test_the_wrong_rate_shows_without_a_time_column(leg, read):
    with pytest.raises(InputError, match=r"about 0\.04\d? s apart"):
        read(leg.save(leg.motion()[::2], header=["episode", "clock", *leg.header[2:]]))


def test_the_wrong_robot_and_a_pickle_are_refused(leg, command):
    done = command("fit", leg.save(leg.motion()), "--robot", "Hopper-v5", "--output", "fit")
    assert (done.status, "another robot" in done.err, Path("fit").exists()) == (2, True, False)
    np.savez("log.npz", qpos=np.array([{}]), action=np.zeros(1))
    assert "cannot be read as plain arrays" in leg.fit("log.npz").err
    np.savez_compressed("log.npz", qpos=np.zeros((100_001, 2)), action=np.zeros((100_001, 2)))
    assert "limit of 100,000 rows" in leg.fit("log.npz").err


def sheet(leg, old="", new="", under="", last=""):
    rows = (f"{row[0]:.0f}," + ",".join(map(repr, row[1:])) for row in leg.motion().tolist())
    text = "\n".join([",".join(leg.header), under, *rows, last])
    Path("log.csv").write_text(re.sub(old, new, text))
    return "log.csv"


@pytest.mark.parametrize(
    "edit",
    [
        {"old": "qvel_", "new": "qvel"},
        {"old": r"_(\d)", "new": r"[\1]"},
        {"old": r"(qpos_\d)", "new": r"\1 (rad)"},
        {"under": "-,s,rad,rad,[rad/s],rad/s,,"},
        {"last": "Total,,1,2,3,4,5,6"},
    ],
)
def test_a_log_as_people_save_it_gives_the_clean_files_rows(leg, read, edit):
    table, log = leg.motion(), read(sheet(leg, **edit))
    np.testing.assert_equal(log[:3], (table[:, 2:6], table[:, 6:], np.arange(240) % 120))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"old": "qvel_", "new": "qvle_"}, "column 'qvle_0' and no qvel_0"),
        ({"old": "episode", "new": "epsiode"}, "column 'epsiode' and no episode"),
        ({"old": r"\n0,0.2,", "new": r"\nO,0.2,"}, "line 13: the episode 'O' has this row alone"),
        ({"old": r"\n0,0.2,", "new": r"\n1,0.2,"}, "line 13: the episode '1' has this row alone"),
        ({"old": r"\n0,0.2,", "new": r"\n,0.2,"}, "line 13: episode is empty"),
        ({"under": ",s,rad,deg,rad/s,rad/s,,"}, "the unit of qpos_1 is 'deg'"),
    ],
)
def test_a_slip_in_a_sheet_is_named(leg, read, edit, message):
    with pytest.raises(InputError, match=message):
        read(sheet(leg, **edit))


@pytest.mark.parametrize("word", ["sum", "mean"])
def test_totals_with_no_label_are_not_taken_for_a_state(leg, read, word):
    table = leg.motion()[:120, 2:]
    table = np.vstack([table, getattr(table, word)(axis=0)])
    with pytest.raises(InputError, match=f"line 122: this row holds the {word}s"):
        read(leg.save(table, header=leg.header[2:]))


def test_no_step_leads_to_or_from_a_clipped_observation(write):
    env, rows = gymnasium.make("Walker2d-v5", terminate_when_unhealthy=False), []
    observation, _ = env.reset(seed=0)
    for action in np.random.default_rng(0).uniform(-0.2, 0.2, (200, 6)):
        rows.append((observation, action, env.unwrapped.data.qvel.copy()))
        observation = env.step(action)[0]
    observations, actions, speeds = map(np.array, zip(*rows, strict=True))
    np.savez("log.npz", observations=observations, actions=actions)
    log = read_logs([Path("log.npz")], Robot(name="Walker2d-v5"))
    used = np.union1d(log.steps, log.steps + 1)
    assert abs(speeds).max() > 10
    np.testing.assert_equal(log.states[used, 9:], speeds[used])
