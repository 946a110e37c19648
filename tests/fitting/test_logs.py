import json
import re
from pathlib import Path

import gymnasium
import h5py
import mujoco
import numpy as np
import pytest

from carryover import InputError
from carryover.fitting.logs.reading import Layout, read_logs
from carryover.fitting.settings import FitSettings
from carryover.fitting.subject import subject_of
from carryover.inputs.files import LogFile, ModelFile
from carryover.shifts.settings import Robot


@pytest.fixture
def read(leg):
    robot = Robot(name="InvertedPendulum-v5", xml_file=ModelFile.find("leg.xml", Path.cwd()))
    return lambda name, **settings: subject_of(robot, [Path(name)], FitSettings(**settings)).log


def runners_log(name):
    return subject_of(Robot(name=name), [Path("log.npz")], FitSettings()).log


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


def test_a_runners_observations_stand_in_for_its_state(write, command):
    env, rng, rows = gymnasium.make("HalfCheetah-v5"), np.random.default_rng(0), []
    observation, _ = env.reset(seed=0)
    for action in rng.uniform(-1, 1, (60, 6)):
        rows.append((observation, action, env.unwrapped.state_vector()))
        observation = env.step(action)[0]
    observations, actions, states = map(np.array, zip(*rows, strict=True))
    np.savez("log.npz", observations=observations, actions=actions)
    log = runners_log("HalfCheetah-v5")
    np.testing.assert_equal(log.states[:, 1:], states[:, 1:])
    told = json.loads(
        command("fit", "log.npz", "--robot", "HalfCheetah-v5", "--output", "f", "--json").out
    )
    assert told["explained"] and told["rollout_error"]["source"] < 1e-3
    assert not any(each["changed"] for each in told["parameters"].values())


def scaled(columns, factor):
    return lambda table: table * np.where(np.isin(np.arange(8), columns), factor, 1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: np.where(t == t[7, 3], np.nan, t), "line 9: qpos_1 is 'nan'"),
        (lambda t: np.column_stack([t[:, 0], t[:, 1].round(1), t[:, 2:]]), "more digits"),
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
        read(leg.save(leg.motion()[::2], header=["episode", "note", *leg.header[2:]]))


def test_the_wrong_robot_and_a_pickle_are_refused(leg, command):
    done = command("fit", leg.save(leg.motion()), "--robot", "Hopper-v5", "--output", "fit")
    assert (done.status, "another robot" in done.err, Path("fit").exists()) == (2, True, False)
    np.savez("log.npz", qpos=np.array([{}]), action=np.zeros(1))
    assert "cannot be read as plain arrays" in leg.fit("log.npz").err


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
    log = runners_log("Walker2d-v5")
    used = np.union1d(log.steps, log.steps + 1)
    assert abs(speeds).max() > 10
    np.testing.assert_equal(log.states[used, 9:], speeds[used])


def test_a_logs_own_names_give_the_clean_files_rows(leg, read):
    table = leg.motion()
    rows = [
        {"T": r[1], "leg": {"q": r[2:4], "v": r[4:6]}, "u": r[6:], "ok": "y"}
        for r in table.tolist()
    ]
    Path("a.json").write_text(json.dumps({"gains": [1, 2], "entries": rows}, indent=1))
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arrays = {"T": table[:, 1], "leg.q": table[:, 2:4], "leg.v": table[:, 4:6], "u": table[:, 6:]}
    np.savez("a.npz", **arrays)
    leg.save(
        table[:, 1:], "a.csv", ["T (s)", "leg.q_0", "leg.q_1", "leg.v_0", "leg.v_1", "u_0", "u_1"]
    )
    columns = {"time": "T", "qpos": "leg.q", "qvel": "leg.v", "action": ["u_0", "u_1"]}
    for name in ("a.json", "a.jsonl", "a.npz", "a.csv"):
        if name == "a.csv":
            with pytest.raises(InputError, match="--column qpos="):
                read(name)
        log = read(name, columns=columns)
        np.testing.assert_equal(log[:3], (table[:, 2:6], table[:, 6:], np.arange(240) % 120))
        with pytest.raises(InputError, match=r"1 action columns are named.*hip, knee"):
            read(name, columns=columns | {"action": "u_0"})


@pytest.mark.parametrize(
    "names", [("1", "0"), ("2", "1"), ("leg (left)", "leg (right)"), ("Hüfte", "a/b")]
)
def test_joints_may_have_any_name(leg, read, write, names):
    write(leg.xml.replace('"hip"', f'"{names[0]}"').replace('"knee"', f'"{names[1]}"'), "leg.xml")
    header = [f"{group}_{name}" for group in ("qpos", "action") for name in names]
    table = leg.motion(rows=30)[:, [2, 3, 6, 7]]
    Path("log.csv").write_text(
        "\n".join(",".join(map(str, r[::-1])) for r in [header, *table]), "utf-8"
    )
    log = subject_of(Path("leg.xml"), [Path("log.csv")], FitSettings(period=0.02)).log
    np.testing.assert_equal(np.hstack([log.states[:, :2], log.actions]), table)


