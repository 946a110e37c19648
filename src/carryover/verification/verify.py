"""Checking a study's results: against the study file, against each other, and by retraining."""

import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from carryover.analysis.files import read_table
from carryover.analysis.names import MARKS, Names
from carryover.analysis.run_tables import RUN_TABLES
from carryover.analysis.runs import external_curves
from carryover.analysis.tables import headlines
from carryover.analysis.tuning import TUNING_TABLES
from carryover.determinism.numerics import probe_differences
from carryover.differences import differences
from carryover.errors import InputError
from carryover.store.store import Tell
from carryover.study.decisions import Decisions
from carryover.study.index import SOURCE
from carryover.study.run import Run
from carryover.verification.comparison import table_differences
from carryover.verification.outputs import edited_files, underived_files, unlisted_files
from carryover.verification.retraining import retrain
from carryover.workflow.jobs.decision import decide
from carryover.workflow.jobs.tables import derived_tables, tables_of_runs
from carryover.workflow.plan import Plan
from carryover.workflow.study_record import (
    DEFAULTS,
    RECORD,
    RECORD_FORMAT,
    NewerRecordError,
    describe_plan,
    read_record,
    study_differences,
)

Tables = dict[str, pd.DataFrame]
_PER_RUN = (*RUN_TABLES, *TUNING_TABLES)


@dataclass
class Verification:
    """What `verify` found: `problems` are differences, and `obstacles` prevent a comparison."""

    runs: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The methods that were not run here."""
    unlisted: list[str] = field(default_factory=list)
    """The files beside the tables that have no checksum."""

    @property
    def verdict(self) -> str:
        return "differs" if self.problems else "not comparable" if self.obstacles else "same"


def verify_study(
    plan: Plan, sample: int | None, only: Sequence[str], seed: int, tell: Tell
) -> Verification:
    folder, found = plan.results / "tables", Verification(left_out=[*plan.study.external])
    for label in found.left_out:
        tell(f"{label} is external: it was not run here, so it is left out of the retraining.")
    plan.matching(only, "--only")
    if not (folder / "runs.csv").is_file():
        raise InputError(
            f"there is no {folder / 'runs.csv'} to verify. Run this from the folder that holds "
            "results/, or make the tables with `carryover run`"
        )
    tables = {path.stem: table for path, table in _readable(folder, found.problems)}
    if "runs" in tables and "digest" not in tables["runs"]:
        found.obstacles.append(
            "these tables come from runs of format 1, which have no digests and whose arithmetic "
            "depends on the CPU. `carryover run` trains them again"
        )
    elif not found.problems and (record := _read_record(folder, found)):
        now = describe_plan(plan)
        if changes := list(study_differences(record["study"], now["study"])):
            # Another release may have other settings for the same file.
            shared = (record["code"].keys() & now["code"].keys()) - {DEFAULTS}
            codes = ({part: each["code"][part] for part in shared} for each in (record, now))
            found.obstacles += _other_code(*codes)
            found.problems += (
                f"the study file differs from the one that made the tables at {difference}"
                for difference in (() if found.obstacles else changes)
            )
        else:
            plan = plan.restricted(record["only"])
            if plan.only:
                tell(f"These tables cover only the runs that match {' or '.join(plan.only)}.")
            _compare(plan, tables, record, _chosen(plan, sample, only, seed), found, tell)
    found.problems += edited_files(plan, with_tables=not found.obstacles)
    found.unlisted = unlisted_files(plan)
    return found


def _compare(
    plan: Plan,
    tables: Tables,
    record: dict[str, Any],
    runs: list[Run],
    found: Verification,
    tell: Tell,
) -> None:
    found.obstacles += _other_code(record["code"], describe_plan(plan)["code"])
    if found.obstacles:
        return
    try:
        found.problems += _unlisted(plan, tables, record["digests"])
        if not found.problems:
            found.problems += _against_the_rule(plan, tables)
        if not found.problems:
            found.problems += _underived(plan, tables)
        if not found.problems:
            found.problems += underived_files(plan, tables)
    # An edited table can lack anything.
    except (KeyError, ValueError, TypeError, IndexError) as error:
        found.problems.append(f"the results cannot be computed from the tables: {error!r}")
        return
    listed = (
        _with_trials(tables, "runs")
        .fillna({"numerics_probe": ""})
        .drop_duplicates("path")
        .set_index("path")
    )
    if not (runs := [run for run in runs if run.path in listed.index]):
        return
    probes = {str(listed.at[run.path, "numerics_probe"]) for run in runs}
    if other := sorted({name for probe in probes for name in probe_differences(probe)}):
        found.obstacles.append(
            f"this machine's numerics probe differs from that of the runs, in {', '.join(other)}. "
            "Use x86-64 Linux with AVX2, and the library versions that made the tables"
        )
        return
    tell(f"Retraining {', '.join(run.name for run in runs)}.")
    with tempfile.TemporaryDirectory() as temporary:
        retrained = retrain(runs, plan.study_folder, Path(temporary))
        fresh = tables_of_runs(plan.study, {run.entry: retrained[run.path] for run in runs})
    ignored = ["numerics_probe", *MARKS]
    for run in runs:
        expected, got = str(listed.at[run.path, "digest"]), retrained[run.path].digest
        labels = {"task": run.task, "method": run.method, "seed": run.spec.seed}
        found.runs.append(labels | {"expected": expected, "got": got})
        for name in _PER_RUN:
            theirs, ours = (_rows_of(run, each.get(name)) for each in (tables, fresh))
            cells = table_differences(theirs, ours, tolerance=0, ignored=ignored)
            found.problems += (f"{name}.csv: {each} on retraining" for each in cells)


def _other_code(then: dict[str, str], now: dict[str, str]) -> list[str]:
    return [
        f"the tables were made by other code, which gives other results: {difference}. Install "
        "the version of carryover that made them"
        for difference in differences(then, now)
    ]


def _chosen(plan: Plan, sample: int | None, only: Sequence[str], draw: int) -> list[Run]:
    """Returns the runs to retrain, with their sources. The seed `draw` fixes the choice."""
    runs = plan.matching(only, "--only") if only else [r for r in plan.runs if r.method != SOURCE]
    rng, seeds = random.Random(draw), sorted({run.spec.seed for run in plan.runs})
    rng.shuffle(runs)
    rng.shuffle(seeds)
    ranks: dict[str, tuple[int, int]] = {}
    for part in ("transfer", "meta"):
        for place, seed in enumerate(seeds):
            own = (run for run in runs if (run.part, run.spec.seed) == (part, seed))
            ranks |= {run.path: (place, at) for at, run in enumerate(own)}
    # The two parts take turns.
    runs.sort(key=lambda run: (ranks.get(run.path, (0, 0)), run.part == "meta"))
    return plan.with_sources(runs[: sample or (None if only else 3)])


def _readable(folder: Path, problems: list[str]) -> Iterator[tuple[Path, pd.DataFrame]]:
    for path in sorted(folder.glob("*.csv")):
        try:
            yield path, read_table(path)
        except ValueError as error:
            if path.stem in _PER_RUN:
                problems.append(f"{path.name} cannot be read: {error}")


def _read_record(folder: Path, found: Verification) -> dict[str, Any] | None:
    try:
        if (record := read_record(folder))["format"] == RECORD_FORMAT:
            return record
        found.obstacles.append(
            "the tables were made by other code, which gives other intervals and verdicts. "
            "Install the version of carryover that made them, or use `carryover run`"
        )
    except NewerRecordError as error:
        found.obstacles.append(str(error))
    except InputError as error:
        found.problems.append(str(error))
    return None


def _with_trials(tables: Tables, name: str) -> pd.DataFrame:
    return pd.concat([tables[name], tables.get(f"tuning_{name}")], ignore_index=True)


def _unlisted(plan: Plan, tables: Tables, digests: dict[str, str]) -> Iterator[str]:
    """Whether the tables hold the study's runs, and no others."""
    tables = tables | {name: _with_trials(tables, name) for name in ("runs", "curves")}
    paths = list(tables["runs"]["path"])
    for path in sorted({run.path for run in plan.runs}.symmetric_difference(paths)):
        yield f"runs.csv {'has a run that the study lacks' if path in paths else 'lacks'}: {path}"
    for path, digest in zip(paths, tables["runs"]["digest"], strict=True):
        if digests.get(path, digest) != digest:
            yield f"runs.csv: the digest of {path} is {digest}, and {digests[path]} in {RECORD}"
    is_external = tables["curves"]["method"].isin(list(plan.study.external))
    external = tables["curves"][is_external], external_curves(plan.study)
    for difference in table_differences(*external, ignored=MARKS):
        yield f"curves.csv: {difference} in the external file"
    own = {"curves": tables["curves"][~is_external], "regret": tables["regret"]}
    for name, part in (("curves", "transfer"), ("regret", "meta")):
        present = set(own[name].iloc[:, :3].itertuples(index=False, name=None))
        wanted = {(run.task, run.method, run.spec.seed) for run in plan.runs if run.part == part}
        for task, method, seed in sorted(present ^ wanted, key=str):
            fault = "lacks" if (task, method, seed) in wanted else "has a run that the study lacks:"
            yield f"{name}.csv {fault} {task}/{method}/seed{seed}"


