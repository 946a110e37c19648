"""written.json: whose results a folder holds, and which files in it carryover wrote.

carryover deletes or overwrites nothing else.
"""

import os
from pathlib import Path

from pydantic import BaseModel, ValidationError

from carryover.errors import InputError
from carryover.inputs.files import RunFolder, located_in
from carryover.saving import write_whole
from carryover.store.folder import checksum, json_bytes
from carryover.workflow.plan import BUILTINS, RESULTS, WORKFLOW, Plan, builtin_studies

WRITTEN = "written.json"
LOCAL = ".build/written.json"
"""After a reproduction: the files whose checksums here are not the committed ones."""


class Written(BaseModel):
    """Paths in `files` and `runs` start at the results, the others at the current folder."""

    format: int = 1
    study: str | None = None
    """A path, or the bare name of a built-in study."""
    files: list[tuple[str, str]] = []
    """Each published file, with its SHA-256."""
    runs: list[str] = []
    source_policies: list[str] = []

    @classmethod
    def read(cls, results: Path) -> "Written":
        try:
            written = cls.model_validate_json((results / WRITTEN).read_bytes())
            if (results / LOCAL).exists():
                local = cls.model_validate_json((results / LOCAL).read_bytes()).files
                here = dict(pair for pair in local if checksum(results / pair[0]) == pair[1])
                written.files = [(name, here.get(name, other)) for name, other in written.files]
            return written
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise InputError(
                f"{results / WRITTEN} is damaged, perhaps by a merge. Move it away and run the "
                "study again. No result is lost"
            ) from None

    def save(self, results: Path) -> None:
        if self != self.read(results):
            (build := results / ".build").mkdir(parents=True, exist_ok=True)
            write_whole({results / WRITTEN: json_bytes(self.model_dump())}, build)


def check_owner(plan: Plan) -> None:
    """Refuse a results folder that belongs to another study file, if that file still exists."""
    owner, own = Written.read(plan.results).study, plan.origins.path.absolute()
    other = builtin_studies().get(owner or "") or Path(owner or "")
    if owner and other.is_file() and not other.samefile(own):
        has_builtin = plan.is_builtin or other.is_relative_to(BUILTINS)
        if has_builtin and other.read_bytes() == own.read_bytes():
            return  # A checkout's copy of a built-in study, beside an installed carryover.
        raise InputError(
            f"{plan.results} holds the results of {other}, and {plan.origins.path} would "
            "overwrite them. Rename one of the two files, or run each from its own folder"
        )


def claim_results(plan: Plan) -> None:
    """Note the study and the runs that it is about to put there. The caller holds its lock."""
    check_owner(plan)
    path, written = plan.origins.path.absolute(), Written.read(plan.results)
    is_builtin = plan.is_builtin and Path.cwd() != WORKFLOW
    written.study = plan.name if is_builtin else f"./{os.path.relpath(path)}"
    written.runs = sorted({*written.runs, *(run.path for run in plan.runs)})
    written.source_policies = source_policies(plan)
    written.save(plan.results)


def source_policies(plan: Plan) -> list[str]:
    named = located_in((plan.whole or plan).study)
    folders = (Path(str(each.path)).parent for each in named if isinstance(each, RunFolder))
    return sorted({os.path.relpath(folder.resolve()) for folder in folders})


def source_policies_in_use() -> set[Path]:
    """The run folders that any study of this folder names as a `source_policy`."""
    records = (Written.read(results) for results in RESULTS.glob("*/"))
    return {Path(folder).resolve() for record in records for folder in record.source_policies}
