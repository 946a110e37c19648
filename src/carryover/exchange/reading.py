"""A policy's file and its normaliser, as a policy for one robot."""

import zipfile
from pathlib import Path

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.exchange.sb3 import read_sb3
from carryover.learners.policy import OBSERVATION_CLIP, Act, Policy

_EPSILON = 1e-8
"""Stable-Baselines3's VecNormalize adds this to the variance, and clips as carryover does."""


def read_foreign(path: Path, normaliser: Path | None, size: int, low: Array, high: Array) -> Act:
    """`size` is the robot's number of observations."""
    if path.suffix.lower() == ".zip":
        policy: Act = read_sb3(path, low, high)
    else:
        from carryover.exchange.onnx_in import read_onnx

        policy = read_onnx(path, size, low, high)
    if not normaliser:
        return policy
    mean, std, limit = _read_normaliser(normaliser, size)
    if isinstance(policy, Policy) and policy.mean is None:
        # One for another robot is refused by its caller, which can name that robot.
        return policy.normalising(mean, std, limit) if policy.widths[0] == size else policy
    if isinstance(policy, Policy):
        raise InputError(f"{path} normalises its observations itself. Remove `source_normaliser`")
    return lambda observations: policy(((observations - mean) / std).clip(-limit, limit))


def _read_normaliser(path: Path, size: int) -> tuple[Array, Array, float]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            mean, variance = (arrays[name].astype(float).ravel() for name in ("mean", "var"))
            limit = float(arrays.get("clip_obs", OBSERVATION_CLIP))
            variance += float(arrays.get("epsilon", _EPSILON))
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(
            f"{path} must be an NPZ file with the arrays `mean` and `var`. Pickles are never "
            "loaded, so write numpy.savez('stats.npz', mean=env.obs_rms.mean, var=env.obs_rms.var)"
        ) from None
    is_sound = np.isfinite([*mean, *variance, limit]).all() and min([*variance, limit]) > 0
    if not (is_sound and len(mean) == len(variance) == size):
        raise InputError(
            f"{path} needs a finite `mean` and a positive `var` for each of this robot's {size} "
            f"observations. It has {len(mean)} and {len(variance)} numbers"
        )
    return mean, np.sqrt(variance), limit
