"""A claim, and the rules that turn what each task shows into verdicts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Final, Literal

import pandas as pd

from carryover.analysis.controls import FAILED, NOT_RUN
from carryover.analysis.intervals import brief
from carryover.analysis.sequential import BETTER, OPEN, TIE, WORSE, Comparison, Design

Verdict = Literal["reproduced", "not reproduced", "no practical difference", "inconclusive"]
REPRODUCED: Final = "reproduced"
NOT_REPRODUCED: Final = "not reproduced"
INCONCLUSIVE: Final = "inconclusive"
_VERDICTS: dict[str, Verdict] = {
    WORSE: NOT_REPRODUCED,
    OPEN: INCONCLUSIVE,
    TIE: TIE,
    BETTER: REPRODUCED,
}
"""By outcome. Among the leads of one claim, an earlier outcome overrules a later one."""

TOO_FEW_SEEDS, NOT_TESTED, CONTROL_FAILED = "too few seeds", "not tested", "control failed"
NO_METHOD_LEARNS, VACUOUS_BOUND = "no method learns", "vacuous bound"
CONTROL_NOT_RUN, TASKS_DISAGREE = "control not run", "tasks disagree"
EVERY_TASK = "all"
THIS_STUDY = "this study"
"""The `paper` of the claims that a study states itself."""


@dataclass(frozen=True)
class Claim:
    """One row of `claims.csv`.

    `claim` is a short fixed name, `task` a task or family, `evidence` the numbers behind the
    verdict, and `statement` one sentence that is the same for every row of that claim.
    `reason` says why a row is inconclusive. `value` to `by` are those of the comparison that
    decided the row. A study's own claims have a `sentence` for a paper's text, and their leads
    with intervals in `lead_text`.
    """

    claim: str
    task: str
    verdict: Verdict
    evidence: str
    paper: str
    statement: str
    reason: str = ""
    seeds_needed: int | None = None
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    seeds: int | None = None
    negligible: float = math.nan
    by: float = math.nan
    lead_text: str = ""
    sentence: str = ""
    leads: Sequence[Comparison] = ()
    """All of the row's comparisons. They are no column of the table."""


@dataclass(frozen=True)
class Finding:
    """What one task shows about a claim that rests on `methods`.

    With `leads` and no `reason`, the claim is that all of them are better. Otherwise `verdict`
    and `reason` stand as they are. Where a claim predicts opposite things on two kinds of task,
    `group` names this task's kind. Over all tasks, it must then hold in each group.
    """

    evidence: str
    leads: Sequence[Comparison] = ()
    methods: Sequence[str] = ()
    verdict: Verdict = INCONCLUSIVE
    reason: str = ""
    seeds_needed: int | None = None
    group: str = ""

    def with_note(self, note: str) -> "Finding":
        return replace(self, evidence=f"{self.evidence} {note}")

    def made_inconclusive(self, reason: str, note: str) -> "Finding":
        """Returns an inconclusive copy, whatever the numbers say, with `note` added."""
        return replace(self.with_note(note), verdict=INCONCLUSIVE, reason=reason, seeds_needed=None)


def judge(
    name: str,
    findings: Mapping[str, Finding],
    paper: str,
    statement: str,
    design: Design,
    controls: pd.DataFrame | None = None,
) -> list[Claim]:
    """Returns a row for each task that can test the claim, and one for all of several.

    Each row has its own 5% error rate. The row for all tasks is the verdict on the claim.
    """
    rows = {task: found for task, found in findings.items() if found.reason != NOT_TESTED}
    if controls is not None:
        rows = {task: _controlled(found, controls, paper) for task, found in rows.items()}
    overall = [(EVERY_TASK, _over_tasks(rows, design))] if len(rows) > 1 else []
    return [
        _read_off(Claim(name, task, found.verdict, found.evidence, paper, statement), found)
        for task, found in (*rows.items(), *overall)
    ]


