"""One finished run's folder: writing its manifest, and reading it back verified.

Every file but provenance.json has the same bytes on every machine. That one names the machine and
the seconds, so the manifest and DVC leave it out. Git shares it, in the study's provenance.json.
"""

import csv
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from carryover.errors import InputError
from carryover.hashing import json_digest
from carryover.saving import write_whole

FORMAT = 3
MANIFEST, READS, INTERFACE = "run.json", "reads.json", "interface.json"
PROVENANCE = "provenance.json"
ENGINE = ("gymnasium", "mujoco")
"""The libraries whose versions must match for a run to be reused."""
MODEL_FILES = ("robot.xml", "source.xml")
"""The user's MJCF file of the target, and that of the source if it is another."""
FILES, SOURCE_FILES = "files", "source-files"
"""The folder of a method's own files. While a run trains, it also has a copy of its source's."""
_REQUIRED = ("spec.json", "result.json")
_NOT_COMPUTED = ("spec.json", PROVENANCE, READS, INTERFACE, *MODEL_FILES)
RUN_FILES = (
    *(MANIFEST, *_NOT_COMPUTED, "result.json", "curve.csv", "progress.csv", "regret.csv"),
    *("episodes.csv", "probes.csv", "bounds.csv", "progress.new"),
    *("checkpoint", "checkpoint.new", "checkpoint.next", "checkpoint.json"),
    *("policy.safetensors", "weights.safetensors", "bias.safetensors"),
)
"""Every name that carryover writes in a run's folder. It moves or deletes no other, but the
files of a method that the manifest lists."""


class DamagedRunError(InputError):
    """A run folder whose files are not those that were written."""


@dataclass(frozen=True)
class StoredRun:
    """A run whose checksums held when it was opened."""

    folder: Path
    key: str
    checksums: dict[str, str]
    format: int = FORMAT
    source_digest: str | None = None
    engine: dict[str, str] = field(default_factory=dict)
    numerics_probe: str = ""

    @cached_property
    def digest(self) -> str:
        """A hash of what the run computed, and of nothing about its settings or its machine.

        It leaves out the method's files, which often hold a date, as a saved model's zip does.
        """
        left_out = {*_NOT_COMPUTED, *self.files}
        return json_digest({n: c for n, c in self.checksums.items() if n not in left_out})

    @cached_property
    def files(self) -> dict[str, str]:
        """The checksums of the method's own files, by names such as "files/model.zip"."""
        return {n: c for n, c in self.checksums.items() if n.startswith(f"{FILES}/")}

    @property
    def digest_with_files(self) -> str:
        """A hash of the run's results and its method's files: all that a later run can read."""
        return json_digest([self.digest, self.files]) if self.files else self.digest

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """The record of the software and machine that trained the run.

        It is empty for a run that DVC fetched without its study's record.
        """
        # `dvc checkout` can put another run into a folder, and leaves its provenance.json there.
        own = _read_provenance(self.folder / PROVENANCE)
        if own and own.get("digest", self.digest) == self.digest:
            return own
        results = self.folder.parent.parent.parent.parent  # results/STUDY/runs/TASK/METHOD/SEED
        is_in_study = self.folder.parts[-4:-3] == ("runs",)
        record = _study_provenance(results / PROVENANCE) if is_in_study else {}
        shared = record.get("/".join(self.folder.parts[-4:]), {})
        return dict(shared) if shared.get("digest") == self.digest else {}

    @property
    def libraries(self) -> dict[str, str]:
        """The versions that trained it."""
        return dict(self.provenance.get("libraries", {})) | self.engine

    @property
    def probe(self) -> str:
        """The numerics probe of the machine that trained it. Format 1 has none."""
        return self.numerics_probe or str(self.provenance.get("numerics_probe", ""))

    def json(self, name: str) -> Any:
        return json.loads(_read(f"{self.folder}/{name}"))


def _read_provenance(path: Path) -> dict[str, Any]:
    try:
        return {**json.loads(_read(path))}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise _damaged(path) from None


def _study_provenance(path: Path) -> dict[str, Any]:
    return _parse_once(path.absolute(), path.stat().st_ctime_ns) if path.is_file() else {}


