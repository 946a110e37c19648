"""All checks on a study's tasks, methods, families and figures. They come before any training."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from carryover.determinism.global_rng import seed_globals
from carryover.hashing import store_root
from carryover.inputs.files import has_users_code
from carryover.shifts.settings import Domains
from carryover.simulation.checks.inspection import Inspection
from carryover.staleness.reads.recorder import Recorder
from carryover.study.candidates import with_candidates_as_methods
from carryover.study.entries import ROBOT_KEYS
from carryover.workflow.checks.figures import check_figures
from carryover.workflow.checks.methods import check_methods
from carryover.workflow.checks.tasks import check_tasks, scored_robot
from carryover.workflow.plan import Plan


@dataclass
class Findings:
    tasks: dict[str, Inspection] = field(default_factory=dict)
    families: dict[str, dict[str, float]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    quirks: list[str] = field(default_factory=list)
    """Warnings about built-in tasks that the study left as they are. `run` does not print them."""


def check_study(plan: Plan) -> Findings:
    with _apart(plan) if has_users_code(plan.study.transfer) else nullcontext():
        findings = _findings(plan)
    check_figures(plan)
    return findings


@contextmanager
def _apart(plan: Plan) -> Iterator[None]:
    """What users' code writes here is no input of a run, and what it sets reaches no job."""
    variables = dict(os.environ)
    try:
        with Recorder(plan.inputs(), [store_root()]).recording():
            yield
    finally:
        os.environ.clear()
        os.environ.update(variables)


def _findings(plan: Plan) -> Findings:
    findings, study = Findings(), plan.study
    seed_globals(0)
    unrun = {t.study for t in study.tuning} - {t.study for t in study.tuning if t.runs}
    findings.warnings += [
        f"tuned_in: {file} has no results here, so the appendix does not count it. Run it first."
        for file in sorted(unrun)
        if not plan.is_builtin
    ]
    if study.transfer:
        findings.tasks = check_tasks(study.transfer, plan.origins)
        for label, found in findings.tasks.items():
            written = plan.origins.written["transfer", "tasks", label][0].keys() - {"kind"}
            is_builtin = written.isdisjoint({*Domains.model_fields, *ROBOT_KEYS})
            noted = findings.quirks if is_builtin else findings.warnings
            noted.extend(f"{label}: {warning}" for warning in found.warnings)
        check_methods(with_candidates_as_methods(study.transfer), plan.origins, findings.warnings)
    if study.meta:
        from carryover.matrixrl.families import describe

        for label, family in study.meta.families.items():
            with plan.origins.error_context("meta", "families", label):
                findings.families[label] = describe(family)
    return findings


def check_fits(plan: Plan) -> None:
    """A run leaves this to the DAG's jobs, which find these fits in the store."""
    for label, task in plan.study.transfer.tasks.items() if plan.study.transfer else ():
        with plan.origins.error_context("transfer", "tasks", label):
            scored_robot(task.source_robot, task)
