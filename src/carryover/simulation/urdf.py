"""A URDF file, read as its maker meant it. MuJoCo's own reading of one differs in several ways."""

import math
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.inputs.mjcf import urdf_mesh_places
from carryover.shifts import parts
from carryover.shifts.blueprint import rotate
from carryover.shifts.speed import add_rotors, broken_limits, speed_limits

_TIMESTEP = 0.0025
_NOTE = "note: "
_MESH_FORMATS = (".stl", ".obj", ".msh")
_LEAST_RADIUS = 0.01
"""The radius of gyration, in metres, of a link whose file gives it no inertia about some axis."""
_TOKEN_MASS = 1e-4
"""The mass of a link that has none but must have one, as a share of the lightest link's."""
_GIVE = 0.01
"""How far a motor at full effort may push a joint past its limit, in radians. A slide: a tenth."""
_HARDEST = 0.9999
_FREE, _SLIDE, _HINGE = (
    getattr(mujoco.mjtJoint, f"mjJNT_{kind}") for kind in ("FREE", "SLIDE", "HINGE")
)


def read_urdf(path: Path, is_free: bool) -> tuple[mujoco.MjSpec, dict[str, float]]:
    """The robot at `path`, with no motors, and its joints' speed limits by name.

    `is_free` says that it will stand on a floor.
    """
    robot = ElementTree.fromstring(path.read_bytes().lstrip())
    for element in robot.iter():
        element.tag = element.tag.rpartition("}")[2]
    if robot.find("joint/parent[@link='world']") is not None and (
        robot.find("link[@name='world']") is None
    ):
        robot.insert(0, Element("link", name="world"))
    for joint in robot.findall("joint[@type='fixed']"):
        for mimic in joint.findall("mimic"):
            joint.remove(mimic)
    lost = list(dict.fromkeys(_keep_usable_shapes(robot, path)))
    if lost and (is_free or robot.find("joint[@type='floating']") is not None):
        raise InputError(
            f"{path}: the collision mesh {lost[0]!r} is missing, or is not STL or OBJ, and a robot "
            "that stands on a floor needs it. Put the file back, or remove that <collision>"
        )
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    spec.strippath = spec.compiler.fusestatic = False
    if robot.find("mujoco/option") is None:
        spec.option.timestep = _TIMESTEP
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    if lost:
        others = f" and {len(lost) - 1} more" if lost[1:] else ""
        _note(
            spec,
            "meshes",
            f"the collision mesh {Path(lost[0]).name!r}{others} could not be read, so those parts "
            "touch nothing. If they should, put the STL or OBJ files where the URDF names them.",
        )
    for mesh in spec.meshes:
        _read_text_stl(mesh)
    _set_inertias(spec, robot, path)
    speeds = _set_limits(spec, robot)
    model = spec.compile()
    _harden(spec, model)
    rest = _rest(model)
    _exclude_joined(spec, model, rest)
    if (rest != model.qpos0).any():
        spec.add_key(name="rest", qpos=rest)
    return spec, speeds


def notes_on(model: mujoco.MjModel) -> list[str]:
    """What a user should know about how the model's URDF was read, as sentences."""
    names = (mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_TEXT, i) for i in range(model.ntext))
    notes = [
        model.text_data[start : start + size - 1].decode()
        for name, start, size in zip(names, model.text_adr, model.text_size, strict=True)
        if name.startswith(_NOTE)
    ]
    if broken := broken_limits(model):
        limits = speed_limits(model)
        listed = ", ".join(f"{n!r} {v:.3g} (limit {limits[n]:.3g})" for n, v in broken.items())
        notes.append(
            f"some speed limits do not hold. Under random actions these joints reach: {listed}. An "
            "exported policy does not state them. Give those joints more `armature` or less torque."
        )
    return notes


def hold_speed_limits(spec: mujoco.MjSpec) -> None:
    """Gives light joints the rotor inertia that their speed limits need, and notes it."""
    if added := add_rotors(spec):
        listed = ", ".join(f"{name!r}: {armature:g}" for name, armature in added.items())
        _note(
            spec,
            "rotors",
            "a URDF states no rotor inertia, and these joints need some to keep their speed "
            f"limits. They were given the `armature` {listed}. For your robot's own, fit a log, or "
            "set `armature` in the task's `source`.",
        )


def _note(spec: mujoco.MjSpec, topic: str, sentence: str) -> None:
    spec.add_text(name=_NOTE + topic, data=sentence)