@lru_cache(maxsize=1)
def _parse_once(path: Path, changed_at: int) -> dict[str, Any]:
    """Returns a study's provenance by run. It is cached, since all its runs read this file."""
    try:
        return {name: {**entry} for name, entry in json.loads(_read(path))["runs"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged, perhaps by a merge. Restore it with git, or move it away"
        ) from None


def write_study_provenance(results: Path, runs: Iterable[StoredRun]) -> None:
    """Write the provenance of `runs`, which lie in `results`, into one file for git.

    The entry of a run with the same digest stays, so a reproduction leaves the file as it was.
    """
    earlier, lines = _study_provenance(results / PROVENANCE), []
    for run in (run for run in runs if run.provenance):
        name = run.folder.relative_to(results).as_posix()
        is_known = earlier.get(name, {}).get("digest") == run.digest
        entry = earlier[name] if is_known else run.provenance | {"digest": run.digest}
        lines.append(f"{json.dumps(name)}: {json.dumps(entry, sort_keys=True)}")
    text = '{"format": 1, "runs": {\n' + ",\n".join(sorted(lines)) + "\n}}\n"
    write_whole({results / PROVENANCE: text.encode()})


def json_bytes(value: Any) -> bytes:
    return f"{json.dumps(value, indent=2, sort_keys=True, allow_nan=False)}\n".encode()


def write_json(path: Path, value: Any) -> None:
    path.write_bytes(json_bytes(value))


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows under the union of their columns."""
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def checksum(path: Path | str) -> str | None:
    """Returns the file's SHA-256 hash, or None if there is no such file."""
    try:
        return hashlib.sha256(_read(path)).hexdigest()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


def _read(path: Path | str) -> bytes:
    # A study with nothing to do reads every file of every run, and pathlib would double its time.
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.read()


def is_in_files(folder: Path, name: str) -> bool:
    """Whether `name` is a path under the run's files/, with no `..` and no link on the way."""
    whole = f"{folder.resolve()}/{name}"
    return name.startswith(f"{FILES}/") and "\0" not in name and os.path.realpath(whole) == whole


def listed_files(folder: Path) -> list[Path]:
    """Returns the method's files that the manifest lists and that exist, without verifying them."""
    try:
        names = dict(json.loads(_read(f"{folder}/{MANIFEST}"))["files"])
        return [folder / n for n in names if is_in_files(folder, n) and (folder / n).is_file()]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return []


def seal(folder: Path, key: str, names: Iterable[str], source_digest: str | None = None) -> None:
    """Write the manifest, which makes `folder` a finished run of the files `names`."""
    files = {name: str(checksum(folder / name)) for name in names if name != PROVENANCE}
    digest, provenance = StoredRun(folder, key, files).digest, _read_provenance(folder / PROVENANCE)
    write_json(folder / PROVENANCE, provenance | {"digest": digest})
    libraries = provenance.get("libraries", {})
    manifest = {
        "format": FORMAT,
        "key": key,
        "files": files,
        "digest": digest,
        "source_digest": source_digest,
        "engine": {name: libraries[name] for name in ENGINE if name in libraries},
        "numerics_probe": provenance.get("numerics_probe", ""),
    }
    write_json(folder / MANIFEST, manifest)


def open_run(folder: Path) -> StoredRun:
    """Verify every file of the run in `folder`."""
    try:
        manifest = json.loads(_read(f"{folder}/{MANIFEST}"))
        if (version := manifest["format"]) <= FORMAT:
            files, source = dict(manifest["files"]), manifest.get("source_digest")
            files.pop(PROVENANCE, None)  # Formats 1 and 2 list it.
            engine, probe = dict(manifest.get("engine", {})), manifest.get("numerics_probe", "")
            run = StoredRun(folder, manifest["key"], files, version, source, engine, probe)
    except (FileNotFoundError, NotADirectoryError):
        raise DamagedRunError(
            f"{folder} is not a finished run: it has no {MANIFEST}. "
            "Run folders are listed in the column `path` of tables/runs.csv"
        ) from None
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder / MANIFEST) from None
    if version > FORMAT:
        raise InputError(
            f"{folder} has format {version}, and this carryover reads up to {FORMAT}. "
            "Upgrade carryover"
        )
    for name in {*files, *_REQUIRED}:
        is_safe = os.sep not in name or (is_in_files(folder, name) and (folder / name).is_file())
        if not is_safe or checksum(f"{folder}/{name}") != files.get(name, ""):
            raise _damaged(folder / name)
    _ = run.provenance  # It has no checksum, but must be readable.
    return run


def _damaged(path: Path) -> DamagedRunError:
    return DamagedRunError(
        f"{path} is damaged or missing: it does not match its checksum. "
        "Running its study restores or retrains it"
    )
