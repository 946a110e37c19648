"""Recording what a run depends on besides its key.

What Python opens, lists, looks for, imports or takes from the environment is seen. Native code and
subprocesses are not. A run that uses them depends on every file that it names, and on all data
near the study.
"""

import ast
import os
import re
import shutil
import socket
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from carryover.errors import InputError
from carryover.runs.hooks import PROCESS_EVENTS, listening, replaced
from carryover.runs.staleness import COMPLETE, Read, Staleness
from carryover.runs.touched import INSTALLED, LIBRARIES, Touched, is_under
from carryover.runs.variables import ALL, COMMAND
from carryover.study.fingerprints import read_module
from carryover.study.mjcf import model_files

_TRANSPARENT = ("carryover", "gymnasium", "numpy", "torch", "pydantic", "wrapt")
"""These open files through Python, or through the functions in hooks.py."""
_OPAQUE = ("ctypes", "dbm", "multiprocessing", "concurrent", "shelve", "sqlite3")
"""The parts of Python's own library that do not."""
_MACHINERY = (*_TRANSPARENT, "mujoco", "glfw", "scipy")
"""What these ask about the machine shows in the numerics probe."""
_IMPORTS_BY_NAME = ("gymnasium.envs.registration", "carryover.study.files")
_COUNTED_OTHERWISE = (
    *("carryover.study", "carryover.hashing"),  # The study's own files are in the key.
    *("importlib._", "importlib.metadata", "importlib_metadata", "pkg_resources", "pkgutil"),
    *("linecache", "tokenize", "inspect"),  # They fetch the code for a warning.
)
_WORD = re.compile(r"[^\s\"'`=:;,|&<>(){}\[\]$?*]+")
_SCRIPTS = (".py", ".sh", ".bash", ".r", ".jl", ".pl", ".m", ".js")


