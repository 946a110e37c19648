"""What the Snakefile needs to know about a study."""

import math
import os
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from carryover.errors import InputError
from carryover.pipeline.plan import Plan, make_plan
from carryover.pipeline.prepare import check_unless_built, lock_study, prepare
from carryover.runs.folder import MANIFEST
from carryover.runs.keys import Run
from carryover.study.index import SOURCE

STUDY_VARIABLE = "CARRYOVER_STUDY"
PREPARED_VARIABLE = "CARRYOVER_PREPARED"
"""Set by `carryover run`, which has locked, checked and prepared the study itself."""
SHORT_SECONDS = 60


@dataclass(frozen=True)
class WorkflowStudy:
    plan: Plan
    lock: IO[bytes] | None

    @property
    def environment(self) -> list[str]:
        """The variables that a job on a cluster needs."""
        return [name for name in (STUDY_VARIABLE, "CARRYOVER_STORE") if name in os.environ]

    @property
    def manifests(self) -> list[str]:
        return [self._manifest(run) for run in self.plan.runs]

    def run(self, wildcards: Any) -> Run:
        return self._by_path[f"runs/{wildcards.task}/{wildcards.method}/{wildcards.run}"]

    def source_manifest(self, wildcards: Any) -> list[str]:
        source = self.run(wildcards).source
        return [self._manifest(source)] if source else []

    def constraints(self, rule: str) -> dict[str, str]:
        """Patterns for the wildcards that match the runs of `rule` and no others."""
        runs = (r for r in self.plan.runs if rule == (SOURCE if r.method == SOURCE else r.part))
        names = {run.method for run in runs}
        return {"task": "[^/]+", "method": "|".join(map(re.escape, sorted(names))) or "-"}

    def group(self, wildcards: Any) -> str | None:
        return "short" if self.run(wildcards).seconds < SHORT_SECONDS else None

    def minutes(self, wildcards: Any) -> int:
        """A generous time limit. A run that is cut off resumes from its checkpoint."""
        return 5 + math.ceil(4 * self.run(wildcards).seconds / 60)

    @cached_property
    def _by_path(self) -> dict[str, Run]:
        return {run.path: run for run in self.plan.runs}

    def _manifest(self, run: Run) -> str:
        return f"{self.plan.results}/{run.path}/{MANIFEST}"


def open_workflow(workflow: Any) -> WorkflowStudy:
    """Load the study whole. Snakemake's own `config` merges files and misreads `1e-5`."""
    _lift_default_rate_limit(workflow.scheduling_settings)
    try:
        plan, lock = make_plan(_study_file(workflow)), None
        if workflow.is_main_process and PREPARED_VARIABLE not in os.environ:
            check_unless_built(plan, _tell)
            if not workflow.dryrun:
                lock = lock_study(plan, _tell)
                prepare(plan, _tell)
    except InputError as error:
        sys.stderr.write(f"error: {error}\n")
        sys.stderr.flush()
        # Snakemake would print a traceback for an exception, and turn its status into 1.
        os._exit(2)
    return WorkflowStudy(plan, lock)


def _lift_default_rate_limit(settings: Any) -> None:
    """Under a limit, each finished job leaves a timer that wakes the scheduler every second.

    That soon takes a tenth of a core, and no option of Snakemake's turns the limit off.
    """
    limit = settings and settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        settings.max_jobs_per_timespan = None


def _study_file(workflow: Any) -> Path:
    files = [*workflow.config_settings.configfiles]
    if STUDY_VARIABLE in os.environ:
        files.append(os.environ[STUDY_VARIABLE])
    if workflow.config_settings.config:
        raise InputError("--config is not supported. Edit the study file, or use `dvc exp run -S`")
    if len(files) > 1:
        raise InputError("a study is one file. Name one only")
    return Path(files[0]) if files else Path("params/quick.yaml")


def _tell(message: str) -> None:
    sys.stderr.write(f"warning: {message}\n")