def _read_off(row: Claim, found: Finding) -> Claim:
    """Fills in the row from the lead that decides it: the weakest of the overruling outcome."""
    row = replace(row, reason=found.reason, seeds_needed=found.seeds_needed, leads=found.leads)
    if not found.leads:
        return row
    order = list(_VERDICTS)
    lead = min(found.leads, key=lambda x: (order.index(x.outcome), x.interval.value - x.by))
    row = replace(row, **asdict(lead.interval), negligible=lead.negligible, by=lead.by)
    if found.reason:
        return row
    row = replace(row, verdict=_VERDICTS[lead.outcome])
    if lead.outcome == TIE:
        note = f"A lead within ±{brief(lead.negligible)} is {TIE}."
        return replace(row, evidence=f"{row.evidence} {note}")
    if lead.outcome != OPEN:
        return row
    needed = max(x.leads[-1].seeds_needed(by=x.by) for x in found.leads if x.outcome == OPEN)
    count = int(needed) if math.isfinite(needed) else None
    return replace(row, reason=TOO_FEW_SEEDS, seeds_needed=count)


def _controlled(finding: Finding, controls: pd.DataFrame, paper: str) -> Finding:
    """A verdict on someone else's claim needs evidence that their method was implemented well."""
    rows = controls[controls["method"].isin(finding.methods)]
    failed, skipped = (rows.loc[rows["outcome"] == each, "method"] for each in (FAILED, NOT_RUN))
    if len(failed):
        note = f"The control of {_listed(failed)} failed."
        return finding.made_inconclusive(CONTROL_FAILED, note)
    if len(skipped):
        note = f"This study did not run the control of {_listed(skipped)}."
        if paper != THIS_STUDY and not finding.reason:
            return finding.made_inconclusive(CONTROL_NOT_RUN, note)
        return finding.with_note(note)
    return finding


def _listed(methods: Iterable[str]) -> str:
    return " and ".join(dict.fromkeys(methods))


def _over_tasks(findings: Mapping[str, Finding], design: Design) -> Finding:
    refuted = [task for task, found in findings.items() if found.verdict == NOT_REPRODUCED]
    if refuted:
        return Finding(f"A counterexample on {_listed(refuted)}.", verdict=NOT_REPRODUCED)
    if judged := [found for found in findings.values() if found.leads and not found.reason]:
        return _pooled(judged, len(findings), design)
    reasons = Counter(found.reason for found in findings.values() if found.reason)
    if not reasons:
        return Finding(f"It holds on each of {len(findings)} tasks.", verdict=REPRODUCED)
    reason, count = reasons.most_common(1)[0]
    return Finding(f"{reason.capitalize()} on {count} of {len(findings)} tasks.", reason=reason)


def _pooled(judged: Sequence[Finding], tasks: int, design: Design) -> Finding:
    groups = defaultdict(list)
    for found in judged:
        groups[found.group].append(found.leads)
    leads, texts, disagrees = [], [], []
    for group, of_tasks in sorted(groups.items()):
        for parts in zip(*of_tasks, strict=True):
            leads.append(lead := design.over_tasks(parts))
            texts.append(f"{lead} {group}".strip())
            if lead.outcome == OPEN:
                outcomes = {part.outcome for part in parts}
                disagrees.append(len(outcomes) > 1 and OPEN not in outcomes)
    evidence = f"Mean scaled lead over {len(judged)} of {tasks} tasks: {_listed(texts)}."
    is_refuted = any(lead.outcome == WORSE for lead in leads)
    is_mixed = bool(disagrees) and all(disagrees) and not is_refuted
    return Finding(evidence, leads, reason=TASKS_DISAGREE if is_mixed else "")


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    columns = [field.name for field in fields(Claim) if field.name != "leads"]
    table = pd.DataFrame(map(vars, claims), columns=columns)
    for name in ("reason", "lead_text", "sentence"):
        table[name] = table[name].replace("", None)
    if table["sentence"].isna().all():
        table = table.drop(columns=["lead_text", "sentence"])
    return table.astype({"seeds_needed": "Int64", "seeds": "Int64"})
