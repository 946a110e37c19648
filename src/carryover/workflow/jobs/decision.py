"""Deciding a study's next stage from its finished runs."""

import tempfile
from pathlib import Path

from carryover.analysis.files import Tables, read_table, write_table
from carryover.analysis.names import unmarked
from carryover.analysis.stages import next_seeds
from carryover.analysis.tuning import winners
from carryover.store.folder import StoredRun
from carryover.study.decisions import Decisions
from carryover.study.index import Entry
from carryover.study.study import Study
from carryover.workflow.jobs.tables import PAPERS, tables_of_runs


def decide(study: Study, decided: Decisions, per_run: Tables) -> Decisions:
    """Returns the decisions that follow those `decided`, from the per-run tables of that stage."""
    if study.tunes and not decided.winners:
        chosen = winners(study, unmarked(per_run))
        return Decisions(stage=decided.stage + 1, is_final=not study.adds_seeds, winners=chosen)
    seeds: dict[str, dict[str, int]] = {}
    counts = next_seeds(study, per_run, PAPERS)
    for (task, method), count in sorted(counts.items()):
        if count > len(study.seeds):
            seeds.setdefault(task, {})[method] = count
    if seeds == decided.seeds:
        return decided.model_copy(update={"is_final": True})
    is_final = max(counts.values()) == study.looks[-1]
    changes = {"stage": decided.stage + 1, "is_final": is_final, "seeds": seeds}
    return decided.model_copy(update=changes)


def as_published(study: Study, stored: dict[Entry, StoredRun], build: Path | None = None) -> Tables:
    """The per-run tables, read back from CSV. So `verify` decides on the very same numbers."""
    tables = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables_of_runs(study, stored, build).items():
            if len(table):
                write_table(table, path := Path(folder, name))
                tables[name] = read_table(path)
    return tables
