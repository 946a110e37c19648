"""Recording what a run depends on besides its key.

What Python opens, lists, looks for, imports or takes from the environment is seen. Native code and
subprocesses are not. A run that uses them depends on every file that it names, and on all data
near the study.
"""

import os
import re
import shutil
import socket
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from importlib.machinery import SourceFileLoader
from itertools import takewhile
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from carryover.inputs.fingerprints import read_module
from carryover.inputs.mjcf import model_files
from carryover.staleness.reads.current import COMPLETE, CurrentInputs, Read
from carryover.staleness.reads.hooks import FILE_EVENTS, PROCESS_EVENTS, listening, replaced
from carryover.staleness.reads.texts import code_texts, script_texts, texts_in, words
from carryover.staleness.reads.touched import INSTALLED, LIBRARIES, Touched, is_under
from carryover.staleness.reads.variables import ALL

_TRANSPARENT = ("carryover", "gymnasium", "numpy", "torch", "pydantic", "wrapt")
"""These open files through Python, or through the functions in hooks.py."""
_OPAQUE = ("ctypes", "dbm", "multiprocessing", "shelve")
"""The parts of Python's own library that open files, or read variables, with no event."""
_ALMOST_TRANSPARENT = ("stable_baselines3", "sb3_contrib")
"""These open files through Python too. Unlike those above, they count with all that they import."""
_MACHINERY = (*_TRANSPARENT, "mujoco", "glfw", "scipy")
"""What these ask about the machine shows in the numerics probe."""
_COMPILER = ("numba", "llvmlite", "carryover.kernels")
"""Nothing that these ask for counts: they compile carryover's own code, and cache it on disk."""
_COMPILER_PREFIXES = tuple(f"{name}." for name in _COMPILER)
_DESCRIBES_THE_MACHINE = "platform"
"""It starts `uname`, which reads nothing of the user's. Stable-Baselines3's `save` calls it."""
_IMPORTS_BY_NAME = ("gymnasium.envs.registration", "carryover.inputs.files")
_COUNTED_OTHERWISE = (
    *("carryover.inputs", "carryover.hashing"),  # The study's own files are in the key.
    *("importlib.metadata", "importlib_metadata", "pkg_resources", "pkgutil"),
)
_READERS_OF_CODE = ("importlib._", "linecache", "tokenize", "inspect")
_CODE = re.compile(r"\.pyc?$|__pycache__")
_REDIRECTION = re.compile(r">\s*[\"']?([^\s\"';|&<>()]+)")
_PLUMBING = ("pathlib", "contextlib", "os", "glob", "io", "genericpath", "posixpath")


