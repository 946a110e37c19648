"""Holding a contact's softness while its friction changes.

At a depth with impedance d, MuJoCo's contact has the compliance (1 - d)/d. Under the default
pyramidal cone that is multiplied by μ²(1 + μ²). See "Solver parameters" in MuJoCo's manual.
"""

import mujoco
import numpy as np

from carryover.arrays import Array

_DEPTHS = np.linspace(0, 1, 65)[1:-1]


def compliance(model: mujoco.MjModel, sliding: Array) -> Array:
    """The factor by which friction makes a contact softer."""
    if model.opt.cone != mujoco.mjtCone.mjCONE_PYRAMIDAL:
        return np.ones_like(sliding)
    squared = sliding.clip(mujoco.mjMINMU, mujoco.mjMAXVAL) ** 2
    return np.asarray(squared * (1 + squared))


def frictionless_compliance(model: mujoco.MjModel, dim: Array) -> Array:
    """Returns a frictionless contact's compliance, relative to a pyramid of 2(dim - 1) edges."""
    return dim - 1.0 if model.opt.cone == mujoco.mjtCone.mjCONE_PYRAMIDAL else np.ones(len(dim))


def hardened(
    model: mujoco.MjModel, solref: Array, solimp: Array, growth: Array
) -> tuple[Array, Array]:
    """Returns the `solref` and `solimp` that cancel a factor `growth` in each row's compliance."""
    first, last = bounded(solimp[:, 0]), bounded(solimp[:, 1])
    odds = growth * last / (1 - last)
    new_last = bounded(odds / (1 + odds))
    # MuJoCo divides the spring and the damper by the last impedance.
    scale = new_last / last
    new_solref = -spring_and_damper(model, solref) * scale[:, None]
    # Close to no friction, the impedance cannot go low enough, so the spring gives way instead.
    softening = np.minimum(odds * (1 - new_last) / new_last, 1)
    new_solref[:, 0] *= softening
    gain = growth * scale / softening

    def equally_stiff(impedance: Array, gain: Array) -> Array:
        """Returns the impedance d whose resting stiffness, d²/(1 - d), is `gain` times as large."""
        wanted = gain * impedance**2 / (1 - impedance)
        return np.asarray(2 / (1 + np.sqrt(1 + 4 / wanted)))

    new = solimp.copy()
    new[:, 0], new[:, 1] = bounded(equally_stiff(first, gain)), new_last
    curved = (abs(new[:, 1] - new[:, 0]) > 1e-9) & (solimp[:, 4] > 1)
    if curved.any():
        old, ends = solimp[curved], new[curved]
        rise = _sigmoid(bounded(old[:, 3:4]), old[:, 4:5])
        curve = first[curved, None] + (last - first)[curved, None] * rise
        wanted = equally_stiff(curve, gain[curved, None])
        new[curved, 3:] = _fit_sigmoid((wanted - ends[:, :1]) / (ends[:, 1:2] - ends[:, :1]))
    return new_solref, new


def is_out_of_reach(solimp: Array, before: Array, after: Array) -> Array:
    """Returns a mask of the contacts whose softness MuJoCo's impedance bounds cannot preserve."""
    last = bounded(solimp[:, 1])
    wanted = before * (1 - last) / last
    # Below a compliance of 0.02 a contact is as good as rigid.
    too_soft = after * (1 - mujoco.mjMAXIMP) > np.maximum(1.1 * wanted, 0.02)
    return np.asarray(too_soft | (after / mujoco.mjMINIMP < wanted / 10))


def bounded(impedance: Array) -> Array:
    return np.asarray(np.minimum(np.maximum(impedance, mujoco.mjMINIMP), mujoco.mjMAXIMP))


def spring_and_damper(model: mujoco.MjModel, solref: Array) -> Array:
    """Returns each contact's stiffness and damping, from either of MuJoCo's forms of `solref`."""
    is_safe = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_REFSAFE
    direct, standard = -solref, solref[:, 0] > 0
    time = np.maximum(solref[standard, 0], 2 * model.opt.timestep if is_safe else 0.0)
    direct[standard, 0], direct[standard, 1] = (time * solref[standard, 1]) ** -2, 2 / time
    return direct


def _sigmoid(midpoint: Array, power: Array) -> Array:
    """How far the impedance has risen from its first value to its last, at each of _DEPTHS."""
    below = midpoint * (_DEPTHS / midpoint) ** power
    above = 1 - (1 - midpoint) * ((1 - _DEPTHS) / (1 - midpoint)) ** power
    return np.where(midpoint >= _DEPTHS, below, above)


def _fit_sigmoid(rise: Array) -> Array:
    """Returns the midpoint and power of the `solimp` curve that best fits each row of `rise`."""
    gap = rise - _DEPTHS
    right = (gap < 0).sum(axis=1).clip(1, len(_DEPTHS) - 1)
    rows = np.arange(len(rise))
    under, over = gap[rows, right - 1], gap[rows, right]
    share = (under / np.minimum(under - over, -1e-300)).clip(0, 1)
    midpoint = (_DEPTHS[right - 1] + share * _DEPTHS[0])[:, None]
    is_below = midpoint >= _DEPTHS
    run = np.log(np.where(is_below, _DEPTHS / midpoint, (1 - _DEPTHS) / (1 - midpoint)))
    share_risen = np.where(is_below, rise / midpoint, (1 - rise) / (1 - midpoint)).clip(1e-12)
    # Both branches are lines in these logarithms. The weights leave out their flat ends.
    weight = np.exp(2 * run) * run
    power = (weight * np.log(share_risen)).sum(axis=1) / (weight * run).sum(axis=1)
    return np.column_stack([midpoint, np.maximum(power, 1)])
