"""A claim, and the rules that turn what each task shows into verdicts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Final, Literal

import pandas as pd

from carryover.analysis.controls import FAILED, NOT_RUN
from carryover.analysis.intervals import LEVEL
from carryover.analysis.significance import Lead, holm, pooled

Verdict = Literal["reproduced", "not reproduced", "inconclusive"]
REPRODUCED: Final = "reproduced"
NOT_REPRODUCED: Final = "not reproduced"
INCONCLUSIVE: Final = "inconclusive"

TOO_FEW_SEEDS, NOT_TESTED, CONTROL_FAILED = "too few seeds", "not tested", "control failed"
NO_METHOD_LEARNS, VACUOUS_BOUND = "no method learns", "vacuous bound"
CONTROL_NOT_RUN = "control not run"
EVERY_TASK = "all"
THIS_STUDY = "this study"
"""The `paper` of the claims that a study states itself."""
ERROR_RATE = round(1 - LEVEL, 9)


@dataclass(frozen=True)
class Claim:
    """One row of `claims.csv`.

    `claim` is a short fixed name, `task` a task or family, `evidence` the numbers behind the
    verdict, and `statement` one sentence that is the same for every row of that claim.
    `reason` says why a row is inconclusive. A study's own claims have a `sentence` for a paper's
    text, and their leads with intervals in `lead_text`.
    """

    claim: str
    task: str
    verdict: Verdict
    evidence: str
    paper: str
    statement: str
    reason: str = ""
    seeds_needed: int | None = None
    lead_text: str = ""
    sentence: str = ""


@dataclass(frozen=True)
class Finding:
    """What one task shows about a claim that rests on `methods`.

    With `leads`, the claim is that all of them lie above 0, and `judge` tests that. Without,
    `verdict` and `reason` stand as they are. Where a claim predicts opposite things on two kinds
    of task, `group` names this task's kind. Over all tasks, it must then hold in each group.
    """

    evidence: str
    leads: Sequence[Lead] = ()
    methods: Sequence[str] = ()
    verdict: Verdict = INCONCLUSIVE
    reason: str = ""
    seeds_needed: int | None = None
    group: str = ""

    def with_note(self, note: str) -> "Finding":
        return replace(self, evidence=f"{self.evidence} {note}")

    def made_inconclusive(self, reason: str, note: str) -> "Finding":
        """Returns an inconclusive copy, whatever the numbers say, with `note` added."""
        return Finding(self.with_note(note).evidence, methods=self.methods, reason=reason)


def judge(
    name: str,
    findings: Mapping[str, Finding],
    paper: str,
    statement: str,
    controls: pd.DataFrame | None = None,
    left_out: int = 0,
) -> list[Claim]:
    """A row for each task, and one for all of several. Together they keep to `ERROR_RATE`.

    The row for all tasks gets half of that rate, and the others share the rest by Holm's method.
    The claim's `left_out` other tasks keep their share.
    """
    if controls is not None:
        findings = {task: _controlled(found, controls, paper) for task, found in findings.items()}
    halves = 2 if len(findings) + left_out > 1 else 1
    rows = [*zip(findings, _tested([*findings.values()], halves, left_out), strict=True)]
    if len(findings) > 1:
        rows.append((EVERY_TASK, _tested([_over_tasks(findings)], halves)[0]))
    return [
        Claim(name, task, row.verdict, row.evidence, paper, statement, row.reason, row.seeds_needed)
        for task, row in rows
    ]


def _controlled(finding: Finding, controls: pd.DataFrame, paper: str) -> Finding:
    """A verdict on someone else's claim needs evidence that their method was implemented well."""
    rows = controls[controls["method"].isin(finding.methods)]
    failed, skipped = (rows.loc[rows["outcome"] == each, "method"] for each in (FAILED, NOT_RUN))
    if len(failed):
        return finding.made_inconclusive(
            CONTROL_FAILED, f"The control of {_listed(failed)} failed."
        )
    if len(skipped):
        note = f"This study did not run the control of {_listed(skipped)}."
        is_barred = paper != THIS_STUDY and not finding.reason
        return (
            finding.made_inconclusive(CONTROL_NOT_RUN, note)
            if is_barred
            else finding.with_note(note)
        )
    return finding


def _listed(methods: Iterable[str]) -> str:
    return " and ".join(dict.fromkeys(methods))


def _over_tasks(findings: Mapping[str, Finding]) -> Finding:
    refuted = [task for task, found in findings.items() if found.verdict == NOT_REPRODUCED]
    if refuted:
        return Finding(f"A counterexample on {_listed(refuted)}.", verdict=NOT_REPRODUCED)
    if judged := [found for found in findings.values() if found.leads]:
        return _pooled(judged, len(findings))
    reasons = Counter(found.reason for found in findings.values() if found.reason)
    if not reasons:
        return Finding(f"It holds on each of {len(findings)} tasks.", verdict=REPRODUCED)
    reason, count = reasons.most_common(1)[0]
    return Finding(f"{reason.capitalize()} on {count} of {len(findings)} tasks.", reason=reason)


def _pooled(judged: Sequence[Finding], tasks: int) -> Finding:
    groups = defaultdict(list)
    for found in judged:
        groups[found.group].append(found.leads)
    leads, texts = [], []
    for group, parts in sorted(groups.items()):
        for lead in map(pooled, zip(*parts, strict=True)):
            leads.append(lead)
            texts.append(f"{lead} {group}".strip())
    return Finding(
        f"Mean scaled lead over {len(judged)} of {tasks} tasks: {_listed(texts)}.", leads
    )


def _sides(leads: Sequence[Lead]) -> tuple[float, float]:
    """P-values for the claim, which needs every lead, and against it, where any one will do."""
    against = len(leads) * min((-lead).p_value for lead in leads)
    return max(lead.p_value for lead in leads), against


def _tested(findings: Sequence[Finding], halves: int, left_out: int = 0) -> list[Finding]:
    sides = {at: _sides(found.leads) for at, found in enumerate(findings) if found.leads}
    adjusted = holm([2 * halves * min(pair) for pair in sides.values()] + [1.0] * left_out)
    judged = list(findings)
    for (at, (in_favour, against)), p_value in zip(sides.items(), adjusted, strict=False):
        found = findings[at].with_note(f"Corrected p = {p_value:.2g}.")
        if p_value < ERROR_RATE:
            judged[at] = replace(
                found, verdict=NOT_REPRODUCED if against < in_favour else REPRODUCED
            )
        else:
            needed = _seeds_needed(found.leads, ERROR_RATE / (2 * halves * len(adjusted)))
            judged[at] = replace(found, reason=TOO_FEW_SEEDS, seeds_needed=needed)
    return judged


def _seeds_needed(leads: Sequence[Lead], tail: float) -> int | None:
    to_refute = min((-lead).seeds_needed(tail / len(leads)) for lead in leads)
    needed = min(max(lead.seeds_needed(tail) for lead in leads), to_refute)
    return int(needed) if math.isfinite(needed) else None


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    table = pd.DataFrame(map(asdict, claims), columns=[field.name for field in fields(Claim)])
    for name in ("reason", "lead_text", "sentence"):
        table[name] = table[name].replace("", None)
    if table["sentence"].isna().all():
        table = table.drop(columns=["lead_text", "sentence"])
    return table.astype({"seeds_needed": "Int64"})
