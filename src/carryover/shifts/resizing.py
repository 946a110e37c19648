"""Limbs of another length or radius, at constant density."""

from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.shifts.blueprint import Blueprint, rotate
from carryover.shifts.contacts import floor_contacts
from carryover.shifts.limbs import Limb, limb_of
from carryover.shifts.shapes import geom_volumes, lowest_point

MAX_GROWTH, MAX_SHRINKAGE = 4, 20


def resized(
    model: mujoco.MjModel, blueprint: Blueprint, size: str, wanted: Mapping[int, float]
) -> mujoco.MjModel:
    """Give bodies their `wanted` length or radius, and stand the robot up again."""
    for body, value in wanted.items():
        limb, name = (
            limb_of(model, body, blueprint.original),
            model.body(body).name or f"body{body}",
        )
        assert limb
        factor = value / getattr(limb, size)
        if not 1 / MAX_SHRINKAGE <= factor <= MAX_GROWTH:
            raise InputError(
                f"{value:g} m makes {name!r} {factor:.3g} times as "
                f"{'long' if size == 'length' else 'thick'}. Keep the factor between "
                f"{1 / MAX_SHRINKAGE:g} and {MAX_GROWTH}"
            )
        if obstacle := _obstacle(model, blueprint, body, limb, size):
            raise InputError(
                f"{name!r} {obstacle}. Edit the model's file, and name it in `target.xml_file`"
            )
        resize = _stretch if size == "length" else _thicken
        resize(model, blueprint, body, limb, factor)
    touching = floor_contacts(model).geom
    for root in np.unique(model.body_rootid[list(wanted)]):
        geoms = touching[model.body_rootid[model.geom_bodyid[touching]] == root]
        if len(geoms) and _can_rise(model, root):
            rise = lowest_point(model, geoms) - lowest_point(blueprint.spec.compile(), geoms)
            blueprint.bodies[root].pos[2] += rise
    return blueprint.rebuilt(model)


def _stretch(
    model: mujoco.MjModel, blueprint: Blueprint, body: int, limb: Limb, factor: float
) -> None:
    """Away from the body's joint. Whatever is fixed to the limb moves along, and keeps its size."""
    pivot, element = anchor(model, body), blueprint.bodies[body]

    def displacement(point: Array) -> Array:
        along: Array = (point - pivot) @ limb.axis * limb.axis
        return (factor - 1) * along

    for rod in limb.rods:
        geom, cosine = blueprint.geoms[rod.geom], rod.direction @ limb.axis
        growth = factor
        if abs(cosine) < 1 - 1e-12:
            direction = rod.direction + (factor - 1) * cosine * limb.axis
            growth = float(np.linalg.norm(direction))
            geom.quat = _turned(geom.quat, rod.direction, direction / growth)
        _scale(geom, [rod.along], growth)
    for geom in element.geoms:
        geom.pos += displacement(model.geom_pos[geom.id])
    for site in element.sites:
        site.pos += displacement(model.site_pos[site.id])
    for child in element.bodies:
        # A body with no joint, such as Humanoid's foot, may have its origin far from its geoms.
        has_joint = model.body_jntnum[child.id] or not model.body_geomnum[child.id]
        held_at = anchor(model, child.id) if has_joint else model.body_ipos[child.id]
        child.pos += displacement(
            model.body_pos[child.id] + rotate(held_at, model.body_quat[child.id])
        )
    stretch = np.eye(3) + (factor - 1) * np.outer(limb.axis, limb.axis)
    _deform_inertial(element, stretch, pivot)


def _thicken(
    model: mujoco.MjModel, blueprint: Blueprint, body: int, limb: Limb, factor: float
) -> None:
    for rod in limb.rods:
        _scale(blueprint.geoms[rod.geom], rod.across, factor)
    swell = factor * np.eye(3) + (1 - factor) * np.outer(limb.axis, limb.axis)
    _deform_inertial(blueprint.bodies[body], swell, limb.centre)


