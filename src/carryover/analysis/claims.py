"""Judging a claim that one method beats others, whether a study or a built-in paper states it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from carryover.analysis import metrics
from carryover.analysis.baselines import of_kind
from carryover.analysis.controls import nothing_learns
from carryover.analysis.files import Tables
from carryover.analysis.intervals import brief
from carryover.analysis.names import Names
from carryover.analysis.runs import Groups, RunCurve, early_regrets, final_rows
from carryover.analysis.sequential import TIE, Comparison, Design
from carryover.analysis.significance import Lead, regret_saved
from carryover.analysis.verdicts import (
    NO_METHOD_LEARNS,
    NOT_REPRODUCED,
    NOT_TESTED,
    REPRODUCED,
    THIS_STUDY,
    Claim,
    Finding,
    judge,
)
from carryover.arrays import Array
from carryover.study.metrics import METRICS, ON_SOURCE
from carryover.study.study import StatedClaim


class UntestableError(Exception):
    """The study lacks the runs that a comparison or a claim needs. The message says which."""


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

    @property
    def design(self) -> Design:
        return Design.of(self.names.study)

    def source_runs(self, task: str) -> list[RunCurve]:
        on_task = (runs for (name, _), runs in self.groups.items() if name == task)
        keys = dict.fromkeys(run.row.get("source_key") for runs in on_task for run in runs)
        return [
            self.sources[key] for key in keys if key in self.sources and self.sources[key].steps[-1]
        ]

    def compare(self, task: str, method: str, rival: str, metric: str) -> Comparison:
        """Returns the lead of `method` over `rival`. Every table and verdict takes it from here.

        Raises:
            UntestableError: if their runs do not give the metric.
        """
        study = self.names.study
        margins = [
            claim.by if claim.method == method else -claim.by
            for claim in study.claims.values()
            if claim.metric == metric and task in study.tasks_of_claim(claim)
            for beaten in claim.beats
            if {claim.method, beaten} == {method, rival}
        ]
        trained = [one for one in (method, rival) if one not in study.external]
        if METRICS[metric].part == "meta":
            ours, theirs = (self._regrets(metric, task, one) for one in (method, rival))
            seeds = min(len(ours), len(theirs))
            return self.design.compare(
                lambda count: regret_saved(theirs[:count], ours[:count]), seeds, trained, margins
            )
        seeds = min((len(self.groups[task, one]) for one in trained), default=study.looks[0])
        lead_at = self._transfer_lead(task, method, rival, metric)
        return self.design.compare(lead_at, seeds, trained, margins)

    def _transfer_lead(
        self, task: str, method: str, rival: str, metric: str
    ) -> Callable[[int], Lead]:
        study, runs, rivals = self.names.study, self.groups[task, method], self.groups[task, rival]
        grid, level = metrics.shared_grid(runs, rivals), None
        if not len(grid) or (grid[0] and metric in ("jumpstart", "steps_to_threshold")):
            raise UntestableError(f"{method} and {rival} lack returns at the same steps")
        for one, side in ((method, runs), (rival, rivals)) if metric in ON_SOURCE else ():
            if any(metric not in run.row for run in side[: min(len(runs), len(rivals))]):
                raise UntestableError(f"{one} lacks a stored policy, before or after this task")
        if metric == "steps_to_threshold":
            assert study.transfer
            if not (scratch := self.groups.get((task, str(of_kind(study.transfer, "scratch"))))):
                raise UntestableError("the threshold needs scratch on this task")
            level = metrics.threshold(scratch[: study.looks[0]])
        return metrics.lead_by_seeds(runs, rivals, metric, level)

    def _regrets(self, metric: str, family: str, method: str) -> Array:
        is_final = metric == "transfer_regret"
        rows = self.tables["regret" if is_final else "episodes"]
        rows = rows[(rows["family"] == family) & (rows["method"] == method)]
        rows = final_rows(rows) if is_final else early_regrets(rows)
        if rows.empty:
            raise UntestableError("the family has no more episodes than the early ones")
        return rows.sort_values("seed")[metric if is_final else "regret"].to_numpy(float)

    def finding(self, claim: StatedClaim, task: str) -> Finding:
        try:
            leads = [self.compare(task, claim.method, one, claim.metric) for one in claim.beats]
        except UntestableError as error:
            return Finding(str(error), reason=NOT_TESTED)
        texts = [
            f"{self._difference(claim, task, rival)}: {lead}."
            for rival, lead in zip(claim.beats, leads, strict=True)
        ]
        if claim.by:
            texts.append(f"The claim needs more than {brief(claim.by)}.")
        found = Finding(" ".join(texts), [lead.needing(claim.by) for lead in leads], claim.methods)
        if claim.part == "meta" or claim.metric in ("jumpstart", *ON_SOURCE):
            return found
        # A method that takes no target step has a flat curve, however good it is.
        if all(run.row.get("target_steps") == 0 for run in self.groups[task, claim.method]):
            return found
        on_task = (runs for (name, _), runs in self.groups.items() if name == task)
        stuck = nothing_learns(on_task, self.source_runs(task))
        return found.made_inconclusive(NO_METHOD_LEARNS, stuck) if stuck else found

    def _difference(self, claim: StatedClaim, task: str, rival: str) -> str:
        """Says what was subtracted from what."""
        ours, theirs = map(self.names.on([task]).method, (claim.method, rival))
        metric = claim.metric.replace("_", " ").capitalize()
        if claim.part == "meta" or claim.metric == "forgetting":
            return f"{metric} of {theirs} minus that of {ours}"
        if claim.metric == "source_return":
            return f"{metric} of {ours} minus that of {theirs}"
        runs, rivals = self.groups[task, claim.method], self.groups[task, rival]
        grid = metrics.shared_grid(runs, rivals)
        where = f"from {grid[0]:,} to" if grid[0] and claim.metric == "area" else "at"
        where += f" {0 if claim.metric == 'jumpstart' else grid[-1]:,} steps"
        where += "" if metrics.are_paired(runs, rivals) else ", unpaired"
        if claim.metric == "steps_to_threshold":
            return f"{metric} of {theirs} minus that of {ours}, each cut off {where}"
        return f"{metric} of {ours} minus that of {theirs} {where}"


def stated_claims(evidence: Evidence, warn: Callable[[str, str, str], None]) -> Iterator[Claim]:
    """The rows of the claims that the study states.

    `warn` gets the part, the task and a sentence wherever a claim cannot be tested.
    """
    study, controls = evidence.names.study, evidence.tables.get("controls")
    for label, claim in sorted(study.claims.items()):
        findings = {task: evidence.finding(claim, task) for task in study.tasks_of_claim(claim)}
        for task, found in findings.items():
            if found.reason == NOT_TESTED:
                warn(claim.part, task, f"The claim {label} has no verdict: {found.evidence}.")
        names = evidence.names.on(findings)
        statement = f"{_clause(claim, names)}."
        for row in judge(label, findings, THIS_STUDY, statement, evidence.design, controls):
            if row.task in findings:
                row_names, where = names.on([row.task]), f"On {names.task(row.task)}"
                lead = f"The lead in {METRICS[claim.metric].lead} is"
            else:
                judged = [task for task, found in findings.items() if not found.reason]
                row_names, lead = names, "The mean lead, scaled by each task's gain, is"
                where = f"On average over {_listed([*map(names.task, judged or findings)])}"
            sentence = f"{where}, {_verdict_on(claim, row_names, row)}."
            if row.leads:
                rivals = [*map(row_names.method, claim.beats)]
                sentence += f" {lead} {_with_intervals(row.leads, rivals)}."
                row = replace(row, lead_text=_signed(_listed([str(x.interval) for x in row.leads])))
            yield replace(row, sentence=sentence)


def _clause(claim: StatedClaim, names: Names) -> str:
    rivals = _listed([*map(names.method, claim.beats)])
    margin = f" by more than {brief(claim.by)}" if claim.by else ""
    return f"{names.method(claim.method)} {METRICS[claim.metric].better} {rivals}{margin}"


def _verdict_on(claim: StatedClaim, names: Names, row: Claim) -> str:
    clause = _clause(claim, names)
    if row.verdict == REPRODUCED:
        return clause
    if row.verdict == NOT_REPRODUCED:
        return f"the claim that {clause} is {NOT_REPRODUCED}"
    if row.verdict == TIE:
        tied = [one for one, x in zip(claim.beats, row.leads, strict=True) if x.outcome == TIE]
        return f"there is {TIE} between {_listed([*map(names.method, (claim.method, *tied))])}"
    return f"it is {row.verdict} whether {clause} ({row.reason})"


def _with_intervals(leads: Sequence[Comparison], rivals: Sequence[str]) -> str:
    texts = []
    for lead, rival in zip(leads, rivals, strict=True):
        found = lead.interval
        value, low, high = (_signed(brief(x)) for x in (found.value, found.low, found.high))
        interval = f"95% interval {low} to {high}, {found.seeds} seeds"
        over = f" over {rival}" if len(rivals) > 1 else ""
        texts.append(f"{value}{over} ({interval if found.seeds > 1 else 'one seed'})")
    return _listed(texts)


def _signed(numbers: str) -> str:
    return numbers.replace("-", "\N{MINUS SIGN}")


def _listed(texts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
