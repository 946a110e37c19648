"""A study whose results decide its later runs: how far it has got, and what it may still cost."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from carryover.errors import InputError
from carryover.hashing import json_digest
from carryover.inputs.fingerprints import project_code
from carryover.saving import write_whole
from carryover.staleness.revisions import expand_without_trials
from carryover.store.folder import StoredRun, json_bytes
from carryover.store.store import Tell
from carryover.study.candidates import Winners, possible_winners, with_winners
from carryover.study.decisions import Decisions
from carryover.study.run import Run
from carryover.workflow.plan import Plan
from carryover.workflow.processes import JOBS
from carryover.workflow.reusable_runs import ReusableRuns
from carryover.workflow.study_record import RECORD, read_record


def replay(
    plan: Plan, tell: Tell, retrain: Collection[str] = (), remembers: bool = False
) -> ReusableRuns:
    """Go through the stages from the first. The result's `plan` is the first that lacks a run.

    Only a stage's own runs decide the next, so other stored runs change nothing. No file changes
    unless `remembers`, which saves the decisions for the next command.
    """
    reusable = ReusableRuns(plan, tell, retrain, stage=plan.at(Decisions()))
    go_on(reusable, remembers)
    return reusable


def go_on(reusable: ReusableRuns, remembers: bool) -> None:
    """Add stages to `reusable` until one lacks a run or is the last."""
    while (plan := reusable.plan).is_open and not reusable.missing:
        reusable.add_stage(plan.at(_decision(plan, reusable.found, remembers)))


def _decision(plan: Plan, found: Mapping[str, StoredRun], remembers: bool) -> Decisions:
    """A saved decision is used if its inputs and code are the same. That spares loading pandas."""
    study = plan.study.model_dump_json(exclude={"figures", "title", "venue", "style"})
    digests = [(run.path, found[run.path].digest) for run in plan.runs]
    key = json_digest([study, digests, project_code(f"{JOBS}.decision")])
    file = plan.build / "decisions" / f"{plan.decided.stage}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):
        return Decisions.model_validate(json.loads(file.read_bytes())[key])

    from carryover.workflow.jobs.decision import as_published, decide

    stored = {run.entry: found[run.path] for run in plan.runs}
    per_run = as_published(plan.study, stored, plan.build if remembers else None)
    decided = decide(plan.study, plan.decided, per_run)
    if remembers:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole({file: json_bytes({key: decided.model_dump()})})
    return decided


class RunsLeft(NamedTuple):
    """The runs that a study has yet to train, if it ends as early and as late as it can."""

    least: list[Run]
    most: list[Run]


def runs_left(reusable: ReusableRuns) -> RunsLeft:
    """`reusable` is what `replay` gave. Stored runs are left out."""
    if not (plan := reusable.plan).is_open:
        return RunsLeft(reusable.missing, reusable.missing)

    from carryover.analysis.stages import most_seeds

    seeds: dict[str, dict[str, int]] = defaultdict(dict)
    for (task, method), count in most_seeds(plan.study).items():
        seeds[task][method] = count
    cheapest = dearest = plan.decided.winners
    if plan.study.tunes and not plan.decided.winners:
        cheapest, dearest = _extreme_winners(reusable)
    ends = (
        Decisions(winners=cheapest, seeds=plan.decided.seeds),
        Decisions(winners=dearest, seeds=seeds),
    )
    return RunsLeft(*(reusable.lacking(plan.at(end).runs) for end in ends))


def _extreme_winners(reusable: ReusableRuns) -> tuple[Winners, Winners]:
    """The candidates whose missing runs of the first seeds would cost least, and most."""
    study = reusable.plan.study
    costs: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for winners in possible_winners(study):
        seconds: dict[tuple[str, str], float] = defaultdict(float)
        for run in reusable.lacking(expand_without_trials(with_winners(study, winners))):
            seconds[run.task, run.method] += run.seconds
        for task, labels in winners.items():
            for method, label in labels.items():
                costs[task, method][label] = seconds[task, method]
    cheapest: Winners = defaultdict(dict)
    dearest: Winners = defaultdict(dict)
    for (task, method), by_label in costs.items():
        ranked = sorted(by_label, key=by_label.__getitem__)
        cheapest[task][method], dearest[task][method] = ranked[0], ranked[-1]
    return cheapest, dearest


def warn_of_raised_seeds(plan: Plan, warn: Tell) -> None:
    """Say what it costs, if `seeds` was raised by hand after the published tables."""
    if plan.only or not ((tables := plan.results / "tables") / RECORD).exists():
        return
    with suppress(InputError, OSError, ValueError, KeyError, TypeError):
        earlier = read_record(tables)["study"]
        most = earlier["stages"]["up_to"] if "stages" in earlier else len(earlier["seeds"])
        if most < plan.study.looks[-1]:
            from carryover.analysis.files import read_table
            from carryover.analysis.stages import raised_seeds_warning

            files = (tables / f"{name}.csv" for name in ("claims", "comparisons"))
            verdicts = {file.stem: read_table(file) for file in files if file.exists()}
            if warning := raised_seeds_warning(plan.study, earlier, verdicts):
                warn(warning)
