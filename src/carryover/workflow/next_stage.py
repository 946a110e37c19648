"""The job of the checkpoint `next_stage`.

    python -m carryover.workflow.next_stage FILE

It decides the next stage from the finished runs, and writes the study's new list of jobs to FILE.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from carryover.errors import RunError
from carryover.staleness.reads.variables import masked
from carryover.staleness.revisions import expand
from carryover.store.folder import open_run
from carryover.store.locks import acquire
from carryover.study.decisions import Decisions
from carryover.study.document import Origins
from carryover.study.index import read_index
from carryover.workflow.jobs.job_list import JobList, results_of
from carryover.workflow.jobs.outcome import DONE, leave_warning, run_job
from carryover.workflow.ownership import Written
from carryover.workflow.plan import Plan
from carryover.workflow.prepare import gather, list_jobs, write_index
from carryover.workflow.processes import start_process
from carryover.workflow.products import Products
from carryover.workflow.reusable_runs import ReusableRuns
from carryover.workflow.stages import go_on


def list_next_stage(file: Path) -> str:
    """Returns the job's outcome. A stage whose runs are all stored is passed at once."""
    jobs = JobList.read(results := results_of(file))
    plan = _plan_of(jobs)
    finished = {run.path: open_run(plan.folder(run)) for run in plan.runs}
    reusable = ReusableRuns(plan, partial(leave_warning, results), found=finished)
    go_on(reusable, remembers=True)
    with acquire(results / ".build/written.lock", lambda: None):
        written = Written.read(results)
        written.runs = sorted({*written.runs, *(run.path for run in reusable.plan.runs)})
        written.save(results)
    products = Products(reusable.plan)
    # A fit may be under way, and no stage changes it.
    pending = gather(reusable, products, spared=products.fits.values())
    write_index(pending)
    listed = list_jobs(pending, {})
    record = listed.record | {"study": jobs.record["study"]}  # With --only, that is the whole.
    replace(listed, variables=jobs.variables, record=record).write(file)
    return DONE


def _plan_of(jobs: JobList) -> Plan:
    """The study as the command read it. Its file may have been edited since."""
    index = read_index(Path(jobs.results, ".build/index.json"))
    decided = Decisions.model_validate(jobs.record["decided"])
    runs, origins = expand(index.study, decided.seeds), Origins(Path(jobs.study_file))
    if {run.entry for run in runs} != {*index.runs}:
        raise RunError("carryover's code changed after the study was read. Run it again")
    variables = masked(jobs.variables)
    return Plan(index.study, origins, runs, index.only, variables=variables, decided=decided)


if __name__ == "__main__":
    start_process()
    target = Path(sys.argv[1])
    sys.exit(run_job(partial(list_next_stage, target), target))
