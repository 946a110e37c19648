"""A study whose results decide its later runs: how far it has got, and what it may still cost."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from carryover.errors import InputError
from carryover.hashing import json_digest
from carryover.inputs.fingerprints import project_code
from carryover.saving import write_whole
from carryover.store.folder import StoredRun, json_bytes
from carryover.store.store import Tell
from carryover.study.candidates import possible_winners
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
    undecided = plan.study.tunes and not plan.decided.winners
    choices = possible_winners(plan.study) if undecided else [plan.decided.winners]

    def extreme(pick: Any, counts: dict[str, dict[str, int]]) -> list[Run]:
        """Each method on each task, with the winner whose missing runs `pick` prefers."""
        plans = (plan.at(Decisions(winners=winners, seeds=counts)) for winners in choices)
        options: list[dict[tuple[str, str], list[Run]]] = [defaultdict(list) for _ in choices]
        for option, each in zip(options, plans, strict=True):
            for run in reusable.lacking(each.runs):
                option[run.task, run.method].append(run)
        pairs = sorted({pair for option in options for pair in option})
        return [run for pair in pairs for run in pick((o[pair] for o in options), key=_seconds)]

    return RunsLeft(extreme(min, plan.decided.seeds), extreme(max, seeds))


def _seconds(runs: list[Run]) -> float:
    return sum(run.seconds for run in runs)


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
