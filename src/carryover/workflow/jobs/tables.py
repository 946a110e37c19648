"""Write a study's tables, from its runs."""

import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from carryover.analysis.files import PROVENANCE, SECONDS, Tables, read_table, write_table
from carryover.analysis.names import Names, unmarked
from carryover.analysis.provenance import (
    claims_stated,
    provenance,
    settings_table,
    training_seconds,
)
from carryover.analysis.run_tables import run_tables
from carryover.analysis.runs import external_curves, open_runs
from carryover.analysis.tables import WARNING_COLUMNS, derive, headlines
from carryover.analysis.tuning import TUNING_TABLES, trial_tables
from carryover.determinism.global_rng import seed_globals
from carryover.papers.atl import analysis as atl
from carryover.papers.matrixrl import analysis as matrixrl
from carryover.store.folder import StoredRun, write_json
from carryover.study.index import Entry, Index, read_index
from carryover.study.study import Study
from carryover.study.transfer import TransferPart
from carryover.workflow.jobs.robot_returns import per_run_tables

PAPERS = (atl.ANALYSIS, matrixrl.ANALYSIS)
_EVEN_IF_EMPTY = ("runs", "curves", "regret", "episodes", "summary", "claims", "warnings")


def derived_tables(study: Study, per_run: Tables) -> Tables:
    """All that follows from the per-run tables, as `read_table` gives them, and the study.

    Its `warnings` lack those of `physical_tables`, and the one about `--only`.
    """
    tables = dict(derive(study, unmarked(per_run), PAPERS))
    for name, of_trials in trial_tables(study, unmarked(per_run)).items():
        tables[name] = pd.concat([tables.get(name), of_trials], ignore_index=True)
    return tables


def tables_of_runs(
    study: Study, stored: dict[Entry, StoredRun], build: Path | None = None
) -> dict[str, pd.DataFrame]:
    """`per_run_tables` of the reported runs, and the `TUNING_TABLES` of those on tuning seeds."""
    trials = {entry: run for entry, run in stored.items() if entry.seed in study.tuning_seeds}
    tables = per_run_tables(study, {e: run for e, run in stored.items() if e not in trials}, build)
    of_trials = run_tables(study, trials) if trials else {}
    return tables | {name: of_trials[like] for name, like in TUNING_TABLES.items() if trials}


def physical_tables(part: TransferPart) -> Tables:
    """What each task's shift really changed in the model, and what it failed to change."""
    from carryover.simulation.checks.inspection import inspect_tasks

    tasks, changes, warnings = dict(sorted(part.tasks.items())), [], []
    for (label, task), found in zip(tasks.items(), inspect_tasks(tasks.values()), strict=True):
        changes += [{"task": label, "robot": task.robot.name, **asdict(c)} for c in found.changes]
        warnings += [{"part": "transfer", "task": label, "warning": w} for w in found.warnings]
    return {"physics": pd.DataFrame(changes), "warnings": pd.DataFrame(warnings)}


def write_tables(index: Index, results: Path, out: Path) -> None:
    def write(tables: Tables) -> list[str]:
        kept = [name for name, table in tables.items() if len(table) or name in _EVEN_IF_EMPTY]
        for name in kept:
            write_table(names.marked(tables[name]), out / f"{name}.csv")
        return kept

    seed_globals(0)  # The physics tables run a user's environment.
    study, stored = index.study, open_runs(index, results)
    per_run = tables_of_runs(study, stored, results / ".build")
    names = Names.of(study, per_run)
    if len(external := external_curves(study)):
        per_run["curves"] = pd.concat([per_run["curves"], external], ignore_index=True)
    per_run = {name: read_table(out / f"{name}.csv") for name in write(per_run)}
    tables = dict(derived_tables(study, per_run))
    warnings = [tables["warnings"]]
    if study.transfer:
        physical = physical_tables(study.transfer)
        warnings.append(physical["warnings"])
        tables |= {
            "physics": physical["physics"],
            "settings": settings_table(per_run["runs"], stored),
        }
    if only := index.only:
        partial = f"These results cover only the runs that match {' or '.join(only)}."
        warnings.append(pd.DataFrame([("study", "all tasks", partial)], columns=WARNING_COLUMNS))
    write(tables | {"warnings": pd.concat(warnings).sort_values(WARNING_COLUMNS)})
    write_json(out / "metrics.json", headlines(tables))
    origins = {"software": provenance(stored.values()), "claims": claims_stated(study, stored)}
    (out / PROVENANCE).write_text(json.dumps(origins))
    write_json(out / SECONDS, training_seconds(stored))


def main(index: str, results: str, out: str) -> None:
    write_tables(read_index(Path(index)), Path(results), Path(out))
