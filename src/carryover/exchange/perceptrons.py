"""Finding a plain perceptron in an ONNX graph.

It runs in NumPy, with the same actions on every CPU, and a learner can start from its weights.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, helper, numpy_helper

from carryover.arrays import Array
from carryover.learners.policy import OBSERVATION_CLIP, Policy

_NEUTRAL = ("Identity", "Cast", "Flatten", "Reshape", "Expand", "Squeeze", "Unsqueeze")
_CLIPS = ("Clip", "Min", "Max")


class _Step(NamedTuple):
    operator: str
    constants: list[Any]
    options: dict[str, Any]


@dataclass
class _Between:
    """All that happens between two layers or activations: clip(x * scale + shift, lower, upper)."""

    scale: Any = 1.0
    shift: Any = 0.0
    lower: Any = -np.inf
    upper: Any = np.inf

    def then(self, step: _Step) -> None:
        terms = [None if c is None else c.astype(float).ravel() for c in step.constants]
        if step.operator in _CLIPS:
            ends: list[Any] = [None, *terms] if step.operator == "Min" else [*terms, None, None]
            lower = step.options.get("min", -np.inf) if ends[0] is None else ends[0]
            upper = step.options.get("max", np.inf) if ends[1] is None else ends[1]
            self.lower, self.upper = (np.clip(e, lower, upper) for e in (self.lower, self.upper))
            return
        term: Any = terms[0]
        forms = {"Add": (1, term), "Sub": (1, -term), "Mul": (term, 0), "Div": (1 / term, 0)}
        factor, offset = forms[step.operator]
        self.scale, self.shift = self.scale * factor, self.shift * factor + offset
        ends = [end * factor + offset for end in (self.lower, self.upper)]
        self.lower, self.upper = np.minimum(*ends), np.maximum(*ends)

    @property
    def clips(self) -> bool:
        return not (np.isinf(self.lower).all() and np.isinf(self.upper).all())


def ends_in_tanh(model: ModelProto) -> bool:
    operators = [step.operator for step in _path(model) if step.operator not in _CLIPS]
    return operators[-1:] == ["Tanh"]


def as_perceptron(model: ModelProto, low: Array, high: Array) -> Policy | None:
    """Returns the graph as a plain perceptron, or None. The caller must check that they agree.

    A clip may show on rare states alone, so a graph is left as it is unless each clip has a place.
    """
    try:
        with np.errstate(all="ignore"):
            return _perceptron(_path(model), low, high)
    except (KeyError, IndexError, ValueError):
        return None


def _path(model: ModelProto) -> list[_Step]:
    """Returns the chain of operators that ends at the output, back to the input or a junction."""
    values: dict[str, Any] = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
    values[""] = None
    for node in model.graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            values[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
        elif node.op_type == "Identity" and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]]
    name, steps = model.graph.output[0].name, []
    for node in reversed(model.graph.node):
        if name not in node.output:
            continue
        if node.op_type in _NEUTRAL:
            name = node.input[0]
            continue
        if len(varying := [each for each in node.input if each not in values]) != 1:
            steps.append(_Step("a junction", [], {}))
            break
        options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        steps.append(_Step(node.op_type, [values[n] for n in node.input if n in values], options))
        name = varying[0]
    return steps[::-1]


def _perceptron(path: list[_Step], low: Array, high: Array) -> Policy | None:
    main, between = list[_Step](), [_Between()]
    for step in path:
        if step.operator in ("Gemm", "MatMul", "Tanh", "Relu"):
            main.append(step)
            between.append(_Between())
        else:
            between[-1].then(step)
    (first, *inner, last), activations = between, [step.operator for step in main[1::2]]
    squash = len(main) % 2 == 0
    if squash and activations.pop() != "Tanh":
        return None
    slack = 1e-6 * (high - low)
    is_wide = np.all(last.lower <= low + slack) and np.all(last.upper >= high - slack)
    is_plain = set(activations) <= {"Tanh"} or set(activations) == {"Relu"}
    if not (is_wide and is_plain) or any(each.clips for each in inner):
        return None
    mean = std = None
    if first.clips:
        centre, ratio = (first.upper + first.lower) / 2, (first.upper - first.lower) / 2
        ratio, ones = ratio / OBSERVATION_CLIP, np.ones(_weight(main[0]).shape[1])
        mean, std = ones * (centre - first.shift) / first.scale, ones * ratio / first.scale
        if not (np.isfinite(mean).all() and (std > 0).all()):
            return None
        between[0] = _Between(ratio, centre)
    layers = [_layer(between[at], main[at], between[at + 1]) for at in range(0, len(main), 2)]
    return Policy(layers, low, high, "relu" if "Relu" in activations else "tanh", squash, mean, std)


def _weight(step: _Step) -> Array:
    return np.asarray(step.constants[0] if step.options.get("transB") else step.constants[0].T)


def _layer(before: _Between, step: _Step, after: _Between) -> tuple[Array, Array]:
    weight = _weight(step)
    bias = sum(each.ravel() for each in step.constants[1:] if each is not None)
    bias = (bias + weight @ np.broadcast_to(before.shift, weight.shape[1:])) * after.scale
    weight = weight * before.scale * np.reshape(after.scale, (-1, 1))
    return np.ascontiguousarray(weight, np.float32), (bias + after.shift).astype(np.float32)
