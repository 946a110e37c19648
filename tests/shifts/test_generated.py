"""Shifts, randomisation and fitted files on generated robots, against edits of their text."""

import copy
import json

import mujoco
import numpy as np
import pytest
from fixtures.walkers import Walker, accelerations

import carryover
from carryover.fitting.folder import fit_files
from carryover.fitting.mjcf import fitted_mjcf
from carryover.fitting.settings import FitSettings
from carryover.fitting.subject import model_of, subject_of
from carryover.shifts.applying import apply_shifts, shifted_by
from carryover.shifts.blueprint import Blueprint, write_values
from carryover.shifts.physics import CONTACT, Physics
from carryover.shifts.randomising import Parameters
from carryover.shifts.settings import Domains, Shift
from carryover.simulation.checks.inspection import inspect_task
from carryover.simulation.models import quiet
from carryover.simulation.simulator import simulate
from carryover.study.load import load_study

pytestmark = pytest.mark.filterwarnings("ignore:.*settotalmass")
SEEDS = range(22)
ENDS, PLACE = [0, 0, -0.01, 0.04, 0.01, -0.3], [0.05, -0.01, -0.03]
MASSES = {"trunk_mass": 1.7, "thigh_density": 1.7 * 900, "shin_density": 1.7 * 700}
# A shift, and the same edit of the text.
EDITS = {
    "geom_fromto": ({"*shin*": ENDS}, {"shin_ends": ENDS}),
    "body_pos": ({"*thigh*": PLACE}, {"hip_pos": PLACE}),
    "gravity": (-6, {"gravity": -6}),
    "density": ({"*thigh*": 2500}, {"thigh_density": 2500}),
    "mass": ({"trunk": "x1.7", "*thigh*": "x1.7", "*shin*": "x1.7"}, MASSES),
    "damping": ({"*hip*": "x3"}, {"damping": 0.6}),
    "armature": ({"*hip*": 0.05}, {"armature": 0.05}),
    "stiffness": ({"*hip*": 4}, {"stiffness": 4}),
    "friction_loss": ({"*hip*": "x10"}, {"friction_loss": 0.2}),
    "joint_range": ({"*hip*": "x0.5"}, {"range": [-0.45, 0.35]}),
    "gear": ("x0.4", {"strength": 0.4}),
    "geom_friction": ({"*foot*": 1.6}, {"foot_friction": 1.6}),
    "contact_friction": ("x0.5", {"grip": 0.5}),
}
AS_THE_FILE = ("geom_fromto", "body_pos")


def plain(path):
    with quiet():
        return mujoco.MjModel.from_xml_path(str(path))


def shifted(path, *shifts):
    with quiet():
        return apply_shifts(plain(path), str(path), [Shift(**shift) for shift in shifts])


def deriving_nothing(seed, **chosen):
    """Most shifts keep what the compiler derived from the masses, and an edit would not."""
    features = Walker(seed).features
    kinds = {part: "position" for part in ("hip", "knee") if features[part] == "critical"}
    return Walker(seed, total_mass="", spring="", **kinds | chosen)


def assert_alike(one, other, tolerance=1e-6):
    np.testing.assert_allclose(accelerations(one), accelerations(other), atol=tolerance)
    np.testing.assert_allclose(one.key_qpos, other.key_qpos, atol=1e-9)


@pytest.mark.parametrize("field", EDITS)
def test_a_shift_is_the_same_edit_of_the_text(field, tmp_path):
    (value, edits), effects = EDITS[field], []
    # In the text, friction also softens a pyramidal contact, and acts within the robot.
    chosen = {"cone": "elliptic", "self_contact": 0} if field == "contact_friction" else {}
    for seed in SEEDS if field in ("gear", "contact_friction", *AS_THE_FILE) else SEEDS[::3]:
        walker = Walker(seed) if field in AS_THE_FILE else deriving_nothing(seed, **chosen)
        wanted, path = plain(walker.write(tmp_path, **edits)), walker.write(tmp_path)
        assert_alike(shifted(path, {field: value}), wanted)
        effects.append(abs(accelerations(wanted) - accelerations(plain(path))).max())
    assert np.median(effects) > 1e-3


