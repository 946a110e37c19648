"""A fitted model as one MJCF file, which needs no other."""

import copy

import mujoco

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.logs.log import Log
from carryover.shifts.blueprint import differences, embed_mesh, write_values
from carryover.shifts.physics import Physics
from carryover.simulation.loading import timestep_for


def fitted_mjcf(spec: mujoco.MjSpec, physics: Physics, vector: Array, period: float) -> str:
    """Returns `spec` as MJCF text, with the changes in `vector`.

    Raises InputError if that text would not load as the same model.
    """
    spec, model = spec.copy(), copy.copy(physics.base)
    physics.apply(vector, model)
    model.opt.disableflags = physics.base.opt.disableflags
    model.opt.timestep = timestep_for(period, spec.option.timestep)
    stated, is_free = spec.compile(), ~model.actuator_ctrlrange.any(axis=1)
    model.actuator_ctrlrange[is_free] = stated.actuator_ctrlrange[is_free]
    try:
        write_values(model, spec)
        _embed_assets(spec, spec.compile())
        # Only a spec that is saved as written keeps all digits.
        spec.compiler.savecompiled = False
        spec.compile()
        text = str(spec.to_xml()).replace(' settotalmass="-1"', "", 1)
        lost = differences(model, mujoco.MjModel.from_xml_string(text))
        fault = lost and f"it would have another {', '.join(lost)}"
    except (ValueError, mujoco.FatalError) as error:
        fault = " ".join(str(error).split())
    if fault:
        raise InputError(
            f"this model cannot be written as one MJCF file: {fault}. Remove that feature from a "
            "copy of the model, and fit the copy"
        )
    return text


def bound_actions(spec: mujoco.MjSpec, log: Log) -> None:
    """Sets the range of each motor that has none to that of its logged actions."""
    for actuator, actions in zip(spec.actuators, log.actions.T, strict=False):
        if not (actuator.inheritrange or actuator.ctrlrange.any()) and (most := abs(actions).max()):
            actuator.ctrlrange = [-most, most]
            actuator.ctrllimited = mujoco.mjtLimited.mjLIMITED_FALSE


def _embed_assets(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Embeds meshes and height fields in `spec`, and removes its texture files and skins."""
    for mesh in (mesh for mesh in spec.meshes if mesh.file):
        at = mesh.id
        vertices = model.mesh_vert[model.mesh_vertadr[at] :][: model.mesh_vertnum[at]]
        faces = model.mesh_face[model.mesh_faceadr[at] :][: model.mesh_facenum[at]]
        embed_mesh(model, at, mesh, vertices, faces.ravel().tolist())
    for field in (field for field in spec.hfields if field.file):
        compiled = model.hfield(field.id)
        field.name, field.file, field.content_type = compiled.name, "", ""
        field.nrow, field.ncol = compiled.data.shape
        field.userdata = compiled.data.ravel().tolist()
    pictures = [texture for texture in spec.textures if texture.file or any(texture.cubefiles)]
    lost = {model.texture(texture.id).name for texture in pictures}
    for material in spec.materials:
        material.textures = ["" if name in lost else name for name in material.textures]
    for asset in (*pictures, *spec.skins):
        spec.delete(asset)
    spec.meshdir = spec.texturedir = ""
