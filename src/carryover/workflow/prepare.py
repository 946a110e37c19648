"""What a command does before Snakemake's jobs, and after them."""

import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from carryover.errors import InputError
from carryover.inputs.files import WITH_PATHS, has_users_code
from carryover.saving import write_whole
from carryover.staleness.reads.variables import masked
from carryover.store.locks import acquire
from carryover.store.store import Tell
from carryover.study.decisions import Decisions
from carryover.study.index import SOURCE, index_text
from carryover.study.run import Run
from carryover.workflow.checks.figures import check_figures
from carryover.workflow.jobs.job_list import STAGES, JobList, RunEntry, list_after, results_of
from carryover.workflow.jobs.outcome import OUTCOMES, left_warnings
from carryover.workflow.jobs.product import MADE
from carryover.workflow.ownership import check_owner, claim_results
from carryover.workflow.plan import Plan, make_plan
from carryover.workflow.products import Products
from carryover.workflow.publish import files_to_publish, mark_outdated, publish
from carryover.workflow.reusable_runs import ReusableRuns, version_warnings
from carryover.workflow.stages import replay, warn_of_raised_seeds
from carryover.workflow.study_record import describe_plan


class Pending(NamedTuple):
    """What is left to do for a study: the runs to train, and the products to make."""

    plan: Plan
    products: Products
    missing: list[Run]
    stale: Collection[Path]

    def without_finished(self) -> "Pending":
        """Leave out of `missing` the runs that have finished since."""
        return self._replace(
            missing=[r for r in self.missing if not self.plan.manifest(r).exists()]
        )


def lock_study(plan: Plan, tell: Tell) -> IO[bytes]:
    message = f"another command is running the study {plan.name!r}. Waiting for it to finish"
    return acquire(plan.build / "lock", lambda: tell(message))


def check_unless_built(plan: Plan, products: Products, warn: Tell) -> None:
    """A study whose tables exist has passed the checks, which take a second or more."""
    check_owner(plan)
    if not (products.tables / MADE).exists():
        warn_of_raised_seeds(plan, warn)

        from carryover.workflow.checks.study import check_study

        for warning in check_study(plan).warnings:
            warn(warning)
    elif not products.are_built:
        check_figures(plan)


def judge(plan: Plan, products: Products, warn: Tell) -> Pending:
    """What `prepare` would leave to do. No file changes."""
    reusable = replay(plan, warn)
    products = products if reusable.plan == plan else Products(reusable.plan)
    return Pending(reusable.plan, products, reusable.missing, products.stale(reusable.found))


def prepare(plan: Plan, products: Products, warn: Tell, retrain: Sequence[str] = ()) -> Pending:
    """Restore the runs that can be reused, and remove what is stale. The caller holds the lock.

    The result's plan is at the first stage that lacks a run, or else at the last.
    """
    check_owner(plan)
    reusable = replay(plan, warn, retrain, remembers=True)
    claim_results(reusable.plan)
    for warning in version_warnings(reusable.found.values()):
        warn(warning)
    for name in (OUTCOMES, STAGES):
        shutil.rmtree(plan.results / name, ignore_errors=True)
    return gather(reusable, products if reusable.plan == plan else Products(reusable.plan))


def gather(reusable: ReusableRuns, products: Products, spared: Collection[Path] = ()) -> Pending:
    """Bring the runs that were found into the results, and remove stale products not `spared`."""
    plan = reusable.plan
    if stale := products.stale(reusable.found):
        mark_outdated(plan)
    for folder in stale.difference(spared):
        shutil.rmtree(folder, ignore_errors=True)
    reusable.gather()
    for run in reusable.missing:
        plan.log(run).unlink(missing_ok=True)
    return Pending(plan, products, reusable.missing, stale)


def with_later_stages(pending: Pending) -> Pending:
    """Add the stages that Snakemake's checkpoints have decided since `pending` was prepared."""
    plan = pending.plan
    if not (plan.is_open and (file := list_after(plan.results, plan.decided.stage)).exists()):
        return pending
    jobs = JobList.read(plan.results, file)
    plan = plan.at(Decisions.model_validate(jobs.record["decided"]))
    added = [run for run in plan.runs if str(plan.manifest(run)) in jobs.stale]
    return with_later_stages(Pending(plan, Products(plan), pending.missing + added, pending.stale))


def list_jobs(pending: Pending, first_with_key: dict[str, str]) -> JobList:
    """Describe every job of the study.

    A run that several studies have trains in the first. `first_with_key` has the runs that earlier
    studies train, and gains those of this one.
    """
    plan, products, missing, stale_folders = pending
    stale = {str(plan.manifest(run)) for run in missing}
    runs = {}
    for run in plan.runs:
        path = str(plan.manifest(run))
        needs = {"source": str(plan.manifest(run.source))} if run.source else {}
        if path in stale:
            if getattr(run.spec, "logs", ()):
                needs["fit"] = f"{plan.results}/fits/{products.fitted_as[run.task]}/fit.json"
            if results_of(Path(twin := first_with_key.setdefault(run.key, path))) != plan.results:
                needs["twin"] = twin
        rule = "train_source" if run.method == SOURCE else run.part
        spec = run.spec.model_dump(mode="json", context=WITH_PATHS)
        runs[path] = RunEntry(rule, run.task, run.method, spec, run.code, run.seconds, needs)
    record, whole = describe_plan(plan), (plan.whole or plan).study
    for product in products.entries:
        if Path(product.folder) in stale_folders or not all(
            (plan.results / name).is_file() and (plan.results / name).read_bytes() == content
            for name, content in files_to_publish([product], record).items()
        ):
            stale.add(product.target)
    return JobList(
        results=str(plan.results),
        study_folder=str(plan.study_folder),
        study_file=str(plan.origins.path),
        claims=list(plan.claims),
        variables=masked(plan.variables) if has_users_code(whole.transfer) else {},
        record=record,
        runs=runs,
        products=products.entries,
        stale=stale,
        open_stage=plan.decided.stage if plan.is_open else None,
    )


def write_jobs(pending: Pending, first_with_key: dict[str, str]) -> JobList:
    """Write what the jobs read: `list_jobs`, and the index of the study's runs."""
    write_index(pending)
    (jobs := list_jobs(pending, first_with_key)).write()
    return jobs


def write_index(pending: Pending) -> None:
    write_whole({pending.products.index: index_text(pending.plan.index).encode()})


def finish(pending: Pending, warn: Tell) -> bool:
    """Publish the results if all are built, and return whether they are."""
    plan, products, missing, _ = pending
    for warning in left_warnings(plan.results):
        warn(warning)
    if not products.are_built:
        return False
    publish(plan, products, warn)
    if missing and _was_edited(plan):
        mark_outdated(plan)
        warn("the study or its code was edited while it ran. Run it again to update the results")
    return True


def _was_edited(plan: Plan) -> bool:
    with suppress(InputError):
        then = plan.whole or plan
        return make_plan(plan.origins.path).at(then.decided).index != then.index
    return True
