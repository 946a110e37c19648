"""Compiling a kernel once for each kind of CPU, with its annotations as its types."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
from numba import types
from numba.core.caching import InTreeCacheLocator
from numba.core.registry import cpu_target

from carryover.arrays import Array
from carryover.hashing import digest

Vector = Annotated[Array, types.float32[::1]]
Matrix = Annotated[Array, types.float32[:, ::1]]
Stack = Annotated[Array, types.float32[:, :, ::1]]
"""A matrix for each copy of a network."""
Column = Annotated[Array, types.Array(types.float32, 1, "A", readonly=True)]
Indices = Annotated[Array, types.int64[::1]]
Single = Annotated[Any, types.float32]
Doubles = Annotated[Array, types.Array(types.float64, 1, "C", readonly=True)]
DoubleMatrix = Annotated[Array, types.Array(types.float64, 2, "C", readonly=True)]
ReadOnlyMatrix = Annotated[Array, types.Array(types.float32, 2, "C", readonly=True)]
BoolMatrix = Annotated[Array, types.Array(types.boolean, 2, "C", readonly=True)]

Function = TypeVar("Function", bound=Callable[..., Any])

TARGET: tuple[str, str, str] = cpu_target.target_context.codegen().magic_tuple()
"""The platform, CPU and features to compile for. NUMBA_CPU_NAME and NUMBA_CPU_FEATURES set them."""


def _cache_folder() -> str:
    """Returns the folder for Numba's cache, or "" if none is writable.

    Numba misses edits to functions in other files, and mixes up builds that are cached at the same
    moment. So each version of this package has a folder for each kind of CPU.
    """
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    build = digest(repr([sources, TARGET, numba.__version__, sys.version]).encode())
    root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    try:
        folder = Path(root, "carryover", build).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return ""
    return str(folder) if os.access(folder, os.W_OK) else ""


CACHE = _cache_folder()


class SharedCache(InTreeCacheLocator):  # type: ignore[misc]
    """Lets all copies of the same kernels share `CACHE`. Numba would compile for each path."""

    def get_cache_path(self) -> str:
        return CACHE


def kernel(function: Function) -> Function:
    """Compile `function` now, or load it from the cache, for Python to call."""
    hints = get_type_hints(function, include_extras=True)
    hints.pop("return")
    plain = {int: types.int64, float: types.float64, bool: types.boolean}
    signature = tuple(plain.get(hint) or hint.__metadata__[0] for hint in hints.values())
    options = {"cache": bool(CACHE), "error_model": "numpy", "no_cfunc_wrapper": True}
    users_locators = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{SharedCache.__name__}"
    try:
        return cast(Function, numba.njit([signature], **options)(function))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = users_locators


def helper(function: Function) -> Function:
    """A function that only kernels call. It is compiled into each of them."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))
