"""Reading policies: a stored run's, and the one that a run transfers from."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.inputs.files import DataFile, PolicyFile, UserCode
from carryover.learners.policy import Act, Policy
from carryover.shifts.settings import Robot
from carryover.simulation.simulator import make_engine
from carryover.store.folder import open_run
from carryover.study.transfer import Task, TransferRun

POLICY, WEIGHTS = "policy.safetensors", "weights.safetensors"


def read_policy(folder: Path) -> Policy:
    if POLICY not in open_run(folder).checksums:
        raise InputError(
            f"{folder} holds no policy. It is a meta run, or its policy was a Python function "
            "rather than a carryover.Policy, and code is never stored"
        )
    try:
        arrays = load((folder / POLICY).read_bytes())
        for graph in (array for name, array in arrays.items() if name.endswith("onnx")):
            from carryover.exchange.onnx_in import refuse_stored

            refuse_stored(graph.tobytes())
        return Policy.from_arrays(arrays)
    except (SafetensorError, KeyError, InputError) as error:
        raise InputError(f"{folder / POLICY} is not a policy of carryover's: {error}") from None


def read_weights(folder: Path) -> dict[str, Array]:
    try:
        return (
            load((folder / WEIGHTS).read_bytes()) if WEIGHTS in open_run(folder).checksums else {}
        )
    except SafetensorError as error:
        raise InputError(f"{folder / WEIGHTS} cannot be read: {error}") from None


def source_policy_of(spec: TransferRun | Task, source_run: Path | None) -> Act | None:
    """Returns a run's source policy, adapted to its observations' history, or None."""
    given, robot = spec.source_policy, spec.source_robot
    policy: Act
    if isinstance(given, UserCode):
        function = given.load()
        policy = function if isinstance(function, Policy) else row_by_row(function)
    elif isinstance(given, PolicyFile):
        from carryover.exchange.reading import read_foreign

        named, plain = spec.source_normaliser, robot.with_history(None)
        normaliser = named.verified() if isinstance(named, DataFile) else named
        policy = read_foreign(given.verified(), plain, normaliser, spec.source_actions)
    elif folder := given.verified().parent if given else source_run:
        # A method that hands on files needs no stored policy, so this fails only if it is called.
        is_stored = POLICY in open_run(folder).checksums
        policy = read_policy(folder) if is_stored else lambda seen: read_policy(folder)(seen)
    else:
        return None
    return with_history(policy, robot) if robot.history else policy


def with_history(policy: Act, robot: Robot) -> Act:
    """Adapts a policy to a longer history, by giving the older entries weights of 0."""
    engine = make_engine(robot, 1)
    plain, low, high = len(engine.start(0, 0)[0]), engine.low, engine.high
    size = (robot.history or 0) * (plain + len(low))
    width = policy.widths[0] if isinstance(policy, Policy) else plain
    if width >= size or (width != plain and width % (plain + len(low))):
        return policy
    if not isinstance(policy, Policy) or policy.graph or policy.base or policy.estimator:
        return lambda observations: policy(observations[..., :width])

    def padded(weight: Array) -> Array:
        return np.pad(weight[:, :width], [(0, 0), (0, size - width)])

    def repeated(moment: Array | None, of_actions: Array) -> Any:
        if moment is None:
            return None
        return np.concatenate([moment, np.resize(np.r_[moment[:plain], of_actions], size)[width:]])

    (first, bias), *rest = policy.layers
    training, spread = dict(policy.training), (high - low) / 4
    if "observation_variance" in training:
        training["observation_variance"] = repeated(training["observation_variance"], spread**2)
    if "critic.0.weight" in training:
        training["critic.0.weight"] = padded(training["critic.0.weight"])
    mean, std = repeated(policy.mean, (low + high) / 2), repeated(policy.std, spread)
    return replace(
        policy, layers=[(padded(first), bias), *rest], mean=mean, std=std, training=training
    )


def row_by_row(function: Callable[[Array], Any]) -> Act:
    """A function of one observation, made to take any batch of them."""

    def act(observations: Array) -> Array:
        rows = observations.reshape(-1, observations.shape[-1])
        actions = np.array([function(row.copy()) for row in rows], dtype=float)
        return actions.reshape(*observations.shape[:-1], -1)

    return act
