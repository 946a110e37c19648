"""Checkpoints of a run in progress, as arrays and JSON. Loading one runs no code.

A class lists in `saved` the attributes that change as it works. A checkpoint is loaded into
objects that were built as at the start, and a method `restored`, where there is one, is called.

The file is a SHA-256 of the rest, and then a safetensors file. That library would copy a replay
buffer, which may take gigabytes, so here arrays go straight between their own memory and the file.
"""

import hashlib
import io
import json
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.errors import RunError
from carryover.store.folder import DamagedRunError

_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "deque": deque}

_Read = Callable[[str, Any], Array]
"""Gives the stored array of that name: in the array that it is handed, if that one fits."""


def write_checkpoint(path: Path, root: object) -> None:
    arrays: dict[str, Array] = {}
    arrays["tree"] = np.frombuffer(json.dumps(_freeze(root, "", arrays)).encode(), np.uint8)
    places, end = {}, 0
    for name, array in arrays.items():
        kind = "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        start, end = end, end + array.nbytes
        places[name] = {"dtype": kind, "shape": array.shape, "data_offsets": [start, end]}
    header, staging = json.dumps(places).encode(), path.with_suffix(".new")
    contents: list[Any] = [len(header).to_bytes(8, "little"), header, *arrays.values()]
    digest = hashlib.sha256()
    for content in contents:
        digest.update(content)
    with staging.open("wb") as file:
        file.writelines([digest.digest(), *contents])
    staging.replace(path)


def read_checkpoint(path: Path, root: object) -> None:
    """Loads a checkpoint into `root`, which is left untouched if the file is damaged."""
    with path.open("rb") as file:
        if file.read(32) != hashlib.file_digest(file, "sha256").digest():
            raise DamagedRunError(f"{path} is damaged: it does not match its checksum")
        file.seek(32)
        places = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        read, objects = partial(_read_array, file, file.tell(), places), list[Any]()
        _thaw(json.loads(read("tree", None).tobytes()), root, read, objects)
    for each in objects:
        if hasattr(each, "restored"):
            each.restored()


def _read_array(
    file: io.BufferedReader, first: int, places: dict[str, Any], name: str, present: Any
) -> Array:
    kind, shape = places[name]["dtype"], tuple(places[name]["shape"])
    dtype = np.dtype(bool if kind == "BOOL" else f"<{kind[0].lower()}{int(kind[1:]) // 8}")
    is_plain = isinstance(present, np.ndarray) and present.flags.carray
    fits = is_plain and (present.shape, present.dtype) == (shape, dtype)
    array: Array = present if fits else np.empty(shape, dtype)
    file.seek(first + places[name]["data_offsets"][0])
    file.readinto(array.data)
    return array


def saved_names(owner: object) -> list[str]:
    return [name for kind in reversed(type(owner).__mro__) for name in vars(kind).get("saved", ())]


def torch_weights(value: Any, name: str = "") -> Iterator[tuple[str, Array]]:
    """The weights of every torch module and tensor in `value`'s `saved`, by dotted name."""
    torch, parts = sys.modules.get("torch"), {}
    if torch and isinstance(value, torch.Tensor):
        yield name[1:], tensor_array(value)
    elif torch and isinstance(value, torch.nn.Module):
        parts = value.state_dict()
    elif torch and isinstance(value, dict | list | tuple):
        parts = value if isinstance(value, dict) else dict(enumerate(value))
    elif name not in (".agent", ".learner") or not type(value).__module__.startswith("carryover."):
        parts = {each: getattr(value, each, None) for each in saved_names(value)}
    for part, child in parts.items():
        yield from torch_weights(child, f"{name}.{part}")


def tensor_array(tensor: Any) -> Array:
    """Returns a torch tensor as a NumPy array. bfloat16 becomes float32, which is exact."""
    exact = tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor
    return np.array(exact.detach().numpy(), order="C")