def _keep_usable_shapes(robot: Element, path: Path) -> Iterator[str]:
    """Removes visual shapes and unreadable collision meshes. Yields those meshes' names."""
    for link in robot.findall("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
        for collision in link.findall("collision"):
            if (mesh := collision.find("geometry/mesh")) is None:
                continue
            name = mesh.get("filename", "")
            found = next(filter(_opens, urdf_mesh_places(path, name)), None)
            if found and found.suffix.lower() in _MESH_FORMATS:
                mesh.set("filename", str(found))
            else:
                link.remove(collision)
                yield name


def _opens(path: Path) -> bool:
    """Whether a file can be opened. A run records the attempt, so it sees a mesh come back."""
    try:
        path.open("rb").close()
    except OSError:
        return False
    return True


def _read_text_stl(mesh: Any) -> None:
    """Loads a text STL, which MuJoCo cannot read, as its corners. It collides as their hull."""
    content = Path(mesh.file).read_bytes()
    if content.lstrip().startswith(b"solid") and (
        corners := re.findall(rb"\bvertex\s+(\S+)\s+(\S+)\s+(\S+)", content)
    ):
        mesh.file, mesh.uservert = "", np.unique(np.array(corners, dtype=float), axis=0).ravel()


def _set_inertias(spec: mujoco.MjSpec, robot: Element, path: Path) -> None:
    """Gives each link the mass of its <inertial>, or none, and mends impossible inertias."""
    for body in spec.bodies:
        if body.mass > 0 and not spec.compiler.balanceinertia:
            _mend_inertia(body)
    if robot.find("mujoco/compiler[@inertiafromgeom]") is not None:
        return
    for geom in spec.geoms:
        if not geom.parent.mass:
            geom.density = 0
    for mesh in spec.meshes:
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # An open mesh has no volume.
    lightest = min((body.mass for body in spec.bodies if body.mass > 0), default=0)
    followers = {equality.name1 for equality in spec.equalities}
    for body in spec.bodies:
        if not body.joints or spec.compiler.boundmass or any(b.mass for b in _welded_to(body)):
            continue
        joint, carried = body.joints[0].name, body.find_all(mujoco.mjtObj.mjOBJ_BODY)
        if not (any(each.mass for each in carried) or (lightest and joint in followers)):
            raise InputError(
                f"{path}: the joint {joint!r} moves no mass, since a link with no <inertial> has "
                f"none. Give the link {body.name!r} one, or make that joint fixed"
            )
        # Such as the frame between a gimbal's two joints. MuJoCo needs mass on each moving body.
        body.explicitinertial, body.fullinertia[0], body.ipos = True, np.nan, [0, 0, 0]
        body.mass = _TOKEN_MASS * lightest
        body.inertia = [body.mass * _LEAST_RADIUS**2] * 3


def _mend_inertia(body: Any) -> None:
    """Replaces moments of inertia that no solid has, such as zeros, by the nearest valid ones."""
    xx, yy, zz, xy, xz, yz = body.fullinertia
    stated, axes = np.linalg.eigh(np.nan_to_num([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]))
    if stated[0] > 1e-12 and stated[0] + stated[1] > stated[2] * (1 + 1e-9):
        return
    moments = np.where(stated > 1e-12, stated, max(body.mass * _LEAST_RADIUS**2, 1e-11))
    small, middle, large = np.argsort(moments)
    if (excess := moments[large] * (1 + 1e-5) - moments[small] - moments[middle]) > 0:
        # The moment about the body's own joint is the one that its maker will have measured.
        turns = [rotate(joint.axis, body.iquat * [1, -1, -1, -1]) for joint in body.joints]
        if turns and abs(turns[0] @ axes).argmax() == small:
            moments[middle] += excess
        else:
            moments[small] += excess
    axes[:, 0] *= np.sign(np.linalg.det(axes))
    mujoco.mju_mat2Quat(turn := np.empty(4), axes.ravel())
    mujoco.mju_mulQuat(body.iquat, body.iquat.copy(), turn)
    body.fullinertia[0], body.inertia = np.nan, moments


def _welded_to(body: Any) -> list[Any]:
    """The body, and all that hang from it by fixed joints."""
    return [body, *(b for child in body.bodies if not child.joints for b in _welded_to(child))]


def _set_limits(spec: mujoco.MjSpec, robot: Element) -> dict[str, float]:
    """Set the joints' ranges, of which an end that is left out is 0. Returns their speed limits."""
    speeds = {
        each.get("name", ""): speed
        for each in robot.findall("joint")
        for limit in each.findall("limit")
        if 0 < (speed := float(limit.get("velocity", 0))) < 1e6
    }
    for link in spec.equalities:
        if link.name1 in speeds and (ratio := abs(link.data[1])):
            speeds[link.name2] = min(speeds.get(link.name2, math.inf), speeds[link.name1] / ratio)
    limited = [
        joint
        for each in robot.findall("joint")
        if each.get("type") in ("revolute", "prismatic")
        and (joint := spec.joint(each.get("name", ""))).range[0] < joint.range[1]
    ]
    hinges = [joint for joint in limited if joint.type == _HINGE]
    # URDF demands limits of a revolute joint, so the files of pendulums put ±π on every one.
    if hinges and np.allclose([j.range for j in hinges], [-math.pi, math.pi], rtol=0, atol=1e-3):
        _note(
            spec,
            "limits",
            "every revolute joint of the URDF has the limits ±π, which stand for none. So these "
            "joints turn freely, and their velocity limits do not apply. If they do have stops, "
            "write ±3.14.",
        )
        endless = {joint.name for joint in hinges}
    else:
        endless = set()
    for joint in limited:
        if joint.name in endless or abs(joint.range).min() > 1000:
            joint.limited, joint.range = mujoco.mjtLimited.mjLIMITED_FALSE, [0, 0]
        else:
            joint.limited = mujoco.mjtLimited.mjLIMITED_TRUE
    return {name: speed for name, speed in speeds.items() if name not in endless}


def _harden(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Stiffens joint limits and linkages, which in MuJoCo give way too far on light links."""
    for equality in spec.equalities:
        equality.solref[0], equality.solimp[:2] = 2 * spec.option.timestep, _HARDEST
    for joint in spec.joints:
        acceleration = joint.actfrcrange[1] * model.dof_invweight0[model.jnt_dofadr[joint.id]]
        give = _GIVE if joint.type == _HINGE else _GIVE / 10
        time_constant, impedance = joint.solref_limit[0], joint.solimp_limit[1]
        if acceleration * (1 - impedance) * time_constant**2 > give:
            joint.solref_limit[0] = time_constant = 2 * spec.option.timestep
            softness = give / (acceleration * time_constant**2)
            joint.solimp_limit[:2] = np.clip(1 - softness, impedance, _HARDEST)


def _rest(model: mujoco.MjModel) -> Array:
    """Returns the default pose, clipped to joint limits, with mimic joints following leaders."""
    rest, single = model.qpos0.copy(), model.jnt_type >= int(_SLIDE)
    at = model.jnt_qposadr[single]
    rest[at] = rest[at].clip(*parts.limits(model)[single].T)
    for _, link in product(range(model.neq), repeat=2):  # A leader may follow another in turn.
        follower, leader = model.jnt_qposadr[[model.eq_obj1id[link], model.eq_obj2id[link]]]
        rest[follower] = model.eq_data[link, 0] + model.eq_data[link, 1] * rest[leader]
    return np.asarray(rest)


def _exclude_joined(spec: mujoco.MjSpec, model: mujoco.MjModel, rest: Array) -> None:
    """Turns off collisions between links that are joined, since their shapes overlap there.

    Nor do links collide that overlap at rest, as the convex hulls of their meshes often do.
    """
    pieces: dict[int, list[int]] = {}  # The links with shapes, by the rigid piece that they form.
    for body in np.flatnonzero(model.body_geomnum).tolist():
        pieces.setdefault(model.body_weldid[body], []).append(body)
    pairs: set[tuple[int, int]] = set()
    for piece in pieces.keys() - {0}:
        above = piece
        while above and model.jnt_type[model.body_jntadr[above]] != _FREE:
            if (above := model.body_weldid[model.body_parentid[above]]) in pieces:
                pairs.update(product(pieces[above], pieces[piece]))
                break
    data = mujoco.MjData(model)
    data.qpos = rest
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    is_loose = np.isin(model.body_treeid, model.dof_treeid[model.jnt_dofadr[model.jnt_type == 0]])
    for one, other in model.geom_bodyid[data.contact.geom[data.contact.dist < -1e-6]]:
        if is_loose[one] == is_loose[other]:
            pairs.add((one, other))
    for one, other in sorted({tuple(sorted(pair)) for pair in pairs}):
        spec.add_exclude(bodyname1=model.body(one).name, bodyname2=model.body(other).name)