def lowest_foot(model, pose):
    data = mujoco.MjData(model)
    data.qpos = pose
    mujoco.mj_kinematics(model, data)
    return min(data.geom_xpos[i, 2] for i in range(model.ngeom) if "foot" in model.geom(i).name)


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_another_limb_stands_as_before_also_when_it_crouches(seed, tmp_path):
    walker, length = deriving_nothing(seed), 0.1 if seed % 2 else 0.33
    edits = {"thigh": length, "radius": 0.025}
    before, sunk = plain(walker.write(tmp_path)), plain(walker.write(tmp_path, **edits))
    lift, key_lift = (
        lowest_foot(before, pose) - lowest_foot(sunk, pose)
        for pose in (before.qpos0, before.key_qpos[0])
    )
    assert abs(lift - key_lift) > 0.001
    wanted = plain(walker.write(tmp_path, **edits, lift=lift, key_lift=key_lift))
    shift = {"length": {"*thigh*": length}, "radius": {"*thigh*": 0.025}}
    assert_alike(shifted(walker.write(tmp_path), shift), wanted)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_edit_by_a_factor_of_one_changes_nothing(seed, tmp_path):
    walker = Walker(seed)
    model = plain(path := walker.write(tmp_path))
    null = dict.fromkeys(("length", "radius", "density", "gear", "contact_friction"), "x1")
    null["geom_fromto"] = {"*shin*": walker.values["shin_ends"]}
    assert_alike(shifted(path, null), model)
    parameters, physics, same = Parameters(model), Physics(model), copy.copy(model)
    parameters.apply(np.full(parameters.size, 0.1), same)
    parameters.apply(np.zeros(parameters.size), same)
    assert_alike(same, model)
    physics.apply(np.full(physics.size, 0.1), same)
    # With exact zeros, a fit would skip the contacts.
    physics.apply(1e-13 * np.isin(physics.quantities, CONTACT), same)
    assert_alike(same, model)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_randomised_robot_is_the_same_edit_of_the_text(seed, tmp_path):
    walker = deriving_nothing(seed, cone="elliptic", self_contact=0)
    model = plain(walker.write(tmp_path))
    parameters = Parameters(model)
    vector = np.zeros(parameters.size)
    vector[parameters.slices["friction"].stop - 1] = np.log(0.5)
    vector[parameters.slices["damping"].stop - 1] = np.log(3)
    vector[parameters.slices["gravity"]], vector[parameters.slices["gear"]] = np.log(2), -0.6
    parameters.apply(vector, model)
    edits = {"grip": 0.5, "damping": 0.6, "gravity": -19.62, "strength": 0.4}
    assert_alike(model, plain(walker.write(tmp_path, **edits)))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fitted_file_moves_as_the_fitted_model(seed, tmp_path):
    path = Walker(seed).write(tmp_path)
    shift = Shift(length={"*thigh*": "x1.1"}, mass="x1.2", contact_friction="x0.8", gear="x0.9")
    with quiet():
        blueprint = Blueprint(str(path), plain(path))
        model = shifted_by(blueprint, [shift] if seed % 2 else [])
        write_values(model, blueprint.spec)
        physics = Physics(model)
        vector = np.random.default_rng(seed).normal(0, 0.1, physics.size)
        text = fitted_mjcf(blueprint.spec, physics, vector, 0.02)
    physics.apply(vector, model)
    assert_alike(mujoco.MjModel.from_xml_string(text), model)


def test_other_shifts_keep_what_the_compiler_derived(tmp_path):
    path = Walker(3, hip="critical", spring='springdamper=".3 .8"').write(tmp_path)
    before, after = plain(path), shifted(path, {"length": "x1.3", "mass": "x2"})
    for field in ("actuator_biasprm", "dof_damping", "jnt_stiffness"):
        np.testing.assert_array_equal(getattr(after, field), getattr(before, field))


