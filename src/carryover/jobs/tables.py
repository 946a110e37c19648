"""Write a study's tables: `python -m carryover.jobs.tables INDEX.json RESULTS OUT`."""

import sys
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from carryover.analysis.files import PROVENANCE, Tables, write_table
from carryover.analysis.provenance import provenance
from carryover.analysis.runs import open_runs
from carryover.analysis.tables import headlines, study_tables
from carryover.errors import InputError
from carryover.runs.folder import write_json
from carryover.study.index import Index, read_index
from carryover.study.transfer import TransferPart


def physical_tables(part: TransferPart) -> Tables:
    """What each task's shift really changed in the model, and what it failed to change."""
    from carryover.envs.inspection import inspect_tasks

    tasks, changes, warnings = dict(sorted(part.tasks.items())), [], []
    for (label, task), found in zip(tasks.items(), inspect_tasks(tasks.values()), strict=True):
        changes += [{"task": label, "robot": task.robot.name, **asdict(c)} for c in found.changes]
        warnings += [{"part": "transfer", "task": label, "warning": w} for w in found.warnings]
    return {"physics": pd.DataFrame(changes), "warnings": pd.DataFrame(warnings)}


def write_tables(index: Index, results: Path, out: Path) -> None:
    stored = open_runs(index, results)
    physical = physical_tables(index.study.transfer) if index.study.transfer else {}
    tables = study_tables(index, stored, physical)
    for name, table in tables.items():
        write_table(table, out / f"{name}.csv")
    write_json(out / "metrics.json", headlines(tables))
    write_json(out / PROVENANCE, provenance(stored.values()))


def main(arguments: list[str]) -> int:
    index, results, out = map(Path, arguments)
    try:
        write_tables(read_index(index), results, out)
    except InputError as error:
        sys.stderr.write(f"{error}\n")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
