"""Checkpoints of a run in progress.

A class lists in `saved` the attributes that change as it works: arrays, random generators, plain
JSON values, or objects with a `saved` of their own. A checkpoint is loaded into objects that were
built as at the start, and a method `restored`, where there is one, is then called.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from carryover.arrays import Array
from carryover.runs.folder import DamagedRunError


def write_checkpoint(path: Path, root: object) -> None:
    arrays: dict[str, Array] = {}
    plain: dict[str, Any] = {}
    for name, owner, attribute in _fields(root, ""):
        value = getattr(owner, attribute)
        if isinstance(value, np.ndarray):
            arrays[name] = np.array(value, order="C")
        elif isinstance(value, np.random.Generator):
            plain[name] = value.bit_generator.state
        elif not hasattr(value, "saved"):
            plain[name] = value.item() if isinstance(value, np.generic) else value
    arrays["plain"] = np.frombuffer(json.dumps(plain).encode(), np.uint8)
    content = save(arrays)
    staging = path.with_suffix(".new")
    staging.write_bytes(hashlib.sha256(content).digest() + content)
    staging.replace(path)


def read_checkpoint(path: Path, root: object) -> None:
    """`root` is left untouched if the file is damaged."""
    stored = path.read_bytes()
    if hashlib.sha256(stored[32:]).digest() != stored[:32]:
        raise DamagedRunError(f"{path} is damaged: it does not match its checksum")
    arrays = load(stored[32:])
    plain = json.loads(arrays["plain"].tobytes())
    owners = []
    for name, owner, attribute in _fields(root, ""):
        present = getattr(owner, attribute)
        if hasattr(present, "saved"):
            owners.append(present)
        elif isinstance(present, np.random.Generator):
            present.bit_generator.state = plain[name]
        elif name not in arrays:
            setattr(owner, attribute, plain[name])
        elif _fits(present, arrays[name]):
            # In place, because networks keep views of their arrays.
            present[...] = arrays[name]
        else:
            setattr(owner, attribute, arrays[name].copy())
    for owner in owners:
        if hasattr(owner, "restored"):
            owner.restored()


def _fits(present: Any, stored: Array) -> bool:
    is_array = isinstance(present, np.ndarray)
    return is_array and (present.shape, present.dtype) == (stored.shape, stored.dtype)


def _fields(owner: object, prefix: str) -> Iterator[tuple[str, object, str]]:
    """Every saved value's name, owner and attribute."""
    for kind in reversed(type(owner).__mro__):
        for attribute in vars(kind).get("saved", ()):
            yield f"{prefix}.{attribute}", owner, attribute
            yield from _fields(getattr(owner, attribute), f"{prefix}.{attribute}")
