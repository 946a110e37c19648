import json

import pytest

STUDY = """
seeds: 1
transfer:
  tasks:
    mine:
      robot: Hopper-v5
      shift:
        gravity: -15
  methods: [zero-shot, warm-start]
"""
ROBOT = "robot: Hopper-v5"


def test_it_prints_values_before_and_after_and_the_cost(write, command):
    done = command("check", write(STUDY.replace("-15", "-15\n        damping: {leg_joint: 1}")))
    assert done.status == 0
    assert ["gravity", "-9.81", "->", "-15"] in map(str.split, done.out.splitlines())
    assert "3 runs, roughly" in done.out
    assert "warning: mine: `damping` of 'leg_joint' stays as it was" in done.err


def test_the_value_of_a_sweep_that_changes_nothing_is_its_control(write, command):
    done = command("check", write(STUDY.replace("gravity: -15", "gravity: {sweep: [x1, x2]}")))
    assert (done.status, done.err) == (0, "")


def test_a_range_is_printed_with_both_of_its_ends(write, command):
    done = command("check", write(STUDY.replace("-15", "{uniform: [-15, -12]}")))
    assert ["gravity", "-9.81", "->", "-15", "to", "-12"] in map(str.split, done.out.splitlines())


def test_json_is_the_same_for_files_that_mean_the_same(write, command):
    first = command("check", write(STUDY), "--json").out
    reordered = STUDY.replace("zero-shot, warm-start", "warm-start, zero-shot")
    assert first == command("check", write(reordered, "other/name.yaml"), "--json").out
    assert json.loads(first)["transfer"]["tasks"]["mine"]["shift"]["gravity"] == -15


def test_one_inert_value_of_a_sweep_is_its_control(write, command):
    assert command("check", write(STUDY.replace("-15", "{sweep: [x1, x2]}"))).status == 0


@pytest.mark.parametrize("name", ["check", "run"])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("gravity: -15", "damping: {leg_jiont: 2}", ["line 7", "'leg_jiont'", "'leg_joint'"]),
        ("gravity: -15", "geom_friction: {floor: 2}", ["line 6", "no effect", "contact_friction"]),
        ("gravity: -15", "contact_friction: {torso_geom: 2}", ["touches the floor", "foot_geom"]),
        ("gravity: -15", "total_mass: x1", ["changes nothing", "shift: {}"]),
        ("gravity: -15", "action_delay: 0", ["changes nothing"]),
        ("gravity: -15", "length: {leg: 50}", ["line 7", "100 times as long"]),
        ("gravity: -15", "gear: {'l*': 1, '*g*': 2}", ["both match 'leg_joint'"]),
        ("Hopper-v5", "Hoper-v5", ["line 5", "'Hoper-v5'", "'Hopper-v5'"]),
        ("Hopper-v5", "CartPole-v1", ["line 5", "Discrete actions", "Box"]),
        (ROBOT, f"{ROBOT}\n      xml_file: torn.xml", ["line 6", "torn.xml"]),
        (ROBOT, f"{ROBOT}\n      xml_file: wrong.xml", ["line 6", "cannot load", "bogus"]),
        (ROBOT, f"{ROBOT}\n      xml_file: absent.xml", ["line 6", "no file"]),
        (ROBOT, f"{ROBOT}\n      source_policy: lab:short", ["line 6", "3 actions", "shape (2,)"]),
        (ROBOT, f"{ROBOT}\n      source_policy: lab:still", ["warm-start", "no weights"]),
        (ROBOT, f"{ROBOT}\n      source_policy: nowhere", ["line 6", "no file"]),
        ("warm-start]", "{warm-start: {ppo: {hidden: [8]}}}]", ["other layers", "[64, 64]"]),
        ("warm-start]", "{m: {kind: 'lab:Absent'}}]", ["line 8", "defines no 'Absent'"]),
        ("warm-start]", "{m: {kind: 'lab:still'}}]", ["is no method"]),
        ("warm-start]", "{m: {kind: 'needy:Method'}}]", ["cannot import", "absent_library"]),
    ],
)
def test_bad_input_exits_2_before_any_work(write, command, tmp_path, name, old, new, words):
    write("<mujoco>", "torn.xml")
    write("<mujoco><bogus/></mujoco>", "wrong.xml")
    write("def still(seen): return [0, 0, 0]\ndef short(seen): return [0, 0]\n", "lab.py")
    write("import absent_library\n", "needy.py")
    done = command(name, write(STUDY.replace(old, new)))
    assert (done.status, done.out) == (2, "")
    assert [word for word in words if word not in done.err] == []
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.yaml", "absent.yaml: there is no such file"),
        ("quik", "built-in study 'quik'. Did you mean 'quick'?"),
        (".", "this is a folder"),
    ],
)
def test_what_is_no_study_file_is_named(write, command, name, message):
    done = command("check", name)
    assert done.status == 2
    assert message in done.err


