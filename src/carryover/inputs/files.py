"""A user's files and code. They count by their content, wherever they lie.

Validation needs the context `{"folder": ...}`, the study file's folder. A dump leaves the
location out, unless its context is `WITH_PATHS`.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import SerializationInfo, ValidationInfo, field_serializer, model_validator

from carryover.errors import InputError
from carryover.hashing import file_digest, json_digest
from carryover.inputs.fingerprints import user_code
from carryover.inputs.mjcf import model_files, xml_digest
from carryover.inputs.spreadsheet import MAX_BYTES
from carryover.inputs.values import Spec

WITH_PATHS = {"paths": True}
CODE_NAME = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[\w./-]+")
SourceActions = Literal["raw", "normalised"]
"""Whether a policy's file gives the actions themselves, or ±1 for the ends of their range."""


class Located(Spec):
    digest: str
    path: str | None = None

    @field_serializer("path")
    def _hide(self, path: str | None, info: SerializationInfo) -> str | None:
        return path if info.context == WITH_PATHS else None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, str):
            return cls.find(value, Path((info.context or {}).get("folder", ".")).absolute())
        if info.context and not isinstance(value, Located):
            raise ValueError("expected a name or a path, as text")
        return value

    @classmethod
    def find(cls, text: str, folder: Path) -> dict[str, str]:
        raise NotImplementedError

    @classmethod
    def named_in(cls, entry: Mapping[str, Any], key: str, folder: Path) -> Self:
        """Finds the file or code that `entry[key]` names. An InputError points at that key."""
        try:
            return cls.model_validate(cls.find(str(entry[key]), folder.absolute()))
        except InputError as error:
            raise InputError(str(error), (key,)) from None


class UserFile(Located):
    """A file, named from the study file's folder."""

    @classmethod
    def find(cls, text: str, folder: Path) -> dict[str, str]:
        path = folder.absolute() / Path(text).expanduser()
        if not path.is_file():
            raise InputError(f"there is no file {path}. Paths start at the study file's folder")
        return {"digest": cls.fingerprint(path), "path": str(path)}

    @classmethod
    def fingerprint(cls, path: Path) -> str:
        return file_digest(path)

    def verified(self) -> Path:
        """Returns the file's path. Raises InputError if it changed after the study was read."""
        path = Path(self.path or "")
        if not path.is_file() or self.fingerprint(path) != self.digest:
            raise InputError(f"{path} changed after the study was read. Run the command again")
        return path


class ModelFile(UserFile):
    """An MJCF file, with the files that it includes and its assets."""

    @classmethod
    def fingerprint(cls, path: Path) -> str:
        documents, assets = model_files(path)
        return json_digest([*map(xml_digest, documents), *map(file_digest, assets)])


class DataFile(UserFile):
    """A policy or its normaliser: a file that carryover itself reads."""

    @classmethod
    def fingerprint(cls, path: Path) -> str:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
        return file_digest(path)


class LogFile(DataFile):
    """A robot's log. It has no size limit here, as only stretches of it are read."""

    @classmethod
    def fingerprint(cls, path: Path) -> str:
        if metadata := cls.metadata_of(path):
            return json_digest([file_digest(path), file_digest(metadata)])
        return file_digest(path)

    @staticmethod
    def metadata_of(path: Path) -> Path | None:
        """The file beside a Minari dataset that says which environment made it."""
        beside = path.with_name("metadata.json")
        return beside if path.suffix.lower() in (".hdf5", ".h5") and beside.is_file() else None


class PolicyFile(DataFile):
    """ONNX, with the weights that torch may have saved beside it, or Stable-Baselines3's zip."""

    format: Literal[".onnx", ".zip"]

    @classmethod
    def find(cls, text: str, folder: Path) -> dict[str, str]:
        return super().find(text, folder) | {"format": Path(text).suffix.lower()}

    @classmethod
    def fingerprint(cls, path: Path) -> str:
        return json_digest([DataFile.fingerprint(file) for file in cls.files(path)])

    @staticmethod
    def files(path: Path) -> list[Path]:
        return [path, *filter(Path.is_file, [path.with_name(f"{path.name}.data")])]


class RunFolder(UserFile):
    """The policy in a finished run's folder."""

    @classmethod
    def find(cls, text: str, folder: Path) -> dict[str, str]:
        return super().find(str(Path(text, "policy.safetensors")), folder)

    @classmethod
    def fingerprint(cls, path: Path) -> str:
        """Returns a hash of the policy and the run's files/, which a method can also read."""
        files = sorted(filter(Path.is_file, path.with_name("files").rglob("*")))
        named = [[str(file.relative_to(path.parent)), file_digest(file)] for file in files]
        return json_digest([file_digest(path), named]) if named else file_digest(path)


class FitFolder(UserFile):
    """The fit.json in a fit's folder, which has the checksums of its other files."""

    @classmethod
    def find(cls, text: str, folder: Path) -> dict[str, str]:
        return super().find(str(Path(text, "fit.json")), folder)


class UserCode(Located):
    """`module:name`, looked up beside the study file, in the current folder, then as installed."""

    name: str

    @classmethod
    def find(cls, text: str, folder: Path) -> dict[str, str]:
        if not CODE_NAME.fullmatch(text):
            raise InputError(f"{text!r} is not of the form module:name")
        mark = user_code(text.partition(":")[0], [str(folder), str(Path.cwd())])
        return {"name": text, "digest": mark, "path": str(folder)}

    def module(self) -> Any:
        """Import the module, which runs the user's code."""
        if self.path is None or self.find(self.name, Path(self.path))["digest"] != self.digest:
            raise InputError(f"{self.name} changed after the study was read. Run the command again")
        sys.path[:0] = [place for place in (self.path, str(Path.cwd())) if place not in sys.path]
        name = self.name.partition(":")[0]
        try:
            return import_module(name)
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot import {name!r}: {type(error).__name__}: {error}") from error

    def load(self) -> Any:
        module, _, attribute = self.name.partition(":")
        found = getattr(self.module(), attribute, None)
        if found is None:
            raise InputError(f"cannot import {self.name!r}: {module} defines no {attribute!r}")
        return found


def located_in(value: object) -> Iterator[Located]:
    """Every file and piece of code that some settings name."""
    if isinstance(value, Located):
        yield value
    elif isinstance(value, Spec | dict):
        yield from located_in(tuple(dict(value).values()))
    elif isinstance(value, tuple):
        for item in value:
            yield from located_in(item)


def has_users_code(settings: object) -> bool:
    return any(isinstance(named, UserCode) for named in located_in(settings))


def own_files(spec: Spec) -> Iterator[Path]:
    """The files and folders that count in a run's key, and that carryover reads itself."""
    for named in located_in(spec):
        path = Path(named.path or "")
        if isinstance(named, ModelFile):
            yield from (file for files in model_files(path) for file in files)
        elif isinstance(named, RunFolder | FitFolder):
            yield path.parent
        elif isinstance(named, PolicyFile):
            yield from named.files(path)
        elif isinstance(named, DataFile):
            yield path