def _scale(geom: Any, entries: list[int], factor: float) -> None:
    """A geom that states its mass keeps its density too. For the others, `mass` is NaN."""
    before = geom.size.copy()
    geom.size[entries] *= factor
    old, new = geom_volumes(np.full(2, int(geom.type)), np.array([before, geom.size]))
    geom.mass *= new / old


def _deform_inertial(body: Any, matrix: Array, origin: Array) -> None:
    """Map an explicit <inertial> by `matrix` about `origin`, as a solid of constant density."""
    if _has_inertia_of_geoms(body):
        return
    alone = mujoco.MjSpec()
    copy = alone.worldbody.add_body(explicitinertial=True, mass=body.mass, ipos=body.ipos)
    alone.compiler.degree, alone.compiler.eulerseq = body.compiler.degree, body.compiler.eulerseq
    alone.compiler.balanceinertia = body.compiler.balanceinertia
    for field in ("iquat", "ialt", "inertia", "fullinertia"):
        setattr(copy, field, getattr(body, field))
    resolved, axes = alone.compile().body(1), np.empty((3, 3))
    mujoco.mju_quat2Mat(axes.ravel(), resolved.iquat)
    growth, axes = np.linalg.det(matrix), matrix @ axes
    moments = growth * axes @ np.diag(resolved.inertia.sum() / 2 - resolved.inertia) @ axes.T
    principal, axes = np.linalg.eigh(moments)
    body.mass, body.ipos = growth * body.mass, origin + matrix @ (body.ipos - origin)
    body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    body.fullinertia[0], body.inertia = np.nan, principal.sum() - principal
    mujoco.mju_mat2Quat(body.iquat, (axes * np.sign(np.linalg.det(axes))).ravel())


def _has_inertia_of_geoms(body: Any) -> bool:
    always = body.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
    return bool(always or not body.explicitinertial)


def _obstacle(
    model: mujoco.MjModel, blueprint: Blueprint, body: int, limb: Limb, size: str
) -> str | None:
    element = blueprint.bodies[body]
    for geom in element.geoms:
        weighs = geom.density > 0 if np.isnan(geom.mass) else geom.mass > 0
        counts = geom.contype or geom.conaffinity or (weighs and _has_inertia_of_geoms(element))
        if geom.meshname and counts and model.geom_rbound[geom.id] > limb.length / 4:
            return "is partly a mesh, which cannot be resized"
    carried = {body, *(child.id for child in element.find_all("body"))}
    links = (int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD))
    for link in np.flatnonzero(np.isin(model.eq_type, links)) if size == "length" else ():
        ends = [model.eq_obj1id[link], model.eq_obj2id[link]]
        on_sites = model.eq_objtype[link] == mujoco.mjtObj.mjOBJ_SITE
        ends = model.site_bodyid[ends] if on_sites else ends
        if body in ends or sum(end in carried for end in ends) == 1:
            return "is part of a closed loop, which another length would tear open"
    return None


def _can_rise(model: mujoco.MjModel, root: int) -> bool:
    """Whether the robot stands on the floor, unlike an arm or a cart that is mounted on it."""
    joints = model.jnt_bodyid == root
    is_free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
    upward = [abs(rotate(axis, model.body_quat[root])[2]) > 0.5 for axis in model.jnt_axis]
    slides = model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE
    return bool((joints & (is_free | (slides & upward))).any())


def anchor(model: mujoco.MjModel, body: int) -> Array:
    """Where the body turns, in its own frame."""
    last = model.body_jntadr[body] + model.body_jntnum[body] - 1
    return np.array(model.jnt_pos[last]) if model.body_jntnum[body] else np.zeros(3)


def _turned(quaternion: Array, start: Array, end: Array) -> Array:
    """`quaternion`, followed by the shortest turn between two directions."""
    turn, turned = np.array([1 + start @ end, *np.cross(start, end)]), np.empty(4)
    mujoco.mju_mulQuat(turned, turn / np.linalg.norm(turn), quaternion)
    return turned
