"""A policy as an ONNX model, in float32 and with operators that every runtime has."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from carryover.arrays import Array
from carryover.learners.policy import OBSERVATION_CLIP, Policy

OPSET, IR_VERSION = 13, 7


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Array | float, **attributes: Any) -> str:
        """Gives the name of the new node's output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Array | float) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, np.float32), name))
        return name


def onnx_bytes(policy: Policy) -> bytes:
    graph = _Graph()
    _act(graph, policy)
    graph.nodes[-1].output[0] = "actions"
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", policy.widths[end]])]
        for name, end in (("obs", 0), ("actions", -1))
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "policy", inputs, outputs, graph.constants),
        producer_name="carryover",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    return bytes(model.SerializeToString())


def _act(graph: _Graph, policy: Policy) -> str:
    value = "obs"
    if policy.mean is not None and policy.std is not None:
        # In two parts, as a small deviation would magnify the rounding of the mean.
        rounded = policy.mean.astype(np.float32)
        value = graph.add("Sub", graph.add("Sub", value, rounded), policy.mean - rounded)
        value = graph.add("Div", value, policy.std)
        value = graph.add("Clip", value, -OBSERVATION_CLIP, OBSERVATION_CLIP)
    for depth, (weight, bias) in enumerate(policy.layers):
        value = graph.add(policy.activation.title(), value) if depth else value
        value = graph.add("Gemm", value, weight, bias, transB=1)
    if policy.squash:
        value = graph.add("Mul", graph.add("Tanh", value), (policy.high - policy.low) / 2)
        value = graph.add("Add", value, (policy.high + policy.low) / 2)
    if policy.base:
        value = graph.add("Add", value, _act(graph, policy.base))
    return graph.add("Min", graph.add("Max", value, policy.low), policy.high)
