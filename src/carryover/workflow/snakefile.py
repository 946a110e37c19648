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
from carryover.staleness.keys import Run
from carryover.store.folder import MANIFEST
from carryover.study.index import SOURCE
from carryover.workflow.jobs.product import MADE
from carryover.workflow.memory import megabytes
from carryover.workflow.plan import Plan, make_plan
from carryover.workflow.prepare import check_unless_built, lock_study, prepare
from carryover.workflow.products import Products
from carryover.workflow.publish import publish, refuse_changed, warn_if_edited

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
    def environment(self) -> list[str]:
        """The variables that a job on a cluster needs."""
        names = (STUDY_VARIABLE, ONLY_VARIABLE, PREPARED_VARIABLE, "CARRYOVER_STORE")
        return [name for name in names if name in os.environ]

    def publish(self) -> None:
        if self.lock:
            with _reporting_errors():
                refuse_changed(self.plan)
                publish(self.plan, self.products, _tell)
                warn_if_edited(self.plan, _tell)

    @property
    def manifests(self) -> list[str]:
        return [self._manifest(run) for run in self.plan.runs]

    def run(self, wildcards: Any) -> Run:
        return self._by_path[f"runs/{wildcards.task}/{wildcards.method}/{wildcards.run}"]

    def needs(self, wildcards: Any) -> list[str]:
        """A run's source policy, and the fit of its logs. A finished run needs no new fit."""
        run = self.run(wildcards)
        waits = getattr(run.spec, "logs", ()) and not Path(self._manifest(run)).exists()
        fit = [str(self.products.fits[run.task] / MADE)] if waits else []
        return [self._manifest(run.source), *fit] if run.source else fit

    def constraints(self, rule: str) -> dict[str, str]:
        """Patterns for the wildcards that match the runs of `rule` and no others."""
        names = {run.method for run in self.plan.runs if _rule(run) == rule}
        return {"task": "[^/]+", "method": "|".join(map(re.escape, sorted(names))) or "-"}

    def group(self, wildcards: Any) -> str | None:
        """A group holds one rule's runs: a source run would bring in all that depend on it."""
        run = self.run(wildcards)
        return f"short_{_rule(run)}" if run.seconds < SHORT_SECONDS else None

    def minutes(self, wildcards: Any) -> int:
        """A generous time limit. A run that is cut off resumes from its checkpoint."""
        return 5 + math.ceil(4 * self.run(wildcards).seconds / 60)

    def megabytes(self, wildcards: Any) -> int:
        return megabytes(self.run(wildcards).spec)

    @cached_property
    def _by_path(self) -> dict[str, Run]:
        return {run.path: run for run in self.plan.runs}

    def _manifest(self, run: Run) -> str:
        return f"{self.plan.results}/{run.path}/{MANIFEST}"


def _rule(run: Run) -> str:
    return SOURCE if run.method == SOURCE else run.part


def open_workflow(settings: Any) -> WorkflowStudy:
    """Load the study whole. Snakemake's own `config` merges files and misreads `1e-5`.

    `settings` are Snakemake's `ConfigSettings`, the only place that has the file's path.
    """
    with _reporting_errors():
        only = json.loads(bytes.fromhex(os.environ.get(ONLY_VARIABLE, "")) or "[]")
        plan, lock = make_plan(_study_file(settings)).restricted(only), None
        products = Products(plan)
        if PREPARED_VARIABLE not in os.environ:
            distrust_bytecode()
            check_unless_built(plan, products, _tell)
            # Also for `snakemake -n`, which would otherwise take a stale run for a finished one.
            lock = lock_study(plan, _tell)
            prepare(plan, products, _tell)
            os.environ[PREPARED_VARIABLE] = "1"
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


def _study_file(settings: Any) -> Path:
    files = [*settings.configfiles]
    if STUDY_VARIABLE in os.environ:
        files.append(os.environ[STUDY_VARIABLE])
    if settings.config:
        raise InputError("--config is not supported. Edit the study file, or use `dvc exp run -S`")
    if len(files) > 1:
        raise InputError("a study is one file. Name one only")
    return Path(files[0]) if files else Path("params/quick.yaml")


def _tell(message: str) -> None:
    sys.stderr.write(f"warning: {message}\n")
