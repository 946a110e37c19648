"""Adapt-to-Learn's empirical claims, each judged on each task by a fixed rule."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from carryover.analysis import metrics
from carryover.analysis.baselines import of_kind
from carryover.analysis.claims import Evidence
from carryover.analysis.files import Tables
from carryover.analysis.intervals import t_interval
from carryover.analysis.names import Names
from carryover.analysis.runs import RunCurve, read_groups
from carryover.analysis.sequential import Design
from carryover.analysis.significance import Lead
from carryover.analysis.verdicts import NOT_TESTED, Claim, Finding, judge
from carryover.papers.atl import roles
from carryover.study.study import StatedClaim, Study
from carryover.study.transfer import TransferPart

Runs = Sequence[RunCurve]

_RACES = {
    "atl-faster-than-scratch": ("area", ["scratch"], "learns faster than PPO from scratch"),
    "atl-faster-than-warm-start": ("area", ["warm-start"], "learns faster than warm-started PPO"),
    "atl-ends-above-baselines": (
        "final_return",
        ["scratch", "warm-start"],
        "ends above both PPO from scratch and warm-started PPO",
    ),
}
_STARTS = {"random": "", "source": "-from-source"}
STATEMENTS = {
    "source-fails": "The source policy fails on the target.",
    **{
        name + suffix: f"ATL, starting from {start} weights, {deed}."
        for name, (_, _, deed) in _RACES.items()
        for start, suffix in _STARTS.items()
    },
    "steps-approach-source": "Under ATL, the target's steps come closer to the source's.",
    "beta-follows-task": "Under ATL, β ends high on Table I's tasks and low on the crippled robot.",
}
_AS_PRINTED = "-as-printed"
HIGH_BETA = {"atl": 0.25, "atl-printed": 0.5}
"""The middle of the range that each reading allows β."""


def source_fails(design: Design, method: str, zero_shot: Runs, sources: Runs) -> Finding:
    """Failing is keeping under half of the lead over a random policy that it had on the source."""
    on_source, on_target = (
        metrics.final_returns(runs) - metrics.random_returns(runs) for runs in (sources, zero_shot)
    )
    lead = design.compare_paired(
        lambda source, target: Lead(source / 2 - target, unit=abs(source.mean()) or 1),
        on_source,
        on_target,
        methods=[method],
    )
    on_source, on_target = on_source[: lead.interval.seeds], on_target[: lead.interval.seeds]
    found = Finding(
        f"Lead over a random policy: {t_interval(on_source)} on the source, "
        f"{t_interval(on_target)} on the target. Half of the first minus the second: {lead}.",
        [lead],
    )
    if t_interval(on_source).low > 0:
        return found
    note = "The source policy is not clearly better than random."
    return found.made_inconclusive("source did not learn", note)


def steps_approach(design: Design, progress: pd.DataFrame, method: str, seeds: int) -> Finding:
    """The mean of k per step rises. Its sum would grow with survival alone."""
    rows = progress[progress["method"] == method].dropna(subset="intrinsic_mean")
    rises = []
    for _, closeness in rows.groupby("seed")["intrinsic_mean"]:
        if len(closeness) > 1:
            tenth = max(1, len(closeness) // 10)
            rises.append(closeness.tail(tenth).mean() - closeness.head(tenth).mean())
    if len(rises) < seeds:
        return Finding("A run had fewer than two updates.", reason=NOT_TESTED)
    rise = design.compare_paired(Lead, np.array(rises), methods=[method])
    evidence = f"Mean k of {method}, last tenth of its updates minus first tenth: {rise}."
    return Finding(evidence, [rise], [method])


def beta_follows(
    design: Design, scores: pd.DataFrame, method: str, middle: float, crippled: bool
) -> Finding:
    beta = scores.loc[scores["method"] == method, "final_beta"].to_numpy(float)
    values, side = (middle - beta, "low") if crippled else (beta - middle, "high")
    lead = design.compare_paired(Lead, values, methods=[method])
    evidence = (
        f"The paper's β ends {side}. That of {method} ends {'below' if crippled else 'above'} "
        f"{middle}, the middle of its range, by {lead}."
    )
    return Finding(evidence, [lead], [method], group=f"where the paper's β is {side}")


def empirical_claims(study: Study, tables: Tables) -> Iterator[Claim]:
    """A task with ATL gets each claim that it has the methods for."""
    part = study.transfer
    evidence = Evidence.of(Names.of(study, tables), tables, *read_groups(tables))
    assert part
    findings: dict[str, dict[str, Finding]] = defaultdict(dict)
    for task in sorted(part.tasks):
        for name, found in _findings(part.on(task), task, evidence):
            is_plain = roles.paper_task(part.tasks[task])
            note = "The paper does not have this task."
            findings[name][task] = found if is_plain else found.with_note(note)
    printed = {
        name + _AS_PRINTED: text.replace("ATL", "ATL as printed")
        for name, text in STATEMENTS.items()
    }
    design, controls = evidence.design, tables.get("controls")
    for name, statement in (STATEMENTS | printed).items():
        yield from judge(name, findings[name], roles.TITLE, statement, design, controls)


def _findings(part: TransferPart, task: str, evidence: Evidence) -> Iterator[tuple[str, Finding]]:
    zero_shot, trained = of_kind(part, "zero-shot"), evidence.source_runs(task)
    is_shifted = part.tasks[task].target_robot != part.tasks[task].source_robot
    if is_shifted and zero_shot and trained:
        runs = evidence.groups[task, zero_shot]
        yield "source-fails", source_fails(evidence.design, zero_shot, runs, trained)
    for kind, suffix in zip(roles.KINDS, ("", _AS_PRINTED), strict=True):
        for name, found in _of_reading(kind, part, task, evidence):
            yield name + suffix, found


def _of_reading(
    kind: str, part: TransferPart, task: str, evidence: Evidence
) -> Iterator[tuple[str, Finding]]:
    if (atl := of_kind(part, kind)) is None:
        return
    yield from _races(kind, part, task, evidence)
    tables, seeds = evidence.tables, len(evidence.groups[task, atl])
    progress, scores = (tables[n][tables[n]["task"] == task] for n in ("progress", "scores"))
    yield "steps-approach-source", steps_approach(evidence.design, progress, atl, seeds)
    if original := roles.paper_task(part.tasks[task]):
        learners = [
            label for label, settings in roles.variants(part).items() if settings["beta_rate"]
        ]
        if learner := of_kind(part, kind, learners):
            crippled = original == roles.CRIPPLED_TASK
            finding = beta_follows(evidence.design, scores, learner, HIGH_BETA[kind], crippled)
            yield "beta-follows-task", finding


def _races(
    reading: str, part: TransferPart, task: str, evidence: Evidence
) -> Iterator[tuple[str, Finding]]:
    variants = roles.variants(part).items()
    for name, (metric, kinds, _) in _RACES.items():
        rivals = [of_kind(part, kind) for kind in kinds]
        for start, suffix in _STARTS.items():
            starting = [label for label, settings in variants if settings["start"] == start]
            if (ours := of_kind(part, reading, starting)) and all(rivals):
                claim = StatedClaim(method=ours, beats=tuple(map(str, rivals)), metric=metric)
                yield name + suffix, evidence.finding(claim, task)
