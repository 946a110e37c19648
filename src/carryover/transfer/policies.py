"""Reading policies: a stored run's, and the one that a run transfers from."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.inputs.files import DataFile, PolicyFile, UserCode
from carryover.learners.policy import Act, Policy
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
    given = spec.source_policy
    if isinstance(given, UserCode):
        function = given.load()
        return function if isinstance(function, Policy) else row_by_row(function)
    if isinstance(given, PolicyFile):
        from carryover.exchange.reading import read_foreign

        named = spec.source_normaliser
        normaliser = named.verified() if isinstance(named, DataFile) else named
        return read_foreign(given.verified(), spec.source_robot, normaliser, spec.source_actions)
    folder = given.verified().parent if given else source_run
    return read_policy(folder) if folder else None


def row_by_row(function: Callable[[Array], Any]) -> Act:
    """A function of one observation, made to take any batch of them."""

    def act(observations: Array) -> Array:
        rows = observations.reshape(-1, observations.shape[-1])
        actions = np.array([function(row.copy()) for row in rows], dtype=float)
        return actions.reshape(*observations.shape[:-1], -1)

    return act
