"""Running a policy's ONNX graph. It maps `obs`, rows of doubles, to `actions`, rows of floats."""

from functools import lru_cache
from typing import Any

import numpy as np

from carryover.arrays import Array


@lru_cache(maxsize=4)
def _session(graph: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Its errors are raised too, and its warnings are about its own optimisations.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def graph_widths(graph: bytes) -> tuple[int, int]:
    """The number of observations and of actions."""
    session = _session(graph)
    return session.get_inputs()[0].shape[1], session.get_outputs()[0].shape[1]


def run_graph(graph: bytes, observations: Array) -> Array:
    session = _session(graph)
    rows = np.asarray(observations, float).reshape(-1, observations.shape[-1])
    batches = rows[:, None] if session.get_inputs()[0].shape[0] == 1 else [rows]
    actions = [session.run(["actions"], {"obs": batch})[0] for batch in batches]
    return np.concatenate(actions).reshape(*observations.shape[:-1], -1)
