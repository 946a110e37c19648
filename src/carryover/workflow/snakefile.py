"""What the rules ask about a study. Reading the Snakefile calls none of it.

Snakemake asks once it builds its graph. A study is then planned and judged, once. If jobs are going
to run, it is also locked and prepared. That is no job for `onstart`, which a module cannot have.
"""

import atexit
import math
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import IO, Any

from snakemake.io import ancient

from carryover.errors import InputError, RunError
from carryover.inputs.fingerprints import distrust_bytecode
from carryover.staleness.reads.current import ASSUME_UNCHANGED
from carryover.staleness.reads.variables import JOB_KEY, job_key
from carryover.store.folder import MANIFEST
from carryover.workflow.jobs.job_list import JobList, RunEntry, list_after
from carryover.workflow.memory import megabytes
from carryover.workflow.ownership import Written
from carryover.workflow.plan import PREPARED, RESULTS, builtin_studies, make_plan
from carryover.workflow.prepare import (
    Pending,
    check_unless_built,
    finish,
    judge,
    list_jobs,
    lock_study,
    prepare,
    with_later_stages,
    write_jobs,
)
from carryover.workflow.products import Products
from carryover.workflow.published import studies_named

OUTPUTS = {
    **dict.fromkeys(("train_source", "transfer", "meta"), "runs/{task}/{method}/{run}/" + MANIFEST),
    "fit": "fits/{task}/{file}",
    "aggregate": "tables/{file}",
    "plot": "figures/{file}",
    "latex": "latex/{file}",
    "report": "report.html",
}
"""Each rule's output, from the study's results."""
_MADE_FROM = {"aggregate": ("plot", "latex", "report"), "plot": ("report",)}
SHORT_SECONDS = 60
InputFunction = Callable[[Any], list[str]]

# Snakemake reads a module again for each `use rule`, and a study must be locked only once.
_opened: dict[str, JobList] = {}
_first_with_key: dict[str, str] = {}
_forced_files: dict[str, set[str]] = {}


class Studies:
    """The studies of one command. Its methods that take `wildcards` are for the rules.

    `config` may have `study`, the study file of `all`. Or else `--configfile` names that file.
    """

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self._rule_names = {rule: workflow.modifier.modify_rulename(rule) for rule in OUTPUTS}
        self._prepared = [name for name in os.environ.get(PREPARED, "").split("/") if name]
        job_key()
        names = (JOB_KEY, "CARRYOVER_STORE", ASSUME_UNCHANGED)
        self.environment = [name for name in names if name in os.environ]
        """The variables that a job on a cluster needs."""
        self._files: dict[str, Path] = {}
        if workflow.is_main_process and not self._prepared:
            with _reporting_errors():
                self._files = {path.stem: path for path in _study_files(workflow, config)}

    def final_files(self, wildcards: Any) -> list[str]:
        """The files that need all of a study's jobs."""
        files: list[str] = []
        for name in self._prepared or self._files:
            files += self._jobs(name).targets("fit", "latex", "report")
            # One job writes many files, and `--report` shows only those that are asked for.
            if self._workflow.executor_plugin is None:
                written = dict(Written.read(RESULTS / name).files)
                shown = (file for file in written if file.endswith((".png", "tables/claims.csv")))
                files += [f"{RESULTS}/{name}/{file}" for file in shown]
        return files

    def runs(self, wildcards: Any) -> list[str]:
        return self._inputs(wildcards, self._jobs(wildcards.study).runs)

    def runs_after(self, checkpoint: Any) -> InputFunction:
        """An input function for all of a study's runs, once `checkpoint` has added every stage."""

        def files(wildcards: Any) -> list[str]:
            name = wildcards.study
            while stage := self._jobs(name).open_stage:
                # This raises until that job has run. Snakemake then calls this function again.
                checkpoint.get(study=name, stage=stage)
                jobs = JobList.read(RESULTS / name, list_after(RESULTS / name, stage))
                for folder in self._add_forced(jobs, spared="fit"):
                    shutil.rmtree(folder, ignore_errors=True)
                jobs.write()
                _opened[name] = jobs
            return self.runs(wildcards)

        return files

    def file(self, name: str) -> InputFunction:
        """An input function for one file of the study's results. `name` may have wildcards."""
        pattern = f"{RESULTS}/{{study}}/{name}"
        return lambda wildcards: self._inputs(wildcards, [pattern.format(**wildcards)])

    def first_figure(self, wildcards: Any) -> list[str]:
        """One figure stands for all, since one job draws them."""
        return self._inputs(wildcards, self._jobs(wildcards.study).targets("plot"))

    def needed(self, kind: str) -> InputFunction:
        """An input function for a run's `source`, `fit` or `twin`, if it has one."""

        def files(wildcards: Any) -> list[str]:
            run = self._run(wildcards)
            return self._inputs(wildcards, [run.needs[kind]]) if run and kind in run.needs else []

        return files

    def rerun_if_stale(self, rule: str) -> InputFunction:
        """An input function with no files, which forces the job of `rule` if it has work to do.

        If the study has no such job, it names a missing file. Snakemake then tries other rules.
        """

        def files(wildcards: Any) -> list[str]:
            jobs, output = self._jobs(wildcards.study), _output(rule, wildcards)
            if run := jobs.runs.get(output):
                target = output if run.rule == rule else None
            else:
                target = next((each.target for each in jobs.products_beside(Path(output))), None)
            if not target:
                return [f"a study {wildcards.study}.yaml that has this file"]
            if target in jobs.stale and self._workflow.is_main_process:
                self._workflow.dag.forcefiles.add(output)
            return []

        return files

    def group(self, wildcards: Any) -> str | None:
        """A group holds one rule's runs: a source run would bring in all that depend on it.

        So would a run that its twin waits for, or that goes on from another of its rule.
        """
        run = self._run(wildcards)
        is_short = run and run.seconds < SHORT_SECONDS and "twin" not in run.needs
        source = run and self._jobs(wildcards.study).runs.get(run.needs.get("source", ""))
        goes_on = run and source and source.rule == run.rule
        return f"short_{run.rule}" if run and is_short and not goes_on else None

    def minutes(self, wildcards: Any) -> int:
        """A generous time limit. A run that is cut off resumes from its checkpoint."""
        run = self._run(wildcards)
        return 5 + math.ceil(4 * run.seconds / 60) if run else 0

    def megabytes(self, wildcards: Any) -> int:
        jobs, output = self._jobs(wildcards.study), _output("transfer", wildcards)
        return megabytes(jobs.run(output).spec) if output in jobs.runs else 0

    def _run(self, wildcards: Any) -> RunEntry | None:
        return self._jobs(wildcards.study).runs.get(_output("transfer", wildcards))

    def _inputs(self, wildcards: Any, paths: Iterable[str]) -> list[str]:
        """Files that are up to date are `ancient`, so that their dates start no job.

        A run that is up to date but absent is left out. Only a dry run has not restored it.
        """
        jobs = self._jobs(wildcards.study)
        wanted = (p for p in paths if p in jobs.stale or p not in jobs.runs or Path(p).exists())
        return [path if path in jobs.stale else ancient(path) for path in wanted]

    def _jobs(self, name: str) -> JobList:
        """It is empty if no study has this name."""
        if name not in _opened:
            with _reporting_errors():
                _opened[name] = self._open(name)
        return _opened[name]

    def _open(self, name: str) -> JobList:
        workflow = self._workflow
        if not workflow.is_main_process:  # As on a cluster's node.
            return JobList.read(RESULTS / name)
        will_run = workflow.executor_plugin is not None and not (workflow.dryrun or workflow.touch)
        if name in self._prepared:
            jobs = JobList.read(RESULTS / name)
        elif path := self._files.get(name) or _find_study(name):
            jobs = _prepared_jobs(path) if will_run else _judged_jobs(path)
        else:
            return JobList(str(RESULTS / name))
        if (folders := self._add_forced(jobs)) and will_run:
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)
            jobs.write()
        return jobs

    def _add_forced(self, jobs: JobList, spared: str = "") -> list[str]:
        """Make stale what `--forcerun` names and what is made from it. Returns those products."""
        dag = self._workflow.dag
        names = {rule.name for rule in dag.forcerules}
        # By a later stage, `rerun_if_stale` has added files of its own.
        files = _forced_files.setdefault(jobs.results, set(map(str, dag.forcefiles)))
        rules = {rule for rule, name in self._rule_names.items() if name in names}
        rules.update(p.rule for file in files for p in jobs.products_beside(Path(file)))
        named = {str(Path(file).parent / MANIFEST) for file in files}
        for path, run in jobs.runs.items():
            if run.rule in rules or path in named or run.needs.get("source") in jobs.retrain:
                jobs.retrain.add(path)
                rules.add("aggregate")
        rules.update(later for rule in list(rules) for later in _MADE_FROM.get(rule, ()))
        forced = [product for product in jobs.products if product.rule in rules - {spared}]
        jobs.stale.update(jobs.retrain, (product.target for product in forced))
        return [product.folder for product in forced]