def _against_the_rule(plan: Plan, tables: Tables) -> Iterator[str]:
    """Whether each method won its tuning and stopped where the rule stops it, by the tables."""
    decided = Decisions()
    if plan.study.tunes:
        decided = decide(plan.study, decided, tables)
        for difference in differences(plan.decided.winners, decided.winners):
            yield f"the winners in {RECORD} differ from those of the trials at {difference}"
    if not plan.study.adds_seeds:
        return
    ruled = plan.at(decide(plan.study, decided, tables))
    has, wanted = (Counter((run.task, run.method) for run in each.runs) for each in (plan, ruled))
    for task, method in sorted(pair for pair in has if pair[1] != SOURCE):
        if has[task, method] != wanted[task, method]:
            yield (
                f"runs.csv has {has[task, method]} seeds of {method} on {task}, and the rule for "
                f"adding seeds asks for {wanted[task, method]}"
            )


def _underived(plan: Plan, tables: Tables) -> Iterator[str]:
    """Whether the summary, the verdicts and the rest follow from the per-run tables."""
    derived = derived_tables(plan.study, {n: t for n, t in tables.items() if n in _PER_RUN})
    for name in sorted(derived.keys() - {"warnings"}):
        computed = Names.of(plan.study, tables).marked(derived[name])
        for difference in table_differences(tables.get(name, pd.DataFrame()), computed):
            yield f"{name}.csv: {difference} by the per-run tables"
    path = plan.results / "tables/metrics.json"
    published = json.loads(path.read_bytes()) if path.exists() else {}
    for number in differences(published, headlines(derived)):
        yield f"metrics.json differs from the per-run tables at {number}"


def _rows_of(run: Run, table: pd.DataFrame | None) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame()
    labels = {"task": run.task, "family": run.task, "method": run.method, "seed": run.spec.seed}
    wanted = labels | {"key": run.key}
    if "part" not in table and ("family" in table) != (run.part == "meta"):
        return table.head(0)
    columns = [name for name in wanted if name in table]
    return table[(table[columns] == [wanted[name] for name in columns]).all(axis=1)]
