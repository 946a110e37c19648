"""What the Snakefile needs to know about a study."""

import json
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from carryover.errors import InputError, RunError
from carryover.inputs.fingerprints import distrust_bytecode
from carryover.staleness.reads.variables import JOB_KEY
from carryover.store.folder import MANIFEST
from carryover.study.index import SOURCE
from carryover.study.run import Run
from carryover.study.study import job_name
from carryover.workflow.jobs.product import MADE
from carryover.workflow.memory import megabytes
from carryover.workflow.plan import Plan, make_plan
from carryover.workflow.prepare import check_unless_built, lock_study, prepare
from carryover.workflow.products import ProductJob, Products
from carryover.workflow.publish import publish, refuse_changed, warn_if_edited
from carryover.workflow.published import studies_named

STUDY_VARIABLE = "CARRYOVER_STUDY"
ONLY_VARIABLE = "CARRYOVER_ONLY"
"""The patterns of `--only`, as JSON in hexadecimal, which no cluster's shell can mangle."""
PREPARED_VARIABLE = "CARRYOVER_PREPARED"
"""Set by the process that has locked, checked and prepared the study, and that publishes it."""
SHORT_SECONDS = 60


@dataclass(frozen=True)
class WorkflowStudy:
    plan: Plan
    products: Products
    lock: IO[bytes] | None

    @property
    def manifests(self) -> list[str]:
        return [self.manifest(run) for run in self.plan.runs]

    def manifest(self, run: Run) -> str:
        return f"{self.plan.results}/{run.path}/{MANIFEST}"


@dataclass(frozen=True)
class WorkflowStudies:
    """Mostly there is one. A run that several have is trained by the first."""

    each: list[WorkflowStudy]

    @property
    def environment(self) -> list[str]:
        """The variables that a job on a cluster needs."""
        names = (STUDY_VARIABLE, ONLY_VARIABLE, PREPARED_VARIABLE, JOB_KEY, "CARRYOVER_STORE")
        return [name for name in names if name in os.environ]

    @property
    def product_jobs(self) -> list[ProductJob]:
        return [
            job._replace(name=f"{job.name}_{job_name(study.plan.name)}") if self.each[1:] else job
            for study in self.each
            for job in study.products.jobs(study.manifests)
        ]

    def publish(self) -> None:
        for study in (study for study in self.each if study.lock):
            with _reporting_errors():
                refuse_changed(study.plan, _tell)
                publish(study.plan, study.products, _tell)
                warn_if_edited(study.plan, _tell)

    def needs(self, wildcards: Any) -> list[str]:
        """A run's source policy, the fit of its logs, and its twin in an earlier study."""
        study, run = self._find(wildcards)
        needed = [study.manifest(run.source)] if run.source else []
        if not Path(study.manifest(run)).exists():
            needed += (
                [str(study.products.fits[run.task] / MADE)] if getattr(run.spec, "logs", ()) else []
            )
            first, twin = self._first[run.key]
            needed += [first.manifest(twin)] * (first is not study)
        return needed

    def job_file(self, wildcards: Any) -> Path:
        study, run = self._find(wildcards)
        return study.plan.job_file(run)

    def constraints(self, rule: str) -> dict[str, str]:
        """Patterns for the wildcards that match the runs of `rule` and no others."""
        names = {run.method for _, run in self._by_path.values() if _rule(run) == rule}
        methods = "|".join(map(re.escape, sorted(names))) or "-"
        return {"study": "[^/]+", "task": "[^/]+", "method": methods}

    def group(self, wildcards: Any) -> str | None:
        """A group holds one rule's runs: a source run would bring in all that depend on it.

        So would a run that its twin waits for.
        """
        study, run = self._find(wildcards)
        is_short = run.seconds < SHORT_SECONDS and self._first[run.key][0] is study
        return f"short_{_rule(run)}" if is_short else None

    def minutes(self, wildcards: Any) -> int:
        """A generous time limit. A run that is cut off resumes from its checkpoint."""
        return 5 + math.ceil(4 * self._find(wildcards)[1].seconds / 60)

    def megabytes(self, wildcards: Any) -> int:
        return megabytes(self._find(wildcards)[1].spec)

    def _find(self, wildcards: Any) -> tuple[WorkflowStudy, Run]:
        path = f"runs/{wildcards.task}/{wildcards.method}/{wildcards.run}"
        return self._by_path[wildcards.study, path]

    @cached_property
    def _by_path(self) -> dict[tuple[str, str], tuple[WorkflowStudy, Run]]:
        return {(s.plan.name, run.path): (s, run) for s in self.each for run in s.plan.runs}

    @cached_property
    def _first(self) -> dict[str, tuple[WorkflowStudy, Run]]:
        return {run.key: (study, run) for study, run in reversed(self._by_path.values())}


def _rule(run: Run) -> str:
    return SOURCE if run.method == SOURCE else run.part


def open_workflow(settings: Any) -> WorkflowStudies:
    """Load each study whole. Snakemake's own `config` merges files and misreads `1e-5`.

    `settings` are Snakemake's `ConfigSettings`, the only place that has the file's path.
    """
    with _reporting_errors():
        only = json.loads(bytes.fromhex(os.environ.get(ONLY_VARIABLE, "")) or "[]")
        studies = [_opened(make_plan(path).restricted(only)) for path in _study_files(settings)]
    os.environ[PREPARED_VARIABLE] = "1"
    return WorkflowStudies(studies)


def _opened(plan: Plan) -> WorkflowStudy:
    products, lock = Products(plan), None
    if PREPARED_VARIABLE not in os.environ:
        distrust_bytecode()
        check_unless_built(plan, products, _tell)
        # Also for `snakemake -n`, which would otherwise take a stale run for a finished one.
        lock = lock_study(plan, _tell)
        prepare(plan, products, _tell)
    return WorkflowStudy(plan, products, lock)


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, RunError) as error:
        sys.stderr.write(f"error: {error}\n")
        sys.stderr.flush()
        # Snakemake would print a traceback for an exception, and turn its status into 1.
        os._exit(2 if isinstance(error, InputError) else 1)


def _study_files(settings: Any) -> list[Path]:
    files = [*settings.configfiles]
    if STUDY_VARIABLE in os.environ:
        files.append(os.environ[STUDY_VARIABLE])
    if settings.config:
        raise InputError("--config is not supported. Edit the study file, or use `dvc exp run -S`")
    if len(files) > 1:
        raise InputError("a study is one file. Name one only")
    return studies_named(Path(files[0] if files else "params/quick.yaml"))


def _tell(message: str) -> None:
    sys.stderr.write(f"warning: {message}\n")
