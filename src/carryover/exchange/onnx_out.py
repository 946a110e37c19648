"""A policy as an ONNX model that takes and gives float32."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx

from carryover.exchange.onnx_nodes import Builder
from carryover.learners.policy import OBSERVATION_CLIP, Policy


def onnx_bytes(policy: Policy, metadata: Mapping[str, Any] | None = None) -> bytes:
    """Returns the policy as an ONNX file. Each value of `metadata` is stored as JSON."""
    builder = Builder()
    sizes = policy.widths[0], policy.widths[-1]
    model = builder.finish(_act(builder, policy), sizes)
    onnx.helper.set_model_props(model, {k: json.dumps(v) for k, v in (metadata or {}).items()})
    return bytes(model.SerializeToString())


def _act(builder: Builder, policy: Policy) -> str:
    value = "obs"
    if policy.graph:
        model = onnx.load_from_string(policy.graph)
        builder.batch = model.graph.input[0].type.tensor_type.shape.dim[0].dim_value or "batch"
        value = builder.include(model, value)
    if policy.estimator:
        direct = builder.constant(range(policy.direct), np.int64)
        parts = builder.add("Gather", value, direct, axis=1), _act(builder, policy.estimator)
        value = builder.add("Concat", *parts, axis=1)
    if policy.mean is not None and policy.std is not None:
        # In two parts, as a small deviation would magnify the rounding of the mean.
        rounded = policy.mean.astype(np.float32)
        value = builder.add("Sub", builder.add("Sub", value, rounded), policy.mean - rounded)
        value = builder.add("Div", value, policy.std)
        value = builder.clip(value, -OBSERVATION_CLIP, OBSERVATION_CLIP)
    for depth, (weight, bias) in enumerate(policy.layers):
        value = builder.add(policy.activation.title(), value) if depth else value
        value = builder.add("Gemm", value, weight, bias, transB=1)
    if policy.squash:
        value = builder.stretch(builder.add("Tanh", value), policy.low, policy.high)
    if policy.base:
        value = builder.add("Add", value, _act(builder, policy.base))
    return builder.clip(value, policy.low, policy.high)
