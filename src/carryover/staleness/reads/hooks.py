"""Observing what a process asks of the system, through Python's audit events and our own."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import PurePath
from typing import Any

from wrapt import FunctionWrapper, register_post_import_hook, wrap_function_wrapper

Listener = Callable[[str, tuple[Any, ...]], None]

PROCESS_EVENTS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec", "os.fork")
FILE_EVENTS = ("open", "os.listdir", "os.scandir", "os.mkdir", "os.rename")
_AUDITED = {*PROCESS_EVENTS, *FILE_EVENTS, "sqlite3.connect", "ctypes.dlopen", "socket.connect"}
_WRITE = os.O_WRONLY
_HDF5_FLAGS = {"r": os.O_RDONLY, "r+": os.O_RDWR, "a": os.O_RDWR}
_OPENERS: dict[tuple[str, str], Callable[..., tuple[object, int]]] = {
    ("h5py", "File.__init__"): lambda name, mode="r", *_, **__: (
        name,
        _HDF5_FLAGS.get(mode, _WRITE),
    ),
    ("onnxruntime", "InferenceSession.__init__"): lambda path_or_bytes, *_, **__: (
        path_or_bytes,
        os.O_RDONLY,
    ),
    ("safetensors.numpy", "load_file"): lambda filename, *_, **__: (filename, os.O_RDONLY),
    ("safetensors.torch", "load_file"): lambda filename, *_, **__: (filename, os.O_RDONLY),
    ("safetensors", "safe_open"): lambda filename, *_, **__: (filename, os.O_RDONLY),
    ("torch", "from_file"): lambda filename, *_, **__: (filename, os.O_RDONLY),
    ("torch", "UntypedStorage.from_file"): lambda filename, *_, **__: (filename, os.O_RDONLY),
    ("torch", "_C.PyTorchFileReader.__init__"): lambda name: (name, os.O_RDONLY),
    ("safetensors.numpy", "save_file"): lambda tensor_dict, filename, *_, **__: (filename, _WRITE),
    ("safetensors.torch", "save_file"): lambda tensors, filename, *_, **__: (filename, _WRITE),
    ("torch", "save"): lambda obj, f, *_, **__: (f, _WRITE),
    ("torch", "jit.RecursiveScriptModule.save"): lambda f, *_, **__: (f, _WRITE),
}
"""Python raises no audit event for these. Each gives the file that native code opens, and how."""
_listeners: list[Listener] = []


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    import mujoco

    _install()
    events = [
        *((os, name, "stat") for name in ("stat", "lstat", "access")),
        (type(os.environ), "__getitem__", "variable"),
        (type(os.environ), "__iter__", "variables"),
        (mujoco.MjModel, "from_xml_path", "model"),
        (mujoco.MjSpec, "from_file", "model"),
        (mujoco.MjModel, "from_binary_path", "native"),
        (mujoco.MjModel, "from_xml_string", "native"),
        (mujoco.MjSpec, "from_string", "native"),
    ]
    with ExitStack() as stack:
        for owner, name, event in events:
            wrapper = FunctionWrapper(vars(owner)[name], partial(_announce, event))
            stack.enter_context(replaced(owner, name, wrapper))
        for waiter, name in ((os, "system"), (subprocess.Popen, "wait")):
            wrapper = FunctionWrapper(vars(waiter)[name], _announce_end)
            stack.enter_context(replaced(waiter, name, wrapper))
        for maker, name in ((os.path, "join"), (PurePath, "__str__")):
            stack.enter_context(replaced(maker, name, _announcing_path(getattr(maker, name))))
        _listeners.append(listener)
        stack.callback(_listeners.pop)
        yield


@contextmanager
def replaced(owner: object, name: str, value: Any) -> Iterator[None]:
    before = vars(owner).get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        delattr(owner, name) if before is None else setattr(owner, name, before)


def _announce(event: str, call: Any, _: object, arguments: Any, options: Any) -> Any:
    if _listeners:
        _listeners[-1](event, (*arguments, *options.values()))
    return call(*arguments, **options)


def _announce_end(call: Any, _: object, arguments: Any, options: Any) -> Any:
    status = call(*arguments, **options)
    if _listeners:
        _listeners[-1]("ended", ())
    return status


def _announce_opening(opened: Any, call: Any, _: object, arguments: Any, options: Any) -> Any:
    # The call itself says what is wrong with its arguments.
    with suppress(TypeError):
        path, flags = opened(*arguments, **options)
        if _listeners and isinstance(path, str | os.PathLike):
            _listeners[-1]("open", (path, None, flags))
    return call(*arguments, **options)


def _announcing_path(make: Callable[..., Any]) -> Callable[..., Any]:
    def made(*parts: Any) -> Any:
        path = make(*parts)
        if _listeners:
            _listeners[-1]("path", (path,))
        return path

    return made


@cache
def _install() -> None:
    """Installs the audit hook and the wrappers, once, as they cannot be removed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _listeners and event in _AUDITED:
            _listeners[-1](event, arguments)

    sys.addaudithook(hook)
    for (module, name), opened in _OPENERS.items():
        wrap = partial(wrap_function_wrapper, name=name, wrapper=partial(_announce_opening, opened))
        register_post_import_hook(wrap, module)
