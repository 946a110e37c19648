"""The statistics that a policy's observations were normalised with, from an NPZ file."""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError, unknown

HOW_TO_SAVE = (
    "numpy.savez('stats.npz', mean=env.obs_rms.mean, var=env.obs_rms.var, clip_obs=env.clip_obs)"
)
_DEFAULTS = {"clip_obs": 10.0, "epsilon": 1e-8}
"""The defaults of Stable-Baselines3's VecNormalize."""
_NAMES = ("mean", "var", "count", *_DEFAULTS)
_MAX_BYTES = 10_000_000


class Normaliser(NamedTuple):
    mean: Array
    std: Array
    limit: float


def read_normaliser(path: Path, size: int) -> Normaliser:
    # zipfile, zlib and NumPy raise many kinds of error on a file that is not what it should be.
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > _MAX_BYTES:
            raise InputError(
                f"{path} unpacks past the limit of {_MAX_BYTES // 10**6} MB. Save only a `mean` "
                f"and a `var` for each of this robot's {size} observations"
            )
        with np.load(path, allow_pickle=False) as arrays:
            mean, variance = (arrays[name].astype(float).ravel() for name in ("mean", "var"))
            for name in sorted(set(arrays) - set(_NAMES)):
                raise InputError(f"{path}: {unknown('array', name, _NAMES)}")
            limit, epsilon = (float(arrays.get(*default)) for default in _DEFAULTS.items())
    except InputError:
        raise
    except Exception:
        raise InputError(
            f"{path} must be an NPZ file with the arrays `mean` and `var`. Pickles are never "
            f"loaded, so write {HOW_TO_SAVE}"
        ) from None
    variance += epsilon
    is_sound = np.isfinite([*mean, *variance]).all() and (variance > 0).all() and limit > 0
    if not (is_sound and len(mean) == len(variance) == size):
        raise InputError(
            f"{path} needs a finite `mean` and a positive `var` for each of this robot's {size} "
            f"observations, and a positive `clip_obs`. It has {len(mean)} and {len(variance)} "
            "numbers"
        )
    return Normaliser(mean, np.sqrt(variance), limit)