def _output(rule: str, wildcards: Any) -> str:
    return f"{RESULTS}/{wildcards.study}/{OUTPUTS[rule].format(**wildcards)}"


def _judged_jobs(path: Path) -> JobList:
    plan = make_plan(path)
    return list_jobs(judge(plan, Products(plan), _warn), _first_with_key)


def _prepared_jobs(path: Path) -> JobList:
    distrust_bytecode()
    plan = make_plan(path)
    check_unless_built(plan, products := Products(plan), _warn)
    lock = lock_study(plan, _warn)
    pending = prepare(plan, products, _warn)
    atexit.register(_finish, pending, lock, Path.cwd())
    return write_jobs(pending, _first_with_key)


def _finish(pending: Pending, lock: IO[bytes], folder: Path) -> None:
    with lock, chdir(folder), _reporting_errors():
        finish(with_later_stages(pending), _warn)


def _study_files(workflow: Any, config: Mapping[str, Any]) -> list[Path]:
    """A study is loaded whole. Snakemake's own `config` merges files and misreads `1e-5`."""
    settings = workflow.config_settings
    files = [config["study"]] if "study" in config else settings.configfiles
    if workflow.modifier.is_main_snakefile() and set(settings.config) - {"study"}:
        raise InputError("--config is not supported. Edit the study file, or use `dvc exp run -S`")
    if len(files) > 1:
        raise InputError("a study is one file. Name one only")
    return studies_named(Path(files[0] if files else "params/quick.yaml"))


def _find_study(name: str) -> Path | None:
    """The study that a target in results/NAME is of, when no option names it."""
    last_used = Written.read(RESULTS / name).study
    files = (last_used, f"{name}.yaml", f"params/{name}.yaml", builtin_studies().get(name))
    return next((Path(file) for file in files if file and Path(file).is_file()), None)


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, RunError) as error:
        sys.stderr.write(f"error: {error}\n")
        sys.stderr.flush()
        # Snakemake would print a traceback for an exception, and turn its status into 1.
        os._exit(2 if isinstance(error, InputError) else 1)


def _warn(message: str) -> None:
    sys.stderr.write(f"warning: {message}\n")
