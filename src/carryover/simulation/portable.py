"""A robot's model as carryover loaded it, in MJCF that needs no other file."""

import mujoco
import numpy as np

from carryover.shifts.blueprint import rotate, write_values
from carryover.shifts.comparing import differences


def portable_mjcf(spec: mujoco.MjSpec) -> str | None:
    """Each collision mesh becomes its convex hull, which is all of it that collides.

    Gives None if the model needs another kind of file, or if the text would be another model.
    """
    spec = spec.copy()
    model = spec.compile()
    if (model.mesh_graphadr < 0).any():
        return None
    if model.nmesh:
        write_values(model, spec)  # Masses must not come from the hulls.
    for at, mesh in {mesh.id: mesh for mesh in spec.meshes}.items():
        # A graph has its two sizes, then an address for each corner, then each corner's vertex.
        graph = model.mesh_graph[model.mesh_graphadr[at] :]
        corners = model.mesh_vert[model.mesh_vertadr[at] + graph[2 + graph[0] : 2 + 2 * graph[0]]]
        axes = np.array([rotate(axis, model.mesh_quat[at]) for axis in np.eye(3)])
        mesh.name, mesh.file, mesh.content_type = model.mesh(at).name, "", ""
        mesh.uservert, mesh.userface = (corners @ axes + model.mesh_pos[at]).ravel().tolist(), []
        mesh.scale, mesh.refpos, mesh.refquat = [1, 1, 1], [0, 0, 0], [1, 0, 0, 0]
    spec.meshdir = spec.texturedir = ""
    spec.compiler.savecompiled = False  # Or numbers keep only six digits.
    try:
        spec.compile()
        text = str(spec.to_xml())
        changed = differences(model, mujoco.MjModel.from_xml_string(text))
    except ValueError:
        return None
    # MuJoCo places a mesh by its centre, and its hull has another.
    is_same = set(changed) <= ({"geom_pos"} if model.nmesh else set())
    return text if is_same and " file=" not in text else None
