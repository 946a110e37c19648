"""Recording what a run really reads: files, folders, modules, packages and MuJoCo models."""

import os
import site
import sys
import sysconfig
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import metadata
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from wrapt import when_imported, wrap_function_wrapper

from carryover.runs.staleness import Places, Read, content_now
from carryover.study.fingerprints import PACKAGE, read_module
from carryover.study.mjcf import model_files

NUMERICS = ("carryover", "gymnasium", "mujoco", "numpy", "scipy", "torch")
"""These count through revisions and the numerics probe, not by version."""
_SYSTEM = ("/dev", "/proc", "/sys", "/etc", "/usr/lib", "/usr/share")
_INSTALLED = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)
_LIBRARIES = (*_INSTALLED, str(PACKAGE))
_IMPORTS_BY_NAME = ("gymnasium.envs.registration", "carryover.study.files")
_COUNTED_OTHERWISE = (
    *("carryover.study", "carryover.hashing"),  # The study's own files are in the key.
    *("importlib._", "importlib.metadata", "importlib_metadata", "pkg_resources", "pkgutil"),
)
_active: list["Recorder"] = []


class Recorder:
    """`ignored` are files and folders that carryover itself reads, and that count in other ways."""

    def __init__(self, study_folder: Path, ignored: Sequence[Path]) -> None:
        self._places = Places(study_folder)
        self._ignored = [os.path.abspath(path) for path in ignored]  # noqa: PTH100
        self._contents: dict[tuple[str, str], str | None] = {}
        self._written: set[str] = set()
        self._imported: set[str] = set()
        self._new: set[tuple[str, str]] = set()
        self._start, self._is_busy = time.time(), False

    @contextmanager
    def recording(self) -> Iterator[None]:
        import mujoco

        _install_audit_hook()
        with ExitStack() as stack:
            for owner, name in ((mujoco.MjModel, "from_xml_path"), (mujoco.MjSpec, "from_file")):
                stack.enter_context(_replaced(owner, name, self._watched(getattr(owner, name))))
            stack.enter_context(_replaced(SourceFileLoader, "get_code", self._source_loader()))
            hooks: list[Any]
            for hooks in (_active, sys.meta_path):
                hooks.insert(0, self)
                stack.callback(hooks.remove, self)
            yield

    def add(self, reads: Sequence[Read]) -> None:
        """Take over what the run read before it was interrupted."""
        self._contents |= {(read.kind, read.name): read.content for read in reads}

    def reads(self) -> list[Read]:
        with self.paused():
            for name in sorted(self._imported):
                self._note_import(name)
            self._imported.clear()
            # What appeared during the run and has gone again was a temporary file.
            for place in self._new:
                if not self._places.path(place[1]).exists():
                    self._contents.pop(place, None)
        return [Read(*place, content) for place, content in sorted(self._contents.items())]

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """As the first of Python's finders, this hears of each import and finds nothing."""
        if frame := _caller(("importlib", "wrapt")):
            importer = frame.f_globals.get("__name__", "")
            file = frame.f_code.co_filename
            is_users = file.endswith(".py") and not _is_under(file, _LIBRARIES)
            if is_users or importer in _IMPORTS_BY_NAME:
                self._imported.add(name)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._is_busy or isinstance(arguments[0], int):
            return
        path = os.fsdecode(arguments[0] or ".")
        with self.paused():
            frame = _caller(("pathlib", "contextlib", "os", "glob", "io"))
            caller = frame.f_globals.get("__name__", "") if frame else ""
            if caller.startswith(_COUNTED_OTHERWISE):
                return
            if event in ("os.listdir", "os.scandir"):
                self._note("folder", path)
            elif event == "os.mkdir" or arguments[2] & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC):
                # A log or a cache that the run writes itself is no input, nor is its folder's list.
                if event == "open" or not Path(path).exists():
                    for kind, each in (("file", path), ("folder", str(Path(path).parent))):
                        self._written.add(name := self._places.name(each))
                        self._contents.pop((kind, name), None)
            elif not path.endswith(".py") or caller not in ("linecache", "tokenize", "inspect"):
                self._note("file", path)

    def _note(self, kind: str, path: str, is_model: bool = False) -> None:
        if _is_under(path, self._ignored if is_model else (*self._ignored, *_SYSTEM, *_LIBRARIES)):
            return
        name = self._places.name(path)
        if (kind, name) not in self._contents and name not in self._written:
            content = self._contents[kind, name] = content_now(kind, name, self._places)
            if content and Path(path).stat().st_ctime >= self._start:
                self._new.add((kind, name))

    def _note_import(self, name: str) -> None:
        top = name.partition(".")[0]
        file = getattr(sys.modules.get(name), "__file__", None)
        if top in NUMERICS or top in sys.stdlib_module_names:
            return
        if top not in sys.modules and self._places.module(top) is None:
            self._contents.setdefault(("module", top), None)
        elif file and _is_under(file, _INSTALLED):
            for package in _distributions().get(top, ()):
                self._contents.setdefault(("package", package), metadata.version(package))
        elif file and not file.endswith(".py"):
            self._note("file", file)

    def _source_loader(self) -> Any:
        """Compile a user's module from the very bytes that are recorded, never from a .pyc."""
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if _is_under(loader.path, _LIBRARIES):
                return usual(loader, name)
            with self.paused():
                source = Path(loader.path).read_bytes()
                code = loader.source_to_code(source, loader.path)
                module = read_module(source, loader.path)
                self._contents.setdefault(self._module_place(name, loader.path), module.fingerprint)
                self._imported.update(each for each in module.imports if each in sys.modules)
            return code

        return get_code

    def _module_place(self, name: str, file: str) -> tuple[str, str]:
        """By its name if an import finds it, so that a change of PYTHONPATH shows too."""
        top = name.partition(".")[0]
        found = self._places.module(top)
        if found and found.samefile(file):
            return "module", top
        if found and found.stem == "__init__" and Path(file).is_relative_to(found.parent):
            return "module", f"{top}/{Path(file).relative_to(found.parent)}"
        return "script", self._places.name(file)

    def _watched(self, load: Any) -> Any:
        def watched(filename: str, *arguments: Any, **options: Any) -> Any:
            with self.paused():
                if Path(filename).is_file():
                    for kind, files in zip(
                        ("xml", "file"), model_files(Path(filename)), strict=True
                    ):
                        for file in files:
                            self._note(kind, str(file), is_model=True)
            return load(filename, *arguments, **options)

        return staticmethod(watched)

    @contextmanager
    def paused(self) -> Iterator[None]:
        before, self._is_busy = self._is_busy, True
        try:
            yield
        finally:
            self._is_busy = before