class Recorder:
    """`settings` may name files, and `ignored` are those that count in other ways."""

    def __init__(
        self, staleness: Staleness, ignored: Sequence[Path], settings: object = ()
    ) -> None:
        self._staleness, self._places = staleness, staleness.places
        self._files = Touched(staleness, ignored)
        self._contents = self._files.contents
        self._imported: set[str] = set()
        self._packages: set[str] = set()
        self._texts, self._named = set(_texts_in(settings)), set[tuple[str, bool]]()
        self._folders = [Path.cwd(), self._places.study]
        self._at_start = set(os.environ)
        self._has_users_code = self._is_opaque = False
        self._thread, self._lock, self._next_settling = threading.local(), threading.RLock(), 0.0

    @contextmanager
    def recording(self) -> Iterator[None]:
        with listening(self._hear), replaced(SourceFileLoader, "get_code", self._source_loader()):
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                with self.paused():
                    self._files.settle(is_over=True)

    @contextmanager
    def paused(self) -> Iterator[None]:
        before, self._thread.is_busy = getattr(self._thread, "is_busy", False), True
        try:
            with self._lock:
                yield
        finally:
            self._thread.is_busy = before

    def add(self, reads: Sequence[Read]) -> None:
        """Take over what the run read before it was interrupted."""
        self._contents |= {(read.kind, read.name): read.content for read in reads}

    def reads(self) -> list[Read]:
        with self.paused():
            while self._imported:
                self._note_import(self._imported.pop())
            if self in sys.meta_path and (start := time.monotonic()) > self._next_settling:
                self._files.settle(is_over=False)
                self._next_settling = start + 100 * (time.monotonic() - start)
            found = [Read(*place, content) for place, content in self._contents.items()]
        return sorted({*found, *[COMPLETE] * self._has_users_code})

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """As the first of Python's finders, this hears of each import and finds nothing."""
        if not getattr(self._thread, "is_busy", False):
            with self.paused():
                frame = next(_callers(skipped=("importlib", "wrapt")))
                if _is_users(frame) or _module(frame) in _IMPORTS_BY_NAME:
                    self._import(name)
                elif _top(_module(frame)) in self._packages and _top(name) not in self._packages:
                    self._packages.add(_top(name))
                    self._imported.add(name)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if getattr(self._thread, "is_busy", False) or (event == "path" and not self._is_opaque):
            return
        # Recording must not fail where the call itself has an answer, as for a null in a path.
        with self.paused(), suppress(ValueError):
            plumbing = ("pathlib", "contextlib", "os", "glob", "io", "genericpath", "posixpath")
            if _module(next(_callers(skipped=plumbing))).startswith(_COUNTED_OTHERWISE):
                return
            texts = list(_texts_in(arguments[:2] if event in PROCESS_EVENTS else arguments))
            if event in ("open", "os.listdir", "os.scandir", "os.mkdir", "os.rename"):
                if not isinstance(arguments[0], int):
                    self._hear_of_file(event, texts or ["."], arguments)
            elif event == "model":
                self._hear_of_model(Path(texts[0]))
            elif self._has_users_code:
                self._hear_of_users(event, texts, arguments)

    def _hear_of_file(self, event: str, paths: list[str], arguments: tuple[Any, ...]) -> None:
        if event in ("os.listdir", "os.scandir"):
            self._files.read("folder", paths[0])
        elif event == "os.rename":
            self._files.write(paths[1])
        elif event == "os.mkdir":
            if not Path(paths[0]).exists():
                self._files.write(paths[0])
        else:
            flags = arguments[2]
            if not flags & (os.O_WRONLY | os.O_TRUNC):
                self._files.read("file", paths[0])
            if flags & (os.O_WRONLY | os.O_RDWR) and not Path(paths[0]).is_dir():
                self._files.write(paths[0])

    def _hear_of_model(self, path: Path) -> None:
        if path.is_file():
            for kind, files in zip(("xml", "file"), model_files(path), strict=True):
                for file in files:
                    self._files.read(kind, file, is_model=True)
        else:
            self._files.read("file", path)

    def _hear_of_users(self, event: str, texts: list[str], arguments: tuple[Any, ...]) -> None:
        asker, is_importing = _asker()
        is_direct = _is_users(asker) or _top(_module(asker)) not in _MACHINERY
        if event == "stat" and texts:
            if is_direct or Path(texts[0]).is_file():
                self._files.read("path", texts[0])
        elif event == "torch.save" or (event == "h5py" and {"w", "w-", "x"} & {*texts[1:]}):
            for path in _texts_in(
                [each for each in arguments if not isinstance(each, dict | list)][:2]
            ):
                if path not in ("w", "w-", "x"):
                    self._files.write(path)
        elif event == "variable":
            if is_direct:
                self._variable(texts[0])
        elif is_importing or not is_direct:
            return
        elif event == "variables":
            self._variable(ALL)
        elif event == "socket.connect":
            if arguments[0].family != socket.AF_UNIX:
                self._variable(COMMAND)
        elif event == "path":
            self._name(texts)
        else:
            self._become_opaque()
            self._name(texts, is_handed=True)
            if event in PROCESS_EVENTS:
                self._start_process(texts, arguments[2] if event == "subprocess.Popen" else None)

    def _variable(self, name: str) -> None:
        if ("variable", name) not in self._contents:
            # If a cluster did not pass the variable on, the run is not what the command asked for.
            is_set = name in (ALL, COMMAND) or name in self._at_start
            found = self._staleness.content("variable", name) if is_set else None
            self._contents["variable", name] = found
            self._mention([os.environ.get(name, "")])

    def _import(self, name: str) -> None:
        top = _top(name)
        if top in _TRANSPARENT and not self._has_users_code:
            return
        self._has_users_code = True
        self._imported.add(name)
        if top in sys.stdlib_module_names or top in _TRANSPARENT:
            if top in _OPAQUE:
                self._become_opaque()
        elif top in _distributions():
            self._packages.update({top} - {*_MACHINERY})
            self._become_opaque()

    def _note_import(self, name: str) -> None:
        top, module = _top(name), sys.modules.get(name)
        if top == "carryover" or top in sys.stdlib_module_names:
            return
        file = getattr(module, "__file__", None)
        if top not in sys.modules and self._places.module(top) is None:
            if top not in self._packages:
                self._contents.setdefault(("module", top), None)
        elif module and is_under(file or next(iter(module.__path__), ""), INSTALLED):
            for package in _distributions().get(top, ()):
                self._contents.setdefault(("package", package), metadata.version(package))
        elif file and not file.endswith(".py"):
            self._files.read("file", file)
            self._become_opaque()

    def _become_opaque(self) -> None:
        if not self._is_opaque:
            self._is_opaque = True
            for folder in self._folders:
                self._files.reach(folder)
            self._name(self._texts)

    def _mention(self, texts: Iterable[str]) -> None:
        self._texts.update(texts)
        if self._is_opaque:
            self._name(self._texts)

    def _name(self, texts: Iterable[str], is_handed: bool = False) -> None:
        """Each of these may be, or hold, the name of a file or variable that native code reads."""
        for text in [text for text in texts if (text, is_handed) not in self._named]:
            self._named.add((text, is_handed))
            for word in {text, *_WORD.findall(text)} - {""}:
                if word == text and word.isupper() and word.isidentifier():
                    self._variable(word)
                for folder in ("", *self._folders[1:]):
                    self._files.name(os.path.join(folder, os.path.expanduser(word)), is_handed)  # noqa: PTH111, PTH118

    def _start_process(self, command: list[str], where: str | None) -> None:
        """It inherits all variables, and its scripts name further files and scripts."""
        self._variable(ALL)
        waiting = [(Path(where or "."), text) for text in command]
        for folder, text in waiting:
            for word in {text, *_WORD.findall(text)}:
                module = word.replace(".", os.sep)
                for name in (word, f"{module}.py", f"{module}/__init__.py", shutil.which(word)):
                    path = str(folder / (name or word))
                    if (path, True) not in self._named and os.path.exists(path):  # noqa: PTH110
                        self._named.add((path, True))
                        self._files.name(path, is_handed=True)
                        for line in _script_texts(Path(path)):
                            waiting += [(folder, line), (Path(path).parent, line)]

    def _source_loader(self) -> Any:
        """Compile a user's module from the very bytes that are recorded, never from a .pyc."""
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            with self.paused():
                if not is_under(loader.path, LIBRARIES):
                    source = Path(loader.path).read_bytes()
                    code = loader.source_to_code(source, loader.path)
                    self._note_module(name, loader.path, source)
                    return code
                return usual(loader, name)

        return get_code

    def _note_module(self, name: str, file: str, source: bytes) -> None:
        module, self._has_users_code = read_module(source, file), True
        self._contents.setdefault(self._module_place(name, file), module.fingerprint)
        texts = _code_texts(source)
        self._mention(texts)
        # No finder hears of a module that is loaded already.
        for each in (*module.imports, *texts):
            if each in sys.modules:
                self._import(each)

    def _module_place(self, name: str, file: str) -> tuple[str, str]:
        """By its name if an import finds it, so that a change of PYTHONPATH shows too."""
        found = self._places.module(top := _top(name))
        if found and found.samefile(file):
            return "module", top
        if found and found.stem == "__init__" and Path(file).is_relative_to(found.parent):
            return "module", f"{top}/{Path(file).relative_to(found.parent)}"
        return "script", self._places.name(file)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str | os.PathLike) or (isinstance(value, bytes) and len(value) < 4096):
        yield os.fsdecode(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts_in(item)


def _code_texts(source: bytes) -> list[str]:
    """The strings in Python code, without its docstrings."""
    nodes = (node for node in ast.walk(ast.parse(source)) if not isinstance(node, ast.Expr))
    children = (child for node in nodes for child in ast.iter_child_nodes(node))
    return list(_texts_in([each.value for each in children if isinstance(each, ast.Constant)]))


def _script_texts(path: Path) -> list[str]:
    with suppress(OSError, SyntaxError, InputError):
        if path.is_file() and not is_under(path, (*LIBRARIES, sys.prefix, "/usr", "/bin")):
            with path.open("rb") as file:
                if file.read(2) != b"#!" and path.suffix.lower() not in _SCRIPTS:
                    return []
            source = path.read_bytes()
            if path.suffix == ".py":
                return [*_code_texts(source), *read_module(source, str(path)).imports]
            return [os.fsdecode(source)]
    return []


def _callers(skipped: Sequence[str] = ()) -> Iterator[FrameType]:
    """The frames outside the recorder and the packages `skipped`, then the outermost again."""
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
        module = _module(frame)
        if module not in (__name__, listening.__module__) and _top(module) not in skipped:
            yield frame
    yield frame


def _asker() -> tuple[FrameType, bool]:
    """The nearest frame outside Python's library, and whether a package is being imported."""
    frames = [*_callers(skipped=("wrapt",))]
    own = (f for f in frames if _is_users(f) or _top(_module(f)) not in sys.stdlib_module_names)
    for frame in frames:
        if _is_users(frame) or frame.f_code.co_name == "<module>":
            break
    return next(own, frames[-1]), not _is_users(frame) and _module(frame) != "__main__"


def _is_users(frame: FrameType) -> bool:
    return _is_users_file(frame.f_code.co_filename)


@cache
def _is_users_file(file: str) -> bool:
    return file.endswith(".py") and not is_under(file, LIBRARIES)


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _top(module: str) -> str:
    return module.partition(".")[0]


_distributions = cache(metadata.packages_distributions)
