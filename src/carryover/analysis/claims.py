"""Judging a claim that one method beats others, whether a study or a built-in paper states it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from carryover.analysis import metrics
from carryover.analysis.baselines import of_kind
from carryover.analysis.controls import nothing_learns
from carryover.analysis.files import Tables
from carryover.analysis.intervals import brief
from carryover.analysis.names import Names
from carryover.analysis.runs import Groups, RunCurve, early_regrets, final_rows
from carryover.analysis.significance import Lead, regret_saved
from carryover.analysis.verdicts import (
    NO_METHOD_LEARNS,
    NOT_REPRODUCED,
    NOT_TESTED,
    REPRODUCED,
    THIS_STUDY,
    TOO_FEW_SEEDS,
    Claim,
    Finding,
    judge,
)
from carryover.study.metrics import METRICS
from carryover.study.study import StatedClaim


@dataclass(frozen=True)
class Evidence:
    """All that claims are judged on."""

    names: Names
    tables: Tables
    groups: Groups
    sources: dict[str, RunCurve]
    """By key."""

    @classmethod
    def of(cls, names: Names, tables: Tables, groups: Groups, sources: Groups) -> "Evidence":
        by_key = {run.row["key"]: run for runs in sources.values() for run in runs}
        return cls(names, tables, groups, by_key)

    def source_runs(self, task: str) -> list[RunCurve]:
        on_task = (runs for (name, _), runs in self.groups.items() if name == task)
        keys = dict.fromkeys(run.row.get("source_key") for runs in on_task for run in runs)
        return [
            self.sources[key] for key in keys if key in self.sources and self.sources[key].steps[-1]
        ]

    def finding(self, claim: StatedClaim, task: str) -> Finding:
        pairs = [self._lead(claim, task, rival) for rival in claim.beats]
        evidence = " ".join(text for _, text in pairs)
        leads = [replace(lead, values=lead.values - claim.by) for lead, _ in pairs if lead]
        if len(leads) < len(pairs):
            return Finding(evidence, reason=NOT_TESTED)
        margin = f" The claim needs more than {brief(claim.by)}." if claim.by else ""
        found = Finding(evidence + margin, leads, claim.methods)
        if claim.part == "meta" or claim.metric == "jumpstart":
            return found
        # A method that takes no target step has a flat curve, however good it is.
        if all(run.row.get("target_steps") == 0 for run in self.groups[task, claim.method]):
            return found
        on_task = (runs for (name, _), runs in self.groups.items() if name == task)
        stuck = nothing_learns(on_task, self.source_runs(task))
        return found.made_inconclusive(NO_METHOD_LEARNS, stuck) if stuck else found

    def _lead(self, claim: StatedClaim, task: str, rival: str) -> tuple[Lead | None, str]:
        ours, theirs = map(self.names.on([task]).method, (claim.method, rival))
        metric = claim.metric.replace("_", " ").capitalize()
        if claim.part == "meta":
            regrets = [self._regrets(claim.metric, task, one) for one in (rival, claim.method)]
            if regrets[0].empty:
                return None, "Not tested: the family has no more episodes than the early ones."
            saved = regret_saved(*regrets)
            return saved, f"{metric} of {theirs} minus that of {ours}: {saved}."
        runs, rivals = self.groups[task, claim.method], self.groups[task, rival]
        grid = metrics.on_shared_grid(runs, rivals)[0]
        if not len(grid) or (claim.metric == "jumpstart" and grid[0]):
            return None, f"Not tested: {ours} and {theirs} lack returns at the same steps."
        where = f"from {grid[0]:,} to" if grid[0] and claim.metric == "area" else "at"
        where += f" {0 if claim.metric == 'jumpstart' else grid[-1]:,} steps"
        where += "" if metrics.are_paired(runs, rivals) else ", unpaired"
        if claim.metric != "steps_to_threshold":
            lead = metrics.guarded_lead(runs, rivals, claim.metric)
            return lead, f"{metric} of {ours} minus that of {theirs} {where}: {lead}."
        part = self.names.study.transfer
        assert part
        if not (scratch := self.groups.get((task, str(of_kind(part, "scratch"))))) or grid[0]:
            return None, "Not tested: it needs scratch on this task, and curves from step 0."
        lead = metrics.steps_saved(runs, rivals, metrics.threshold(scratch))
        return lead, f"{metric} of {theirs} minus that of {ours}, each cut off {where}: {lead}."

    def _regrets(self, metric: str, family: str, method: str) -> "pd.Series[float]":
        is_final = metric == "transfer_regret"
        rows = self.tables["regret" if is_final else "episodes"]
        rows = rows[(rows["family"] == family) & (rows["method"] == method)]
        rows = final_rows(rows) if is_final else early_regrets(rows)
        return rows.set_index("seed")[metric if is_final else "regret"]


def stated_claims(evidence: Evidence) -> Iterator[Claim]:
    """The rows of the claims that the study states."""
    study = evidence.names.study
    for label, claim in sorted(study.claims.items()):
        findings = {task: evidence.finding(claim, task) for task in study.tasks_of_claim(claim)}
        names = evidence.names.on(findings)
        quantity, statement = METRICS[claim.metric].lead, f"{_clause(claim, names)}."
        tasks = study.whole_claims.get(label, len(findings))
        controls = evidence.tables.get("controls")
        for row in judge(label, findings, THIS_STUDY, statement, controls, tasks - len(findings)):
            row_names = names.on([row.task]) if row.task in findings else names
            clause, rivals = _clause(claim, row_names), [*map(row_names.method, claim.beats)]
            if row.task in findings:
                where, numbers = f"On {names.task(row.task)}", ""
                if leads := findings[row.task].leads:
                    plain = [replace(lead, values=lead.values + claim.by) for lead in leads]
                    row = replace(row, lead_text=_signed(_listed([*map(str, plain)])))
                    numbers = f" Its lead in {quantity} is {_with_intervals(plain, rivals)}."
                    if claim.part == "transfer" and leads[0].interval.seeds > 1:
                        numbers += " Intervals allow for one seed that fails to learn."
                    if tasks > 1 and row.reason == TOO_FEW_SEEDS:
                        numbers += f" The test is corrected for {tasks} tasks."
            else:
                judged = [names.task(task) for task, found in findings.items() if found.leads]
                where = f"On average over {_listed(judged or [*map(names.task, findings)])}"
                numbers = ""
            yield replace(row, sentence=f"{where}, {_verdict_on(clause, row)}.{numbers}")


def _clause(claim: StatedClaim, names: Names) -> str:
    rivals = _listed([*map(names.method, claim.beats)])
    margin = f" by more than {brief(claim.by)}" if claim.by else ""
    return f"{names.method(claim.method)} {METRICS[claim.metric].better} {rivals}{margin}"


def _verdict_on(clause: str, row: Claim) -> str:
    if row.verdict == REPRODUCED:
        return clause
    if row.verdict == NOT_REPRODUCED:
        return f"the runs contradict the claim that {clause}"
    if row.reason == TOO_FEW_SEEDS:
        return f"the runs do not settle whether {clause}"
    return f"the runs cannot show whether {clause} ({row.reason})"


def _with_intervals(leads: Sequence[Lead], rivals: Sequence[str]) -> str:
    texts = []
    for lead, rival in zip(leads, rivals, strict=True):
        found = lead.interval
        value, low, high = (_signed(brief(x)) for x in (found.value, found.low, found.high))
        interval = f"95% interval {low} to {high}"
        over = f" over {rival}" if len(rivals) > 1 else ""
        texts.append(f"{value}{over} ({interval if found.seeds > 1 else 'one seed'})")
    return _listed(texts)


def _signed(numbers: str) -> str:
    return numbers.replace("-", "\N{MINUS SIGN}")


def _listed(texts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