@cache
def _install_audit_hook() -> None:
    """Python cannot remove such a hook, so one serves all recorders."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _active and event in ("open", "os.listdir", "os.scandir", "os.mkdir"):
            _active[0].audit(event, arguments)

    def before_saving(save: Any, _: object, arguments: Any, options: Any) -> Any:
        """torch writes a file in native code, and reads it back in Python."""
        if isinstance(
            file := arguments[1] if arguments[1:] else options.get("f"), str | os.PathLike
        ):
            hook("open", (file, "w", os.O_WRONLY))
        return save(*arguments, **options)

    sys.addaudithook(hook)
    when_imported("torch")(lambda torch: wrap_function_wrapper(torch, "save", before_saving))


@contextmanager
def _replaced(owner: type, name: str, value: Any) -> Iterator[None]:
    before = vars(owner).get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        delattr(owner, name) if before is None else setattr(owner, name, before)


def _caller(skipped: tuple[str, ...]) -> FrameType | None:
    """The nearest frame outside this module and the packages `skipped`."""
    frame: FrameType | None = sys._getframe()
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module != __name__ and module.partition(".")[0] not in skipped:
            break
        frame = frame.f_back
    return frame


def _is_under(path: str, folders: Sequence[str]) -> bool:
    whole = os.path.abspath(path) + os.sep  # noqa: PTH100
    return whole.startswith(tuple(folder + os.sep for folder in folders))


_distributions = cache(metadata.packages_distributions)
