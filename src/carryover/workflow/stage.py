"""The job of the rules `fit`, `aggregate`, `plot`, `latex` and `report`.

    python -m carryover.workflow.stage FILE PROCESSES

It makes the missing products that belong in the folder of FILE, and copies them all there.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from carryover.errors import InputError, RunError, unknown
from carryover.staleness.reads.current import CurrentInputs
from carryover.staleness.reads.variables import masked
from carryover.store.folder import StoredRun, open_run
from carryover.store.locks import acquire
from carryover.store.store import Tell
from carryover.workflow.jobs.job_list import JobList, ProductEntry, results_of
from carryover.workflow.jobs.outcome import DONE, leave_warning, run_job
from carryover.workflow.jobs.product import MADE, make_product
from carryover.workflow.ownership import Written
from carryover.workflow.processes import in_processes, start_process
from carryover.workflow.publish import copy_to_results, files_to_publish


def make_stage(file: Path, processes: int) -> str:
    """Returns the job's outcome. Jobs for other files of the same folder wait for this one."""
    jobs = JobList.read(results := results_of(file))
    products, warn = jobs.products_beside(file), partial(leave_warning, results)
    rule = products[0].rule
    with acquire(results / ".build" / f"{rule}.lock", lambda: None):
        missing = [each for each in products if not Path(each.folder, MADE).exists()]
        if missing and rule == "aggregate":
            inputs = partial(CurrentInputs, Path(jobs.study_folder), masked(jobs.variables))
            refuse_changed([open_run(Path(path).parent) for path in jobs.runs], inputs, warn)
        if any(in_processes((partial(_make, each) for each in missing), processes)):
            raise RunError(f"{rule} failed, for the reason above")
        files = files_to_publish(products, jobs.record)
        copy_to_results(results, files, warn)
    name = file.relative_to(results).as_posix()
    # A file that carryover did not write may be the input of a user's rule.
    if name not in files and (not file.exists() or name in dict(Written.read(results).files)):
        warn(message := f"{results} has no such file: {unknown('file', name, files)}")
        raise InputError(message)
    return DONE


def _make(product: ProductEntry) -> None:
    sys.exit(run_job(partial(make_product, product), Path(product.folder)))


def refuse_changed(runs: list[StoredRun], inputs: Callable[[], CurrentInputs], warn: Tell) -> None:
    """Runs that trained before and after an edit do not belong in one table.

    A file that appeared meanwhile gets only a warning, now and later. Native code may have written
    it, and then would do so with every command.
    """

    def changes(current: CurrentInputs) -> list[str]:
        return [current.describe(reads) for reads in map(current.changed_reads, runs) if reads]

    strict, lenient = inputs(), inputs()
    if not (changed := changes(strict)):
        return
    for path in strict.new_files:
        strict.names.note("appeared", strict.exempt(path), True)
    lenient.overlooks = lambda path: bool(strict.names.recall("appeared", strict.exempt(path)))
    remedy = "If your own code writes that file, have it write to a hidden or temporary folder"
    if edited := changes(lenient):
        raise RunError(
            f"{edited[0]} while the study ran, so the tables and figures were not updated. "
            f"Run the same command again. {remedy}"
        )
    warn(
        f"{changed[0]} while the study ran. The runs that could have read it train again with "
        f"the next command. {remedy}"
    )


if __name__ == "__main__":
    start_process()
    target = Path(sys.argv[1])
    sys.exit(run_job(partial(make_stage, target, int(sys.argv[2])), target))
