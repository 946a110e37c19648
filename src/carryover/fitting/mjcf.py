"""A fitted model as an MJCF file."""

import os
from pathlib import Path
from typing import Any

from carryover.arrays import Array
from carryover.shifts.blueprint import Blueprint, state_inertias
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Robot
from carryover.simulation.making import make_unshifted
from carryover.simulation.models import quiet


def fitted_mjcf(robot: Robot, physics: Physics, vector: Array, folder: Path) -> str:
    """For a file in `folder`. Its meshes and textures stay where the source's are."""
    inner: Any = make_unshifted(robot).unwrapped
    with quiet():
        spec = Blueprint(inner.fullpath, physics.base).spec
        state_inertias(spec, physics.base)
        if any(asset.file for asset in (*spec.meshes, *spec.textures, *spec.hfields)):
            home, folder = Path(inner.fullpath).parent.resolve(), folder.resolve()
            spec.modelfiledir = str(folder)
            spec.meshdir = os.path.relpath(home / spec.meshdir, folder)
            spec.texturedir = os.path.relpath(home / spec.texturedir, folder)
        model = spec.compile()
        physics.apply(vector, model)
        model.opt.disableflags = physics.base.opt.disableflags
        spec.copy_back(model)
        return str(spec.to_xml())