class Recorder:
    """Records what a run reads. `settings` may name files, and `ignored` are checked elsewhere."""

    def __init__(
        self, inputs: CurrentInputs, ignored: Sequence[Path], settings: object = ()
    ) -> None:
        self._inputs, self._names = inputs, inputs.names
        self._files = Touched(inputs, ignored)
        self._contents = self._files.contents
        self._imported: set[str] = set()
        self._packages: set[str] = set()
        self._texts, self._named = set(texts_in(settings)), set[tuple[str, bool]]()
        self._in_commands: set[tuple[Path, str]] = set()
        self._at_start = set(os.environ)
        self._copier: tuple[CodeType, int] | None = None
        """The instruction that last asked for all variables. It goes on to ask for each."""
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
        """Adds the `reads` that were recorded before the run was interrupted."""
        self._contents |= {(read.kind, read.name): read.content for read in reads}

    def reads(self) -> list[Read]:
        with self.paused():
            while self._imported:
                self._note_import(self._imported.pop())
            if self in sys.meta_path and (start := time.monotonic()) > self._next_settling:
                self._files.settle(is_over=False)
                self._next_settling = start + 100 * (time.monotonic() - start)
            found = [Read(*place, content) for place, content in self._contents.items()]
        return sorted({*found, COMPLETE} if self._has_users_code else set(found))

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """As the first of Python's finders, this records each import and finds nothing."""
        if not getattr(self._thread, "is_busy", False):
            with self.paused():
                frame = next(_callers(skipped=("importlib", "wrapt")))
                if _is_users(frame) or _module(frame) in _IMPORTS_BY_NAME:
                    self._import(name)
                elif name.startswith("multiprocessing.popen_") and self._has_users_code:
                    self._import(name)  # A library starts a process, as SubprocVecEnv does.
                elif _top(_module(frame)) in self._packages and _top(name) not in self._packages:
                    self._packages.add(_top(name))
                    self._imported.add(name)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if getattr(self._thread, "is_busy", False) or (event == "path" and not self._is_opaque):
            return
        # Recording must not fail where the call itself has an answer, as for a null in a path.
        with self.paused(), suppress(ValueError):
            caller = _module(next(_callers(skipped=_PLUMBING)))
            texts = list(texts_in(arguments[:2]))
            is_data = event == "open" and not _CODE.search("".join(texts[:1]))
            if caller.startswith(_COUNTED_OTHERWISE + (() if is_data else _READERS_OF_CODE)):
                return
            if _is_compiling() or _DESCRIBES_THE_MACHINE in map(_module, _callers()):
                return
            if event == "ended":
                self._files.program_ended()
            elif event in FILE_EVENTS:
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
                is_named = paths[0] in self._texts and not is_under(paths[0], ("/proc", "/sys"))
                self._files.read("file", paths[0], anywhere=is_named)
            if flags & (os.O_WRONLY | os.O_RDWR) and not Path(paths[0]).is_dir():
                self._files.write(paths[0], appends=bool(flags & os.O_APPEND))

    def _hear_of_model(self, path: Path) -> None:
        if path.is_file():
            for kind, files in zip(("xml", "file"), model_files(path), strict=True):
                for file in files:
                    self._files.read(kind, file, anywhere=True)
        else:
            self._files.read("file", path)

    def _hear_of_users(self, event: str, texts: list[str], arguments: tuple[Any, ...]) -> None:
        asker, is_importing = _asker()
        is_users = _is_users(asker)
        is_direct = is_users or _top(_module(asker)) not in _MACHINERY
        if event == "stat":
            # A library asks for a file's existence before its native code opens it.
            if texts and ((is_direct and not is_importing) or Path(texts[0]).is_file()):
                self._files.read("path", texts[0])
        elif event == "variable":
            if (asker.f_code, asker.f_lasti) == self._copier:
                if _top(_module(asker)) in self._packages and not _is_loading_helpers():
                    self._variable(ALL)
            elif is_direct and self._variable(texts[0]) and is_users:
                value = os.environ.get(texts[0], "")
                self._mention([] if os.pathsep in value else [value])
        elif event == "variables":
            self._copier = asker.f_code, asker.f_lasti
            if is_direct and not is_importing:
                self._variable(ALL)
        elif is_importing or not is_direct:
            return
        elif event == "socket.connect":
            if arguments[0].family != socket.AF_UNIX:
                self._files.unchecked("the network")
        elif event == "path":
            self._name(texts if is_users else [])
        else:
            self._become_opaque()
            self._name(texts, is_handed=True)
            if event == "sqlite3.connect":
                for word in words(texts[0]):
                    self._files.connect(word)
            elif event in PROCESS_EVENTS:
                self._start_process(texts, arguments[2] if event == "subprocess.Popen" else None)

    def _variable(self, name: str) -> bool:
        """Returns True if the variable had not been recorded yet."""
        if {("variable", name), ("variable", ALL)} & self._contents.keys():
            return False
        # If a cluster did not pass the variable on, the run is not what the command asked for.
        is_set = name == ALL or name in self._at_start
        found = self._inputs.content("variable", name) if is_set else None
        self._contents["variable", name] = found
        return True

    def _import(self, name: str) -> None:
        top = _top(name)
        if top in _TRANSPARENT and not self._has_users_code:
            return
        self._has_users_code = True
        self._imported.add(name)
        if top in sys.stdlib_module_names or top in _TRANSPARENT:
            if top in _OPAQUE:
                self._become_opaque()
                self._variable(ALL)
        elif top in _distributions():
            self._packages.update({top} - {*_MACHINERY})
            if top not in _ALMOST_TRANSPARENT:
                self._become_opaque()

    def _note_import(self, name: str) -> None:
        top, module = _top(name), sys.modules.get(name)
        if top == "carryover" or top in sys.stdlib_module_names:
            return
        file = getattr(module, "__file__", None)
        place = file or next(iter(getattr(module, "__path__", ())), None)
        if top not in sys.modules and self._names.module(top) is None:
            if top not in self._packages:
                self._contents.setdefault(("module", top), None)
        elif place and is_under(place, INSTALLED):
            self._note_package(top)
        elif file and not file.endswith(".py"):
            self._files.read("file", file)
            self._become_opaque()
            self._variable(ALL)

    def _note_package(self, top: str) -> None:
        for name in {*_distributions().get(top, ())} - {"carryover"}:
            if ("package", name) not in self._contents:
                self._contents["package", name] = self._inputs.content("package", name)

    def _become_opaque(self) -> None:
        if not self._is_opaque:
            self._is_opaque = True
            for folder in (Path.cwd(), self._names.study):
                self._files.reach("tree", folder)
            self._name(self._texts)

    def _mention(self, texts: Iterable[str]) -> None:
        self._texts.update(texts)
        if self._is_opaque:
            self._name(self._texts)

    def _name(self, texts: Iterable[str], is_handed: bool = False) -> None:
        """Notes texts that may be, or contain, the name of a file that native code reads."""
        for text in [text for text in texts if (text, is_handed) not in self._named]:
            self._named.add((text, is_handed))
            for word in words(text):
                self._files.match(word)
                for folder in (Path(), self._names.study):
                    self._files.name(str(folder / os.path.expanduser(word)), is_handed)  # noqa: PTH111

    def _start_process(self, command: list[str], where: str | None) -> None:
        """Notes what a subprocess may read: all variables, and whatever its scripts name."""
        self._variable(ALL)
        waiting = [(Path(where or "."), text, True) for text in command]
        for folder, text, is_shell in waiting:
            expanded = os.path.expandvars(text)
            for name in _REDIRECTION.findall(expanded) if is_shell else ():
                self._files.redirect(folder / name)
            for word in words(expanded):
                if (folder, word) not in self._in_commands:
                    self._in_commands.add((folder, word))
                    with suppress(OSError, ValueError):
                        if is_shell and "*" in word and any(map(str.isalpha, word)):
                            self._files.expand(folder / word)
                        waiting += self._in_command(folder, word)
        self._files.program_started()

    def _in_command(self, folder: Path, word: str) -> Iterator[tuple[Path, str, bool]]:
        """Records the files and packages that `word` may name in a command that runs in `folder`.

        Yields the texts that it leads to, each with its folder and whether a shell may read it.
        """
        self._files.match(word)
        self._note_package(_top(word))
        if os.pathsep not in (value := os.environ.get(word, os.pathsep)):
            yield folder, value, True
        if program := shutil.which(word):
            self._files.read("path", program, anywhere=True)
        module = word.replace(".", os.sep)
        names = (os.path.expanduser(word), f"{module}.py", f"{module}/__init__.py", program or word)  # noqa: PTH111
        for path in {folder / name for name in names}:
            if path.exists() or path == folder / word:
                self._files.name(str(path), is_handed=True)
            if path.is_file() and not is_under(path, (*LIBRARIES, sys.prefix, "/usr", "/bin")):
                for text in script_texts(path):
                    yield from ((at, text, path.suffix != ".py") for at in (folder, path.parent))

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
        texts = code_texts(source)
        self._mention(texts)
        # No finder hears of a module that is loaded already.
        for each in (*module.imports, *texts):
            if each in sys.modules and not each.startswith("__"):
                self._import(each)

    def _module_place(self, name: str, file: str) -> tuple[str, str]:
        """Returns a module's kind and name as a read: by its import name where that finds it."""
        found = self._names.module(top := _top(name))
        if found and found.samefile(file):
            return "module", top
        if found and found.stem == "__init__" and Path(file).is_relative_to(found.parent):
            return "module", f"{top}/{Path(file).relative_to(found.parent)}"
        return "script", self._names.name(file)


