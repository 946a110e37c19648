"""A study as a DVC stage. DVC snapshots and shares; it is Snakemake that decides what to run.

The stage's `outs` are the runs and the tables, which are the same on every machine. Its `deps` are
the files that can make a run train again. Only a finished run knows what it read, and DVC reads
`deps` before it starts a stage. So a second, short stage follows, which updates the first.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from carryover.errors import InputError
from carryover.inputs.files import UserCode, located_in, own_files
from carryover.inputs.fingerprints import PACKAGE, user_code_files
from carryover.saving import write_whole
from carryover.staleness.reads.current import LISTINGS, CurrentInputs, Read
from carryover.staleness.revisions import LEDGER, PARTS
from carryover.store.folder import READS, StoredRun, open_run, write_study_provenance
from carryover.study.document import read_document
from carryover.workflow.plan import WORKFLOW, Plan

DVC_YAML = "dvc.yaml"
NOT_HASHED = ("__pycache__", "/results/*/runs/*/*/*/provenance.json")
"""The lines that .dvcignore needs."""


def stage_name(plan: Plan) -> str:
    """The study's name, without the characters that DVC refuses."""
    return re.sub(r"[^\w-]", "_", plan.name)


def stage_file(plan: Plan) -> Path:
    """The dvc.yaml beside the study's results, if there is one, and else the root's."""
    return path if (path := plan.results / DVC_YAML).exists() else Path(DVC_YAML)


def stage_text(plan: Plan, folder: Path, caches_runs: bool = True) -> bytes:
    """The text of a dvc.yaml that lies in `folder` and runs the study in the current one.

    Without `caches_runs` the lock still hashes the runs, but `dvc push` and `dvc pull` skip them.
    """
    study, results = plan.origins.path.as_posix(), plan.results.as_posix()
    place = {"wdir": os.path.relpath(Path(), folder)} if folder != Path() else {}
    training = {
        "cmd": f"carryover run {shlex.quote(study)}",
        **place,
        "params": [{study: None}],
        "outs": [
            {f"{results}/runs": {"persist": True, "cache": caches_runs}},
            {f"{results}/tables": {"persist": True, "cache": False}},
        ],
        **_watched(plan, _runs_in_results(plan)),
    }
    update = {
        "desc": "Rewrites the deps above, and gathers the runs' provenance for git.",
        "cmd": f"carryover update-stage {shlex.quote(study)}",
        **place,
        "deps": [f"{results}/runs", f"{results}/tables"],
    }
    tables = Path(os.path.relpath(plan.results / "tables", folder)).as_posix()
    document = {
        "stages": {stage_name(plan): training, f"{stage_name(plan)}-update": update},
        "metrics": [f"{tables}/metrics.json"],
        "plots": [
            {f"{tables}/{name}": {"template": "scatter", "x": x, "y": y}}
            for name, x, y, part in (
                ("curves.csv", "steps", "return", plan.study.transfer),
                ("regret.csv", "tasks_seen", "transfer_regret", plan.study.meta),
            )
            if part
        ],
    }
    return _yaml_bytes(document)


def are_runs_cached(plan: Plan, file: Path) -> bool:
    """False if `file` has the study's stage, and that says `cache: false` of the runs."""
    with suppress(OSError, LookupError, TypeError):
        runs = YAML().load(file)["stages"][stage_name(plan)]["outs"][0]
        return bool(runs[f"{plan.results.as_posix()}/runs"]["cache"])
    return True


def update_deps(plan: Plan) -> None:
    """Rewrite the stage's `deps`, and their hashes in its lock. All else in both files stays.

    The caller must know that the study's results are up to date.
    """
    from dvc.repo import Repo

    file, name = stage_file(plan), stage_name(plan)
    document = YAML().load(file) if file.exists() else {}
    if not (stage := document.get("stages", {}).get(name)):
        raise InputError(f"{file} has no stage {name!r}. The stage must be named after its study")
    for key in ("deps", "always_changed"):
        stage.pop(key, None)
    stage.update(_watched(plan, _runs_in_results(plan)))
    write_whole({file: _yaml_bytes(document)})
    with Repo() as repo, repo.scm_context(quiet=True):
        locked = repo.stage.load_one(str(file), name)
        locked.save_deps()
        locked.dump(update_pipeline=False)


def share_provenance(plan: Plan) -> None:
    """Gather the provenance that DVC leaves out into results/STUDY/provenance.json."""
    write_study_provenance(plan.results, _runs_in_results(plan))


def _runs_in_results(plan: Plan) -> list[StoredRun]:
    """All that DVC would share. That includes old runs which a `source_policy` names."""
    found = []
    for folder in sorted(plan.results.glob("runs/*/*/*/")):
        with suppress(InputError):
            found.append(open_run(folder))
    return found


def _watched(plan: Plan, runs: list[StoredRun]) -> dict[str, Any]:
    """The stage's `deps`. It is `always_changed` too if a run depends on what DVC cannot see."""
    keys, inputs = {run.key for run in plan.runs}, plan.inputs()
    recorded = (run.json(READS) for run in runs if run.key in keys and READS in run.checksums)
    reads = {Read(**read) for record in recorded for read in record if read["content"]}
    is_hidden = any(
        read.kind in ("variable", "unchecked") or read.name.startswith("outside:") for read in reads
    )
    paths = {*_named_files(plan), *(path for read in reads for path in _files_of(read, inputs))}
    installed = (Path(sys.prefix), PACKAGE)
    paths = {p for p in paths if not any(map(p.absolute().is_relative_to, installed))}
    if Path.cwd() == WORKFLOW:
        paths.update(_training_code(plan))
    deps = set()
    for path in (Path(os.path.relpath(path)) for path in paths if path.exists()):
        if path.parts[:1] == (os.pardir,) or plan.results.is_relative_to(path):
            is_hidden = True
        elif not path.is_relative_to(plan.results):
            deps.add(path.as_posix())
    watched: dict[str, Any] = {"deps": sorted(deps)} if deps else {}
    return watched | ({"always_changed": True} if is_hidden else {})


def _named_files(plan: Plan) -> Iterator[Path]:
    """The files and the code that the study file names."""
    yield from own_files(plan.study)
    for named in located_in(plan.study):
        if isinstance(named, UserCode):
            module = named.name.partition(":")[0]
            yield from user_code_files(module, [str(named.path), str(Path.cwd())])
    if plan.origins.is_part_of_another:
        whole = read_document(plan.origins.path)["part_of"]
        yield plan.study_folder / Path(str(whole)).name


def _files_of(read: Read, inputs: CurrentInputs) -> Iterator[Path]:
    """The files and folders behind one thing that a run read."""
    if read.kind == "module":
        top, _, inside = read.name.partition("/")
        if file := inputs.names.module(top):
            yield file.parent / inside if inside else file
    elif read.name.startswith(("study:", "current:")):
        (path,) = inputs.names.paths(read.name)
        if read.kind == "tree" and path.is_dir():
            yield from (path / name for name in inputs.listed("tree", path))
        elif read.kind in LISTINGS or path.is_file():
            yield path


def _training_code(plan: Plan) -> set[Path]:
    """In carryover's checkout: the packages that resolve the study's settings or train its runs."""
    parts = {part for run in plan.runs for part in run.code}
    packages = {start.partition("/")[0] for start, part in PARTS.items() if part in parts}
    return {LEDGER, *(PACKAGE / name for name in (*packages, "inputs", "study"))}


def _yaml_bytes(document: Any) -> bytes:
    text = BytesIO()
    YAML().dump(document, text)
    return text.getvalue()