@pytest.mark.parametrize(("gravity", "warns"), [("15", True), ("x-1", True), ("0", False)])
def test_gravity_that_pulls_upward_gets_a_warning(write, command, gravity, warns):
    done = command("check", write(STUDY.replace("-15", gravity)))
    assert (done.status, "pulls upward" in done.err) == (0, warns)


def task(write, text):
    return write(f"seeds: 1\ntransfer:\n  methods: [scratch]\n  tasks:\n    t: {{{text}}}\n")


HOPPER, PENDULUM = "robot: Hopper-v5, ", "robot: Pendulum-v1, "
CALM = f"{HOPPER}shift: {{gravity: x2}}, kwargs: "


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CALM + "[1]", ["t.kwargs:", "keys and values"]),
        (CALM + "{healthy_rewrd: 0}", ["kwargs.healthy_rewrd:", "'healthy_reward'"]),
        (CALM + "{healthy_reward: lots}", ["kwargs.healthy_reward:", "a number"]),
        (CALM + "{healthy_reward: }", ["kwargs.healthy_reward:", "missing"]),
        (CALM + "{healthy_reward: .nan}", ["NaN"]),
        (CALM + "{terminate_when_unhealthy: no}", ["true or false"]),
        (CALM + "{healthy_z_range: 1}", ["a list of numbers"]),
        (CALM + "{healthy_z_range: [1, 2, 3]}", ["t.kwargs:", "fails when it is run"]),
        (CALM + "{frame_skip: 0}", ["t.kwargs:", "cannot make"]),
        (CALM + "{xml_file: a.xml}", ["beside `kwargs`"]),
        (CALM + "{max_episode_steps: 0}", ["whole number"]),
        (HOPPER + "shift: {joint_range: {foot_joint: [1, -1]}}", ["1 is not below -1"]),
        (HOPPER + "shift: {joint_range: {foot_joint: 0.5}}", ["x0.5, or [low, high]"]),
        (HOPPER + "shift: {joint_range: {foot_joint: x0}}", ["above 0"]),
        (HOPPER + "shift: {armature: -1}", ["not negative"]),
        (HOPPER + "target: Walker2d-v5", ["t.target:", "needs `robot`"]),
        (HOPPER + "target: {gravity: 1}", ["target.gravity:", "unknown key"]),
        (HOPPER + "target: {xml_file: absent.xml}", ["target.xml_file:", "no file"]),
        (HOPPER + "target: {robot: Walker2d-v5}", ["11 observations", "17", "same"]),
        (HOPPER + "target: {robot: Hoper-v4}", ["target.robot:", "'Hopper-v4'"]),
        (HOPPER + "target: {kwargs: {healthy_reward: 1}}", ["t.target:", "has no effect"]),
        (PENDULUM + "target: {kwargs: {g: 10}}", ["has no effect", "shift: {}"]),
        (PENDULUM + "target: {kwargs: {G: 1}}", ["target.kwargs.G:", "Valid: g"]),
        (PENDULUM + "shift: {gravity: x2}", ["shift.gravity:", "not a MuJoCo", "kwargs"]),
    ],
)
def test_bad_arguments_and_targets_are_named(write, command, text, words):
    done = command("check", task(write, text))
    assert (done.status, done.out) == (2, "")
    assert [word for word in ["line 5", *words] if word not in done.err] == []


@pytest.mark.parametrize(
    ("text", "printed", "warning"),
    [
        (PENDULUM + "target: {kwargs: {g: 1.6}}", "kwargs g 10 -> 1.6", ""),
        (PENDULUM + "target: {kwargs: {g: 10}}, shift: {}", "1 run", "has no effect"),
        (PENDULUM + "shift: {action_delay: 1}", "action_delay 0 -> 1", ""),
        (HOPPER + "target: {kwargs: {healthy_reward: 0}}", "healthy_reward 1 -> 0", ""),
        (CALM + "{healthy_z_range: [0.5, .inf]}", "gravity -9.81 -> -19.62", ""),
        (CALM + "{healthy_z_range: [2, 1]}", "1 run", "episodes end on their first step"),
        (HOPPER + "shift: {joint_range: {foot_joint: [-45, 45]}}", "high 0.7854 -> 45", "radians"),
        (
            "robot: Walker2d-v5, target: {robot: Walker2d-v4}, shift: {gravity: x2}",
            "geom_friction foot_geom 1.9 -> 0.9",
            "",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_arguments_and_targets_show_what_they_change(write, command, text, printed, warning):
    done = command("check", task(write, text))
    assert (done.status, bool(done.err)) == (0, bool(warning))
    assert printed in " ".join(done.out.split()) and warning in done.err


@pytest.mark.parametrize("shift", ["", "shift: {gravity: -12}"])
def test_only_check_warns_of_a_built_in_task_that_is_left_as_it_is(write, command, shift):
    study = write(f"transfer: {{tasks: {{fat-cheetah: {{{shift}}}}}, methods: [scratch]}}")
    assert "has no effect" in command("check", study).err
    assert ("has no effect" in command("run", study, "--dry-run").err) == bool(shift)
