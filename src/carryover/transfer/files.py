"""The folders of a run that trains: one for its method's files, and a copy of its source run's."""

import shutil
import sys
from functools import cached_property
from pathlib import Path

import numpy as np
import psutil

from carryover.arrays import Array
from carryover.store.folder import FILES, SOURCE_FILES, open_run

_NOT_SHARED = {"__pycache__", ".git", ".hg", ".dvc", ".dvcignore"}


class RunFiles:
    """A checkpoint holds the files too, so a resumed run finds them as they were at that time."""

    saved = ("contents",)

    def __init__(self, run: Path, source_run: Path | None) -> None:
        self._run, self._source_run = run.absolute(), source_run
        self.folder = self._run / FILES
        self.contents: dict[str, Array | None] = {}
        """Each file's bytes at a checkpoint, and None for each folder."""
        for name in (FILES, SOURCE_FILES):
            shutil.rmtree(self._run / name, ignore_errors=True)
        self.folder.mkdir()

    @cached_property
    def source_folder(self) -> Path:
        """A copy, so that nothing done to it can damage the source run."""
        (copy := self._run / SOURCE_FILES).mkdir()
        for name in open_run(self._source_run).files if self._source_run else ():
            (path := copy / Path(name).relative_to(FILES)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(f"{self._source_run}/{name}", path)
            path.chmod(0o444)
        return copy

    def remember(self) -> bool:
        """Fills `contents`. Returns False if a file is open or a link, as no copy stands for it."""
        paths, real = sorted(self.folder.rglob("*")), self.folder.resolve()
        opened = psutil.Process().open_files() if paths else []
        if any(Path(file.path).is_relative_to(real) for file in opened):
            return False
        if not all(map(_is_plain, paths)):
            return False
        self.contents = {
            str(path.relative_to(self.folder)): np.fromfile(path, np.uint8)
            if path.is_file()
            else None
            for path in paths
        }
        return True

    def restored(self) -> None:
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        for name, content in self.contents.items():
            path = self.folder / name
            path.mkdir() if content is None else content.tofile(path)
        self.contents = {}

    def names(self) -> list[str]:
        """Those of the files to store, from the run's folder."""
        names = []
        for path in sorted(self.folder.rglob("*")):
            name = path.relative_to(self._run)
            if not _is_plain(path) or _NOT_SHARED.intersection(name.parts):
                sys.stderr.write(f"{name} is not stored: it is a link, or DVC cannot share it.\n")
            elif path.is_file():
                names.append(str(name))
        return names


def _is_plain(path: Path) -> bool:
    return not path.is_symlink() and (path.is_file() or path.is_dir())
