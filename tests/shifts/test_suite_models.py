"""Each shift on dm_control's models: right or refused, and never accepted without an effect.

What is right comes from editing the model's own description and compiling that.
"""

import re
import shutil
import zlib
from importlib.util import find_spec
from pathlib import Path

import mujoco
import numpy as np
import pytest

import carryover
from carryover.simulation.models import quiet

PACKAGE = find_spec("dm_control")
pytestmark = pytest.mark.skipif(not PACKAGE, reason="needs dm-control's files, as `make test` has")
SUITE = Path(PACKAGE.origin).parent / "suite" if PACKAGE else Path()
# The dog's meshes take seconds to load, and the other two are templates with no actuator.
MODELS = sorted({path.stem for path in SUITE.glob("*.xml")} - {"dog", "lqr", "swimmer"})
JOINT_SHIFTS = {
    "damping": "damping",
    "armature": "armature",
    "stiffness": "stiffness",
    "friction_loss": "frictionloss",
}
SHIFTS = [*JOINT_SHIFTS, "joint_range", "gravity", "mass", "gear", "contact_friction", "length"]
REASONS = "no effect|stays as it was|no floor|closed loop|cannot keep the floor|mesh"


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """A copy with no sky, which takes longer to paint than the rest takes to compile."""
    folder = tmp_path_factory.mktemp("dm") / "suite"
    shutil.copytree(SUITE, folder, ignore=shutil.ignore_patterns("*.py*", "dog*", "demos"))
    (folder / "common/skybox.xml").write_text("<mujoco><asset/></mujoco>")
    return folder


def pick(rng, elements):
    named = [element for element in elements if element.name]
    if not named:
        pytest.skip("the model has no such part")
    return named[rng.integers(len(named))]


def edit(spec, model, field, factor, rng):
    """Make a shift's change in `spec`, and give that shift's value."""
    if field == "gravity":
        spec.option.gravity *= factor
        return f"x{factor}"
    if field in JOINT_SHIFTS:
        joint = pick(rng, spec.joints)
        old = getattr(joint, JOINT_SHIFTS[field])
        setattr(joint, JOINT_SHIFTS[field], [factor, *old[1:]] if np.ndim(old) else factor)
        return {joint.name: factor}
    if field == "joint_range":
        joint = pick(rng, [joint for joint in spec.joints if model.jnt_limited[joint.id]])
        joint.range *= factor
        return {joint.name: f"x{factor}"}
    if field == "mass":
        body = pick(rng, [b for b in spec.bodies if b.geoms and model.body_mass[b.id]])
        body.mass, body.inertia = body.mass * factor, body.inertia * factor
        for geom in body.geoms:
            geom.mass, geom.density = geom.mass * factor, geom.density * factor
        return {body.name: f"x{factor}"}
    if field == "gear":
        for motor in spec.actuators:
            motor.gainprm, motor.biasprm = motor.gainprm * factor, motor.biasprm * factor
            motor.forcerange *= factor
        return f"x{factor}"
    if field == "contact_friction":
        return f"x{factor}"
    rods = (mujoco.mjtGeom.mjGEOM_CAPSULE, mujoco.mjtGeom.mjGEOM_CYLINDER)
    body = pick(rng, [b for b in spec.bodies[1:] if len(b.geoms) == 1 and b.geoms[0].type in rods])
    return {body.name: f"x{factor}"}


def floor_friction(model):
    """MuJoCo's own contacts, with the robot pressed into everything that is fixed."""
    data, found = mujoco.MjData(model), {}
    mujoco.mj_kinematics(model, data)
    is_fixed = model.body_weldid[model.geom_bodyid] == 0
    for floor in np.flatnonzero(is_fixed):
        data.geom_xpos[~is_fixed] = data.geom_xpos[floor] + 0.001
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        mujoco.mj_collision(model, data)
        for contact in data.contact:
            if is_fixed[contact.geom].sum() == 1 and contact.dim > 1:
                found[frozenset(contact.geom.tolist())] = contact.friction[0]
    return found


def assert_stretched(before, after, body, factor):
    """One rod grows at constant density, and so does the distance to each joint that it carries."""
    geom = before.body(body).geomadr[0]
    (radius, half, _), is_capsule = before.geom_size[geom], before.geom_type[geom] == 3
    assert after.geom_size[geom, :2] == pytest.approx([radius, half * factor])
    caps, masses = is_capsule * 2 * radius / 3, before.body_mass.copy()
    masses[before.body(body).id] *= (half * factor + caps) / (half + caps)
    assert after.body_mass == pytest.approx(masses)

    def reach(model):
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        carried = model.body_parentid[model.jnt_bodyid] == model.body(body).id
        points = np.concatenate([data.xanchor, data.site_xpos])[
            np.concatenate([carried, model.site_bodyid == model.body(body).id])
        ]
        return (points - data.geom_xpos[geom]) @ data.geom_xmat[geom, 2::3]

    assert reach(after) == pytest.approx(factor * reach(before), abs=1e-9)


@pytest.mark.parametrize("field", SHIFTS)
@pytest.mark.parametrize("name", MODELS)
def test_a_shift_is_right_or_refused(name, field, lab, suite, seed=0):
    rng = np.random.default_rng([zlib.crc32(f"{name} {field}".encode()), seed])
    path, factor = (
        str(suite / f"{name}.xml"),
        round(2.0 ** rng.choice([-1, 1]) * rng.uniform(0.8, 1.2), 2),
    )
    with quiet():
        spec = mujoco.MjSpec.from_file(path)
        before = spec.compile()
        if spec.compiler.settotalmass > 0:
            spec.compiler.settotalmass = -1
            scale = before.body_mass.sum() / spec.compile().body_mass.sum()
            for geom in spec.geoms:
                geom.mass, geom.density = geom.mass * scale, geom.density * scale
        value = edit(spec, before, field, factor, rng)
        try:
            after = carryover.make_env(
                "HalfCheetah-v5", {field: value}, xml_file=path
            ).unwrapped.model
        except carryover.InputError as error:
            assert re.search(REASONS, str(error))
            if field not in ("contact_friction", "length"):
                np.testing.assert_allclose(
                    lab.motion(spec.compile()), lab.motion(before), atol=1e-6
                )
            return
        if field == "length":
            assert_stretched(before, after, *value, factor)
        elif field == "contact_friction":
            wanted = {geoms: factor * old for geoms, old in floor_friction(before).items()}
            assert wanted and floor_friction(after) == pytest.approx(wanted)
        else:
            np.testing.assert_allclose(
                lab.motion(after, 40), lab.motion(spec.compile(), 40), atol=1e-6
            )
        assert has_effect(before, after, rng)


def has_effect(before, after, rng):
    """In some state, of up to 300 with any pose, the two models accelerate differently."""
    for spread in np.geomspace(0.01, 10, 300):
        pose, motion = before.qpos0.copy(), rng.normal(0, spread, before.nv)
        mujoco.mj_integratePos(before, pose, motion, 1)
        accelerations = []
        for model in (before, after):
            data = mujoco.MjData(model)
            data.qpos, data.qvel, data.ctrl, data.act = pose, motion, 0.3, 0.3
            mujoco.mj_forward(model, data)
            accelerations.append(data.qacc.copy())
        if not np.allclose(*accelerations, rtol=1e-7, atol=1e-7):
            return True
    return False
