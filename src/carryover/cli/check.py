"""carryover check"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from carryover.cli.terminal import AsJson, StudyFile, count, duration, print_table, warn
from carryover.workflow.processes import usable_cores

if TYPE_CHECKING:
    from carryover.simulation.checks.changes import Change


def check(study: StudyFile, as_json: AsJson = False) -> None:
    """Validate a study and show what it would do. Nothing is trained."""
    from carryover.workflow.plan import make_plan

    plan = make_plan(study)

    from carryover.cli.running.progress import report_seconds, wall_seconds
    from carryover.cli.running.study import cost_range
    from carryover.workflow.checks.study import check_fits, check_study
    from carryover.workflow.stages import replay, runs_left

    findings = check_study(plan)
    check_fits(plan)
    for warning in (*findings.quirks, *findings.warnings):
        warn(warning)
    if as_json:
        print(json.dumps(plan.study.model_dump(mode="json"), indent=2, sort_keys=True))
        return
    for label, task in plan.study.transfer.tasks.items() if plan.study.transfer else ():
        changes = findings.tasks[label].changes
        names = " -> ".join(dict.fromkeys([task.robot.name, task.target_robot.name]))
        plain = ": the simulator that is fitted to its logs" if task.logs else ": no shift"
        print(f"{label} ({names}){'' if changes or task.target else plain}")
        print_table(_change_rows(changes), "  ")
    for label, facts in findings.families.items():
        print(label)
        print_table(((name, f"{value:.4g}") for name, value in facts.items()), "  ")
    for label, tasks in plan.study.external.items():
        print(f"{label} (not run here)")
        for name, one in tasks.items():
            span = f"from {one.steps[0]} to {one.steps[-1]} steps"
            print(f"  {name}: {count(len(one.returns), 'seed')}, {span}")
    if plan.has_stages:
        print(f"\n{cost_range(runs_left(replay(plan, warn)))}")
        return
    seconds = list({run.key: run.seconds for run in plan.runs}.values())
    cores, estimate = usable_cores(), duration(wall_seconds(seconds) + report_seconds([plan]))
    print(f"\n{count(len(plan.runs), 'run')}, roughly {estimate} on {count(cores, 'core')}.")


def _change_rows(changes: Iterable["Change"]) -> Iterator[tuple[str, ...]]:
    """The two ends of a range share a row."""
    ends: dict[tuple[str, str, float], set[float]] = defaultdict(set)
    for change in changes:
        ends[change.quantity, change.part, change.before].add(change.after)
    for (quantity, part, before), values in ends.items():
        after = " to ".join(f"{value:.4g}" for value in sorted(values))
        yield quantity, part, f"{before:.4g}", "->", after
