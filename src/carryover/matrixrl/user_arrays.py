"""A family from a user's `.npz` file, whose tasks are drawn uniformly from the file's."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError, unknown
from carryover.matrixrl.family_settings import MAX_NUMBERS, Arrays, Size
from carryover.matrixrl.features import Dense, Features, OneHot
from carryover.matrixrl.gram import inner
from carryover.matrixrl.mdp import Cores, TaskFamily, World

AXES = {
    "rewards": ("states", "actions"),
    "start": ("states",),
    "transitions": ("tasks", "states", "actions", "states"),
    "phi": ("states", "actions", "d"),
    "psi": ("states", "d'"),
    "cores": ("tasks", "d", "d'"),
}
TOLERANCE = 1e-6
MAX_CONDITION = 1e12
BLOCK = 1_000_000
MAX_SIGNED_PROBABILITIES = 1_000_000_000


def load_family(spec: Arrays) -> TaskFamily:
    path = spec.file.verified()
    try:
        return _family(spec, _read(path))
    except InputError as error:
        raise InputError(f"{path.name}: {error}", ("file",)) from None


def _read(path: Path) -> dict[str, Array]:
    try:
        with ZipFile(path) as archive:
            members = archive.namelist()
            return {name.removesuffix(".npy"): _read_member(archive, name) for name in members}
    except InputError:
        raise
    except (BadZipFile, ValueError, EOFError, OSError, RuntimeError, zlib.error) as error:
        raise InputError(f"not a readable .npz file ({error}). Write it with numpy.savez") from None


def _read_member(archive: ZipFile, member: str) -> Array:
    """Reads one array of the file, after checking from its header that it is safe to."""
    name = member.removesuffix(".npy")
    if name not in AXES:
        raise InputError(unknown("array", name, AXES))
    with archive.open(member) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.hasobject:
            raise InputError(
                f"`{name}` holds pickled Python objects, and loading them could run code. "
                "Save it as an array of floats"
            )
        if dtype.kind not in "biuf":
            raise InputError(f"`{name}` holds {dtype}, not real numbers. Save it as floats")
        if np.prod(shape, dtype=float) > MAX_NUMBERS:
            raise InputError(
                f"`{name}` is too large: its shape is {shape}, and the limit is {MAX_NUMBERS:,} "
                "numbers. Use fewer tasks or states, or give `phi`, `psi` and `cores`"
            )
        file.seek(0)
        array = np.lib.format.read_array(file, allow_pickle=False).astype(float)
    if not np.isfinite(array).all():
        raise InputError(f"`{name}` holds NaN or infinity. Replace them with numbers")
    return array


def _lengths(arrays: dict[str, Array]) -> dict[str, int]:
    """Returns each named axis's length. Raises InputError if the arrays disagree."""
    if set(arrays) - {"start"} not in (
        {"rewards", "transitions"},
        {"rewards", "phi", "psi", "cores"},
    ):
        raise InputError(
            f"it holds {', '.join(sorted(arrays)) or 'nothing'}. Save `rewards` with either "
            "`transitions`, or all of `phi`, `psi` and `cores`"
        )
    lengths: dict[str, int] = {}
    for name in (name for name in AXES if name in arrays):
        shape, axes = arrays[name].shape, AXES[name]
        expected = tuple(lengths.setdefault(*pair) for pair in zip(axes, shape, strict=False))
        if len(shape) != len(axes) or shape != expected or 0 in shape:
            known = ", ".join(f"{axis} = {length}" for axis, length in lengths.items())
            raise InputError(
                f"`{name}` has the shape {shape}. Give it the shape ({', '.join(axes)}), with "
                f"no empty axis" + (f", where {known}" if len(shape) == len(axes) else "")
            )
    if lengths["states"] < 2:
        raise InputError("a single state leaves nothing to learn. Give it two or more")
    return lengths


def _family(spec: Arrays, arrays: dict[str, Array]) -> TaskFamily:
    length = _lengths(arrays)
    states, actions = arrays["rewards"].shape
    start = arrays.get("start", np.eye(1, states)[0])
    if start.min() < 0 or abs(start.sum() - 1) > TOLERANCE:
        raise InputError("`start` is no distribution. Make it non-negative, with a sum of 1")
    if arrays["rewards"].min() < 0 or arrays["rewards"].max() > 1:
        raise InputError("`rewards` leaves [0, 1], which the theory assumes. Rescale it")
    features: Features
    if "transitions" in arrays:
        spec.check_size(Size.tabular(states, actions))
        features = OneHot(states, actions)
        cores = arrays["transitions"].swapaxes(1, 2).reshape(-1, actions * states, states)
        _check_rows(cores.sum(-1), cores.min(-1), states)
    else:
        spec.check_size(Size(states, actions, length["d"], length["d'"]))
        features = Dense(arrays["phi"].swapaxes(0, 1).reshape(actions * states, -1), arrays["psi"])
        _check_linear(features, arrays["cores"])
        # What φ cannot see changes no transition, and no data could reveal it.
        cores = np.linalg.pinv(features.phi) @ features.phi @ arrays["cores"]
    mean = cores.mean(0)
    variance = float(inner(cores - mean, cores - mean).mean())
    return TaskFamily(
        World(features, arrays["rewards"].T.copy(), start, spec.horizon, spec.episodes),
        Cores(mean, variance, lambda rng: cores[rng.integers(len(cores))]),
    )


def _check_linear(features: Dense, cores: Array) -> None:
    phi, psi = features.phi, features.psi
    spectrum = np.linalg.eigvalsh(psi.T @ psi)
    if spectrum[0] * MAX_CONDITION <= spectrum[-1]:
        raise InputError(
            "K_psi = psi.T @ psi is singular, because the columns of `psi` are linearly "
            "dependent. Drop the redundant columns"
        )
    signed = min(phi.min(), psi.min(), cores.min()) < 0
    if signed and len(cores) * len(phi) * len(psi) > MAX_SIGNED_PROBABILITIES:
        raise InputError(
            "it is too large to check: with negative entries every probability must be computed, "
            f"and the limit is {MAX_SIGNED_PROBABILITIES:,}. Use fewer tasks or states"
        )
    blocks = np.array_split(phi, 1 + len(phi) * len(psi) // BLOCK)
    for task, core in enumerate(cores):
        least = np.zeros(len(phi))
        if signed:
            least = np.concatenate([(block @ core @ psi.T).min(-1) for block in blocks])
        _check_rows((phi @ (core @ psi.sum(0)))[None], least[None], len(psi), task)


def _check_rows(sums: Array, least: Array, states: int, first_task: int = 0) -> None:
    """Refuses rows that are not distributions. `sums` and `least` entries are (tasks, pairs)."""
    bad = ~(np.abs(sums - 1) <= TOLERANCE) | (least < -TOLERANCE)
    if bad.any():
        task, pair = np.unravel_index(bad.argmax(), bad.shape)
        action, state = divmod(pair, states)
        fault = f"sums to {sums[task, pair]:.7g}"
        if least[task, pair] < -TOLERANCE:
            fault = f"has the negative entry {least[task, pair]:.7g}"
        raise InputError(
            f"the row of task {first_task + task}, state {state}, action {action} is no "
            f"distribution: it {fault}. Make each row non-negative, with a sum of 1"
        )
