"""A policy's file as a policy for one robot, which acts as the original does or is refused."""

from pathlib import Path
from typing import Literal

import numpy as np
from onnx import ModelProto

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.exchange.normaliser import HOW_TO_SAVE, Normaliser, read_normaliser
from carryover.exchange.onnx_in import for_robot, read_onnx
from carryover.exchange.perceptrons import as_perceptron, ends_in_tanh
from carryover.exchange.sb3 import Saved
from carryover.exchange.sb3_observations import shows_normaliser
from carryover.exchange.visits import NOISE, far_around, visit
from carryover.inputs.files import SourceActions
from carryover.learners.policy import Policy
from carryover.shifts.settings import Robot
from carryover.simulation.models import quiet
from carryover.simulation.simulator import Simulator, simulate

_STEPS = 128
_NEAR, _FAR = 3e-5, 1e-3
"""What rounding may change in an action on a visited state, and as a share of its range far out."""


def read_foreign(
    path: Path,
    robot: Robot,
    normaliser: Path | Literal[False] | None = None,
    actions: SourceActions | None = None,
) -> Policy:
    """Reads an ONNX or Stable-Baselines3 file as a policy for `robot`.

    `normaliser` is False if the study says that there is none.
    """
    with quiet():
        simulator = simulate(robot, len(NOISE), np.random.default_rng(0))
        size, count = simulator.observations.shape[1], len(simulator.engine.low)
        statistics = (
            read_normaliser(normaliser, size) if isinstance(normaliser, Path) else normaliser
        )
        # onnx and onnxruntime raise whatever a damaged or foreign file leads them into.
        try:
            return _read(path, simulator, statistics, actions)
        except InputError as error:
            raise InputError(f"{path} {error}") from None
        except Exception as error:
            kind = "model of Stable-Baselines3" if _is_zip(path) else "ONNX policy"
            raise InputError(
                f"{path} is no {kind} from {size} observations to {count} actions: "
                f"{type(error).__name__}: {error!s:.300}. Export this robot's policy to ONNX in "
                "float32, with an opset from 13 to 20"
            ) from None


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _read(
    path: Path,
    simulator: Simulator,
    normaliser: Normaliser | Literal[False] | None,
    actions: SourceActions | None,
) -> Policy:
    low, high = simulator.engine.low, simulator.engine.high
    sizes = simulator.observations.shape[1], len(low)
    saved = Saved(path) if _is_zip(path) else None
    model = saved.predict(*_own_bounds(saved, low, high, actions)) if saved else read_onnx(path)
    if normaliser and (bare := as_perceptron(model, low, high)) and bare.mean is not None:
        raise InputError("normalises its observations itself. Remove `source_normaliser`")
    parts = model, sizes, normaliser or None, (low, high) if actions == "normalised" else None
    original = _running(for_robot(*parts), low, high)
    seen = visit(original, simulator, _STEPS).observations
    far = far_around(seen, simulator.rng)
    if not np.array_equal(original(seen), original(seen)):
        raise InputError("gives other actions each time. Call `.eval()`, and export it again")
    if saved and normaliser is None and shows_normaliser(saved, original, simulator):
        raise InputError(
            "seems to have been trained on normalised observations, as under VecNormalize. Save "
            f"their statistics with {HOW_TO_SAVE}, and add `source_normaliser: stats.npz`. If it "
            "saw this robot's observations as they are, add `source_normaliser: none`"
        )
    if not (saved or actions):
        _refuse_unit_outputs(model, original.unclipped(far), low, high)
    batched = for_robot(*parts, batched=True)
    for faster in (as_perceptron(batched, low, high), _running(batched, low, high)):
        if faster and _agree(faster, original, seen, far):
            return faster
    return original


def _running(model: ModelProto, low: Array, high: Array) -> Policy:
    return Policy([], low, high, graph=model.SerializeToString())


def _agree(policy: Policy, original: Policy, seen: Array, far: Array) -> bool:
    near, wide = _NEAR, _FAR * (original.high - original.low)
    # A graph that was exported for one observation may fail on a batch in any way.
    try:
        return all(
            np.allclose(policy(rows), original(rows), 1e-6, tolerance, equal_nan=True)
            for rows, tolerance in ((seen[:1], near), (seen, near), (far, wide))
        )
    except Exception:
        return False


def _own_bounds(
    saved: Saved, low: Array, high: Array, actions: SourceActions | None
) -> tuple[Array, Array]:
    own = saved.bounds(low, high)
    is_unit = _is_unit(*own)
    trained = f"was trained with actions from {own[0]} to {own[1]}"
    if actions == "normalised" and not is_unit:
        raise InputError(f"{trained}, which are not normalised. Remove `source_actions`")
    if not (actions or np.array_equal(own, [low, high])):
        raise _question(trained, low, high, is_unit)
    return own


def _refuse_unit_outputs(model: ModelProto, outputs: Array, low: Array, high: Array) -> None:
    """Raises InputError if the outputs seem to lie in [-1, 1] but the action bounds differ.

    Stable-Baselines3's exports, among others, leave out the rescaling to the bounds.
    """
    least, most = outputs.min(axis=0), outputs.max(axis=0)
    # An end that the robot's range has too is no sign of anything.
    stops = ((least < -0.999) & (low != -1)) | ((most > 0.999) & (high != 1))
    stops &= np.maximum(-least, most) < 1 + 1e-6
    if stops.any() or (ends_in_tanh(model) and not _is_unit(low, high)):
        raise _question("has outputs from -1 to 1", low, high, may_stretch=True)


def _is_unit(low: Array, high: Array) -> bool:
    return bool(((low == -1) & (high == 1)).all())


def _question(fact: str, low: Array, high: Array, may_stretch: bool) -> InputError:
    stretch = (
        "Are they to be stretched onto that range, as Stable-Baselines3's SAC and TD3 and "
        "Gymnasium's RescaleAction do? Then add `source_actions: normalised` to the task. "
    )
    return InputError(
        f"{fact}, and this robot's actions go from {low.round(6)} to {high.round(6)}. "
        f"{stretch if may_stretch else ''}To send them as they are, add `source_actions: raw`"
    )