def _callers(skipped: Sequence[str] = ()) -> Iterator[FrameType]:
    """Yields the calling frames outside the recorder and `skipped`, then the outermost frame."""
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
    outside_library = (
        f for f in frames if _is_users(f) or _top(_module(f)) not in sys.stdlib_module_names
    )
    for frame in frames:
        if _is_users(frame) or frame.f_code.co_name == "<module>":
            break
    return next(outside_library, frames[-1]), not _is_users(frame) and _module(frame) != "__main__"


def _is_loading_helpers() -> bool:
    """Whether Stable-Baselines3 is importing its progress bar or logger, which scan variables."""
    frames = takewhile(lambda frame: not _is_users(frame), _callers())
    loading = (_top(_module(frame)) for frame in frames if frame.f_code.co_name == "<module>")
    return any(top in _ALMOST_TRANSPARENT for top in loading)


def _is_compiling() -> bool:
    """Whether the compiler has been called since the user's code last ran."""
    frames = takewhile(lambda frame: not _is_users(frame), _callers())
    return any(f"{_module(frame)}.".startswith(_COMPILER_PREFIXES) for frame in frames)


def _is_users(frame: FrameType) -> bool:
    return is_users_file(frame.f_code.co_filename)


@cache
def is_users_file(file: str) -> bool:
    return file.endswith(".py") and not is_under(file, LIBRARIES)


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _top(module: str) -> str:
    return module.partition(".")[0]


_distributions = cache(metadata.packages_distributions)
