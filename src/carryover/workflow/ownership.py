"""written.json: whose results a folder holds, and which files in it carryover wrote.

carryover deletes or overwrites nothing else.
"""

import os
from pathlib import Path

from pydantic import BaseModel, ValidationError

from carryover.errors import InputError
from carryover.inputs.files import RunFolder, located_in
from carryover.saving import write_whole
from carryover.store.folder import json_bytes
from carryover.workflow.plan import BUILTINS, RESULTS, WORKFLOW, Plan, builtin_studies
from carryover.workflow.published import git_output

WRITTEN = "written.json"
IGNORED = ".build/written.json"
"""Lists the pictures, pages and LaTeX that git ignores. Their bytes can depend on the machine."""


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
            if (results / IGNORED).exists():
                ignored = cls.model_validate_json((results / IGNORED).read_bytes())
                written.files = sorted({*written.files, *ignored.files})
            return written
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise InputError(
                f"{results / WRITTEN} is damaged, perhaps by a merge. Move it away and run the "
                "study again. No result is lost"
            ) from None

    def save(self, results: Path) -> None:
        (build := results / ".build").mkdir(parents=True, exist_ok=True)
        drawn = {name for name, _ in self.files if not name.endswith((".csv", ".json"))}
        asked = ("-C", str(results), "check-ignore", "--stdin", "-z")
        ignored = set(git_output(*asked, stdin="\0".join(drawn)).split("\0"))
        shared = [pair for pair in self.files if pair[0] not in ignored]
        texts = {
            results / IGNORED: json_bytes({"files": sorted({*self.files} - {*shared})}),
            results / WRITTEN: json_bytes(self.model_dump() | {"files": shared}),
        }
        if any(not path.exists() or path.read_bytes() != text for path, text in texts.items()):
            write_whole(texts, build)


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