def test_a_model_that_compiling_again_would_change_is_refused(tmp_path):
    model = plain(path := Walker(0, total_mass="").write(tmp_path))
    model.geom_margin[0] = 0.01
    with pytest.raises(carryover.InputError, match="geom_margin"):
        apply_shifts(model, str(path), [Shift(contact_friction="x0.5")])


# What a model may also have, as replacements in the robot's own file.
VARIANTS = {
    "scaled frame": ('<frame pos="0.2 0 0"', '<frame scale="1.2" pos="0.2 0 0"'),
    "fused bodies": ("<compiler ", '<compiler fusestatic="true" '),
    "other settings than the attached leg": (
        "<compiler ",
        '<compiler boundmass=".2" inertiafromgeom="true" eulerseq="zyx" ',
    ),
    "shape fitted to a mesh": ('type="mesh"', 'type="capsule"'),
    "other mixing": ("<option ", '<option fricmix="geometric" solmix="series" '),
    "margin and adhesion": ('type="plane"', 'type="plane" margin=".01" gap=".002" adhesion="2"'),
    "the name of an unnamed geom": ('"floor"', '"geom4"'),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_rarer_features_survive_shifts_and_a_fit(name, tmp_path):
    walker, (old, new) = Walker(3, hip="critical", knee="motor"), VARIANTS[name]

    def write(**edits):
        path = walker.write(tmp_path, **edits)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return path

    wanted = plain(write(shin_ends=ENDS))
    almost_null = {"length": "x1.0000000001", "contact_friction": "x1.0000000001"}
    assert_alike(shifted(write(), {"geom_fromto": {"*shin": ENDS}}, almost_null), wanted)
    spec, model, _ = model_of(write(), FitSettings())
    physics = Physics(model)
    physics.apply(vector := np.random.default_rng(0).normal(0, 0.1, physics.size), model)
    assert_alike(mujoco.MjModel.from_xml_string(fitted_mjcf(spec, physics, vector, 0.02)), model)


TWO_FLOORS = """
<mujoco><worldbody>
  <geom type="plane" size="9 9 1" friction=".7"/>
  <geom type="box" pos="1 0 0" size=".5 .5 .1" {second}/>
  <body pos="-1 0 .1"><joint type="slide"/><geom size=".1" friction=".4"/></body>
  <body pos="1 0 .2"><joint type="slide"/><geom size=".1" friction=".9"/></body>
</worldbody></mujoco>
"""


@pytest.mark.parametrize("factor", [0.5, 2])
@pytest.mark.parametrize("second", ['friction=".1" priority="1"', 'friction="1.2"'])
def test_randomised_friction_keeps_each_floor_about_as_soft_as_it_was(second, factor):
    def resting(model):
        mujoco.mj_step(model, data := mujoco.MjData(model), nstep=600)
        return data.contact.dist.copy(), data.contact.friction[:, 0].copy()

    model = mujoco.MjModel.from_xml_string(TWO_FLOORS.format(second=second))
    (depths, frictions), parameters = resting(model), Parameters(model)
    vector = np.zeros(parameters.size)
    vector[parameters.slices["friction"].stop - 1] = np.log(factor)
    parameters.apply(vector, model)
    assert len(depths) == 2
    np.testing.assert_allclose(resting(model)[1], factor * frictions)
    np.testing.assert_allclose(resting(model)[0], depths, rtol=0.2)


def test_a_name_means_one_joint_though_an_unnamed_one_has_its_number(tmp_path):
    path = Walker(1).write(tmp_path)
    path.write_text(path.read_text().replace("a_hip", "joint1"))
    before, after = plain(path), shifted(path, {"damping": {"joint1": 5}})
    assert np.flatnonzero(after.dof_damping != before.dof_damping).tolist() == [6]


def test_check_reports_the_density_of_the_geoms_that_have_mass(tmp_path):
    file = Walker(0, total_mass="").write(tmp_path)
    task = {"robot": {"name": "HalfCheetah-v5", "xml_file": str(file)}}
    found = inspect_task(Domains.model_validate(task | {"shift": {"density": {"a_thigh": "x2"}}}))
    assert [(row.before, row.after) for row in found.changes] == [pytest.approx((900, 1800))]


OWN = """
import carryover

class Walker(carryover.Robot):
    model, period = "robot.xml", 0.02

    def start(self, rest, rng):
        return rest

    def reward(self, before, actions, after):
        return after.qvel[:, 0]
"""
STUDY = """
transfer:
  tasks:
    mine: {{robot: "own:Walker", shift: {shift}}}
  methods: [scratch]
"""


@pytest.fixture
def own(write, tmp_path):
    """Simulates two of a `carryover.Robot`, whose model is in the test's folder."""

    def robots(shift):
        write(OWN, "own.py")
        task = load_study(write(STUDY.format(shift=shift)))[0].transfer.tasks["mine"]
        return simulate(task.target_robot, 2, np.random.default_rng(0))

    return robots


def test_a_users_robot_keeps_its_total_mass_as_its_file_would(own, tmp_path):
    walker = Walker(1, hip="critical", knee="motor", total_mass='settotalmass="9"')
    wanted = plain(walker.write(tmp_path, shin_ends=ENDS))
    walker.write(tmp_path)
    assert_alike(own({"geom_fromto": {"*shin": ENDS}}).engine.model, wanted)


def test_each_robot_of_a_range_of_lengths_starts_crouched_on_the_floor(own, tmp_path):
    walker = Walker(1, hip="motor", knee="motor")
    before = plain(walker.write(tmp_path))
    starts = own({"length": {"*thigh": {"choice": [0.1, 0.33]}}})
    height = lowest_foot(before, before.key_qpos[0])
    for seed in range(3):
        starts.restart([2 * seed, 2 * seed + 1])
        for pose in starts.states[:, : before.nq]:
            models = [plain(walker.write(tmp_path / "other", thigh=each)) for each in (0.1, 0.33)]
            assert min(abs(lowest_foot(model, pose) - height) for model in models) < 1e-9


def test_a_fits_errors_are_those_of_the_file_that_it_writes(tmp_path, monkeypatch):
    """The file is given half the gear behind the fit's back."""
    text = '<mujoco><worldbody><body><joint name="j" axis="0 1 0" damping="{}"/>'
    text += '<geom pos="0 0 -.3" size=".05"/></body></worldbody>'
    text += '<actuator><motor joint="j" gear="{}" ctrlrange="-1 1"/></actuator></mujoco>'
    real, actions = mujoco.MjModel.from_xml_string(text.format(0.2, 1)), np.sin(np.arange(300) / 9)
    data, rows = mujoco.MjData(real), []
    for data.ctrl[0] in actions:
        rows.append([*data.qpos, *data.qvel])
        mujoco.mj_step(real, data, nstep=10)
    qpos, qvel = np.hsplit(np.array(rows), 2)
    np.savez(tmp_path / "log.npz", qpos=qpos, qvel=qvel, action=actions[:, None])
    (path := tmp_path / "robot.xml").write_text(text.format(0.1, 1))
    subject = subject_of(path, [tmp_path / "log.npz"], FitSettings(period=0.02))
    monkeypatch.setattr("carryover.fitting.figure.motion_png", lambda found: b"")
    assert json.loads(fit_files(subject)["fit.json"])["rollout_error"]["fitted"] < 1e-4
    monkeypatch.setattr("carryover.fitting.folder.fitted_mjcf", lambda *_: text.format(0.2, 0.5))
    told = json.loads(fit_files(subject)["fit.json"])
    assert told["rollout_error"]["fitted"] > 0.05 and not told["explained"]
