"""A user's ONNX file, as a graph from a robot's observations to its actions."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import ModelProto, NodeProto, StringStringEntryProto, TensorProto, version_converter

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.exchange.normaliser import Normaliser
from carryover.exchange.onnx_nodes import OPSET, Builder
from carryover.learners.onnx_graph import graph_widths

_REFUSED = ("Loop", "Scan", "Random", "Multinomial", "Bernoulli")
_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)
_NO_ACTIONS = ("value", "critic", "log", "std", "sigma")


def read_onnx(path: Path) -> ModelProto:
    """Loads an ONNX file, and keeps only the nodes that lead from its input to its actions."""
    model = onnx.load_model(path, format="protobuf", load_external_data=False)
    graph = model.graph
    constants = {tensor.name for tensor in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    if len(inputs) != 1:
        names = [each.name for each in inputs]
        raise InputError(f"has the inputs {names}. Export a policy whose only input is `obs`")
    output = next((o for o in graph.output if o.name in ("actions", "action")), graph.output[0])
    if len(graph.output) > 1 and any(word in output.name.lower() for word in _NO_ACTIONS):
        names = [each.name for each in graph.output]
        raise InputError(f"has the outputs {names}. Name the one with the actions `actions`")
    if any(each.type.tensor_type.elem_type not in _FLOATS for each in (*inputs, output)):
        raise InputError("takes or gives no real numbers. Export a policy of continuous actions")
    needed, nodes = {output.name}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            nodes.append(node)
            needed.update(n for each in _within(node, NodeProto) for n in each.input if n)
    weights = [tensor for tensor in graph.initializer if tensor.name in needed]
    graph.CopyFrom(onnx.helper.make_graph(nodes[::-1], "policy", inputs, [output], weights))
    _refuse_unsafe(model, f"{path.name}.data")
    onnx.load_external_data_for_model(model, str(path.parent))
    # onnx's default versions are often newer than onnxruntime knows.
    opset = max((each.version for each in model.opset_import if not each.domain), default=OPSET)
    if (known := next(filter(_is_known, range(opset, OPSET, -1)), opset)) < opset:
        model = version_converter.convert_version(model, known)
    model.ir_version = onnx.helper.find_min_ir_version_for(model.opset_import, ignore_unknown=True)
    return model


def _is_known(opset: int) -> bool:
    empty = Builder().finish("obs", (1, 1))
    empty.opset_import[0].version = opset
    try:
        return bool(graph_widths(empty.SerializeToString()))
    except Exception:
        return False


def refuse_stored(graph: bytes) -> None:
    """Raises InputError for an unsafe graph in a run's folder, which may come from anyone."""
    try:
        _refuse_unsafe(onnx.load_from_string(graph), None)
        graph_widths(graph)
    except Exception as error:
        raise InputError(f"its ONNX graph is refused: {error!s:.300}") from None


def _refuse_unsafe(model: ModelProto, weights: str | None) -> None:
    """Raises InputError if a graph may loop, is random, or reads any file but `weights`."""
    for node in _within(model, NodeProto):
        if node.op_type.startswith(_REFUSED):
            raise InputError(
                f"has a {node.op_type} node. Export the deterministic policy, without it"
            )
        if any(each.name == "training_mode" and each.i for each in node.attribute):
            raise InputError("was exported in training mode. Call `.eval()`, and export it again")
    for entry in _within(model, StringStringEntryProto):
        if entry.key == "location" and entry.value != weights:
            raise InputError(f"keeps its weights in the file {entry.value}. Save it as one file")


def _within(message: Any, kind: type) -> Iterator[Any]:
    """Yields every `kind` in a protobuf `message`, including those in branches and functions."""
    if isinstance(message, kind):
        yield message
    for field, value in message.ListFields():
        if field.message_type:
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from _within(each, kind)


def for_robot(
    model: ModelProto,
    sizes: tuple[int, int],
    normaliser: Normaliser | None = None,
    onto: tuple[Array, Array] | None = None,
    *,
    batched: bool = False,
) -> ModelProto:
    """Returns `model` with its normaliser in front, and its outputs mapped from ±1 `onto` bounds.

    It gets one observation at a time in the shape that it was exported for, or else a batch.
    """
    builder, value = Builder("batch" if batched else 1), "obs"
    if normaliser:
        # In double precision, as VecNormalize computes.
        value = builder.add("Sub", value, builder.constant(normaliser.mean, float))
        value = builder.add("Div", value, builder.constant(normaliser.std, float))
        value = builder.clip(value, -normaliser.limit, normaliser.limit, float)
    copies, shape = _input_shape(model, sizes[0])
    if batched:
        value = builder.include(model, builder.reshape(value, -1, *shape))
        value = builder.reshape(value, -1, sizes[1])
    elif copies > 1:
        value = builder.add("Tile", value, builder.constant([copies, 1], np.int64))
        value = builder.include(model, builder.reshape(value, copies, *shape))
        first = builder.constant([0], np.int64)
        value = builder.add("Gather", builder.reshape(value, copies, sizes[1]), first)
    else:
        value = builder.include(model, builder.reshape(value, *([1, *shape] if copies else shape)))
        value = builder.reshape(value, 1, sizes[1])
    value = builder.stretch(value, *onto) if onto else value
    return builder.finish(value, sizes, TensorProto.DOUBLE)


def _input_shape(model: ModelProto, size: int) -> tuple[int, list[int]]:
    """Returns the input's batch size (0 if it has no batch axis), and one observation's shape."""
    declared = [each.dim_value for each in model.graph.input[0].type.tensor_type.shape.dim]
    *outer, last = declared or [0, 0]
    shape = [*(max(length, 1) for length in outer), last if last > 0 else size]
    if outer and math.prod(shape[1:]) == size:
        return shape[0], shape[1:]
    if math.prod(shape) != size:
        raise InputError(
            f"takes {math.prod(shape[1:] or shape)} observations, and this robot has {size}. "
            "Use it on a task of its own robot"
        )
    return 0, shape
