"""Hashes of all that a user's code holds, to tell whether a resumed run is the unbroken one."""

import hashlib
import inspect
import io
import os
import sys
from collections.abc import Iterator, Sequence
from types import FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any

import numpy as np

from carryover.hashing import digest
from carryover.staleness.reads.recorder import is_users_file
from carryover.store.checkpoint import saved_names, tensor_array


class UserState:
    """Hashes the state of a user's code. Make it before the user's modules are imported."""

    def __init__(self) -> None:
        self._earlier = set(sys.modules)
        self.has_native_objects = False
        """Whether `hashes` has met something that it cannot look into, such as a database."""

    def hashes(self, method: Any, without: Sequence[str] = ()) -> dict[str, str]:
        """Returns hashes by name of the method's attributes, and of the user's variables.

        The attributes in `without` are left out, also where something else refers to them.
        """
        modules = self._modules(method)
        values = _attributes(method)
        skipped = [method, *(values.pop(name, None) for name in ("context", *without))]
        for module in modules:
            values |= {f"{module}.{n}": v for n, v in _variables(sys.modules[module]).items()}
        for frame in _frames(modules):
            function = frame.f_code.co_name
            values[f"the place in {function}"] = frame.f_lineno
            values |= {f"{name} in {function}": value for name, value in frame.f_locals.items()}
        hasher = _Hasher(modules, skipped)
        found = {name: hasher.of(value) for name, value in values.items()}
        self.has_native_objects |= hasher.has_failed
        return found

    def unload(self) -> None:
        """Unloads the user's modules, so that the next import resets their variables."""
        for name in self._imported():
            del sys.modules[name]

    def _imported(self) -> set[str]:
        new = sys.modules.keys() - self._earlier
        files = {name: getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in new}
        # Some of torch's modules give a bare name as their file.
        return {n for n, file in files.items() if file and os.sep in file and is_users_file(file)}

    def _modules(self, method: Any) -> list[str]:
        """Returns the user's modules, and those of a method from an installed package."""
        homes = {kind.__module__ for kind in type(method).__mro__} & sys.modules.keys()
        users = {name for name in homes if name.partition(".")[0] not in ("carryover", "builtins")}
        return sorted(self._imported() | users - sys.stdlib_module_names)


class _Hasher:
    """Hashes values by their content."""

    def __init__(self, modules: list[str], skipped: list[object]) -> None:
        self._modules, self.has_failed = modules, False
        # Each value is kept, so that no other takes its id.
        self._known = {id(value): (value, "") for value in skipped}

    def of(self, value: Any) -> str:
        if value is None or isinstance(value, int | float | complex | str):
            return digest(repr(value).encode())
        if id(value) not in self._known:
            self._known[id(value)] = value, ""
            try:
                found = hashlib.sha256(self._content(value)).hexdigest()
            # A user's object can refuse in any way.
            except Exception:
                found, self.has_failed = "", True
            self._known[id(value)] = value, found
        return self._known[id(value)][1]

    def _content(self, value: Any) -> Any:
        if isinstance(value, bytes | bytearray):
            return value
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        parts = [self.of(part) for part in self._parts(value)]
        is_unordered = type(value) in (set, frozenset)
        return ascii([type(value).__name__, sorted(parts) if is_unordered else parts]).encode()

    def _parts(self, value: Any) -> Any:
        torch, home = sys.modules.get("torch"), type(value).__module__
        if type(value) in (list, tuple, set, frozenset):
            return value
        if type(value) is dict:
            return [set(map(self.of, value.items()))]
        if isinstance(value, type | FunctionType) and value.__module__ in self._modules:
            if isinstance(value, type):
                return [_variables(value)]
            cells = inspect.getclosurevars(value).nonlocals
            return [cells, value.__defaults__, value.__kwdefaults__, vars(value)]
        if isinstance(value, type | ModuleType | FunctionType):
            return [value.__name__]
        if isinstance(value, GeneratorType):
            return [value.gi_frame.f_lasti, value.gi_frame.f_locals] if value.gi_frame else []
        if torch and isinstance(value, torch.Tensor | torch.Generator):
            return [tensor_array(value if torch.is_tensor(value) else value.get_state())]
        if home not in self._modules:
            if home.startswith("carryover.") and hasattr(value, "saved"):
                return [getattr(value, name) for name in saved_names(value)]
            if hasattr(value, "state_dict") and not (torch and isinstance(value, torch.nn.Module)):
                return [value.state_dict()]
            if hasattr(value, "__get__"):  # A property, or a wrapped function
                return []
            if isinstance(value, io.IOBase) and value.readable() and value.seekable():
                return [value.tell()]
        elif hasattr(value, "saved") and hasattr(value, "__dict__"):
            return [type(value), _attributes(value)]
        # What pickle would store. Nothing is ever loaded from it.
        reduced = value.__reduce_ex__(4)
        if isinstance(reduced, str):
            return [reduced]
        return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _attributes(owner: object) -> dict[str, Any]:
    """Returns an object's attributes, including those in `saved` that its class still holds."""
    return vars(owner) | {name: getattr(owner, name, None) for name in saved_names(owner)}


def _variables(owner: object) -> dict[str, Any]:
    return {n: v for n, v in vars(owner).items() if not n.startswith(("__", "_abc_"))}


def _frames(modules: list[str]) -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__") in modules:
            yield frame