def test_jitter_gaps_and_wrapped_angles_give_the_true_motion(leg):
    times = np.cumsum(np.random.default_rng(0).uniform(0.004, 0.006, 900))
    times = np.delete(times - times[0], [100, 101, *range(500, 600)])
    wrapped = (4 * times + np.pi) % (2 * np.pi) - np.pi
    table = np.column_stack([1.7e9 + times, np.sin(times), wrapped, times, 0 * times])
    path = leg.save(table, header=["time", "qpos_0", "qpos_1", "action_0", "action_1"])
    subject = subject_of(Path("leg.xml"), [path], FitSettings())
    log, grid = subject.log, 0.005 * np.arange(490)
    assert (subject.period, (log.ages == 0).sum(), 1 < log.partial.sum() < 5) == (0.005, 2, True)
    np.testing.assert_allclose(
        log.states[:490, :2], np.column_stack([np.sin(grid), 4 * grid]), atol=1e-4
    )
    np.testing.assert_allclose(log.actions[110:490, 0], grid[110:], atol=0.002)


@pytest.mark.parametrize("name", ["a.csv", "a.npz", "a.hdf5"])
def test_a_long_log_is_read_in_stretches(leg, monkeypatch, name):
    monkeypatch.setattr("carryover.fitting.logs.formats.MAX_ROWS", 4000)
    positions, actions = np.arange(15_000)[:, None] * [1e-4, 1e-4], np.zeros((15_000, 2))
    leg.save(np.hstack([positions, actions]), "a.csv", ["qpos_0", "qpos_1", "action_0", "action_1"])
    np.savez("a.npz", qpos=positions, actions=actions)
    with h5py.File("a.hdf5", "w") as file:
        for number, rows in enumerate(np.split(np.arange(15_000), 10)):
            file[f"episode_{number}/actions"] = actions[rows]
            file[f"episode_{number}/infos/qpos"] = positions[[*rows, 0]]
    model = mujoco.MjModel.from_xml_path("leg.xml")
    recordings = read_logs([Path(name)], Layout(model, 0.02, {}))
    log = recordings.log(model, 0.02)
    assert (recordings.length, len(log.ages) // 10) in ((15_000, 400), (15_000, 399))
    assert log.states[-1, 0] == pytest.approx(1.4999)
    np.testing.assert_allclose(np.diff(log.states[:, 0])[log.steps], 1e-4)


@pytest.mark.parametrize("blank", ["", "\n", ",,,,,\n"])
def test_a_long_sheet_is_a_sample_of_the_same_rows_however_it_is_spaced(leg, monkeypatch, blank):
    """Stretches of 2,000 rows begin and end inside these episodes, and leave one row of some."""
    monkeypatch.setattr("carryover.fitting.logs.formats.MAX_ROWS", 4000)
    episodes = np.searchsorted([1999, 2500, 7001], np.arange(9000), side="right")
    rows = (f'run {e},{at * 1e-4:.4f},0,0,0,"a\nnote"\n{blank}' for at, e in enumerate(episodes))
    Path("a.csv").write_text("episode,qpos_0,qpos_1,action_0,action_1,note\n" + "".join(rows))
    model = mujoco.MjModel.from_xml_path("leg.xml")
    recordings = read_logs([Path("a.csv")], Layout(model, 0.02, {}))
    log = recordings.log(model, 0.02)
    places = (log.states[:, 0] * 1e4).round()
    assert (recordings.length, places.tolist()) == (9000, [*range(2000), *range(7000, 9000)])
    assert places[log.ages == 0].tolist() == [0, 1999, 7000, 7001]
    assert places[log.steps].tolist() == [*range(1998), *range(7010, 8999)]


def period_of(name="log.csv", **columns):
    """As read for a robot whose own period is 0.02."""
    layout = Layout(mujoco.MjModel.from_xml_path("leg.xml"), 0.02, columns)
    return read_logs([Path(name)], layout).period


def with_clocks(leg, clocks):
    """A log with no velocities, so that only these columns can tell its rate."""
    table = leg.motion(rows=40)[:, [2, 3, 6, 7]].tolist()
    rows = [[*row, *(clock(at) for clock in clocks.values())] for at, row in enumerate(table)]
    header = ["qpos_0", "qpos_1", "action_0", "action_1", *clocks]
    Path("log.csv").write_text("\n".join(",".join(map(str, r)) for r in [header, *rows]), "utf-8")
    Path("log.json").write_text(json.dumps([dict(zip(header, row, strict=True)) for row in rows]))
    np.savez("log.npz", **dict(zip(header, zip(*rows, strict=True), strict=True)))
    return "log.csv", "log.json", "log.npz"


@pytest.mark.parametrize(
    "clocks",
    [
        *({name: lambda row: row / 40} for name in ("t", "Timestamp", "elapsed", "header.stamp")),
        *({name: lambda row: 25 * row} for name in ("time_ms", "Time (ms)", "millis", "t[msec]")),
        {"simTimeUs": lambda row: 25_000 * row},
        {"timestamp": lambda row: 1_700_000_000_000 + 25 * row},
        {"%time": lambda row: 1_700_000_000 * 10**9 + 25_000_000 * row},
        {"stamp": lambda row: f"2025-01-31T14:30:05.{25 * row:03}Z"},
        {"time": lambda row: f"14:30:05.{25 * row:03}"},
        {"solve_time": lambda row: row % 2 / 100, "t": lambda row: row, "secs": lambda r: r / 40},
        {"wall_time": lambda row: 9 + row / 40, "elapsed_ms": lambda row: 25 * row},
        {"time": lambda row: row / 40, "wall_time": lambda row: row / 900},
        {"timestep": lambda row: row, "s": lambda row: row / 9, "t_sim": lambda row: row / 40},
        {"dt": lambda row: 0.025},
        {"fps": lambda row: 40},
    ],
    ids=" ".join,
)
def test_a_clock_is_used_under_its_usual_names_and_units(leg, clocks):
    for name in with_clocks(leg, clocks):
        assert period_of(name) == pytest.approx(0.025, rel=1e-5)


@pytest.mark.parametrize(
    ("clocks", "message"),
    [
        ({"timestamp": lambda row: 25 * row}, "25 s apart.* `time_ms`"),
        ({"stamp": lambda row: f"01/02/2025 14:30:{row:02}"}, "line 2: stamp is '01/02/2025"),
        ({"sim_time": lambda r: r / 40, "clock": lambda r: r / 900}, "disagree.*--column time="),
        ({"timestmap": lambda row: row / 40}, "column 'timestmap' and no time"),
        ({"dt": lambda row: 25}, "dt of 25"),
        ({"dt": lambda row: 0.01}, "may be the model's timestep"),
    ],
)
def test_an_unclear_clock_is_refused(leg, clocks, message):
    with_clocks(leg, clocks)
    with pytest.raises(InputError, match=message):
        period_of()


def test_a_count_of_rows_is_no_clock_and_the_users_choice_is(leg, capfd):
    with_clocks(leg, {"t": lambda row: row, "ticks_ms": lambda row: 30 * row})
    assert (period_of(), "count the rows" in capfd.readouterr().err) == (0.02, True)
    assert period_of(time=["ticks_ms"]) == pytest.approx(0.03)


def test_a_rate_that_is_stated_once_is_used(leg):
    table = leg.motion(rows=40)
    arrays = {"qpos": table[:, 2:4], "action": table[:, 6:]}
    np.savez("a.npz", **arrays, dt=0.025, timestamp="2025-01-31 14:30:05")
    rows = [{"qpos": row[2:4], "action": row[6:]} for row in table.tolist()]
    Path("a.json").write_text(json.dumps({"fps": 40, "rows": rows}))
    with h5py.File("a.h5", "w") as file, h5py.File("b.h5", "w") as other:
        file.update(arrays | {"dt": 0.025, "timestamp": 1.7e9, "camera_time": np.arange(9) / 30})
        other.update(arrays)
        other.attrs["control_freq"] = 40
    assert {period_of(name) for name in ("a.npz", "a.json", "a.h5", "b.h5")} == {0.025}


@pytest.mark.parametrize(
    "kwargs", [{}, {"frame_skip": 3}, {"frame_skip": 3, "xml_file": "./leg.xml"}]
)
def test_a_minari_dataset_has_the_rate_of_the_environment_that_made_it(leg, kwargs):
    env, table = gymnasium.make("InvertedPendulum-v5", **kwargs), leg.motion(rows=40)
    with h5py.File(path := Path("main_data.hdf5"), "w") as file:
        file["episode_0/infos/qpos"], file["episode_0/actions"] = table[:, 2:4], table[:-1, 6:]
    before = LogFile.fingerprint(path)
    Path("metadata.json").write_text(json.dumps({"env_spec": env.spec.to_json()}))
    assert period_of(path) == pytest.approx(env.unwrapped.dt)
    assert LogFile.fingerprint(path) != before
    Path("metadata.json").unlink()
    with h5py.File(path, "a") as file:
        file.attrs["env_spec"] = env.spec.to_json()
    assert period_of(path) == pytest.approx(env.unwrapped.dt)


@pytest.mark.parametrize("text", ["", "null", "[]", "[1, 2]"])
def test_json_with_no_rows_is_refused(read, write, text):
    write(text, "a.json")
    with pytest.raises(InputError, match=r"a\.json"):
        read("a.json")
