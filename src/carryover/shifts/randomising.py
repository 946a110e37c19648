"""A robot's masses, gravity, damping, gears and friction as one vector to fit or to randomise."""

import copy
from functools import lru_cache

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.shifts.contacts import Contacts
from carryover.shifts.friction import with_grip
from carryover.shifts.gripping import Floor
from carryover.shifts.motors import Motors


class Parameters:
    """A robot's masses, gravity, damping, gears and friction as one vector.

    A vector of zeros describes the unchanged robot. An entry `x` multiplies its parameter by
    `exp(x)`, so 0.7 roughly doubles a mass. For a motor's gear, the factor is `1 + x` instead. So
    -1 switches a motor off, and -2 reverses the motor.

    `vector[parameters.slices["mass"]]` selects the entries that scale the masses. There is one for
    each body that has mass, and a last one that scales all bodies together. Damping and friction
    also have a last entry that scales the whole robot.

    Attributes:
        size: The length of the vector.
        slices: A dict that gives the `slice` of the vector for "mass", "gravity", "damping",
            "gear" and "friction".
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        self._base = copy.copy(model)
        self._data = mujoco.MjData(model)
        self._bodies = np.flatnonzero(model.body_mass > 0)
        self._joints = np.flatnonzero(model.dof_damping > 0)
        self._motors, self._floor = Motors(model), Floor(self._base)
        self._contacts = self._floor.contacts
        self._gripping = self._contacts.dim > 1
        geoms, self._entries = np.unique(self._contacts.geom[self._gripping], return_inverse=True)
        # A fit mostly moves other entries than the friction's.
        self._with_friction = lru_cache(maxsize=1)(self._scaled_contacts)
        sizes = {
            "mass": len(self._bodies) + 1,
            "gravity": 1,
            "damping": len(self._joints) + 1,
            "gear": model.nactuator,
            "friction": len(geoms) + 1,
        }
        ends = np.cumsum(list(sizes.values())).tolist()
        self.slices = {n: slice(end - sizes[n], end) for n, end in zip(sizes, ends, strict=True)}
        self.size: int = ends[-1]

    def apply(self, vector: Array, model: mujoco.MjModel) -> None:
        """Makes `model` the robot that `vector` describes.

        The factors always multiply the source robot's values, so repeated calls do not add up.

        Args:
            vector: (size,).
            model: The `mujoco.MjModel` to edit in place.
        """
        base, bodies, joints = self._base, self._bodies, self._joints
        mass, damping, friction = (
            np.exp(vector[self.slices[name]][:-1] + vector[self.slices[name]][-1])
            for name in ("mass", "damping", "friction")
        )
        model.body_mass[bodies] = base.body_mass[bodies] * mass
        model.body_inertia[bodies] = base.body_inertia[bodies] * mass[:, None]
        model.opt.gravity[:] = base.opt.gravity * np.exp(vector[self.slices["gravity"]])
        model.dof_damping[joints] = base.dof_damping[joints] * damping
        model.dof_dampingpoly[joints] = base.dof_dampingpoly[joints] * damping[:, None]
        self._motors.scale(model, 1 + vector[self.slices["gear"]])
        if len(friction):
            self._floor.set(model, self._with_friction(tuple(friction.tolist())))
        mujoco.mj_setConst(model, self._data)

    def _scaled_contacts(self, factors: tuple[float, ...]) -> Contacts:
        sliding = self._contacts.friction[:, :2].copy()
        sliding[self._gripping] *= np.array(factors)[self._entries, None]
        return with_grip(self._base, self._contacts, sliding)

    def draw(self, spread: float, rng: np.random.Generator) -> Array:
        """Returns a random vector, as (size,).

        Args:
            spread: The largest factor. With 2, each parameter of the resulting robot is between
                half and twice its original value.
            rng: A NumPy generator.
        """
        vector: Array = rng.uniform(-1, 1, self.size) * np.log(spread)
        for name in ("mass", "damping", "friction"):
            vector[self.slices[name]] /= 2
        vector[self.slices["gear"]] = np.expm1(vector[self.slices["gear"]])
        return vector
