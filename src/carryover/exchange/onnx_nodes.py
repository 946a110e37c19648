"""Putting an ONNX model together, from operators that are the same in every opset from 8 on."""

from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, compose, helper, numpy_helper

from carryover.arrays import Array

OPSET, IR_VERSION = 13, 7


class Builder:
    """A model from `obs` to `actions`. Each method gives the name of the value that it adds."""

    def __init__(self, batch: int | str = "batch") -> None:
        self.batch = batch
        self._model = ModelProto(producer_name="carryover", ir_version=IR_VERSION)
        self._graph = self._model.graph
        self._graph.name = "policy"

    def add(self, operator: str, *inputs: str | Array | float, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"{operator.lower()}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: Any, kind: type = np.float32) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value, kind), name))
        return name

    def clip(self, value: str, low: Any, high: Any, kind: type = np.float32) -> str:
        value = self.add("Max", value, self.constant(low, kind))
        return self.add("Min", value, self.constant(high, kind))

    def stretch(self, value: str, low: Array, high: Array) -> str:
        """Adds nodes that map `value` from [-1, 1] onto [low, high]."""
        return self.add("Add", self.add("Mul", value, (high - low) / 2), (high + low) / 2)

    def reshape(self, value: str, *shape: int) -> str:
        return self.add("Reshape", value, self.constant(shape, np.int64))

    def include(self, model: ModelProto, value: str) -> str:
        """Applies `model`, of one input and output, to `value`. The graph takes on its opset."""
        model = compose.add_prefix(model, f"inner_{len(self._graph.node)}/")
        (given,), (result,) = model.graph.input, model.graph.output
        value = self.add("Cast", value, to=given.type.tensor_type.elem_type)
        self._graph.node.append(helper.make_node("Identity", [value], [given.name]))
        self._graph.node.extend(model.graph.node)
        self._graph.initializer.extend(model.graph.initializer)
        self._model.functions.extend(model.functions)
        self._model.opset_import.extend(model.opset_import)
        self._model.ir_version = max(IR_VERSION, model.ir_version)
        return self.add("Cast", result.name, to=TensorProto.FLOAT)

    def finish(
        self, value: str, sizes: tuple[int, int], kind: int = TensorProto.FLOAT
    ) -> ModelProto:
        """Returns the model. `sizes` are the widths of `obs` and `actions`, `kind` obs's type."""
        describe, graph = helper.make_tensor_value_info, self._graph
        graph.node.append(helper.make_node("Identity", [value], ["actions"]))
        graph.input.append(describe("obs", kind, [self.batch, sizes[0]]))
        graph.output.append(describe("actions", TensorProto.FLOAT, [self.batch, sizes[1]]))
        if not self._model.opset_import:
            self._model.opset_import.append(helper.make_opsetid("", OPSET))
        return self._model