def _freeze(value: Any, name: str, arrays: dict[str, Array]) -> list[Any]:
    """Returns `value` as JSON, [kind, content...], and moves its arrays into `arrays`."""
    torch = sys.modules.get("torch")

    def moved(array: Any) -> str:
        arrays[str(len(arrays))] = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
        return str(len(arrays) - 1)

    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return ["array" if isinstance(value, np.ndarray) else "scalar", moved(value)]
    if value is None or isinstance(value, int | float | str):
        return ["plain", value]
    if isinstance(value, np.random.Generator):
        return ["rng", _freeze(value.bit_generator.state, name, arrays)]
    if torch and isinstance(value, torch.Tensor):
        return ["tensor", moved(tensor_array(value)), str(value.dtype).removeprefix("torch.")]
    if torch and isinstance(value, torch.Generator):
        return ["torch rng", _freeze(value.get_state(), name, arrays)]
    if hasattr(value, "state_dict"):
        modes = [part.training for part in value.modules()] if hasattr(value, "modules") else []
        gradients = _freeze([each.grad for each in _parameters(value)], name, arrays)
        return ["state", _freeze(value.state_dict(), name, arrays), modes, gradients]
    if hasattr(value, "saved"):
        if missing := [each for each in saved_names(value) if not hasattr(value, each)]:
            raise RunError(f"`saved` names {missing[0]!r}, which is not set. Set it in `start`")
        return ["object", {n: _freeze(getattr(value, n), n, arrays) for n in saved_names(value)}]
    if isinstance(value, dict):
        return ["dict", [[_freeze(part, name, arrays) for part in item] for item in value.items()]]
    for kind, sequence in _SEQUENCES.items():
        if isinstance(value, sequence):
            items = [_freeze(item, name, arrays) for item in value]
            return [kind, items, getattr(value, "maxlen", None)]
    raise RunError(
        f"`saved` names {name!r}, whose {type(value).__name__} cannot be stored. It may name "
        "numbers, text, arrays, generators, torch modules, optimisers and tensors, and lists, "
        "tuples, deques and dicts of these"
    )


def _thaw(node: list[Any], present: Any, read: _Read, objects: list[Any]) -> Any:
    """Rebuilds what `_freeze` stored. `present` may be shared, so it is filled in place."""

    def thaw(child: list[Any], into: Any = None) -> Any:
        return _thaw(child, into, read, objects)

    kind, content, *rest = node
    if kind == "plain":
        return content
    if kind == "scalar":
        return read(content, None)[()]
    if kind in ("array", "tensor"):
        return _filled(present, read(content, present), *rest)
    if kind == "dict":
        old = present if isinstance(present, dict) else {}
        items = {(key := thaw(name)): thaw(value, old.get(key)) for name, value in content}
        old.clear()
        old.update(items)
        return old
    if kind in _SEQUENCES:
        olds = dict(enumerate(present)) if isinstance(present, _SEQUENCES[kind]) else {}
        values = [thaw(item, olds.get(at)) for at, item in enumerate(content)]
        return deque(values, *rest) if kind == "deque" else _SEQUENCES[kind](values)
    if kind == "rng":
        present = present or np.random.default_rng()
        present.bit_generator.state = thaw(content)
    elif present is None:
        raise DamagedRunError("an object in `saved` was not made in `start`")
    elif kind == "torch rng":
        present.set_state(thaw(content))
    elif kind == "state":
        present.load_state_dict(thaw(content))
        for part, mode in zip(present.modules() if rest[0] else (), rest[0], strict=True):
            part.training = mode
        for parameter, gradient in zip(_parameters(present), thaw(rest[1]), strict=True):
            parameter.grad = gradient
    else:
        objects.append(present)
        for name, child in content.items():
            setattr(present, name, thaw(child, getattr(present, name, None)))
    return present


def _parameters(value: Any) -> list[Any]:
    """Returns a torch module's parameters, or [] for anything else. Their gradients are saved."""
    return list(value.parameters()) if hasattr(value, "modules") else []


def _filled(present: Any, stored: Any, torch_type: str | None = None) -> Any:
    if stored is present:
        return present
    if torch_type:
        import torch

        stored = torch.from_numpy(stored).to(getattr(torch, torch_type))
    if (getattr(present, "shape", None), getattr(present, "dtype", None)) != (
        stored.shape,
        stored.dtype,
    ) or isinstance(present, np.generic):
        return stored
    (present.data if torch_type else present)[...] = stored
    return present
